//! NumPy's arrays and SciPy's sparse rows as the engine's vectors.

use std::ptr::NonNull;

use nimbl::{SparseRows, Vectors};
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::OrRaise;

/// What `nimbl._vectors.prepare` makes.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Floats(PyReadonlyArray2<'py, f32>),
    Doubles(PyReadonlyArray2<'py, f64>),
    Bytes(PyReadonlyArray2<'py, u8>),
    /// The offsets, indices and values of compressed rows.
    Sparse(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f32>),
}

impl Matrix<'_> {
    /// Dense vectors stay where they are.
    pub fn vectors(&self) -> PyResult<Vectors> {
        match self {
            Matrix::Floats(array) => Vectors::from_f32(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Doubles(array) => Vectors::from_f64(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Bytes(array) => Vectors::from_u8(Lent::new(array)?, array.shape()[1]).or_raise(),
            Matrix::Sparse(offsets, indices, values) => {
                sparse(offsets.as_slice()?, indices.as_slice()?, values.as_slice()?)
            }
        }
    }
}

fn sparse(offsets: &[i64], indices: &[i64], values: &[f32]) -> PyResult<Vectors> {
    let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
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

/// An array's memory, with a reference that keeps it there while other threads read it.
struct Lent<T> {
    values: NonNull<[T]>,
    _array: Py<PyAny>,
}

impl<T: Element> Lent<T> {
    fn new(array: &PyReadonlyArray2<'_, T>) -> PyResult<Lent<T>> {
        if !array.is_c_contiguous() {
            return Err(PyValueError::new_err("the rows of the array must be contiguous"));
        }
        Ok(Lent { values: array.as_slice()?.into(), _array: array.as_any().clone().unbind() })
    }
}

#[allow(unsafe_code)]
// SAFETY: the memory is only read, and a `Py` may be dropped on any thread.
unsafe impl<T: Sync> Send for Lent<T> {}

impl<T> AsRef<[T]> for Lent<T> {
    #[allow(unsafe_code)]
    fn as_ref(&self) -> &[T] {
        // SAFETY: it was a valid slice, and NumPy neither frees nor moves the memory of an array that is referred to.
        // As with NumPy's own functions, the caller must not write to the array during the call.
        unsafe { self.values.as_ref() }
    }
}
