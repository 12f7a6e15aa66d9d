//! What a supervisor can be told.

use std::sync::Arc;

use actix::Message;
use futures_channel::oneshot;

use super::Workload;
use crate::Error;

/// The answers to a request, in the order of its queries.
pub(super) type Outcome<W> = Result<Vec<<W as Workload>::Answer>, Error>;

/// Asks for the answers to any number of queries. They come back in the order of the queries.
pub struct Ask<W: Workload>(pub W::Queries);

impl<W: Workload> Message for Ask<W> {
    type Result = Outcome<W>;
}

/// [`Ask`] for callers that are not actors. Its reply channel belongs to no runtime, so any thread can block on it.
pub(super) struct Submit<W: Workload> {
    /// The version or view of the model that is to answer, if not the current one.
    pub workload: Option<Arc<W>>,
    pub queries: W::Queries,
    pub reply: oneshot::Sender<Outcome<W>>,
}

/// Queries on trial, for a request that is being settled. They are answered even during a shutdown, as the request is.
pub(super) struct Trial<W: Workload> {
    pub workload: Arc<W>,
    pub queries: W::Queries,
    pub reply: oneshot::Sender<Outcome<W>>,
}

impl<W: Workload> Message for Trial<W> {
    type Result = ();
}

impl<W: Workload> Message for Submit<W> {
    type Result = ();
}

/// Asks how the supervisor is doing.
pub struct GetStatus;

impl Message for GetStatus {
    type Result = Status;
}

/// A supervisor's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The batches that requests have been cut into.
    pub received: u64,
    /// The batches that wait for their turn. A request that is not yet cut counts as one.
    pub waiting: usize,
    /// Those being worked on. There are never more than two for each classifier actor.
    pub in_flight: usize,
    /// The classifier actors that were replaced after a panic.
    pub restarts: u64,
}

/// Stops the supervisor and its classifiers. What was asked before is answered first, and what is asked later is refused.
/// The reply comes once the classifiers' threads have ended.
pub struct Shutdown;

impl Message for Shutdown {
    type Result = ();
}
