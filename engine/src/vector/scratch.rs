//! What a worker keeps from one search to the next.

use super::found::Routes;
use super::linear;
use super::measure::Spread;

/// How much work searches did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// The rows in the buckets that were opened, summed over the queries.
    pub scanned: u64,
    /// The true distances computed.
    pub measured: u64,
}

/// One worker's buffers. They make a search faster and never change its result.
#[derive(Default)]
pub struct Scratch {
    /// The work done with this scratch so far.
    pub counters: Counters,
    pub(super) linear: linear::Scratch,
    /// The spectral embedding of the batch.
    pub(super) embedded: Vec<Vec<f32>>,
    pub(super) spread: Spread,
    pub(super) floors: Vec<f64>,
    pub(super) routes: Routes,
}
