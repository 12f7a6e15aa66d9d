//! The version of a model that new batches get.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// A model that can be replaced while it is in use. Those who hold the old version keep it.
pub(crate) struct Current<W> {
    version: RwLock<Arc<W>>,
    /// Held while the next version is made, so that no update is lost and no query waits.
    updating: Mutex<()>,
}

impl<W> Current<W> {
    pub fn new(version: Arc<W>) -> Arc<Self> {
        Arc::new(Current {
            version: RwLock::new(version),
            updating: Mutex::new(()),
        })
    }

    pub fn get(&self) -> Arc<W> {
        Arc::clone(&self.version.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Makes the next version from this one, if there is to be another. Returns the one that is current then.
    pub fn amend<E>(&self, next: impl FnOnce(&W) -> Result<Option<W>, E>) -> Result<Arc<W>, E> {
        let _turn = self.updating.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.get();
        let Some(next) = next(&old)?.map(Arc::new) else {
            return Ok(old);
        };
        // The old version is still held here, so its memory is freed only after readers can get the new one.
        *self.version.write().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&next);
        Ok(next)
    }

    /// Makes the next version from this one, and returns it.
    pub fn replace<E>(&self, next: impl FnOnce(&W) -> Result<W, E>) -> Result<Arc<W>, E> {
        self.amend(|old| next(old).map(Some))
    }
}
