//! The ids of vectors, to and from Python.

use nimbl::vectors::{Id, Ids};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// What `nimbl._arguments.ids_of` makes.
#[derive(FromPyObject)]
pub enum IdList<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Strings(Vec<PyBackedStr>),
}

impl IdList<'_> {
    pub fn ids(&self) -> Ids {
        match self {
            IdList::Integers(array) => Ids::integers(array.as_array().iter().copied()),
            IdList::Strings(strings) => Ids::strings(strings),
        }
    }
}

/// An array of `int64`, or of objects if the ids `are_strings`.
pub fn id_array<'py, 'a>(py: Python<'py>, ids: impl Iterator<Item = Id<'a>>, are_strings: bool) -> Bound<'py, PyAny> {
    if are_strings {
        let object = |text| pyo3::types::PyString::new(py, text).into_any().unbind();
        Vec::from_iter(ids.filter_map(Id::text).map(object))
            .into_pyarray(py)
            .into_any()
    } else {
        Vec::from_iter(ids.filter_map(Id::integer)).into_pyarray(py).into_any()
    }
}
