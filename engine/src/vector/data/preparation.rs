//! What is done to every vector, stored or asked about, before it is compared.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::scaling::Scaling;
use super::sparse::SparseRows;
use super::vectors::{Data, LARGEST_COORDINATE, Row, Vectors};
use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::base::simd::floats::{MAX_EXACT_BYTES, to_bytes};
use crate::error::require;
use crate::persist::persist_record;
use crate::vector::options::{Distance, IndexOptions};

/// Sparse rows are written out for the linear embedding only up to this many dimensions.
const MAX_DENSIFIED: usize = 4096;

#[derive(Clone)]
pub(crate) struct Preparation {
    pub dimensions: usize,
    /// Whether the prepared vectors are sparse rows.
    sparse: bool,
    pub scaling: Scaling,
    unit_length: bool,
}

persist_record! {
    Preparation {
        "dimensions" => dimensions,
        "sparse" => sparse,
        "scaling" => scaling,
        "unit_length" => unit_length,
    }
    sound |preparation: &Preparation| preparation.scaling.fits(preparation.dimensions)
}

impl Preparation {
    /// Learns from the vectors. Sparse ones are written out if they are needed `dense`.
    pub fn fit(vectors: &Vectors, options: &IndexOptions, dense: bool) -> Result<Preparation, Error> {
        let dimensions = vectors.dimensions();
        let sparse = vectors.is_sparse() && !dense;
        vectors.check(options.standardise)?;
        require!(
            !options.tf_idf || vectors.is_sparse(),
            "tf-idf is for sparse rows of counts; leave it out for dense vectors"
        );
        require!(
            !options.standardise || !vectors.is_sparse(),
            "standardising would fill in sparse rows; use tf-idf or cosine instead"
        );
        require!(
            sparse == vectors.is_sparse() || dimensions <= MAX_DENSIFIED,
            "the linear embedding and the dot product take sparse rows of up to {MAX_DENSIFIED} dimensions, and these have \
             {dimensions}; use the spectral embedding with euclidean or cosine distance"
        );
        Ok(Preparation {
            dimensions,
            sparse,
            scaling: Scaling::fit(vectors, options),
            unit_length: options.tf_idf || options.distance == Distance::Cosine,
        })
    }

    /// The vectors as floats, bytes or sparse rows. With `try_bytes`, floats that are all whole bytes become bytes.
    ///
    /// Floats that need nothing done are not checked here, since that would cost a pass over them of its own.
    pub fn apply(&self, vectors: &Vectors, try_bytes: bool, cpu: Cpu) -> Result<Vectors, Error> {
        self.check_dimensions(vectors)?;
        let changes_nothing = matches!(self.scaling, Scaling::None) && !self.unit_length && !self.sparse;
        let prepared = if changes_nothing && matches!(vectors.data, Data::Bytes(_) | Data::Floats(_)) {
            vectors.clone()
        } else {
            vectors.check(matches!(self.scaling, Scaling::Standardised { .. }))?;
            if vectors.is_sparse() && self.scaling.moves_zero() {
                self.transform(&vectors.to_doubles(self.dimensions))
            } else {
                self.transform(vectors)
            }
        };
        if try_bytes
            && self.dimensions <= MAX_EXACT_BYTES
            && let Data::Floats(values) = &prepared.data
            && let Some(bytes) = whole_bytes(values, cpu)
        {
            return Ok(prepared.with_data(Data::Bytes(bytes.into()), self.dimensions));
        }
        Ok(prepared)
    }

    /// A copy of vectors that [`Preparation::apply`] accepts, in the one form in which an index keeps their originals.
    pub fn original(&self, vectors: &Vectors) -> Vectors {
        match self.scaling {
            Scaling::TfIdf { .. } => vectors.to_sparse(),
            _ => vectors.to_doubles(self.dimensions),
        }
    }

    /// The length that [`Preparation::apply`] takes away from each vector. Empty if it takes none.
    pub fn lengths(&self, vectors: &Vectors) -> Array<f64> {
        if !self.unit_length || self.scaling.has_statistics() {
            return Array::default();
        }
        let length = |row| vectors.row(row).length_times(self.scaling.common_factor());
        Vec::from_par_iter((0..vectors.len()).into_par_iter().map(length)).into()
    }

    /// The vectors that were prepared to give these, to within the rounding of single precision. Each comes with the
    /// length that it had.
    pub fn undo<'a>(&self, prepared: impl ExactSizeIterator<Item = (Row<'a>, f64)>) -> Vectors {
        let len = prepared.len();
        if self.sparse {
            let mut sparse = SparseRows::default();
            for (row, length) in prepared {
                row.for_each(|index, value| sparse.add(index, self.scaling.undo(index, value * length) as f32));
                sparse.end_row();
            }
            let rows = sparse.finish();
            let dimensions = self.dimensions.max(rows.dimensions());
            return Vectors::of(rows.data, dimensions, len);
        }
        let mut values = Vec::with_capacity(len * self.dimensions);
        for (row, length) in prepared {
            row.for_each(|index, value| values.push(self.scaling.undo(index, value * length)));
        }
        let data = match self.scaling {
            Scaling::None => Data::Floats(values.iter().map(|&value| value as f32).collect()),
            _ => Data::Doubles(values.into()),
        };
        Vectors::of(data, self.dimensions, len)
    }

    /// By how much prepared vectors lie farther apart than was meant. Rows of unit length have lost any common factor.
    pub fn distance_factor(&self) -> f64 {
        if self.unit_length {
            1.0
        } else {
            self.scaling.common_factor()
        }
    }

    fn check_dimensions(&self, vectors: &Vectors) -> Result<(), Error> {
        let found = vectors.dimensions();
        let expected = self.dimensions;
        // A sparse row does not say how long it is, and words that the index has never seen are no fault.
        let takes_any_word = self.sparse || matches!(self.scaling, Scaling::TfIdf { .. });
        let wrong_row = match vectors.is_sparse() {
            _ if found == expected || vectors.is_empty() => None,
            false => Some(0),
            true if found < expected || takes_any_word => None,
            true => (0..vectors.len())
                .find(|&row| matches!(vectors.row(row), Row::Sparse([.., last], _) if *last as usize >= expected)),
        };
        match wrong_row {
            Some(row) => Err(Error::Dimensions {
                row: vectors.first_row() + row,
                expected,
                found,
            }),
            None => Ok(()),
        }
    }

    fn transform(&self, vectors: &Vectors) -> Vectors {
        let mut entries = Vec::new();
        if self.sparse {
            let mut sparse = SparseRows::default();
            for row in 0..vectors.len() {
                for (index, value) in self.transform_row(vectors.row(row), &mut entries) {
                    sparse.add(index, value);
                }
                sparse.end_row();
            }
            return vectors.with_data(sparse.finish().data, self.dimensions.max(vectors.dimensions()));
        }
        let mut dense = vec![0.0; vectors.len() * self.dimensions];
        for (row, out) in dense.chunks_exact_mut(self.dimensions).enumerate() {
            for (index, value) in self.transform_row(vectors.row(row), &mut entries) {
                out[index] = value;
            }
        }
        vectors.with_data(Data::Floats(dense.into()), self.dimensions)
    }

    /// The prepared entries of one row. `entries` is a buffer.
    fn transform_row<'a>(
        &self,
        row: Row<'_>,
        entries: &'a mut Vec<(usize, f64)>,
    ) -> impl Iterator<Item = (usize, f32)> + 'a {
        entries.clear();
        self.scaling.apply(row, entries);
        let mut factor = 1.0;
        if self.unit_length {
            let length = entries.iter().fold(0.0, |sum, (_, value)| sum + value * value).sqrt();
            factor = if length > 0.0 { 1.0 / length } else { 0.0 };
        }
        entries.iter().map(move |&(index, value)| {
            (
                index,
                ((value * factor) as f32).clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE),
            )
        })
    }
}

/// The values as bytes, unless one is no whole number from 0 to 255. That usually shows in the first piece.
fn whole_bytes(values: &[f32], cpu: Cpu) -> Option<Vec<u8>> {
    const PIECE: usize = 4096;
    let mut bytes = Vec::with_capacity(values.len());
    let mut piece = [0; PIECE];
    for values in values.chunks(PIECE) {
        let piece = &mut piece[..values.len()];
        if !dispatch!(cpu.0, simd => to_bytes(simd, values, piece)) {
            return None;
        }
        bytes.extend_from_slice(piece);
    }
    Some(bytes)
}
