//! Rows as a few strings of bytes, which pickle as fast as they can be copied.

use nimbl::Rows;
use nimbl::columns::{RowsBuilder, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::error::OrRaise;

/// The text of all cells, the length of each as a little-endian `u32`, and the number of cells in a row.
#[derive(FromPyObject, IntoPyObject)]
pub struct PackedRows(Vec<u8>, Vec<u8>, usize);

impl PackedRows {
    pub fn of(rows: &Rows) -> PackedRows {
        let mut text = Vec::new();
        let mut lengths = Vec::new();
        for cell in (0..rows.len()).flat_map(|row| rows.row(row)) {
            text.extend_from_slice(cell);
            lengths.extend((cell.len() as u32).to_le_bytes());
        }
        PackedRows(text, lengths, rows.width())
    }

    pub fn unpack(&self) -> PyResult<Rows> {
        let PackedRows(text, lengths, width) = self;
        let lengths = lengths.as_chunks().0;
        let mut rest = &text[..];
        let mut cells = RowsBuilder::new(lengths.len() / width.max(&1), *width);
        for &length in lengths {
            let cell = rest.split_off(..u32::from_le_bytes(length) as usize);
            cells.push(Value::Text(
                cell.ok_or_else(|| PyValueError::new_err("the rows are cut short"))?,
            ));
        }
        cells.finish().or_raise()
    }
}
