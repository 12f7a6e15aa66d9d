//! Where the parts that search one batch post the distances that they have found.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::nearest::Nearest;

/// The nearest distances that any part has found so far, for each query of one batch.
///
/// A part that comes second starts from the first one's limit, and so measures only what could still enter the merged
/// result. That result is the same in whatever order the parts come, and also if they share no bounds.
#[derive(Default)]
pub struct SharedBounds(OnceLock<Vec<Mutex<PostedDistances>>>);

#[derive(Default)]
struct PostedDistances {
    /// Under the tree algorithms, distances compete only with those found at the same depth.
    depth: usize,
    distances: Vec<f64>,
}

impl SharedBounds {
    fn posted_for(&self, query_index: usize, queries: usize) -> Option<MutexGuard<'_, PostedDistances>> {
        let posted = self.0.get_or_init(|| (0..queries).map(|_| Mutex::default()).collect());
        Some(posted.get(query_index)?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn read(&self, query_index: usize, queries: usize, depth: usize, nearest: &mut Nearest) {
        if let Some(posted_for) = self
            .posted_for(query_index, queries)
            .filter(|posted_for| posted_for.depth == depth)
        {
            nearest.start_from(&posted_for.distances);
        }
    }

    pub(crate) fn post(&self, query_index: usize, queries: usize, depth: usize, nearest: &Nearest) {
        if let Some(mut posted_for) = self
            .posted_for(query_index, queries)
            .filter(|posted_for| posted_for.depth <= depth)
        {
            posted_for.depth = depth;
            nearest.distances().clone_into(&mut posted_for.distances);
        }
    }
}
