//! A batch of dense or sparse vectors.

use std::ops::Range;

use bytemuck::Pod;

use crate::Error;
use crate::base::array::Array;
use crate::data::dictionary::hash;
use crate::data::rows::within;
use crate::error::require_data;
use crate::persist::{persist_record, persist_tags};

/// The most dimensions of dense vectors.
pub const MAX_DENSE_DIMENSIONS: usize = 1 << 16;
/// The most dimensions of sparse vectors.
pub(crate) const MAX_SPARSE_DIMENSIONS: usize = 1 << 26;
/// The greatest magnitude of a coordinate. Distances between such vectors still fit in single precision.
pub(crate) const LARGEST_COORDINATE: f32 = 1e16;

/// The coordinates of a batch. Dense rows lie one after the other.
#[derive(Clone)]
pub(crate) enum Data {
    Bytes(Array<u8>),
    Floats(Array<f32>),
    Doubles(Array<f64>),
    /// Row `r` has the entries `starts[r]..starts[r + 1]`, by rising index.
    Sparse {
        starts: Array<u64>,
        indices: Array<u32>,
        values: Array<f32>,
    },
}

persist_tags! {
    Data {
        "bytes" => Bytes("values" => values),
        "floats" => Floats("values" => values),
        "doubles" => Doubles("values" => values),
        "sparse" => Sparse { "starts" => starts, "indices" => indices, "values" => values },
    }
}

/// Vectors of one dimension. Cloning and slicing copy nothing.
#[derive(Clone)]
pub struct Vectors {
    pub(crate) data: Data,
    dimensions: usize,
    len: usize,
    /// The number of the first row, for messages about a slice of a longer list.
    first: usize,
}

persist_record! {
    Vectors {
        "data" => data,
        "dimensions" => dimensions,
        "rows" => len,
    }
    unsaved { first }
    sound Vectors::is_sound
}

/// One vector.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Row<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
    Sparse(&'a [u32], &'a [f32]),
}

impl<'a> Row<'a> {
    /// The stored coordinates, as they lie in memory.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Row::Bytes(values) => values,
            Row::Floats(values) | Row::Sparse(_, values) => bytemuck::cast_slice(values),
            Row::Doubles(values) => bytemuck::cast_slice(values),
        }
    }

    /// The indices of a sparse row, and the bytes of the coordinates. Equal rows of one number type have equal keys.
    pub fn key(self) -> (&'a [u32], &'a [u8]) {
        let indices = if let Row::Sparse(indices, _) = self {
            indices
        } else {
            &[]
        };
        (indices, self.bytes())
    }

    pub fn hash(self, seed: u64) -> u64 {
        let (indices, bytes) = self.key();
        hash(hash(seed, bytemuck::cast_slice(indices)), bytes)
    }

    /// Calls `visit` with each stored coordinate and its index.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Row::Bytes(values) => visit_dense(values, visit),
            Row::Floats(values) => visit_dense(values, visit),
            Row::Doubles(values) => visit_dense(values, visit),
            Row::Sparse(indices, values) => {
                for (&index, &value) in indices.iter().zip(values) {
                    visit(index as usize, value.into());
                }
            }
        }
    }

    /// The length of the vector times a factor. That is applied first, so that the squares of tiny numbers survive.
    pub fn length_times(self, factor: f64) -> f64 {
        let mut squares = 0.0;
        self.for_each(|_, value| squares += (value * factor) * (value * factor));
        squares.sqrt()
    }

    pub fn is_zero(self) -> bool {
        let mut zero = true;
        self.for_each(|_, value| zero &= value == 0.0);
        zero
    }
}

#[inline]
fn visit_dense<T: Copy + Into<f64>>(values: &[T], mut visit: impl FnMut(usize, f64)) {
    for (index, &value) in values.iter().enumerate() {
        visit(index, value.into());
    }
}

impl Vectors {
    pub(crate) fn of(data: Data, dimensions: usize, len: usize) -> Vectors {
        Vectors {
            data,
            dimensions,
            len,
            first: 0,
        }
    }

    pub(crate) fn none() -> Vectors {
        Vectors::of(Data::Floats(Array::default()), 1, 0)
    }

    /// Dense vectors, one after the other. `values` may be a `Vec`, or anything else that owns a slice.
    pub fn from_f32(values: impl AsRef<[f32]> + Send + 'static, dimensions: usize) -> Result<Vectors, Error> {
        Vectors::dense(Array::from_owner(values), dimensions, Data::Floats)
    }

    /// As [`Vectors::from_f32`]. An index keeps single precision, after taking off any large common offset.
    pub fn from_f64(values: impl AsRef<[f64]> + Send + 'static, dimensions: usize) -> Result<Vectors, Error> {
        Vectors::dense(Array::from_owner(values), dimensions, Data::Doubles)
    }

    /// As [`Vectors::from_f32`].
    pub fn from_u8(values: impl AsRef<[u8]> + Send + 'static, dimensions: usize) -> Result<Vectors, Error> {
        Vectors::dense(Array::from_owner(values), dimensions, Data::Bytes)
    }

    /// Copies dense vectors that each have a slice of their own.
    pub fn collect(rows: impl IntoIterator<Item: AsRef<[f32]>>) -> Result<Vectors, Error> {
        let mut values = Vec::new();
        let mut dimensions = None;
        for (row, vector) in rows.into_iter().enumerate() {
            let found = vector.as_ref().len();
            let expected = *dimensions.get_or_insert(found);
            if found != expected {
                return Err(Error::Dimensions { row, expected, found });
            }
            values.extend_from_slice(vector.as_ref());
        }
        Vectors::from_f32(values, dimensions.unwrap_or(1))
    }

    fn dense<T: Pod + Send>(values: Array<T>, dimensions: usize, wrap: fn(Array<T>) -> Data) -> Result<Vectors, Error> {
        require_data!(dimensions >= 1, "the vectors have no dimensions");
        Error::check_limit("dimensions", dimensions, MAX_DENSE_DIMENSIONS)?;
        require_data!(
            values.len().is_multiple_of(dimensions),
            "{} numbers do not make whole vectors of {dimensions} dimensions",
            values.len()
        );
        Ok(Vectors {
            len: values.len() / dimensions,
            data: wrap(values),
            dimensions,
            first: 0,
        })
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of coordinates of each; for sparse vectors, one more than the greatest index.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Whether only the coordinates that are not 0 are stored.
    pub fn is_sparse(&self) -> bool {
        matches!(self.data, Data::Sparse { .. })
    }

    /// The coordinates of one vector, zeros included. A row past the last has none.
    pub fn coordinates(&self, row: usize) -> Vec<f64> {
        if row >= self.len {
            return Vec::new();
        }
        let mut coordinates = vec![0.0; self.dimensions];
        self.row(row).for_each(|index, value| coordinates[index] = value);
        coordinates
    }

    /// The stored coordinates of one vector with their indices: all of a dense one, and those of a sparse one that are
    /// not 0. A row past the last has none.
    pub fn entries(&self, row: usize) -> Vec<(usize, f64)> {
        let mut entries = Vec::new();
        if row < self.len {
            self.row(row).for_each(|index, value| entries.push((index, value)));
        }
        entries
    }

    /// The memory that the coordinates take.
    pub fn size_in_bytes(&self) -> usize {
        let size = |(indices, coordinates): (&[u32], &[u8])| size_of_val(indices) + coordinates.len();
        (0..self.len).map(|row| size(self.row(row).key())).sum()
    }

    /// Whether the coordinates are held in double precision.
    pub fn is_double(&self) -> bool {
        matches!(self.data, Data::Doubles(_))
    }

    /// Those of the vectors that lie in a range.
    pub fn slice(&self, rows: Range<usize>) -> Vectors {
        let rows = within(rows, self.len);
        let cells = rows.start * self.dimensions..rows.end * self.dimensions;
        let data = match &self.data {
            Data::Bytes(values) => Data::Bytes(values.slice(cells)),
            Data::Floats(values) => Data::Floats(values.slice(cells)),
            Data::Doubles(values) => Data::Doubles(values.slice(cells)),
            Data::Sparse {
                starts,
                indices,
                values,
            } => Data::Sparse {
                starts: starts.slice(rows.start..rows.end + 1),
                indices: indices.clone(),
                values: values.clone(),
            },
        };
        Vectors {
            data,
            dimensions: self.dimensions,
            len: rows.len(),
            first: self.first + rows.start,
        }
    }

    /// The same vectors, which messages will count from `first`, as when they continue an earlier batch.
    pub fn numbered_from(self, first: usize) -> Vectors {
        Vectors { first, ..self }
    }

    /// The number of the first row, counted from 0, as messages give it.
    pub(crate) fn first_row(&self) -> usize {
        self.first
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'_> {
        let cells = row * self.dimensions..(row + 1) * self.dimensions;
        match &self.data {
            Data::Bytes(values) => Row::Bytes(&values[cells]),
            Data::Floats(values) => Row::Floats(&values[cells]),
            Data::Doubles(values) => Row::Doubles(&values[cells]),
            Data::Sparse {
                starts,
                indices,
                values,
            } => {
                let entries = starts[row] as usize..starts[row + 1] as usize;
                Row::Sparse(&indices[entries.clone()], &values[entries])
            }
        }
    }

    /// The same rows with other contents.
    pub(crate) fn with_data(&self, data: Data, dimensions: usize) -> Vectors {
        Vectors {
            data,
            dimensions,
            len: self.len,
            first: self.first,
        }
    }

    fn is_sound(&self) -> bool {
        let is_dense_with = |cells: usize| {
            self.dimensions <= MAX_DENSE_DIMENSIONS && self.len.checked_mul(self.dimensions) == Some(cells)
        };
        let has_its_size = match &self.data {
            Data::Bytes(values) => is_dense_with(values.len()),
            Data::Floats(values) => is_dense_with(values.len()),
            Data::Doubles(values) => is_dense_with(values.len()),
            Data::Sparse {
                starts,
                indices,
                values,
            } => {
                starts.len().checked_sub(1) == Some(self.len)
                    && indices.len() == values.len()
                    && self.dimensions <= MAX_SPARSE_DIMENSIONS
            }
        };
        has_its_size && self.dimensions > 0
    }

    /// Refuses infinities, huge numbers and, unless they stand for missing values, NaN.
    pub(crate) fn check(&self, allow_nan: bool) -> Result<(), Error> {
        let sound = |value: f32| value.abs() <= LARGEST_COORDINATE || allow_nan && value.is_nan();
        // Folding with `&` never stops early, which lets the compiler vectorise it.
        let all_sound = |row: &usize| match self.row(*row) {
            Row::Bytes(_) => true,
            Row::Floats(values) | Row::Sparse(_, values) => values.iter().fold(true, |all, &value| all & sound(value)),
            Row::Doubles(values) => values.iter().fold(true, |all, &value| all & sound(value as f32)),
        };
        let Some(row) = (0..self.len).find(|row| !all_sound(row)) else {
            return Ok(());
        };
        let mut culprit = None;
        self.row(row).for_each(|index, value| {
            if culprit.is_none() && !sound(value as f32) {
                culprit = Some((index, value));
            }
        });
        let (dimension, value) = culprit.unwrap_or_default();
        Err(Error::Coordinate {
            row: self.first + row,
            dimension,
            value,
        })
    }
}

impl std::fmt::Debug for Vectors {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Vectors")
            .field("len", &self.len)
            .field("dimensions", &self.dimensions)
            .finish_non_exhaustive()
    }
}
