//! Opening and verifying saved models and indexes.

use std::path::PathBuf;

use nimbl::Workers;
use nimbl_storage::container::{self, Stored, Verify};
use pyo3::prelude::*;

use crate::waiting;

/// What a file holds, and the checksum that identifies it.
pub fn open<T: Stored + Send + 'static>(py: Python<'_>, path: PathBuf, verify: bool) -> PyResult<(T, u32)> {
    let verify = if verify { Verify::All } else { Verify::Manifest };
    waiting::run(py, Workers::default(), move |_| {
        Ok(container::open_with_checksum(path, verify)?)
    })
}

/// Checks every byte of a file, and keeps none of it in memory.
#[pyfunction]
pub fn verify(py: Python<'_>, path: PathBuf) -> PyResult<()> {
    waiting::run(py, Workers::default(), move |_| Ok(container::verify(path)?))
}
