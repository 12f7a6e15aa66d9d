//! Building sparse vectors.

use super::vectors::{Data, MAX_SPARSE_DIMENSIONS, Row, Vectors};
use crate::Error;
use crate::error::require_data;

/// Collects sparse vectors row by row.
#[derive(Clone, Debug, Default)]
pub struct SparseRows {
    ends: Vec<u64>,
    indices: Vec<u32>,
    values: Vec<f32>,
    dimensions: usize,
}

impl SparseRows {
    /// Rows of at least this many dimensions, whichever of them they use. By default the highest index decides.
    pub fn with_dimensions(dimensions: usize) -> Result<SparseRows, Error> {
        Error::check_limit("dimensions", dimensions, MAX_SPARSE_DIMENSIONS)?;
        Ok(SparseRows {
            dimensions,
            ..SparseRows::default()
        })
    }

    /// Adds a row of (index, value) pairs, in any order. A refused row changes nothing.
    pub fn push(&mut self, entries: &mut [(usize, f32)]) -> Result<(), Error> {
        entries.sort_unstable_by_key(|&(index, _)| index);
        Error::check_limit(
            "dimensions",
            entries.last().map_or(0, |last| last.0.saturating_add(1)),
            MAX_SPARSE_DIMENSIONS,
        )?;
        let repeated = entries
            .windows(2)
            .find(|pair| pair[0].0 == pair[1].0)
            .map(|pair| pair[0].0);
        require_data!(
            repeated.is_none(),
            "index {} stands twice in one row; give each once",
            repeated.unwrap_or(0)
        );
        for &(index, value) in entries.iter() {
            self.add(index, value);
        }
        self.end_row();
        Ok(())
    }

    /// Adds an entry to the row being built, unless it is 0. Indices must rise within a row.
    pub(crate) fn add(&mut self, index: usize, value: f32) {
        if value != 0.0 {
            self.indices.push(index as u32);
            self.values.push(value);
        }
    }

    pub(crate) fn add_row(&mut self, row: Row<'_>) {
        row.for_each(|index, value| self.add(index, value as f32));
        self.end_row();
    }

    pub(crate) fn end_row(&mut self) {
        self.ends.push(self.indices.len() as u64);
    }

    /// The vectors.
    pub fn finish(self) -> Vectors {
        let used = self.indices.iter().max().map_or(1, |&last| last as usize + 1);
        let len = self.ends.len();
        let dimensions = used.max(self.dimensions);
        let starts = std::iter::once(0).chain(self.ends).collect();
        let data = Data::Sparse {
            starts,
            indices: self.indices.into(),
            values: self.values.into(),
        };
        Vectors::of(data, dimensions, len)
    }
}
