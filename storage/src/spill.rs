//! Room on disk for what does not fit in memory during training.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use nimbl_engine::persist::{Persist, SpillStore};

use crate::Error;
use crate::container::{self, Mapping};
use crate::io::output::unnamed_file;

/// Keeps values in mapped files that have no name, so that nothing is left of them however the process ends.
pub struct DiskSpillStore {
    folder: PathBuf,
    mappings: Mutex<Vec<Weak<Mapping>>>,
}

impl DiskSpillStore {
    /// A spill store in this folder, which should be on a real disk.
    pub fn new(folder: PathBuf) -> DiskSpillStore {
        DiskSpillStore {
            folder,
            mappings: Mutex::default(),
        }
    }

    fn store<T: Persist>(&self, value: T) -> Result<T, Error> {
        let name = self.folder.display().to_string();
        let write = || {
            let mut file = BufWriter::new(unnamed_file(&self.folder)?);
            container::write_as(0, &value, &mut file)?;
            file.flush()?;
            Mapping::of(file.get_ref())
        };
        let mapping = Arc::new(write().map_err(Error::io(&name, "keep temporary files there"))?);
        self.mappings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(Arc::downgrade(&mapping));
        container::reopen(&name, mapping)
    }
}

impl SpillStore for DiskSpillStore {
    fn put<T: Persist>(&self, value: T) -> Result<T, nimbl_engine::Error> {
        let stored = self
            .store(value)
            .map_err(|error| nimbl_engine::Error::Spill(error.to_string()));
        self.release();
        stored
    }

    fn release(&self) {
        let mut mappings = self.mappings.lock().unwrap_or_else(PoisonError::into_inner);
        mappings.retain(|mapping| mapping.strong_count() > 0);
        for mapping in mappings.iter().filter_map(Weak::upgrade) {
            mapping.release();
        }
    }
}
