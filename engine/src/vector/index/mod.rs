//! A built index: one segment, and smaller ones for the vectors added since.
//!
//! An index prepares all vectors and queries in one way, gives out the ids, and merges what its segments find. It never
//! changes: an update makes a new one, which shares the segments that stayed the same.
//!
//! This file builds an index and describes it. Read `answer` next, for how a batch of queries is searched. Then
//! `update` adds and removes vectors, and `source` builds an index again from its own.

pub(crate) mod answer;
pub(crate) mod source;
pub(crate) mod update;

use super::data::columns::Columns;
use super::data::preparation::Preparation;
use super::data::vectors::{Data, Vectors};
use super::options::{Distance, Embedding, IndexOptions, Search};
use super::segment::build::check_size;
use super::segment::calibrate::held_out_count;
use super::segment::{BucketSpace, Segment};
use crate::base::simd::Cpu;
use crate::persist::persist_record;
use crate::{Error, Instructions};

/// An index of vectors. It never changes, and its large arrays are shared between clones.
///
/// What it says of its embedding and its buckets is about its first segment, which holds nearly all the vectors.
#[derive(Clone)]
pub struct IndexModel {
    /// The options before any were filled in.
    pub(crate) asked: IndexOptions,
    pub(crate) next_id: u32,
    pub(crate) columns: Option<Columns>,
    pub(crate) preparation: Preparation,
    /// At least one, the oldest first.
    pub(crate) segments: Vec<Segment>,
    /// The vectors as they were given, in batches by rising id, if the preparation has statistics of them. A removal
    /// takes those statistics again, since the old ones would give the removed vector away.
    originals: Option<Vec<Vectors>>,
}

persist_record! {
    IndexModel {
        "asked" => asked,
        "next_id" => next_id,
        "columns" => columns,
        "preparation" => preparation,
        "segments" => segments,
        "originals" => originals,
    }
    sound IndexModel::is_sound
}

impl IndexModel {
    /// Builds and calibrates an index, on all cores. A vector's id is its row, counted from 0.
    pub fn build(vectors: &Vectors, options: &IndexOptions) -> Result<IndexModel, Error> {
        let usual = if vectors.is_sparse() && options.distance != Distance::DotProduct {
            Embedding::Spectral
        } else {
            Embedding::Linear
        };
        let embedding = options.embedding.unwrap_or(usual);
        IndexModel::build_with(vectors, options, embedding, held_out_count(vectors.len()))
    }

    /// `held_out` rows take no part in training, and then serve as queries for the calibration.
    pub(crate) fn build_with(
        vectors: &Vectors,
        options: &IndexOptions,
        embedding: Embedding,
        held_out: usize,
    ) -> Result<IndexModel, Error> {
        let options = IndexOptions {
            embedding: Some(embedding),
            ..options.clone()
        };
        options.check()?;
        check_size(vectors.len())?;
        let ids: Vec<u32> = (0..vectors.len() as u32).collect();
        IndexModel::fit(options, vectors, &ids, held_out)
    }

    /// An index of vectors under these rising ids, with a preparation of its own. The options name the embedding.
    fn fit(asked: IndexOptions, vectors: &Vectors, ids: &[u32], held_out: usize) -> Result<IndexModel, Error> {
        let preparation = Preparation::fit(vectors, &asked, asked.embedding == Some(Embedding::Linear))?;
        let prepared = preparation.apply(vectors, true, Cpu::default())?;
        let segment = Segment::train(&asked, &prepared, ids, held_out)?;
        let keeps_originals = preparation.scaling.has_statistics();
        let originals = keeps_originals.then(|| vec![preparation.original(vectors)]);
        Ok(IndexModel {
            asked,
            next_id: ids.last().map_or(0, |last| last + 1),
            columns: None,
            preparation,
            segments: vec![segment],
            originals,
        })
    }

    /// The options that it was built with, with the embedding, the clusters and the bucket limit filled in.
    pub fn options(&self) -> &IndexOptions {
        &self.first().options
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
        self.segments.iter().map(Segment::len).sum()
    }

    /// The number of vectors in each segment.
    pub fn segment_sizes(&self) -> Vec<usize> {
        self.segments.iter().map(Segment::len).collect()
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
        self.first().space.dimensions()
    }

    /// The embedding in use.
    pub fn embedding(&self) -> Embedding {
        match self.first().space {
            BucketSpace::Linear(_) => Embedding::Linear,
            BucketSpace::Spectral { .. } => Embedding::Spectral,
        }
    }

    /// The number of buckets.
    pub fn buckets(&self) -> usize {
        self.first().buckets()
    }

    /// The ids in one bucket. A bucket past the last has none.
    pub fn bucket(&self, bucket: usize) -> &[u32] {
        if bucket < self.buckets() {
            &self.first().ids[self.first().rows_of(bucket as u32)]
        } else {
            &[]
        }
    }

    /// The probes of the paper's experiments, and of CNNSk: a tenth of the buckets, and at least 8.
    pub fn usual_probes(&self) -> usize {
        self.buckets().div_ceil(10).max(8).min(self.buckets())
    }

    /// The same index, bound to one family of instructions. The answers stay the same.
    #[doc(hidden)]
    pub fn with_instructions(&self, instructions: Instructions) -> Result<IndexModel, Error> {
        let cpu = Cpu::with(instructions)?;
        let segments = self
            .segments
            .iter()
            .map(|segment| Segment { cpu, ..segment.clone() })
            .collect();
        Ok(IndexModel {
            segments,
            ..self.clone()
        })
    }

    /// The probes and the rows re-ranked that a search would use. The first is None for an exact search, and the second
    /// if every row probed is measured.
    pub fn settings_for(&self, search: Search) -> Result<(Option<usize>, Option<usize>), Error> {
        self.first().plan(search).map(|plan| (plan.probes, plan.shortlist))
    }

    /// The distance behind a score.
    pub(crate) fn shown(&self, score: f64) -> f32 {
        // The preparation may have multiplied all distances by a factor, and a score is a square.
        let factor = self.preparation.distance_factor();
        let unscaled = if factor == 1.0 { score } else { score / factor / factor };
        self.asked.distance.shown(unscaled)
    }

    fn is_sound(&self) -> bool {
        let originals = self
            .originals
            .as_ref()
            .map(|batches| batches.iter().map(Vectors::len).sum::<usize>());
        !self.is_empty() && originals.is_none_or(|originals| originals == self.len())
    }

    pub(crate) fn first(&self) -> &Segment {
        &self.segments[0]
    }

    /// Treats vectors as the stored ones were, so that they can be compared with them.
    pub(crate) fn prepare(&self, vectors: &Vectors) -> Result<Vectors, Error> {
        let stores_bytes = matches!(self.first().vectors.data, Data::Bytes(_));
        self.preparation.apply(vectors, stores_bytes, self.first().cpu)
    }
}

impl std::fmt::Debug for IndexModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("IndexModel")
            .field("options", self.options())
            .field("vectors", &self.len())
            .finish_non_exhaustive()
    }
}
