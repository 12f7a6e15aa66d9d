//! An index: one large segment, and smaller ones for the vectors added since.
//!
//! An index prepares all vectors and queries in one way, keeps their ids apart, and merges what its segments find. It
//! never changes: an update makes a new one, which shares the segments that stayed the same.
//!
//! This file says what an index holds, and `build` makes one. Read `answer` next, for how a batch of queries is searched,
//! with `lookup` for the ids. A call searches a `view`, which may have a `filter` or a `radius`. If it is large, `recall`
//! settles its effort by `trials` on a `sample` of its queries; small calls go by the calibration and any `examples`.
//! Last, `update` adds and removes vectors, and leaves large segments to a `merge` in the background.

pub(crate) mod answer;
mod build;
mod examples;
pub(crate) mod filter;
mod lookup;
mod merge;
mod radius;
pub(crate) mod recall;
pub(crate) mod sample;
mod trials;
mod update;
mod view;

use std::sync::Arc;

use super::data::columns::Columns;
use super::data::ids::{Id, IdKind};
use super::data::preparation::Preparation;
use super::data::vectors::{Data, Vectors};
use super::options::{Embedding, IndexOptions};
use super::request::{Effort, Rule, Search};
use super::segment::Segment;
use super::segment::plan::Reach;
use crate::base::simd::Cpu;
use crate::persist::persist_record;
use crate::{Error, Instructions};
use examples::Examples;
use merge::Merge;
use view::View;

/// An index of vectors. It never changes, and its large arrays are shared between clones.
///
/// What it says of its embedding and its buckets is about its first segment, which holds nearly all the vectors.
#[derive(Clone)]
pub struct IndexModel {
    /// The options before any but the embedding were filled in.
    pub(crate) asked: IndexOptions,
    next_id: u32,
    /// None if the ids are row numbers, all below `next_id`.
    own_ids: Option<IdKind>,
    columns: Option<Arc<Columns>>,
    pub(crate) preparation: Preparation,
    /// The oldest first. No id is visible in two of them.
    pub(crate) segments: Vec<Arc<Segment>>,
    examples: Option<Arc<Examples>>,
    /// Those under way, in the order of their segments.
    merges: Vec<Merge>,
    /// Whether the statistics of the preparation count a vector that has been removed.
    has_stale_statistics: bool,
    view: Option<View>,
}

persist_record! {
    IndexModel {
        "asked" => asked,
        "next_id" => next_id,
        "own_ids" => own_ids,
        "columns" => columns,
        "preparation" => preparation,
        "segments" => segments,
        "examples" => examples,
    }
    unsaved { merges, has_stale_statistics, view }
}

impl IndexModel {
    /// The options that it was built with, with the embedding, the clusters and the bucket limit filled in.
    pub fn options(&self) -> &IndexOptions {
        self.segments.first().map_or(&self.asked, |first| &first.options)
    }

    /// The columns of the table that it was built from, if it was.
    pub fn columns(&self) -> Option<&Columns> {
        self.columns.as_deref()
    }

    /// The same index, remembering the columns of its table.
    pub fn with_columns(self, columns: Option<Columns>) -> IndexModel {
        IndexModel {
            columns: columns.map(Arc::new),
            ..self
        }
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        build::rows_of(&self.segments)
    }

    /// The number of vectors in each segment.
    pub fn segment_sizes(&self) -> Vec<usize> {
        self.segments.iter().map(|segment| segment.len()).collect()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The dimensions of the vectors.
    pub fn dimensions(&self) -> usize {
        self.preparation.dimensions
    }

    /// The dimensions of the embedding.
    pub fn embedded_dimensions(&self) -> usize {
        self.segments.first().map_or(0, |first| first.space.dimensions())
    }

    /// The embedding in use.
    pub fn embedding(&self) -> Embedding {
        self.asked.embedding.unwrap_or(Embedding::Linear)
    }

    /// The number of buckets.
    pub fn buckets(&self) -> usize {
        self.segments.first().map_or(0, |first| first.buckets())
    }

    /// The ids in one bucket. A bucket past the last has none.
    pub fn bucket(&self, bucket: usize) -> Vec<Id<'_>> {
        let Some(first) = self.segments.first().filter(|first| bucket < first.buckets()) else {
            return Vec::new();
        };
        let rows = first.mask.visible(first.rows_of(bucket as u32));
        rows.map(|row| first.id_of(row)).collect()
    }

    /// The probes of the paper's experiments, and of CNNSk: a tenth of the buckets, and at least 8.
    pub fn usual_probes(&self) -> usize {
        self.buckets().div_ceil(10).max(8).min(self.buckets())
    }

    /// The same index, bound to one family of instructions. The answers stay the same.
    #[doc(hidden)]
    pub fn with_instructions(&self, instructions: Instructions) -> Result<IndexModel, Error> {
        let cpu = Cpu::with(instructions)?;
        Ok(IndexModel {
            segments: self
                .segments
                .iter()
                .map(|segment| Arc::new(segment.with_cpu(cpu)))
                .collect(),
            ..self.clone()
        })
    }

    /// The probes and the rows re-ranked in a large call whose queries are like the stored vectors. The first is None
    /// for an exact search, and the second if every row probed is measured.
    pub fn settings_for(&self, mut search: Search) -> Result<(Option<usize>, Option<usize>), Error> {
        search.check()?;
        if let Effort::Recall(recall) = search.effort {
            search = search.settled(Rule::Fixed, recall);
        }
        let plan = self.segments.first().map(|first| first.plan(search));
        Ok(match plan.map(|plan| (plan.reach, plan.shortlist)) {
            Some((Reach::Probes(probes), shortlist)) => (Some(probes), shortlist),
            _ => (None, None),
        })
    }

    /// The segment with the most vectors, unless there are none.
    fn largest(&self) -> Option<&Arc<Segment>> {
        self.segments
            .iter()
            .filter(|segment| segment.len() > 0)
            .max_by_key(|segment| segment.len())
    }

    /// The distance behind a score.
    pub(crate) fn shown(&self, score: f64) -> f32 {
        // The preparation may have multiplied all distances by a factor, and a score is a square.
        let factor = self.preparation.distance_factor();
        let unscaled = if factor == 1.0 { score } else { score / factor / factor };
        self.asked.distance.shown(unscaled)
    }

    /// Treats vectors as the stored ones were, so that they can be compared with them.
    pub(crate) fn prepare(&self, vectors: &Vectors) -> Result<Vectors, Error> {
        match self.segments.first() {
            Some(first) => (self.preparation).apply(vectors, matches!(first.vectors.data, Data::Bytes(_)), first.cpu),
            None => self.preparation.apply(vectors, true, Cpu::default()),
        }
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
