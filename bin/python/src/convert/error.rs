//! The engine's errors as ordinary Python exceptions.

use nimbl::files::FileError;
use nimbl::{EngineError, Error};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        Error::File(FileError::Io { source, .. }) => std::io::Error::new(source.kind(), message).into(),
        Error::Engine(EngineError::NotANumber { row, .. }) => {
            PyValueError::new_err(format!("row {}: {message}", row + 1))
        }
        Error::Engine(_) | Error::File(_) => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}
