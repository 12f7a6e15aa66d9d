//! Tables that come through Arrow's PyCapsule interface.

use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use nimbl::columns::{Column, arrow};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::PyTable;

use crate::convert::error::OrRaise;

/// The record batches of a table, whose memory stays with its owner.
#[pyclass(frozen, module = "nimbl._native")]
pub struct Arrow {
    /// The first has no rows, so that there always is one.
    batches: Vec<RecordBatch>,
    #[pyo3(get)]
    names: Vec<String>,
}

#[pymethods]
impl Arrow {
    /// Reads a stream to its end. A column of a type that cannot be used is refused at once.
    #[new]
    fn new(table: PyTable) -> PyResult<Arrow> {
        let (mut batches, schema) = table.into_inner();
        batches.insert(0, RecordBatch::new_empty(schema));
        let names = arrow::table_of(&batches[0]).or_raise()?.names().to_vec();
        Ok(Arrow { batches, names })
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}

impl Arrow {
    /// The columns of some rows. They are copied only if they lie in several batches.
    pub fn columns(&self, rows: Range<usize>) -> PyResult<Vec<Column>> {
        let mut pieces = Vec::new();
        let mut first = 0;
        for batch in &self.batches {
            let start = rows.start.max(first);
            let end = rows.end.min(first + batch.num_rows());
            if start < end {
                pieces.push(batch.slice(start - first, end - start));
            }
            first += batch.num_rows();
        }
        let batch = concat_batches(self.batches[0].schema_ref(), &pieces);
        let batch = batch.map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(arrow::table_of(&batch).or_raise()?.columns().to_vec())
    }
}
