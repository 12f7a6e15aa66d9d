//! The memory of an array, read where it lies.

use std::ops::Range;

use bytemuck::Pod;
use numpy::{Element, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_bytes::PyBytes;

/// Some of an array's memory, which other threads may read. Behind a `Py`, it can be dropped without waiting for the GIL.
pub struct Lent {
    bytes: Py<PyBytes>,
    values: Range<usize>,
}

impl Lent {
    /// All values of an array that is stored by row.
    pub fn new<T: Element>(array: &PyReadonlyArray2<'_, T>) -> PyResult<Lent> {
        if !array.is_c_contiguous() || !array.is_aligned() {
            return Err(PyValueError::new_err(
                "the rows of the array must be contiguous and aligned",
            ));
        }
        Lent::in_order(array, "C")
    }

    /// These rows of each column, if the array is stored by column.
    pub fn columns<T: Element>(array: &PyReadonlyArray2<'_, T>, rows: Range<usize>) -> PyResult<Option<Vec<Lent>>> {
        if !array.is_fortran_contiguous() || !array.is_aligned() {
            return Ok(None);
        }
        let all = Lent::in_order(array, "F")?;
        let column = |place: usize| {
            let first = place * array.shape()[0];
            Lent {
                bytes: all.bytes.clone_ref(array.py()),
                values: first + rows.start..first + rows.end,
            }
        };
        Ok(Some((0..array.shape()[1]).map(column).collect()))
    }

    fn in_order<T: Element>(array: &PyReadonlyArray2<'_, T>, order: &str) -> PyResult<Lent> {
        let bytes = array
            .call_method1("ravel", (order,))?
            .call_method1("view", ("uint8",))?;
        Ok(Lent {
            bytes: Py::new(array.py(), bytes.extract::<PyBytes>()?)?,
            values: 0..array.len(),
        })
    }
}

impl<T: Pod> AsRef<[T]> for Lent {
    fn as_ref(&self) -> &[T] {
        // Only an empty array can be misaligned.
        let all: &[T] = bytemuck::try_cast_slice(self.bytes.get().as_slice()).unwrap_or_default();
        all.get(self.values.clone()).unwrap_or_default()
    }
}
