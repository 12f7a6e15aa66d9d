//! Telling one version of a thing from all others in the process, so that caches know when they are stale.

use std::sync::atomic::{AtomicU64, Ordering};

/// Each default is a new one. Only copies are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity(u64);

impl Default for Identity {
    fn default() -> Identity {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Identity(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
