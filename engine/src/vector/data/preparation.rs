//! What is done to every vector, stored or asked about, before it is compared.

use fearless_simd::dispatch;

use super::sparse::SparseRows;
use super::vectors::{Data, LARGEST_COORDINATE, Row, Vectors};
use crate::Error;
use crate::base::array::Array;
use crate::base::persist::persist_fields;
use crate::base::simd::Cpu;
use crate::base::simd::floats::{MAX_EXACT_BYTES, to_bytes};
use crate::error::require;
use crate::vector::options::{Distance, IndexOptions};

/// Sparse rows are written out for the linear embedding only up to this many dimensions.
const MAX_DENSIFIED: usize = 4096;
/// A column whose mean is this many deviations from 0 would waste too much of single precision.
const LARGE_OFFSET: f64 = 16.0;

#[derive(Clone)]
pub(crate) struct Preparation {
    pub dimensions: usize,
    sparse: bool,
    /// Taken off each column, or empty.
    origin: Array<f64>,
    /// Multiplies each column after that, or empty. A column past its end gets 0.
    factors: Array<f32>,
    fills_missing: bool,
    unit_length: bool,
}
persist_fields!(Preparation {
    dimensions,
    sparse,
    origin,
    factors,
    fills_missing,
    unit_length
});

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
        let mut origin = Vec::new();
        let mut factors = Vec::new();
        if options.tf_idf {
            let mut rows_with = vec![0u32; dimensions];
            (0..vectors.len()).for_each(|row| vectors.row(row).for_each(|index, _| rows_with[index] += 1));
            let rarity = |&rows: &u32| {
                if rows == 0 {
                    0.0
                } else {
                    libm::log(vectors.len() as f64 / f64::from(rows)) as f32
                }
            };
            factors = rows_with.iter().map(rarity).collect();
        } else if options.standardise {
            let scale = |deviation: f64| {
                if deviation > 1e-30 {
                    (1.0 / deviation) as f32
                } else {
                    0.0
                }
            };
            (origin, factors) = moments(vectors)
                .into_iter()
                .map(|(mean, deviation)| (mean, scale(deviation)))
                .unzip();
        } else if options.distance == Distance::Euclidean && matches!(vectors.data, Data::Doubles(_)) {
            // It is rounded to about the deviation, since the exact mean would give a removed vector away.
            let offset = |(mean, deviation): (f64, f64)| match f64::from_bits(deviation.to_bits() >> 52 << 52) {
                _ if mean.abs() <= LARGE_OFFSET * deviation => 0.0,
                0.0 => mean,
                step => (mean / step).round() * step,
            };
            origin = moments(vectors).into_iter().map(offset).collect();
            // Whole numbers that will be stored as bytes must stay whole.
            if (0..vectors.len()).all(|row| matches!(vectors.row(row), Row::Doubles(values) if values.iter().all(|&value| f64::from(value as f32) == value))) {
                origin.clear();
            }
        }
        let unit_length = options.tf_idf || options.distance == Distance::Cosine;
        Ok(Preparation {
            dimensions,
            sparse,
            origin: origin.into(),
            factors: factors.into(),
            fills_missing: options.standardise,
            unit_length,
        })
    }

    /// The vectors as floats, bytes or sparse rows. With `try_bytes`, floats that are all whole bytes become bytes.
    ///
    /// Floats that need nothing done are not checked here, since that would cost a pass over them of its own.
    pub fn apply(&self, vectors: &Vectors, try_bytes: bool, cpu: Cpu) -> Result<Vectors, Error> {
        let found = vectors.dimensions();
        let dimensions = self.dimensions;
        // A sparse row does not say how long it is, and words that the index has never seen are no fault.
        let open_ended = vectors.is_sparse() && (found <= dimensions || self.sparse || !self.factors.is_empty());
        if found != dimensions && !open_ended && !vectors.is_empty() {
            let too_long =
                |row: &usize| matches!(vectors.row(*row), Row::Sparse([.., last], _) if *last as usize >= dimensions);
            let row = (0..vectors.len())
                .find(too_long)
                .or((!vectors.is_sparse()).then_some(0));
            row.map_or(Ok(()), |row| {
                Err(Error::Dimensions {
                    row: vectors.first_row() + row,
                    expected: dimensions,
                    found,
                })
            })?;
        }
        let plain = self.origin.is_empty() && self.factors.is_empty() && !self.unit_length && !self.sparse;
        let prepared = match vectors.data {
            Data::Bytes(_) | Data::Floats(_) if plain => vectors.clone(),
            _ => {
                vectors.check(self.fills_missing)?;
                self.transform(vectors)
            }
        };
        Ok(match &prepared.data {
            Data::Floats(values) if try_bytes && dimensions <= MAX_EXACT_BYTES => whole_bytes(values, cpu).map_or_else(
                || prepared.clone(),
                |bytes| prepared.with_data(Data::Bytes(bytes.into()), dimensions),
            ),
            _ => prepared,
        })
    }

    fn transform(&self, vectors: &Vectors) -> Vectors {
        let origin = &self.origin[..];
        let factors = &self.factors[..];
        let mut sparse = SparseRows::default();
        let mut entries = Vec::new();
        let mut dense = vec![
            0.0;
            if self.sparse {
                0
            } else {
                vectors.len() * self.dimensions
            }
        ];
        for row in 0..vectors.len() {
            entries.clear();
            vectors.row(row).for_each(|index, value| {
                let factor = if factors.is_empty() {
                    1.0
                } else {
                    factors.get(index).copied().unwrap_or(0.0)
                };
                let value = (value - origin.get(index).unwrap_or(&0.0)) * f64::from(factor);
                entries.push((index, if value.is_nan() { 0.0 } else { value }));
            });
            let length = if self.unit_length {
                entries.iter().fold(0.0, |sum, (_, value)| sum + value * value).sqrt()
            } else {
                1.0
            };
            let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
            let scaled = entries.iter().map(|&(index, value)| {
                (
                    index,
                    ((value * scale) as f32).clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE),
                )
            });
            if self.sparse {
                scaled.for_each(|(index, value)| sparse.add(index, value));
                sparse.end_row();
            } else {
                let out = &mut dense[row * self.dimensions..][..self.dimensions];
                scaled
                    .filter(|&(index, _)| index < self.dimensions)
                    .for_each(|(index, value)| out[index] = value);
            }
        }
        match self.sparse {
            true => vectors.with_data(sparse.finish().data, self.dimensions.max(vectors.dimensions())),
            false => vectors.with_data(Data::Floats(dense.into()), self.dimensions),
        }
    }
}

/// The values as bytes, unless one is no whole number from 0 to 255. That usually shows in the first piece.
fn whole_bytes(values: &[f32], cpu: Cpu) -> Option<Vec<u8>> {
    const PIECE: usize = 4096;
    let mut bytes = Vec::with_capacity(values.len());
    let mut piece = [0; PIECE];
    for values in values.chunks(PIECE) {
        let piece = &mut piece[..values.len()];
        dispatch!(cpu.0, simd => to_bytes(simd, values, piece)).then(|| bytes.extend_from_slice(piece))?;
    }
    Some(bytes)
}

/// Each column's mean, and its deviation once any NaN is replaced by that mean.
fn moments(vectors: &Vectors) -> Vec<(f64, f64)> {
    // Welford's update, under which a constant column has no deviation at all.
    let mut columns = vec![(0.0, 0.0, 0.0); vectors.dimensions()];
    for row in 0..vectors.len() {
        vectors.row(row).for_each(|index, value| {
            let (count, mean, squares) = &mut columns[index];
            if !value.is_nan() {
                let gap = value - *mean;
                *count += 1.0;
                *mean += gap / *count;
                *squares += gap * (value - *mean);
            }
        });
    }
    columns
        .into_iter()
        .map(|(_, mean, squares): (f64, f64, f64)| (mean, (squares / vectors.len() as f64).sqrt()))
        .collect()
}
