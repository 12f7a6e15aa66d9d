//! Python's rows and arrays as the engine's rows of text.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use nimbl::columns::{Span, format_number};
use nimbl::files::Decimal;
use nimbl::{EngineError, Examples, Rows};
use numpy::{PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::convert::error::exception;
use crate::convert::kinds::{is_complex, lists_values};
use crate::waiting::breathe;

const MISSING: &[u8] = b"?";
/// A chunk is converted in a few milliseconds, while the actors work on the one before.
const CHUNK_CELLS: usize = 1 << 18;
const CHUNK_ROWS: (usize, usize) = (256, 8192);
/// A frame's columns are read this many rows at a time, since the values of one row often lie together in memory.
const TILE_ROWS: usize = 128;

/// Adjacent columns of one type.
#[derive(FromPyObject)]
enum Block<'py> {
    Objects(PyReadonlyArray2<'py, Py<PyAny>>),
    Floats(PyReadonlyArray2<'py, f64>),
    Integers(PyReadonlyArray2<'py, i64>),
    /// NumPy's strings: code points, padded with zeros.
    Strings(PyReadonlyArray3<'py, u32>),
}

impl Block<'_> {
    fn shape(&self) -> &[usize] {
        match self {
            Block::Objects(block) => block.shape(),
            Block::Floats(block) => block.shape(),
            Block::Integers(block) => block.shape(),
            Block::Strings(block) => block.shape(),
        }
    }
}

/// A `nimbl._table.Table`: a list of rows, or else blocks of columns.
#[derive(FromPyObject)]
pub struct Table<'py> {
    rows: Bound<'py, PyList>,
    blocks: Vec<Block<'py>>,
    pub width: usize,
    /// The number of the first row, for messages.
    first: usize,
}

impl Table<'_> {
    pub fn len(&self) -> usize {
        self.blocks.first().map_or(self.rows.len(), |block| block.shape()[0])
    }

    pub fn chunks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.len();
        let size = (CHUNK_CELLS / self.width.max(1)).clamp(CHUNK_ROWS.0, CHUNK_ROWS.1);
        (0..len).step_by(size).map(move |start| start..len.min(start + size))
    }

    /// Converts some rows. A word is refused in the columns that are marked `numeric`.
    pub fn convert(&self, rows: Range<usize>, numeric: &[bool]) -> PyResult<Rows> {
        let mut cells = Cells::new(rows.len(), self.width, self.first + rows.start, numeric);
        if self.blocks.is_empty() {
            rows.clone()
                .try_for_each(|row| cells.put_row(row - rows.start, &self.rows.get_item(row)?))?;
        }
        for start in rows.clone().step_by(TILE_ROWS) {
            self.put_blocks(&mut cells, start..rows.end.min(start + TILE_ROWS), rows.start)?;
        }
        cells.finish()
    }

    /// Converts some rows of every block. `origin` is the row at which `cells` starts.
    fn put_blocks(&self, cells: &mut Cells<'_>, rows: Range<usize>, origin: usize) -> PyResult<()> {
        let mut first = 0;
        for block in &self.blocks {
            let width = block.shape()[1];
            let mut places = rows.clone().flat_map(|row| (0..width).map(move |column| (row, column)));
            let place = |row: usize, column: usize| (row - origin, first + column);
            match block {
                Block::Objects(block) => {
                    let py = block.py();
                    let block = block.as_array();
                    places.try_for_each(|(row, column)| {
                        cells.put(place(row, column), |text| {
                            push_value(text, block[(row, column)].bind(py))
                        })
                    })
                }
                Block::Floats(block) => {
                    let block = block.as_array();
                    places.try_for_each(|(row, column)| {
                        cells.put(place(row, column), |text| push_float(text, block[(row, column)]))
                    })
                }
                Block::Integers(block) => {
                    let block = block.as_array();
                    places.try_for_each(|(row, column)| {
                        cells.put(place(row, column), |text| push_integer(text, block[(row, column)]))
                    })
                }
                Block::Strings(block) => {
                    let length = block.shape()[2];
                    let points = block.as_slice()?;
                    places.try_for_each(|(row, column)| {
                        let points = &points[(row * width + column) * length..][..length];
                        cells.put(place(row, column), |text| Ok(push_points(text, points)))
                    })
                }
            }?;
            first += width;
        }
        Ok(())
    }

    /// All rows with their classes, which are a table of one column.
    pub fn examples(&self, classes: &Table<'_>) -> PyResult<Vec<Examples>> {
        if classes.len() != self.len() {
            return Err(exception(EngineError::Length {
                what: "classes",
                rows: self.len(),
                found: classes.len(),
            }));
        }
        let convert = |rows: Range<usize>| {
            breathe(self.rows.py())?;
            let features = self.convert(rows.clone(), &[])?;
            let classes = classes.convert(rows, &[])?;
            Ok(Examples {
                features,
                classes,
                ..Examples::default()
            })
        };
        self.chunks().map(convert).collect()
    }
}

/// One row of `width` values.
pub fn convert_row(row: &Bound<'_, PyAny>, width: usize, numeric: &[bool]) -> PyResult<Rows> {
    let mut cells = Cells::new(1, width, 0, numeric);
    cells.put_row(0, row)?;
    cells.finish()
}

/// What a value turned out to be.
#[derive(PartialEq)]
enum CellKind {
    NumberOrMissing,
    Text,
}

struct Cells<'a> {
    text: Vec<u8>,
    spans: Vec<Span>,
    width: usize,
    first_row: usize,
    numeric: &'a [bool],
}

impl<'a> Cells<'a> {
    fn new(rows: usize, width: usize, first_row: usize, numeric: &'a [bool]) -> Self {
        let text = Vec::with_capacity(8 * rows * width);
        let spans = vec![Span::default(); rows * width];
        Cells {
            text,
            spans,
            width,
            first_row,
            numeric,
        }
    }

    #[inline]
    fn put(
        &mut self,
        (row, column): (usize, usize),
        push: impl FnOnce(&mut Vec<u8>) -> PyResult<CellKind>,
    ) -> PyResult<()> {
        let start = self.text.len();
        if push(&mut self.text)? == CellKind::Text
            && self.numeric.get(column) == Some(&true)
            && Decimal::Point.normalise(&self.text[start..]).is_none()
        {
            let row = self.first_row + row;
            let value = self.text[start..].into();
            return Err(exception(EngineError::NotANumber {
                feature: column,
                row,
                value,
            }));
        }
        self.spans[row * self.width + column] = Span {
            start: start as u32,
            end: self.text.len() as u32,
        };
        Ok(())
    }

    fn put_row(&mut self, row: usize, values: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(list) = values.cast::<PyList>() {
            self.put_values(row, list.iter())
        } else if let Ok(tuple) = values.cast::<PyTuple>() {
            self.put_values(row, tuple.iter())
        } else if !lists_values(values)? {
            let number = self.first_row + row + 1;
            let kind = values.get_type().name()?;
            Err(PyTypeError::new_err(format!(
                "row {number} is a {kind}; give its values as a list, in column order"
            )))
        } else {
            self.put_values(row, values.try_iter()?.collect::<PyResult<Vec<_>>>()?.into_iter())
        }
    }

    fn put_values<'py>(
        &mut self,
        row: usize,
        values: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
    ) -> PyResult<()> {
        if values.len() != self.width {
            let error = EngineError::Width {
                expected: self.width,
                found: values.len(),
            };
            return Err(PyValueError::new_err(format!(
                "row {}: {error}",
                self.first_row + row + 1
            )));
        }
        (0..self.width)
            .zip(values)
            .try_for_each(|(column, value)| self.put((row, column), |text| push_value(text, &value)))
    }

    fn finish(self) -> PyResult<Rows> {
        if u32::try_from(self.text.len()).is_err() {
            return Err(exception(EngineError::Limit {
                what: "bytes in one batch",
                limit: u32::MAX as usize,
            }));
        }
        Ok(Rows::from_spans(Arc::new(self.text), self.spans, self.width))
    }
}

#[inline]
fn push_value(text: &mut Vec<u8>, value: &Bound<'_, PyAny>) -> PyResult<CellKind> {
    match value.cast_exact::<PyString>().map(|string| string.to_str()) {
        Ok(Ok(string)) => Ok(push_bytes(text, string.as_bytes())),
        // Python code may run from here on, and drop the array's own reference.
        _ => push_other(text, &value.clone()),
    }
}

fn push_other(text: &mut Vec<u8>, value: &Bound<'_, PyAny>) -> PyResult<CellKind> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return push_float(text, float.value());
    } else if value.is_exact_instance_of::<PyInt>()
        && let Ok(integer) = value.extract()
    {
        return push_integer(text, integer);
    } else if value.is_none() {
        return push_float(text, f64::NAN);
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(push_bytes(text, bytes.as_bytes()));
    } else if let Ok(string) = value.cast::<PyString>() {
        return push_value(text, &string.call_method1("encode", ("utf-8", "surrogateescape"))?);
    } else if is_complex(value)? {
        return Err(PyValueError::new_err("Complex data not supported"));
    }
    let kind = value.get_type().name()?;
    let is_time = kind == "datetime64" || kind == "timedelta64";
    if kind == "NAType" || kind == "NaTType" || kind == "MaskedConstant" || is_time && value.str()? == "NaT" {
        push_float(text, f64::NAN)
    } else if is_time {
        // The finest units would convert to numbers, while an array of them is read as text.
        push_value(text, value.str()?.as_any())
    } else if value.hash().is_err() {
        Err(PyTypeError::new_err(format!(
            "each value of the argument must be a string or a number, not {kind}"
        )))
    } else if value.is_instance_of::<PyBool>() || kind == "bool" || kind == "bool_" {
        push_value(text, value.str()?.as_any())
    } else if let Ok(integer) = value.call_method0("__index__") {
        push_value(text, integer.str()?.as_any())
    } else if let Ok(float) = value.extract() {
        push_float(text, float)
    } else {
        push_value(text, value.str()?.as_any())
    }
}

#[inline]
fn push_bytes(text: &mut Vec<u8>, bytes: &[u8]) -> CellKind {
    text.extend_from_slice(bytes);
    CellKind::Text
}

#[inline]
fn push_integer(text: &mut Vec<u8>, integer: i64) -> PyResult<CellKind> {
    write!(text, "{integer}")?;
    Ok(CellKind::NumberOrMissing)
}

/// Whole numbers are written as integers are, so that 1.0 and 1 are also one symbol.
#[inline]
fn push_float(text: &mut Vec<u8>, float: f64) -> PyResult<CellKind> {
    if float.is_nan() {
        text.extend_from_slice(MISSING);
    } else if float.abs() < 1e18 && float as i64 as f64 == float {
        return push_integer(text, float as i64);
    } else {
        format_number(float, |digits| text.extend_from_slice(digits));
    }
    // What is huge or infinite is left for the engine to judge.
    Ok(if float.abs() >= 1e18 {
        CellKind::Text
    } else {
        CellKind::NumberOrMissing
    })
}

#[inline]
fn push_points(text: &mut Vec<u8>, points: &[u32]) -> CellKind {
    let len = points.iter().rposition(|&point| point != 0).map_or(0, |last| last + 1);
    for &point in &points[..len] {
        match char::from_u32(point) {
            Some(character) if point >= 0x80 => text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            // A lone surrogate is how Python holds a byte that is not UTF-8.
            _ => text.push(point as u8),
        }
    }
    CellKind::Text
}

/// Stored text as a Python string, with any bytes that are not in the encoding kept as surrogates.
pub fn decode<'py>(py: Python<'py>, text: &[u8], encoding: &str) -> PyResult<Bound<'py, PyAny>> {
    match str::from_utf8(text) {
        Ok(text) if encoding == "utf-8" => Ok(PyString::new(py, text).into_any()),
        _ => PyBytes::new(py, text).call_method1("decode", (encoding, "surrogateescape")),
    }
}
