//! Codes in buckets, each with a centre and a radius, and the exact search through them.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Codes, FLOAT_SLACK, Products, PruneThreshold, QUERY_ROUNDING, QueryCodes, StoredPoint, Visit};
use crate::base::array::Array;
use crate::base::simd::floats::compare_floats;
use crate::base::simd::int8::TILE;
use crate::base::simd::{Cpu, set_bits};
use crate::persist::persist_record;

/// Of the points that pass a threshold together, this many are measured in the order of their bounds.
const FIRST: usize = 16;

#[derive(Clone)]
pub(crate) struct Buckets {
    pub centres: Codes,
    /// Bucket after bucket, each starting a tile.
    pub points: Codes,
    first_tiles: Array<u32>,
}

persist_record! {
    Buckets {
        "centres" => centres,
        "points" => points,
        "first_tiles" => first_tiles,
    }
}

/// Measures the points that the bytes cannot rule out.
pub(crate) trait ExactScorer {
    /// Measures one member of a bucket. Returns the query's new threshold, if its limit fell.
    fn measure<S: Simd>(&mut self, simd: S, query: usize, bucket: usize, member: usize) -> Option<PruneThreshold>;
}

impl Buckets {
    /// `point` gives a member's coordinates, and the squared length of what a projection dropped from them.
    pub fn new<'a>(
        dimensions: usize,
        dot_product: bool,
        members: &[Vec<u32>],
        point: impl Fn(u32) -> (&'a [f32], f32) + Sync,
        centre: impl Fn(usize) -> &'a [f32] + Sync,
    ) -> Buckets {
        let mut slots = Vec::new();
        let mut first_tiles = vec![0];
        for members in members {
            slots.extend(members.iter().copied().map(Some));
            slots.resize(slots.len().next_multiple_of(TILE), None);
            first_tiles.push((slots.len() / TILE) as u32);
        }
        let radius = |(bucket, members): (usize, &Vec<u32>)| {
            let reach = |(point, dropped): (&[f32], f32)| {
                compare_floats::<false>(point, centre(bucket)).sqrt() as f32 + FLOAT_SLACK * dropped.sqrt()
            };
            members.iter().map(|&row| reach(point(row))).fold(0.0, f32::max) * (1.0 + FLOAT_SLACK + QUERY_ROUNDING)
        };
        let radii: Vec<f32> = members.par_iter().enumerate().map(radius).collect();
        let centre = |slot: usize| {
            radii.get(slot).map(|&radius| StoredPoint {
                point: centre(slot),
                dropped: 0.0,
                radius,
            })
        };
        let point = |slot: usize| {
            slots[slot].map(&point).map(|(point, dropped)| StoredPoint {
                point,
                dropped,
                radius: 0.0,
            })
        };
        Buckets {
            centres: Codes::new(dimensions, members.len().next_multiple_of(TILE), dot_product, centre),
            points: Codes::new(dimensions, slots.len(), dot_product, point),
            first_tiles: first_tiles.into(),
        }
    }

    pub fn len(&self) -> usize {
        self.first_tiles.len() - 1
    }

    pub fn tiles(&self, bucket: usize) -> Range<usize> {
        self.first_tiles[bucket] as usize..self.first_tiles[bucket + 1] as usize
    }

    /// The bucket whose centre is nearest to each query.
    pub fn homes(&self, cpu: Cpu, queries: &QueryCodes) -> Vec<usize> {
        let mut homes = NearestBuckets(vec![(f32::INFINITY, 0); queries.len()]);
        dispatch!(cpu.0, simd => visit_centres(simd, self, queries, &mut homes));
        homes.0.into_iter().map(|(_, bucket)| bucket).collect()
    }

    /// For each bucket, the queries that it may hold something for.
    pub fn visitors(&self, cpu: Cpu, queries: &QueryCodes, thresholds: &[PruneThreshold]) -> Vec<Vec<u32>> {
        let mut visitors = Visitors {
            thresholds,
            of_bucket: vec![Vec::new(); self.len()],
        };
        dispatch!(cpu.0, simd => visit_centres(simd, self, queries, &mut visitors));
        visitors.of_bucket
    }

    /// Has each member of each bucket measured for those of its visitors whose thresholds it passes.
    pub fn sift(
        &self,
        cpu: Cpu,
        queries: &QueryCodes,
        visitors: &[Vec<u32>],
        thresholds: &mut [PruneThreshold],
        scorer: &mut impl ExactScorer,
    ) {
        let mut filter = Filter {
            thresholds,
            scorer,
            bucket: 0,
            passed: Vec::new(),
        };
        dispatch!(cpu.0, simd => sift(simd, self, queries, visitors, &mut filter));
    }
}

#[simd]
fn visit_centres<S: Simd, V: Visit>(simd: S, buckets: &Buckets, queries: &QueryCodes, visit: &mut V) {
    let all: Vec<u32> = (0..queries.len() as u32).collect();
    buckets
        .centres
        .multiply(simd, 0..buckets.centres.len(), queries, &all, visit);
}

#[simd]
fn sift<S: Simd, J: ExactScorer>(
    simd: S,
    buckets: &Buckets,
    queries: &QueryCodes,
    visitors: &[Vec<u32>],
    filter: &mut Filter<'_, J>,
) {
    for (bucket, visitors) in visitors.iter().enumerate().filter(|(_, visitors)| !visitors.is_empty()) {
        filter.bucket = bucket;
        buckets
            .points
            .multiply(simd, buckets.tiles(bucket), queries, visitors, filter);
    }
}

/// Each query's lowest estimate so far, and its bucket.
struct NearestBuckets(Vec<(f32, usize)>);

impl Visit for NearestBuckets {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let home = &mut self.0[query as usize];
        for tile in 0..products.tiles() {
            let estimates = products.estimates(simd, tile);
            for lane in set_bits(estimates.simd_lt(home.0).to_bitmask()) {
                if estimates[lane] < home.0 {
                    *home = (estimates[lane], products.offset + tile * TILE + lane);
                }
            }
        }
    }
}

struct Visitors<'a> {
    thresholds: &'a [PruneThreshold],
    of_bucket: Vec<Vec<u32>>,
}

impl Visit for Visitors<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let threshold = self.thresholds[query as usize];
        for tile in 0..products.tiles() {
            for lane in set_bits(
                products
                    .bounds(simd, tile, threshold.slack)
                    .simd_le(threshold.threshold)
                    .to_bitmask(),
            ) {
                self.of_bucket[products.offset + tile * TILE + lane].push(query);
            }
        }
    }
}

struct Filter<'a, J> {
    thresholds: &'a mut [PruneThreshold],
    scorer: &'a mut J,
    bucket: usize,
    /// The bounds that passed, with their places among the products.
    passed: Vec<(f32, usize)>,
}

impl<J: ExactScorer> Visit for Filter<'_, J> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let threshold = &mut self.thresholds[query as usize];
        let mut least = f32x16::splat(simd, f32::INFINITY);
        // Most visits find nothing, and looking without a branch is the faster way to learn that.
        for tile in 0..products.tiles() {
            least = least.min(products.bounds(simd, tile, threshold.slack));
        }
        if !least.simd_le(threshold.threshold).any_true() {
            return;
        }
        for tile in 0..products.tiles() {
            let bounds = products.bounds(simd, tile, threshold.slack);
            for lane in set_bits(bounds.simd_le(threshold.threshold).to_bitmask()) {
                self.passed.push((bounds[lane], tile * TILE + lane));
            }
        }
        // The most promising go first, so that the threshold falls below the rest.
        if self.passed.len() > FIRST {
            self.passed.select_nth_unstable_by(FIRST, |a, b| a.0.total_cmp(&b.0));
        }
        let first = self.passed.len().min(FIRST);
        self.passed[..first].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (_, place) in self.passed.drain(..) {
            if products.bounds(simd, place / TILE, threshold.slack)[place % TILE] <= threshold.threshold
                && let Some(narrower) = self
                    .scorer
                    .measure(simd, query as usize, self.bucket, products.offset + place)
            {
                *threshold = narrower;
            }
        }
    }
}
