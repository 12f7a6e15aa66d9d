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

    /// Makes the next version from this one. Returns the one that it replaced.
    pub fn replace<E>(&self, next: impl FnOnce(&W) -> Result<W, E>) -> Result<Arc<W>, E> {
        let _turn = self.updating.lock().unwrap_or_else(PoisonError::into_inner);
        let next = Arc::new(next(&self.get())?);
        Ok(std::mem::replace(
            &mut self.version.write().unwrap_or_else(PoisonError::into_inner),
            next,
        ))
    }
}
