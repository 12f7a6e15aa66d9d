//! Python's lists, arrays and frames as the engine's typed columns.

use std::ops::Range;

use nimbl::columns::{self, Column, Notation, RowsBuilder, seconds_of};
use nimbl::{EngineError, Rows};
use numpy::ndarray::{ArrayView2, Axis, s};
use numpy::{Element, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::convert::arrow::Arrow;
use crate::convert::cells::{push_points, push_row, push_value};
use crate::convert::error::{OrRaise, exception};
use crate::convert::lent::Lent;
use crate::convert::options::Parameters;
use crate::waiting::yield_to_python;

/// A chunk is converted in a few milliseconds, while the actors work on the one before.
const CHUNK_CELLS: usize = 1 << 18;
const CHUNK_ROWS: (usize, usize) = (256, 8192);
/// Training takes columns in far larger chunks, since it writes out each number once in a chunk.
const TRAINING_ROWS: usize = 1 << 21;
/// An array that is stored by row is turned into columns this many rows at a time, which then stay in the cache.
const TILE_ROWS: usize = 256;

/// Adjacent columns of one type: a `nimbl._table.Block`.
#[derive(FromPyObject)]
enum Block<'py> {
    Rows(Bound<'py, PyList>),
    Floats(PyReadonlyArray2<'py, f64>),
    Integers(PyReadonlyArray2<'py, i64>),
    Booleans(PyReadonlyArray2<'py, bool>),
    Objects(PyReadonlyArray2<'py, Py<PyAny>>),
    /// NumPy's strings: code points, padded with zeros.
    Strings(PyReadonlyArray3<'py, u32>),
    Arrow(Bound<'py, Arrow>),
    /// Steps of so many nanoseconds, of which the least number is missing.
    Times {
        steps: PyReadonlyArray2<'py, i64>,
        nanoseconds: i64,
        are_dates: bool,
    },
}

/// A `nimbl._table.Table`.
#[derive(FromPyObject)]
pub struct Table<'py> {
    blocks: Vec<Block<'py>>,
    pub length: usize,
    width: usize,
    names: Vec<String>,
    /// The columns whose text is strings, as a frame has them, rather than cells to be recognised.
    strings: Vec<usize>,
}

impl<'py> Table<'py> {
    pub fn chunks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        self.chunks_of((CHUNK_CELLS / self.width.max(1)).clamp(CHUNK_ROWS.0, CHUNK_ROWS.1))
    }

    fn chunks_of(&self, size: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.length;
        (0..len).step_by(size).map(move |start| start..len.min(start + size))
    }

    /// Converts some rows.
    pub fn convert(&self, rows: Range<usize>) -> PyResult<columns::Table> {
        let mut all = Vec::with_capacity(self.width);
        for block in &self.blocks {
            all.extend(block.columns(rows.clone(), self.width)?);
        }
        for &place in &self.strings {
            all[place] = all[place].clone().into_strings();
        }
        columns::Table::new(all)
            .and_then(|table| table.with_names(self.names.clone()))
            .or_raise()
    }

    /// All rows with their classes, which are a table of one column.
    pub fn with_classes(&self, py: Python<'py>, classes: &Table<'_>) -> PyResult<Vec<(columns::Table, Column)>> {
        if classes.length != self.length {
            return Err(exception(EngineError::Length {
                what: "classes",
                rows: self.length,
                found: classes.length,
            }));
        }
        let is_text = matches!(
            self.blocks[..],
            [Block::Rows(_) | Block::Objects(_) | Block::Strings(_)]
        );
        let chunks: Vec<_> = if is_text {
            self.chunks().collect()
        } else {
            self.chunks_of(TRAINING_ROWS).collect()
        };
        let convert = |rows: Range<usize>| {
            yield_to_python(py)?;
            Ok((self.convert(rows.clone())?, classes.convert(rows)?.columns()[0].clone()))
        };
        chunks.into_iter().map(convert).collect()
    }
}

impl Block<'_> {
    /// The columns of some rows. A list of rows must have `width` values in each.
    fn columns(&self, rows: Range<usize>, width: usize) -> PyResult<Vec<Column>> {
        let part = s![rows.clone(), ..];
        match self {
            Block::Rows(list) => text_columns(rows.len(), width, |cells| {
                rows.clone()
                    .try_for_each(|row| push_row(cells, &list.get_item(row)?, width, row + 1))
            }),
            Block::Floats(block) => Ok(match lent_columns(block, rows.clone())? {
                Some(columns) => columns.into_iter().map(Column::numbers).collect(),
                None => copied_columns(block.as_array().slice(part))
                    .map(Column::numbers)
                    .collect(),
            }),
            Block::Booleans(block) => {
                let column =
                    |truths: numpy::ndarray::ArrayView1<'_, bool>| Column::booleans(truths.iter().copied().map(Some));
                Ok(block.as_array().slice(part).columns().into_iter().map(column).collect())
            }
            Block::Integers(block) => match lent_columns(block, rows.clone())? {
                Some(columns) => columns.into_iter().map(Column::integers).collect::<Result<_, _>>(),
                None => copied_columns(block.as_array().slice(part))
                    .map(Column::integers)
                    .collect(),
            }
            .or_raise(),
            Block::Times {
                steps,
                nanoseconds,
                are_dates,
            } => {
                let seconds = |steps: i64| match steps {
                    i64::MIN => f64::NAN,
                    _ => seconds_of(i128::from(steps) * i128::from(*nanoseconds)),
                };
                let column = if *are_dates { Column::dates } else { Column::durations };
                let columns = copied_columns(steps.as_array().slice(part));
                Ok(columns
                    .map(|steps| column(steps.into_iter().map(seconds).collect::<Vec<_>>()))
                    .collect())
            }
            Block::Objects(block) => text_columns(rows.len(), block.shape()[1], |cells| {
                let py = block.py();
                for (count, value) in (1..).zip(block.as_array().slice(part)) {
                    push_value(cells, value.bind(py))?;
                    if count % CHUNK_CELLS == 0 {
                        py.check_signals()?;
                    }
                }
                Ok(())
            }),
            Block::Strings(block) => text_columns(rows.len(), block.shape()[1], |cells| {
                let length = block.shape()[2];
                let row_length = block.shape()[1] * length;
                for points in block.as_slice()?[rows.start * row_length..rows.end * row_length].chunks(length) {
                    push_points(cells, points);
                }
                Ok(())
            }),
            Block::Arrow(arrow) => arrow.get().columns(rows),
        }
    }
}

/// The columns of the rows that `fill` adds.
fn text_columns(
    rows: usize,
    width: usize,
    fill: impl FnOnce(&mut RowsBuilder) -> PyResult<()>,
) -> PyResult<Vec<Column>> {
    let mut cells = RowsBuilder::new(rows, width);
    fill(&mut cells)?;
    Ok(columns::Table::from(cells.finish().or_raise()?).columns().to_vec())
}

/// Some rows of each column, where they lie. Borrowing takes a few calls into Python, which a short copy does not repay.
fn lent_columns<T: Element>(block: &PyReadonlyArray2<'_, T>, rows: Range<usize>) -> PyResult<Option<Vec<Lent>>> {
    if rows.len() < TILE_ROWS {
        Ok(None)
    } else {
        Lent::columns(block, rows)
    }
}

fn copied_columns<T: Copy>(block: ArrayView2<'_, T>) -> impl Iterator<Item = Vec<T>> + use<T> {
    let mut columns: Vec<Vec<T>> = (0..block.ncols()).map(|_| Vec::with_capacity(block.nrows())).collect();
    for tile in block.axis_chunks_iter(Axis(0), TILE_ROWS) {
        for (numbers, cells) in columns.iter_mut().zip(tile.columns()) {
            numbers.extend((0..cells.len()).map(|row| cells[row]));
        }
    }
    columns.into_iter()
}

/// One row of `width` values, as text.
pub fn convert_row(row: &Bound<'_, PyAny>, width: usize) -> PyResult<Rows> {
    let mut cells = RowsBuilder::new(1, width);
    push_row(&mut cells, row, width, 1)?;
    cells.finish().or_raise()
}

/// How the caller's strings write numbers and dates.
pub fn notation_of(parameters: &Parameters<'_>) -> PyResult<Notation> {
    Ok(Notation {
        decimal: parameters.named_or_none("decimal")?,
        date_order: parameters.named_or_none("date_order")?,
        commas_likely: false,
    })
}
