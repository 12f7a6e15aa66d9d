//! A built index: the vectors in bucket order, and the way to the right buckets.

use std::ops::Range;

use super::columns::Columns;
use super::linear::Linear;
use super::options::{Embedding, IndexOptions};
use super::preparation::Preparation;
use super::settings::Calibration;
use super::spectral::Spectral;
use super::vectors::Vectors;
use crate::array::Array;
use crate::persist::{Damage, Persist, Sink, Source, persist_fields};
use crate::simd::Cpu;
use crate::{Error, Instructions};

/// The embedding with the centres of the buckets, and the scan that goes with it.
#[derive(Clone)]
pub(crate) enum Space {
    /// Buckets are scanned as bytes, and a short list is then measured.
    Linear(Box<Linear>),
    /// Every row of a bucket is measured.
    Spectral { embedding: Box<Spectral>, centres: Array<f32> },
}

/// An index of vectors. It never changes, and its large arrays are shared between clones.
#[derive(Clone)]
pub struct IndexModel {
    pub(crate) options: IndexOptions,
    /// The options before any were filled in.
    pub(crate) asked: IndexOptions,
    pub(crate) next_id: u32,
    pub(crate) columns: Option<Columns>,
    pub(crate) preparation: Preparation,
    /// Prepared, bucket after bucket.
    pub(crate) vectors: Vectors,
    /// The id of each row.
    pub(crate) ids: Array<u32>,
    /// The first row of each bucket, and the end of the last.
    pub(crate) starts: Array<u32>,
    pub(crate) space: Space,
    pub(crate) calibration: Calibration,
    pub(crate) cpu: Cpu,
}
persist_fields!(IndexModel { options, asked, next_id, columns, preparation, vectors, ids, starts, space, calibration; cpu } where IndexModel::is_sound);

impl IndexModel {
    /// The options that it was built with, with the embedding, the clusters and the bucket limit filled in.
    pub fn options(&self) -> &IndexOptions {
        &self.options
    }

    /// The columns of the table that it was built from, if it was.
    pub fn columns(&self) -> Option<&Columns> {
        self.columns.as_ref()
    }

    /// The same index, remembering the columns of its table.
    pub fn with_columns(self, columns: Option<Columns>) -> IndexModel {
        IndexModel { columns, ..self }
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are none, which a built index never has.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The dimensions of the vectors.
    pub fn dimensions(&self) -> usize {
        self.preparation.dimensions
    }

    /// The dimensions of the embedding.
    pub fn embedded_dimensions(&self) -> usize {
        match &self.space {
            Space::Linear(linear) => linear.projection.dimensions,
            Space::Spectral { embedding, .. } => embedding.dimensions,
        }
    }

    /// The embedding in use.
    pub fn embedding(&self) -> Embedding {
        match self.space {
            Space::Linear(_) => Embedding::Linear,
            Space::Spectral { .. } => Embedding::Spectral,
        }
    }

    /// The number of buckets.
    pub fn buckets(&self) -> usize {
        self.starts.len() - 1
    }

    /// The ids in one bucket.
    pub fn bucket(&self, bucket: usize) -> &[u32] {
        &self.ids[self.rows_of(bucket as u32)]
    }

    /// The probes of the paper's experiments, and of CNNSk: a tenth of the buckets, and at least 8.
    pub fn usual_probes(&self) -> usize {
        self.buckets().div_ceil(10).max(8).min(self.buckets())
    }

    /// The same index, bound to one family of instructions. The answers stay the same.
    #[doc(hidden)]
    pub fn with_instructions(&self, instructions: Instructions) -> Result<IndexModel, Error> {
        Ok(IndexModel { cpu: Cpu::with(instructions)?, ..self.clone() })
    }

    #[inline]
    pub(crate) fn rows_of(&self, bucket: u32) -> Range<usize> {
        self.starts[bucket as usize] as usize..self.starts[bucket as usize + 1] as usize
    }

    fn is_sound(&self) -> bool {
        self.starts.len() >= 2
            && self.starts.is_sorted()
            && (self.starts[0], self.starts[self.buckets()] as usize) == (0, self.len())
            && self.vectors.len() == self.len()
            && !self.is_empty()
    }
}

impl std::fmt::Debug for IndexModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("IndexModel")
            .field("options", &self.options)
            .field("vectors", &self.vectors)
            .finish_non_exhaustive()
    }
}

impl Persist for Space {
    fn store(&self, sink: &mut impl Sink) {
        matches!(self, Space::Linear(_)).store(sink);
        match self {
            Space::Linear(linear) => linear.store(sink),
            Space::Spectral { embedding, centres } => {
                embedding.store(sink);
                centres.store(sink);
            }
        }
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        Ok(match bool::restore(source)? {
            true => Space::Linear(Box::new(Linear::restore(source)?)),
            false => {
                Space::Spectral { embedding: Box::new(Spectral::restore(source)?), centres: Array::restore(source)? }
            }
        })
    }
}
