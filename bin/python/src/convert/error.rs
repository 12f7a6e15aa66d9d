//! The engine's errors as ordinary Python exceptions.

use nimbl::files::FileError;
use nimbl::{EngineError, Error, Hint};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.message().worded(as_parameter);
    match error {
        Error::File(FileError::Io { source, .. }) => std::io::Error::new(source.kind(), message).into(),
        Error::Engine(
            EngineError::NotANumber { row, .. }
            | EngineError::AmbiguousNumber { row, .. }
            | EngineError::Row { row, .. },
        ) => PyValueError::new_err(format!("row {}: {message}", row + 1)),
        Error::Engine(_) | Error::File(_) => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// An option that a message names, as a Python caller gives it.
fn as_parameter(hint: &Hint) -> String {
    if *hint == Hint::DataFormat {
        return "format=".into();
    }
    // `TimblClassifier` takes TiMBL's other settings only in its string of options.
    if let Some(flag) = nimbl::timbl::flag_of(hint) {
        return format!("timbloptions={flag:?}");
    }
    match hint.value() {
        Some(value) => format!("{}={value:?}", hint.name()),
        None => format!("{}=", hint.name()),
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
