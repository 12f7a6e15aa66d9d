//! The kinds of object that Python would let pass for others.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyComplex, PyMemoryView, PyString};

/// Whether iterating gives the values in their order. Text gives characters, a mapping keys, and a set no order.
pub fn lists_values(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    let is_text = object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyBytes>()
        || object.is_instance_of::<PyByteArray>()
        || object.is_instance_of::<PyMemoryView>();
    Ok(!is_text && !object.hasattr("keys")? && !object.hasattr("isdisjoint")?)
}

/// NumPy's complex numbers convert to floats, and lose their imaginary part.
pub fn is_complex(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let kind = value.get_type().name()?;
    Ok(value.is_instance_of::<PyComplex>() || kind == "complex64" || kind == "clongdouble")
}
