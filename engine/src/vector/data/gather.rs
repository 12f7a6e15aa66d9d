//! New batches of vectors from the rows of others.

use std::mem::discriminant;

use bytemuck::Pod;
use rayon::prelude::*;

use super::sparse::SparseRows;
use super::vectors::{Data, Vectors};
use crate::Error;
use crate::base::array::Array;
use crate::error::require_data;

/// The fewest coordinates that are worth a thread of their own to copy.
const COORDINATES_PER_TASK: usize = 1 << 18;

/// Who does the copying.
#[derive(Clone, Copy)]
pub(crate) enum Threads {
    /// Rayon's pool.
    All,
    /// The calling thread alone, as a search must: it may run in an actor, or after a `fork` that left the pool behind.
    Own,
}

/// Copies rows of dense sources whose coordinates are all of type `T`.
fn gather_dense<T: Pod + Send + Sync>(sources: &[&Vectors], rows: &[(usize, usize)], threads: Threads) -> Array<T> {
    let width = sources[0].dimensions();
    let mut all: Vec<T> = bytemuck::zeroed_vec(rows.len() * width);
    let copy_row = |(copy, &(source, row)): (&mut [T], &(usize, usize))| {
        bytemuck::cast_slice_mut(copy).copy_from_slice(sources[source].row(row).bytes());
    };
    match threads {
        Threads::All => {
            let pairs = all.par_chunks_mut(width).zip(rows);
            pairs.with_min_len(COORDINATES_PER_TASK / width + 1).for_each(copy_row);
        }
        Threads::Own => all.chunks_mut(width).zip(rows).for_each(copy_row),
    }
    all.into()
}

impl Vectors {
    /// A copy of the given rows, in that order.
    pub fn select(&self, rows: &[u32]) -> Result<Vectors, Error> {
        Error::check_rows(rows.iter().map(|&row| row as usize), self.len())?;
        Ok(self.copy_rows(rows))
    }

    /// As [`Vectors::select`], for rows that are known to be there.
    pub(crate) fn copy_rows(&self, rows: &[u32]) -> Vectors {
        Vectors::gather(&[self], &Vec::from_iter(rows.iter().map(|&row| (0, row as usize))))
    }

    /// Several batches as one. They must all be sparse, or all be dense and of one dimension and number type.
    pub fn concat(batches: &[Vectors]) -> Result<Vectors, Error> {
        let batches: Vec<_> = batches.iter().filter(|batch| !batch.is_empty()).collect();
        let Some(&first) = batches.first() else {
            return Ok(Vectors::none());
        };
        if batches.len() == 1 {
            return Ok(first.clone());
        }
        let mut rows = Vec::new();
        for (source, batch) in batches.iter().enumerate() {
            require_data!(
                discriminant(&batch.data) == discriminant(&first.data),
                "row {} is not stored as those before it; join only sparse vectors, or dense ones of one number type",
                rows.len() + 1
            );
            if !first.is_sparse() && batch.dimensions() != first.dimensions() {
                return Err(Error::Dimensions {
                    row: rows.len(),
                    expected: first.dimensions(),
                    found: batch.dimensions(),
                });
            }
            rows.extend((0..batch.len()).map(|row| (source, row)));
        }
        Ok(Vectors::gather(&batches, &rows))
    }

    /// A copy of rows, each named by its source and its place there. The sources must be stored alike.
    pub(crate) fn gather(sources: &[&Vectors], rows: &[(usize, usize)]) -> Vectors {
        Vectors::gather_on(Threads::All, sources, rows)
    }

    pub(crate) fn gather_on(threads: Threads, sources: &[&Vectors], rows: &[(usize, usize)]) -> Vectors {
        let data = match sources[0].data {
            Data::Bytes(_) => Data::Bytes(gather_dense(sources, rows, threads)),
            Data::Floats(_) => Data::Floats(gather_dense(sources, rows, threads)),
            Data::Doubles(_) => Data::Doubles(gather_dense(sources, rows, threads)),
            Data::Sparse { .. } => {
                let mut sparse = SparseRows::default();
                for &(source, row) in rows {
                    sparse.add_row(sources[source].row(row));
                }
                sparse.finish().data
            }
        };
        let dimensions = sources.iter().map(|source| source.dimensions()).max().unwrap_or(1);
        Vectors::of(data, dimensions, rows.len())
    }

    /// A dense copy in double precision, in which equal rows have equal bytes. No index may reach `dimensions`.
    pub(crate) fn to_doubles(&self, dimensions: usize) -> Vectors {
        let mut values = vec![0.0; self.len() * dimensions];
        for (row, out) in values.chunks_exact_mut(dimensions).enumerate() {
            self.row(row).for_each(|index, value| {
                // NaN has many bit patterns, and 0 has two. Adding 0 turns −0 into 0.
                out[index] = if value.is_nan() { f64::NAN } else { value + 0.0 };
            });
        }
        self.with_data(Data::Doubles(values.into()), dimensions)
    }

    /// A sparse copy.
    pub(crate) fn to_sparse(&self) -> Vectors {
        let mut sparse = SparseRows::default();
        for row in 0..self.len() {
            sparse.add_row(self.row(row));
        }
        self.with_data(sparse.finish().data, self.dimensions())
    }

    /// Batches of prepared vectors, with bytes made floats unless all have them.
    pub(crate) fn stored_alike<'a>(batches: impl Iterator<Item = &'a Vectors> + Clone) -> Vec<Vectors> {
        let mixed = batches
            .clone()
            .filter(|vectors| !vectors.is_empty())
            .any(|vectors| !matches!(vectors.data, Data::Bytes(_)));
        let alike = |vectors: &Vectors| match &vectors.data {
            Data::Bytes(values) if mixed => vectors.with_data(
                Data::Floats(values.iter().map(|&value| f32::from(value)).collect()),
                vectors.dimensions(),
            ),
            _ => vectors.clone(),
        };
        batches.map(alike).collect()
    }
}
