//! A segment: vectors that were indexed together, stored bucket after bucket.
//!
//! A *bucket* is a group of near vectors of bounded size. To *probe* one is to scan it for a query, and to *measure* a
//! row is to compute its exact score. *Rows* count the vectors in the order of the buckets, and *places* in the order of
//! their ids, which the `catalogue` holds.
//!
//! Read this file for what a segment holds, and `build` for how it is made. A search starts in `plan`, which turns the
//! effort asked for into a choice of buckets and a length of shortlist. `search` finds a fixed number of buckets, or has
//! `adaptive` choose them for each query, and scans them. `rerank` measures the shortlist, and `exact` is the search that
//! misses nothing. All of them pass over the rows that the `mask` hides, and `pack` copies the others together. Last,
//! `calibrate` finds out what recall each plan reaches, and `calibration` is the table in which that is kept.

pub(crate) mod adaptive;
pub(crate) mod build;
pub(crate) mod calibrate;
pub(crate) mod calibration;
pub(crate) mod catalogue;
pub(crate) mod exact;
pub(crate) mod mask;
pub(crate) mod pack;
pub(crate) mod plan;
pub(crate) mod rerank;
pub(crate) mod search;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::data::ids::{Id, Ids};
use super::data::postings::Postings;
use super::data::vectors::{Row, Vectors};
use super::embed::linear::Linear;
use super::embed::spectral::Spectral;
use super::options::IndexOptions;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::base::simd::int8::TILE;
use crate::persist::{persist_record, persist_tags};
use calibration::Calibration;
use catalogue::Catalogue;
use mask::RowMask;

/// The embedding with the centres of the buckets, and the scan that goes with it.
#[derive(Clone)]
pub(crate) enum BucketSpace {
    /// Buckets are scanned as bytes, and a short list is then measured.
    Linear(Arc<Linear>),
    /// Every row of a bucket is measured.
    Spectral {
        embedding: Arc<Spectral>,
        centres: Array<f32>,
    },
}

persist_tags! {
    BucketSpace {
        "linear" => Linear("linear" => linear),
        "spectral" => Spectral { "embedding" => embedding, "centres" => centres },
    }
}

impl BucketSpace {
    pub fn dimensions(&self) -> usize {
        match self {
            BucketSpace::Linear(linear) => linear.projection.dimensions,
            BucketSpace::Spectral { embedding, .. } => embedding.dimensions,
        }
    }
}

/// Each segment has an embedding, buckets and a calibration of its own.
#[derive(Clone)]
pub(crate) struct Segment {
    /// With the embedding, the clusters and the bucket limit filled in.
    pub options: IndexOptions,
    /// Prepared, bucket after bucket.
    pub vectors: Vectors,
    /// The place of each row.
    pub places: Array<u32>,
    /// The row of each place.
    pub rows: Array<u32>,
    pub catalogue: Catalogue,
    /// The first row of each bucket, and the end of the last.
    pub starts: Array<u32>,
    pub space: BucketSpace,
    /// Under the dot product, the length of the longest vector in each bucket, times the projection's scale.
    pub longest: Array<f32>,
    /// For the exact search of sparse rows, unless they are very few.
    pub postings: Option<Postings>,
    pub calibration: Arc<Calibration>,
    /// The vectors erased since it was calibrated.
    pub removed: usize,
    /// It is never saved: an index erases what it hides first.
    pub mask: Arc<RowMask>,
    /// The number of visible rows in each bucket, padded to whole tiles. They are counted when first needed.
    sizes: OnceLock<Arc<[u32]>>,
    /// See [`Segment::depth`].
    depth: OnceLock<f64>,
    /// If the segment is packed for a filter, the row of `vectors` for each of its own rows.
    packed_from: Option<Array<u32>>,
    pub cpu: Cpu,
}

persist_record! {
    Segment {
        "options" => options,
        "vectors" => vectors,
        "places" => places,
        "rows" => rows,
        "catalogue" => catalogue,
        "starts" => starts,
        "space" => space,
        "longest" => longest,
        "postings" => postings,
        "calibration" => calibration,
        "removed" => removed,
    }
    unsaved { mask, sizes, depth, packed_from, cpu }
    sound Segment::is_sound
}

impl Segment {
    /// The number of visible rows.
    pub fn len(&self) -> usize {
        self.places.len() - self.mask.hidden()
    }

    pub fn buckets(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of a bucket, hidden ones too.
    #[inline]
    pub fn rows_of(&self, bucket: u32) -> Range<usize> {
        self.starts[bucket as usize] as usize..self.starts[bucket as usize + 1] as usize
    }

    #[inline]
    pub fn bucket_of(&self, row: u32) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }

    /// The number of visible rows in each bucket, followed by zeros up to a multiple of 16.
    pub fn sizes(&self) -> &[u32] {
        self.sizes.get_or_init(|| {
            let visible = |bucket| self.mask.count_visible(self.rows_of(bucket));
            let mut sizes: Vec<u32> = (0..self.buckets() as u32).map(visible).collect();
            sizes.resize(sizes.len().next_multiple_of(TILE), 0);
            sizes.into()
        })
    }

    #[inline(always)]
    pub fn vector(&self, row: usize) -> Row<'_> {
        let stored = self.packed_from.as_ref().map_or(row, |rows| rows[row] as usize);
        self.vectors.row(stored)
    }

    pub fn id_of(&self, row: usize) -> Id<'_> {
        self.catalogue.ids.get(self.places[row] as usize)
    }

    /// The visible row with this id.
    pub fn row_of(&self, id: Id<'_>) -> Option<usize> {
        let row = self.rows[self.catalogue.ids.find(id, 0)?] as usize;
        (!self.mask.hides(row)).then_some(row)
    }

    /// The visible rows with any of these ids. They are found soonest if the ids rise.
    pub fn rows_of_ids(&self, ids: &Ids) -> impl Iterator<Item = usize> {
        let rows = &self.rows[..];
        let mut last = 0;
        let row_of = move |id| {
            last = self.catalogue.ids.find(id, last)?;
            Some(rows[last] as usize)
        };
        ids.iter().filter_map(row_of).filter(|&row| !self.mask.hides(row))
    }

    pub fn with_mask(&self, mask: RowMask) -> Segment {
        Segment {
            mask: Arc::new(mask),
            sizes: OnceLock::new(),
            depth: OnceLock::new(),
            ..self.clone()
        }
    }

    pub fn hide(&mut self, row: usize) {
        Arc::make_mut(&mut self.mask).hide(row);
        self.sizes.take();
        self.depth.take();
    }

    pub fn with_cpu(&self, cpu: Cpu) -> Segment {
        Segment { cpu, ..self.clone() }
    }

    fn is_sound(&self) -> bool {
        let len = self.len();
        self.starts.len() >= 2
            && self.starts.is_sorted()
            && (self.starts[0], self.starts[self.buckets()] as usize) == (0, len)
            && [self.vectors.len(), self.rows.len(), self.catalogue.ids.len()] == [len; 3]
            && [0, self.buckets()].contains(&self.longest.len())
            && len > 0
    }
}
