//! Where the parts that search one batch post the distances that they have found.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::nearest::Nearest;

/// The nearest distances that any part has found so far, for each query of one batch.
///
/// A part that comes second starts from the first one's limit, and so measures only what could still enter the merged
/// result. That result is the same in whatever order the parts come, and also if they share no board.
#[derive(Default)]
pub struct Board(OnceLock<Vec<Mutex<Notice>>>);

#[derive(Default)]
struct Notice {
    /// Under the tree algorithms, distances compete only with those found at the same depth.
    depth: usize,
    distances: Vec<f64>,
}

impl Board {
    fn notice(&self, query: usize, queries: usize) -> Option<MutexGuard<'_, Notice>> {
        let notices = self.0.get_or_init(|| (0..queries).map(|_| Mutex::default()).collect());
        Some(notices.get(query)?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn read(&self, query: usize, queries: usize, depth: usize, nearest: &mut Nearest) {
        if let Some(notice) = self.notice(query, queries).filter(|notice| notice.depth == depth) {
            nearest.start_from(&notice.distances);
        }
    }

    pub(crate) fn post(&self, query: usize, queries: usize, depth: usize, nearest: &Nearest) {
        if let Some(mut notice) = self.notice(query, queries).filter(|notice| notice.depth <= depth) {
            notice.depth = depth;
            nearest.distances().clone_into(&mut notice.distances);
        }
    }
}
