//! A segment: vectors that were indexed together, stored bucket after bucket.
//!
//! A *bucket* is a group of near vectors of bounded size. To *probe* one is to scan it for a query, and to *measure* a
//! row is to compute its exact score. A *row* is a place in the segment, while an *id* is what the caller knows a
//! vector by.
//!
//! Read this file for what a segment holds, and `build` for how it is made. A search starts in `plan`, which turns the
//! effort asked for into a number of probes and a length of shortlist. `search` finds the nearest buckets and scans
//! them, and `rerank` measures the shortlist. `exact` is the search that misses nothing. Last, `calibrate` finds out
//! what recall each plan reaches, and `calibration` is the table in which that is kept.

pub(crate) mod build;
pub(crate) mod calibrate;
pub(crate) mod calibration;
pub(crate) mod exact;
pub(crate) mod plan;
pub(crate) mod rerank;
pub(crate) mod search;

use std::ops::Range;

use super::data::postings::Postings;
use super::data::vectors::Vectors;
use super::embed::linear::Linear;
use super::embed::spectral::Spectral;
use super::options::IndexOptions;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::persist::{persist_record, persist_tags};
use calibration::Calibration;

/// The embedding with the centres of the buckets, and the scan that goes with it.
#[derive(Clone)]
pub(crate) enum BucketSpace {
    /// Buckets are scanned as bytes, and a short list is then measured.
    Linear(Box<Linear>),
    /// Every row of a bucket is measured.
    Spectral {
        embedding: Box<Spectral>,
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
    /// The id of each row.
    pub ids: Array<u32>,
    /// The first row of each bucket, and the end of the last.
    pub starts: Array<u32>,
    pub space: BucketSpace,
    /// For the exact search of sparse rows, unless they are very few.
    pub postings: Option<Postings>,
    pub calibration: Calibration,
    /// The vectors taken out since it was calibrated.
    pub removed: usize,
    pub cpu: Cpu,
}

persist_record! {
    Segment {
        "options" => options,
        "vectors" => vectors,
        "ids" => ids,
        "starts" => starts,
        "space" => space,
        "postings" => postings,
        "calibration" => calibration,
        "removed" => removed,
    }
    unsaved { cpu }
    sound Segment::is_sound
}

impl Segment {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn buckets(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn rows_of(&self, bucket: u32) -> Range<usize> {
        self.starts[bucket as usize] as usize..self.starts[bucket as usize + 1] as usize
    }

    fn is_sound(&self) -> bool {
        self.starts.len() >= 2
            && self.starts.is_sorted()
            && (self.starts[0], self.starts[self.buckets()] as usize) == (0, self.len())
            && self.vectors.len() == self.len()
            && self.len() > 0
    }
}
