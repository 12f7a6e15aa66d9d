//! `nimbl._native`: Python's values in, the engine's answers out. `nimbl/_native.pyi` describes each call.
//!
//! `convert` translates values. `training`, `model`, `index`, `search` and `timbl` are the classes, with `files` and
//! `parts` for what models and indexes share. `waiting` and `lock` keep long work from holding up the interpreter.

mod convert;
mod files;
mod index;

mod lock;
mod model;

mod parts;
mod search;

mod timbl;
mod training;

mod waiting;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

/// Runs the `nimbl` command, and returns its exit status.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = nimbl_cli::run(arguments);
        // Rust flushes its own buffer only at the end of a Rust program.
        _ = std::io::stdout().flush();
        status
    })
}

#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    files::wait_for_commits_at_exit(module.py())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    convert::options::add_defaults(module)?;
    module.add_class::<model::Model>()?;
    module.add_class::<convert::arrow::Arrow>()?;
    module.add_class::<training::Training>()?;
    module.add_class::<index::Index>()?;
    module.add_class::<search::Filter>()?;
    module.add_class::<search::Call>()?;
    module.add_class::<lock::Lock>()?;
    module.add_class::<timbl::Session>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(files::verify, module)?)?;
    module.add_function(wrap_pyfunction!(index::cluster, module)?)?;
    module.add_function(wrap_pyfunction!(timbl::evaluate, module)?)
}
