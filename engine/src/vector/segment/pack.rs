//! Copying the codes of a segment's visible rows together, so that a filtered search scans no others.

use std::sync::{Arc, OnceLock};

use super::build::starts_of;
use super::{BucketSpace, Segment};
use crate::base::array::Array;
use crate::base::simd::int8::TILE;
use crate::vector::embed::linear::Linear;
use crate::vector::request::Effort;

/// With more than this share of the rows visible, packing saves less time than it takes memory.
const MOST_PACKED_SHARE: f64 = 0.8;
/// Visible rows are joined in one bucket unless they are over this many times what a usual search scans. Buckets of a
/// few rows each would fill their tiles poorly, and cost as much to choose as to scan.
const JOINED_SCANS: usize = 3;

impl Segment {
    /// The segment in a form that can only be searched, and is faster if many rows are hidden.
    ///
    /// Few rows are always joined in one bucket. More are packed only `for_many_queries`, since that takes as long as
    /// hundreds of them; they then stay in their buckets, so no answer depends on it.
    pub fn packed(self, for_many_queries: bool) -> Segment {
        let BucketSpace::Linear(linear) = &self.space else {
            return self;
        };
        let joins = self.len() <= JOINED_SCANS * self.usual_scan();
        let is_sparse_enough = self.len() as f64 <= MOST_PACKED_SHARE * self.places.len() as f64;
        if !(is_sparse_enough && (joins || for_many_queries)) {
            return self;
        }

        let mut rows = Vec::new();
        let mut slots = Vec::new();
        for bucket in 0..self.buckets() {
            let stored = self.rows_of(bucket as u32);
            let first_slot = linear.buckets.tiles(bucket).start * TILE;
            let slot = |&row: &u32| (first_slot + row as usize - stored.start) as u32;
            let visible: Vec<u32> = self.mask.visible(stored.clone()).map(|row| row as u32).collect();
            slots.push(Vec::from_iter(visible.iter().map(slot)));
            rows.push(visible);
        }
        let projection = linear.projection.clone();
        let (buckets, longest) = if joins {
            rows = vec![rows.concat()];
            let bucket = (linear.buckets).joining(projection.dimensions, projection.dot_product, slots.concat());
            (bucket, Array::default())
        } else {
            (linear.buckets.keeping(&slots), self.longest.clone())
        };
        let packed_from = rows.concat();
        Segment {
            places: packed_from.iter().map(|&row| self.places[row as usize]).collect(),
            starts: starts_of(&rows),
            space: BucketSpace::Linear(Arc::new(Linear { projection, buckets })),
            longest,
            mask: Arc::default(),
            sizes: OnceLock::new(),
            depth: self.depth().into(),
            packed_from: Some(packed_from.into()),
            ..self
        }
    }

    /// The centres and rows that a search for ten neighbours scans at the usual recall, if nothing is hidden.
    fn usual_scan(&self) -> usize {
        let setting = self.calibration.fixed.cheapest(10, Effort::RECALL);
        let probes = setting.map_or(self.buckets(), |setting| setting.reach as usize);
        self.buckets() + probes * self.places.len() / self.buckets()
    }
}
