//! Rounded points in buckets, and the exact search through them.
//!
//! A bucket's centre is stored as a point whose error includes the bucket's radius, so the test that rules out a point
//! also rules out a whole bucket. [`Buckets::visitors`] applies it to the centres, and [`Buckets::scan`] to the members
//! of the buckets that remain.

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

/// Of the points that pass a threshold together, this many are measured first, in the order of their bounds.
const MEASURED_FIRST: usize = 16;

/// No point is this long: its coordinates stay within about 1e15, and there are at most 2¹⁶ of them.
const BEYOND_ALL_POINTS: f32 = 1e18;

#[derive(Clone)]
pub(crate) struct Buckets {
    pub centres: Codes,
    /// Bucket after bucket, each starting a tile.
    pub points: Codes,
    /// The first tile of each bucket, and the end of the last.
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
        let (slots, first_tiles) = into_tiles(members);
        let radii: Vec<f32> = members
            .par_iter()
            .enumerate()
            .map(|(bucket, members)| radius(centre(bucket), members.iter().map(|&row| point(row))))
            .collect();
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
            first_tiles,
        }
    }

    /// The same buckets with only some of their points. Each list holds the slots that one bucket keeps.
    pub fn keeping(&self, kept: &[Vec<u32>]) -> Buckets {
        let (slots, first_tiles) = into_tiles(kept);
        Buckets {
            centres: self.centres.clone(),
            points: self.points.select(&slots),
            first_tiles,
        }
    }

    /// The points in these slots as a single bucket, which no query can rule out.
    pub fn joining(&self, dimensions: usize, dot_product: bool, kept: Vec<u32>) -> Buckets {
        let origin = vec![0.0; dimensions.next_multiple_of(16)];
        let centre = StoredPoint {
            point: &origin,
            dropped: 0.0,
            radius: BEYOND_ALL_POINTS,
        };
        Buckets {
            centres: Codes::one_tile(dimensions, dot_product, centre),
            ..self.keeping(&[kept])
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
        let mut nearest = NearestBuckets(vec![NearestBucket::NONE; queries.len()]);
        dispatch!(cpu.0, simd => visit_centres(simd, self, queries, &mut nearest));
        nearest.0.into_iter().map(|nearest| nearest.bucket).collect()
    }

    /// For each bucket, its *visitors*: the queries whose thresholds some member may pass.
    pub fn visitors(&self, cpu: Cpu, queries: &QueryCodes, thresholds: &[PruneThreshold]) -> Vec<Vec<u32>> {
        let mut visitors = Visitors {
            thresholds,
            of_bucket: vec![Vec::new(); self.len()],
        };
        dispatch!(cpu.0, simd => visit_centres(simd, self, queries, &mut visitors));
        visitors.of_bucket
    }

    /// Scans each bucket for its visitors. `scorer` measures the members that pass, and the thresholds tighten as it
    /// does.
    pub fn scan(
        &self,
        cpu: Cpu,
        queries: &QueryCodes,
        visitors: &[Vec<u32>],
        thresholds: &mut [PruneThreshold],
        scorer: &mut impl ExactScorer,
    ) {
        let mut members = MemberScan {
            thresholds,
            scorer,
            bucket: 0,
            passed: Vec::new(),
        };
        dispatch!(cpu.0, simd => scan(simd, self, queries, visitors, &mut members));
    }
}

/// The members of the buckets as slots, in which each bucket starts a tile, and the first tile of each.
fn into_tiles(members: &[Vec<u32>]) -> (Vec<Option<u32>>, Array<u32>) {
    let mut slots = Vec::new();
    let mut first_tiles = vec![0];
    for members in members {
        slots.extend(members.iter().copied().map(Some));
        slots.resize(slots.len().next_multiple_of(TILE), None);
        first_tiles.push((slots.len() / TILE) as u32);
    }
    (slots, first_tiles.into())
}

/// How far from a bucket's centre its members may be. Each comes with the squared length that a projection dropped.
///
/// The margins of a member grow with its length, which is at most the centre's plus the radius. The centre gets the
/// margins for its own length when it is stored, so those for the radius are added here.
fn radius<'a>(centre: &[f32], members: impl Iterator<Item = (&'a [f32], f32)>) -> f32 {
    let mut farthest = 0.0f32;
    for (point, dropped) in members {
        let distance = compare_floats::<false>(point, centre).sqrt() as f32;
        farthest = farthest.max(distance + FLOAT_SLACK * dropped.sqrt());
    }
    farthest * (1.0 + FLOAT_SLACK + QUERY_ROUNDING)
}

#[simd]
fn visit_centres<S: Simd, V: Visit>(simd: S, buckets: &Buckets, queries: &QueryCodes, visit: &mut V) {
    let all: Vec<u32> = (0..queries.len() as u32).collect();
    buckets
        .centres
        .multiply(simd, 0..buckets.centres.len(), queries, &all, visit);
}

#[simd]
fn scan<S: Simd, E: ExactScorer>(
    simd: S,
    buckets: &Buckets,
    queries: &QueryCodes,
    visitors: &[Vec<u32>],
    members: &mut MemberScan<'_, E>,
) {
    for (bucket, visitors) in visitors.iter().enumerate().filter(|(_, visitors)| !visitors.is_empty()) {
        members.bucket = bucket;
        buckets
            .points
            .multiply(simd, buckets.tiles(bucket), queries, visitors, members);
    }
}

/// The bucket whose centre has had the lowest estimate for one query so far.
#[derive(Clone, Copy)]
struct NearestBucket {
    estimate: f32,
    bucket: usize,
}

impl NearestBucket {
    const NONE: NearestBucket = NearestBucket {
        estimate: f32::INFINITY,
        bucket: 0,
    };
}

/// Visits the centres, and finds the nearest for each query.
struct NearestBuckets(Vec<NearestBucket>);

impl Visit for NearestBuckets {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let nearest = &mut self.0[query as usize];
        for tile in 0..products.tiles() {
            let estimates = products.estimates(simd, tile);
            for lane in set_bits(estimates.simd_lt(nearest.estimate).to_bitmask()) {
                // An earlier lane of this tile may have lowered the estimate.
                if estimates[lane] < nearest.estimate {
                    nearest.estimate = estimates[lane];
                    nearest.bucket = products.offset + tile * TILE + lane;
                }
            }
        }
    }
}

/// Visits the centres, and lists each query with the buckets that its threshold does not rule out.
struct Visitors<'a> {
    thresholds: &'a [PruneThreshold],
    of_bucket: Vec<Vec<u32>>,
}

impl Visit for Visitors<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let threshold = self.thresholds[query as usize];
        for tile in 0..products.tiles() {
            let bounds = products.bounds(simd, tile, threshold.error_weight);
            for lane in set_bits(bounds.simd_le(threshold.cutoff).to_bitmask()) {
                self.of_bucket[products.offset + tile * TILE + lane].push(query);
            }
        }
    }
}

/// A point whose bound has passed a threshold.
struct Candidate {
    bound: f32,
    /// Its place among the products.
    place: usize,
}

/// Visits the members of one bucket, and has those that pass measured.
struct MemberScan<'a, E> {
    thresholds: &'a mut [PruneThreshold],
    scorer: &'a mut E,
    bucket: usize,
    /// A buffer, which is empty between visits.
    passed: Vec<Candidate>,
}

impl<E: ExactScorer> Visit for MemberScan<'_, E> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let threshold = &mut self.thresholds[query as usize];
        // Most visits find nothing, and a pass without branches is the faster way to learn that.
        let mut least = f32x16::splat(simd, f32::INFINITY);
        for tile in 0..products.tiles() {
            least = least.min(products.bounds(simd, tile, threshold.error_weight));
        }
        if !least.simd_le(threshold.cutoff).any_true() {
            return;
        }

        for tile in 0..products.tiles() {
            let bounds = products.bounds(simd, tile, threshold.error_weight);
            for lane in set_bits(bounds.simd_le(threshold.cutoff).to_bitmask()) {
                self.passed.push(Candidate {
                    bound: bounds[lane],
                    place: tile * TILE + lane,
                });
            }
        }
        put_lowest_first(&mut self.passed);

        for Candidate { place, .. } in self.passed.drain(..) {
            // A tighter threshold has another error weight, so the bound is computed again.
            let bound = products.bounds(simd, place / TILE, threshold.error_weight)[place % TILE];
            let member = products.offset + place;
            if bound <= threshold.cutoff
                && let Some(tighter) = self.scorer.measure(simd, query as usize, self.bucket, member)
            {
                *threshold = tighter;
            }
        }
    }
}

/// Sorts the most promising candidates to the front. Measuring those usually tightens the threshold enough to rule out
/// the others, so sorting them all would not pay.
#[inline(always)]
fn put_lowest_first(candidates: &mut [Candidate]) {
    let by_bound = |a: &Candidate, b: &Candidate| a.bound.total_cmp(&b.bound);
    if candidates.len() > MEASURED_FIRST {
        candidates.select_nth_unstable_by(MEASURED_FIRST, by_bound);
    }
    let first = candidates.len().min(MEASURED_FIRST);
    candidates[..first].sort_unstable_by(by_bound);
}
