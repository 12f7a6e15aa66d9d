//! Opening and verifying saved models and indexes, and letting a save end before Python does.

use std::path::PathBuf;

use nimbl::Workers;
use nimbl::files::{Stored, Verify};
use pyo3::prelude::*;
use pyo3::types::PyCFunction;

use crate::waiting;

/// What a file holds, and the checksum that identifies it.
pub fn open<T: Stored + Send + 'static>(py: Python<'_>, path: PathBuf, verify: bool) -> PyResult<(T, u32)> {
    let verify = if verify { Verify::All } else { Verify::Manifest };
    waiting::run(py, Workers::default(), move |_| {
        Ok(nimbl::files::open_with_checksum(path, verify)?)
    })
}

/// Checks every byte of a file, and keeps none of it in memory.
#[pyfunction]
pub fn verify(py: Python<'_>, path: PathBuf) -> PyResult<()> {
    waiting::run(py, Workers::default(), move |_| Ok(nimbl::files::verify(path)?))
}

/// Makes Python wait at exit for any save that is renaming its files, so that no temporary file is left. Such a save
/// runs on in the background after Ctrl-C, or on a daemon thread.
pub fn wait_for_commits_at_exit(py: Python<'_>) -> PyResult<()> {
    let importer = std::process::id();
    let wait = PyCFunction::new_closure(py, None, None, move |arguments, _| {
        // A child of `fork` would wait for ever on a save of its parent, whose thread it does not have.
        if std::process::id() == importer {
            arguments.py().detach(nimbl::files::wait_for_commits);
        }
    })?;
    py.import("atexit")?.call_method1("register", (wait,))?;
    Ok(())
}
