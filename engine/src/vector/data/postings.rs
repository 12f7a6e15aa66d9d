//! Sparse rows column by column, so that a query meets only the entries that it shares with them.

use std::ops::Range;

use super::vectors::{Row, Vectors};
use crate::base::array::Array;
use crate::persist::persist_record;

/// A squared distance below this share of the two squared lengths has lost too much to the subtraction.
const TRUSTED: f64 = 1e-3;
/// What rounding can then still do to it, in the longest rows.
const MARGIN: f64 = 1e-4;

#[derive(Clone)]
pub(crate) struct Postings {
    /// The columns that have entries, rising.
    columns: Array<u32>,
    /// Where each one's entries start, and where the last ends. They stand by rising row.
    starts: Array<u64>,
    rows: Array<u32>,
    values: Array<f32>,
    /// Each row's squared length.
    squares: Array<f64>,
}

persist_record! {
    Postings {
        "columns" => columns,
        "starts" => starts,
        "rows" => rows,
        "values" => values,
        "squares" => squares,
    }
}

impl Postings {
    /// None for dense vectors.
    pub fn of(vectors: &Vectors) -> Option<Postings> {
        if !vectors.is_sparse() {
            return None;
        }
        let mut entries = Vec::new();
        let mut squares = vec![0.0; vectors.len()];
        for (row, squares) in squares.iter_mut().enumerate() {
            vectors.row(row).for_each(|column, value| {
                entries.push((column as u32, row as u32, value as f32));
                *squares += value * value;
            });
        }
        entries.sort_unstable_by_key(|&(column, row, _)| u64::from(column) << 32 | u64::from(row));
        let mut columns = Vec::new();
        let mut starts = vec![0];
        for column in entries.chunk_by(|a, b| a.0 == b.0) {
            columns.push(column[0].0);
            starts.push(starts[starts.len() - 1] + column.len() as u64);
        }
        Some(Postings {
            columns: columns.into(),
            starts: starts.into(),
            rows: entries.iter().map(|&(_, row, _)| row).collect(),
            values: entries.iter().map(|&(.., value)| value).collect(),
            squares: squares.into(),
        })
    }

    /// For each of these rows, its squared distance from `from`: a little low, or 0 where that cannot be trusted.
    pub fn floors(&self, from: Row<'_>, rows: Range<usize>, floors: &mut Vec<f64>) {
        floors.clear();
        floors.resize(rows.len(), 0.0);
        let sums = &mut floors[..];
        let all = rows.len() == self.squares.len();
        let mut own_squares = 0.0;
        from.for_each(|column, own| {
            own_squares += own * own;
            let Ok(place) = self.columns.binary_search(&(column as u32)) else {
                return;
            };
            let entries = self.starts[place] as usize..self.starts[place + 1] as usize;
            let holders = &self.rows[entries.clone()];
            let values = &self.values[entries];
            let before = |row: usize| holders.partition_point(|&holder| (holder as usize) < row);
            let within = if all {
                0..holders.len()
            } else {
                before(rows.start)..before(rows.end)
            };
            for (&row, &value) in holders[within.clone()].iter().zip(&values[within]) {
                sums[row as usize - rows.start] += own * f64::from(value);
            }
        });
        for (sum, squares) in sums.iter_mut().zip(&self.squares[rows]) {
            let size = own_squares + squares;
            let distance = own_squares + squares - 2.0 * *sum;
            *sum = if distance > TRUSTED * size {
                distance * (1.0 - MARGIN)
            } else {
                0.0
            };
        }
    }

    /// The share of the rows that can be measured one by one in the time that [`Self::floors`] takes for all, if the
    /// query resembles them.
    pub fn worth(&self) -> f64 {
        let rows = self.squares.len() as f64;
        let entries = self.rows.len() as f64;
        let met: f64 = self
            .starts
            .windows(2)
            .map(|ends| (ends[1] - ends[0]).pow(2) as f64 / rows)
            .sum();
        // In cycles.
        (2.0 * met + 3.0 * rows) / (3.0 * entries + 30.0 * rows)
    }
}
