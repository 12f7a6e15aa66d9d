//! Python's objects and NumPy's strings as cells of text.

use std::io::Write;

use nimbl::columns::{RowsBuilder, Value};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::convert::kinds::{is_complex, lists_values};

/// Adds the values of a row that should have `width` of them. Its `number` is for messages.
pub fn push_row(cells: &mut RowsBuilder, values: &Bound<'_, PyAny>, width: usize, number: usize) -> PyResult<()> {
    if let Ok(list) = values.cast::<PyList>() {
        push_values(cells, list.iter(), width, number)
    } else if let Ok(tuple) = values.cast::<PyTuple>() {
        push_values(cells, tuple.iter(), width, number)
    } else if !lists_values(values)? {
        let kind = values.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "row {number} is a {kind}; give its values as a list, in column order"
        )))
    } else {
        let values = values.try_iter()?.collect::<PyResult<Vec<_>>>()?;
        push_values(cells, values.into_iter(), width, number)
    }
}

fn push_values<'py>(
    cells: &mut RowsBuilder,
    values: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
    width: usize,
    number: usize,
) -> PyResult<()> {
    if values.len() != width {
        let error = nimbl::EngineError::Width {
            expected: width,
            found: values.len(),
        };
        return Err(PyValueError::new_err(format!("row {number}: {error}")));
    }
    values.take(width).try_for_each(|value| push_value(cells, &value))
}

#[inline]
pub fn push_value(cells: &mut RowsBuilder, value: &Bound<'_, PyAny>) -> PyResult<()> {
    match value.cast_exact::<PyString>().map(|string| string.to_str()) {
        Ok(Ok(string)) => {
            cells.push(Value::Text(string.as_bytes()));
            Ok(())
        }
        // Python code may run from here on, and drop the array's own reference.
        _ => push_other(cells, &value.clone()),
    }
}

fn push_other(cells: &mut RowsBuilder, value: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Ok(float) = value.cast::<PyFloat>() {
        push_float(cells, float.value());
    } else if value.is_exact_instance_of::<PyInt>()
        && let Ok(integer) = value.extract()
    {
        push_integer(cells, integer);
    } else if value.is_none() {
        cells.push(Value::Missing);
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        cells.push(Value::Text(bytes.as_bytes()));
    } else if let Ok(string) = value.cast::<PyString>() {
        push_value(cells, &string.call_method1("encode", ("utf-8", "surrogateescape"))?)?;
    } else {
        push_rare(cells, value)?;
    }
    Ok(())
}

/// Dates, times and booleans print as text that the engine reads back.
fn push_rare(cells: &mut RowsBuilder, value: &Bound<'_, PyAny>) -> PyResult<()> {
    if is_complex(value)? {
        return Err(PyValueError::new_err("Complex data not supported"));
    }
    let kind = value.get_type().name()?;
    let is_time = kind == "datetime64" || kind == "timedelta64";
    if kind == "NAType" || kind == "NaTType" || kind == "MaskedConstant" || is_time && value.str()? == "NaT" {
        cells.push(Value::Missing);
        Ok(())
    } else if !is_time && value.hash().is_err() {
        Err(PyTypeError::new_err(format!(
            "each value of the argument must be a string or a number, not {kind}"
        )))
    } else if is_time || value.is_instance_of::<PyBool>() || kind == "bool" || kind == "bool_" {
        // These would also convert to numbers, and lose their type.
        push_value(cells, value.str()?.as_any())
    } else if let Ok(integer) = value.call_method0("__index__") {
        push_value(cells, integer.str()?.as_any())
    } else if let Ok(float) = value.extract() {
        push_float(cells, float);
        Ok(())
    } else {
        push_value(cells, value.str()?.as_any())
    }
}

#[inline]
fn push_integer(cells: &mut RowsBuilder, integer: i64) {
    // Writing to a vector cannot fail.
    _ = cells.push_with(|text| write!(text, "{integer}"));
}

#[inline]
fn push_float(cells: &mut RowsBuilder, float: f64) {
    cells.push(if float.is_nan() {
        Value::Missing
    } else {
        Value::Number(float)
    });
}

/// Adds one of NumPy's strings: code points, padded with zeros.
#[inline]
pub fn push_points(cells: &mut RowsBuilder, points: &[u32]) {
    let len = points.iter().rposition(|&point| point != 0).map_or(0, |last| last + 1);
    cells.push_with(|text| {
        for &point in &points[..len] {
            match char::from_u32(point) {
                Some(letter) if point >= 0x80 => text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                // A lone surrogate is how Python holds a byte that is not UTF-8.
                _ => text.push(point as u8),
            }
        }
    });
}

/// Stored text as a Python string, with any bytes that are not in the encoding kept as surrogates.
pub fn decode<'py>(py: Python<'py>, text: &[u8], encoding: &str) -> PyResult<Bound<'py, PyAny>> {
    match str::from_utf8(text) {
        Ok(text) if encoding == "utf-8" => Ok(PyString::new(py, text).into_any()),
        _ => PyBytes::new(py, text).call_method1("decode", (encoding, "surrogateescape")),
    }
}
