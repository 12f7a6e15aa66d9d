//! Sparse rows column by column, so that a query meets only the entries that it shares with them.

use std::ops::Range;

use super::vectors::{Row, Vectors};
use crate::base::array::Array;
use crate::persist::persist_record;

/// A squared distance below this share of the two squared lengths has lost too much to the subtraction, and its bound
/// is 0.
const LEAST_TRUSTED_SHARE: f64 = 1e-3;

/// The share that is taken off any other squared distance, so that it is never above the measured one.
///
/// It is computed as |a|² + |b|² − 2 a·b. Products of two `f32` are exact in an `f64`, and a sum of at most 2²⁶ of them
/// is off by at most 2²⁶ × 2⁻⁵³ of their magnitudes. So the result is off by at most 1.5e-8 × (|a|² + |b|²), which is
/// 1.5e-5 of a distance that is trusted. The measured distance may be off by as much again.
const ROUNDING_MARGIN: f64 = 1e-4;

/// One stored value, while the postings are sorted.
struct Entry {
    column: u32,
    row: u32,
    value: f32,
}

/// An inverted index: for each column, the rows that have a value in it.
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
                entries.push(Entry {
                    column: column as u32,
                    row: row as u32,
                    value: value as f32,
                });
                *squares += value * value;
            });
        }
        entries.sort_unstable_by_key(|entry| u64::from(entry.column) << 32 | u64::from(entry.row));
        let mut columns = Vec::new();
        let mut starts = vec![0];
        for column in entries.chunk_by(|a, b| a.column == b.column) {
            columns.push(column[0].column);
            starts.push(starts[starts.len() - 1] + column.len() as u64);
        }
        Some(Postings {
            columns: columns.into(),
            starts: starts.into(),
            rows: entries.iter().map(|entry| entry.row).collect(),
            values: entries.iter().map(|entry| entry.value).collect(),
            squares: squares.into(),
        })
    }

    /// For each of these rows, a lower bound on its squared distance from `from`. It is either very near or 0.
    pub fn lower_bounds(&self, from: Row<'_>, rows: Range<usize>, bounds: &mut Vec<f64>) {
        bounds.clear();
        bounds.resize(rows.len(), 0.0);
        // The list first collects each row's dot product with `from`.
        let sums = &mut bounds[..];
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
            let distance = size - 2.0 * *sum;
            *sum = if distance > LEAST_TRUSTED_SHARE * size {
                distance * (1.0 - ROUNDING_MARGIN)
            } else {
                0.0
            };
        }
    }

    /// The time that [`Self::lower_bounds`] takes for all rows, as a share of the time to measure them all, for a query
    /// that resembles them.
    pub fn relative_cost(&self) -> f64 {
        let rows = self.squares.len() as f64;
        let entries = self.rows.len() as f64;
        // A query has a column of n entries with a chance of n / rows, and then visits all n.
        let visited: f64 = self
            .starts
            .windows(2)
            .map(|ends| (ends[1] - ends[0]).pow(2) as f64 / rows)
            .sum();
        let cycles_to_bound = 2.0 * visited + 3.0 * rows;
        let cycles_to_measure = 3.0 * entries + 30.0 * rows;
        cycles_to_bound / cycles_to_measure
    }
}
