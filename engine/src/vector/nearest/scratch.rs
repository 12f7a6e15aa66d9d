//! What a worker keeps from one search to the next.

use super::found::Routes;
use super::scorer::SparseLookup;
use crate::vector::embed::linear;
use crate::vector::segment::adaptive;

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
    pub(crate) linear: linear::Scratch,
    /// The spectral embedding of the batch.
    pub(crate) embedded: Vec<Vec<f32>>,
    pub(crate) lookup: SparseLookup,
    /// One query's bounds from the postings.
    pub(crate) lower_bounds: Vec<f64>,
    pub(crate) routes: Routes,
    pub(crate) adaptive: adaptive::Buffers,
}
