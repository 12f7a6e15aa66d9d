//! NumPy's arrays and SciPy's sparse rows as the engine's vectors, and back.

use nimbl::vectors::{SparseRows, Vectors};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::error::OrRaise;
use crate::convert::lent::Lent;

/// What `nimbl._vectors.prepare` makes.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Floats(PyReadonlyArray2<'py, f32>),
    Doubles(PyReadonlyArray2<'py, f64>),
    Bytes(PyReadonlyArray2<'py, u8>),
    /// The offsets, indices and values of compressed rows, and their width.
    Sparse(
        PyReadonlyArray1<'py, i64>,
        PyReadonlyArray1<'py, i64>,
        PyReadonlyArray1<'py, f32>,
        usize,
    ),
}

impl Matrix<'_> {
    /// Dense vectors stay where they are.
    pub fn vectors(&self) -> PyResult<Vectors> {
        match self {
            Matrix::Floats(array) => Vectors::from_f32(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Doubles(array) => Vectors::from_f64(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Bytes(array) => Vectors::from_u8(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Sparse(offsets, indices, values, width) => {
                sparse(offsets.as_slice()?, indices.as_slice()?, values.as_slice()?, *width)
            }
        }
    }
}

fn sparse(offsets: &[i64], indices: &[i64], values: &[f32], width: usize) -> PyResult<Vectors> {
    let mut rows = SparseRows::with_dimensions(width).or_raise()?;
    let mut entries = Vec::new();
    for ends in offsets.windows(2) {
        let span = ends[0] as usize..ends[1] as usize;
        let row = indices.get(span.clone()).zip(values.get(span));
        let (indices, values) = row.ok_or_else(|| PyValueError::new_err("the sparse matrix has a wrong indptr"))?;
        entries.clear();
        entries.extend(indices.iter().map(|&index| index as usize).zip(values.iter().copied()));
        rows.push(&mut entries).or_raise()?;
    }
    Ok(rows.finish())
}

/// A matrix, or for sparse rows their offsets, indices, values and width.
pub fn to_python<'py>(py: Python<'py>, vectors: &Vectors) -> PyResult<Bound<'py, PyAny>> {
    let mut offsets = vec![0];
    let mut indices = Vec::new();
    let mut values = Vec::new();
    for row in 0..vectors.len() {
        for (index, value) in vectors.entries(row) {
            indices.extend(vectors.is_sparse().then_some(index as i64));
            values.push(value);
        }
        offsets.push(values.len() as i64);
    }
    let values = match vectors.is_double() {
        true => values.into_pyarray(py).into_any(),
        false => Vec::from_iter(values.iter().map(|&value| value as f32))
            .into_pyarray(py)
            .into_any(),
    };
    if vectors.is_sparse() {
        let parts = (
            offsets.into_pyarray(py),
            indices.into_pyarray(py),
            values,
            vectors.dimensions(),
        );
        return parts.into_bound_py_any(py);
    }
    values.call_method1("reshape", (vectors.len(), vectors.dimensions()))
}
