//! Choosing the buckets for each query by how hard that query turns out to be.
//!
//! A query first scans its nearest bucket or two, which shows how far away its k-th neighbour is at most. The *margin*
//! of any other bucket is how much farther its centre lies than those of the neighbours found, as a share of that
//! squared distance. A query among its like has a near k-th neighbour and wide margins. One that is unlike the stored
//! vectors has a far one, and narrow margins to many buckets.
//!
//! Buckets are probed by rising margin, while the rows so far times the cube of the margin stay within a calibrated
//! [`Budget`]. A bound on the margin alone lets the hardest queries scan everything, and took two to three times as long
//! for the same recall. Lower powers come nearer to a fixed number of probes, which fails on foreign queries.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::{BucketSpace, Segment};
use crate::base::simd::int8::TILE;
use crate::base::simd::set_bits;
use crate::vector::cluster::points::squared_distance;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear::{self, Start};
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;

/// A query's first buckets hold at least this many rows, which is about one bucket of the usual size.
const FEWEST_FIRST_ROWS: usize = 128;
/// The least squared distance that a margin is divided by. Points are scaled to lengths near 1.
const LEAST_SPREAD: f32 = 1e-30;
/// The remoteness of a first bucket. That of any other is not negative.
const FIRST: f32 = -1.0;
/// The search for the remoteness at which a budget is spent ends once it is known within this factor.
const PRECISION: f32 = 1.1;

/// A product of rows and remoteness, as the leading bits of an `f32`. Those rise as it does, in steps of about a tenth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Budget(pub u32);

impl Budget {
    const DROPPED_BITS: u32 = 20;

    /// The least budget that covers this many rows, of which the last has this remoteness.
    pub fn covering(rows: u32, remoteness: f32) -> Budget {
        let product = (rows as f32 * remoteness).max(0.0) + 0.0;
        Budget(product.to_bits().div_ceil(1 << Budget::DROPPED_BITS))
    }

    fn value(self) -> f32 {
        f32::from_bits(self.0 << Budget::DROPPED_BITS).min(f32::MAX)
    }
}

/// The rows that a query's first buckets must hold, for `k` neighbours.
pub(super) fn first_rows(k: usize) -> usize {
    FEWEST_FIRST_ROWS.max(k + k / 4)
}

/// One worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    /// For each embedded query, the score of each centre. Empty buckets and the padding have an infinite one.
    scores: Vec<f32>,
    /// For one query, the cube of each bucket's margin.
    pub remoteness: Vec<f32>,
    group_minima: Vec<f32>,
    candidates: Vec<Entry>,
}

/// What a query's first buckets have shown.
pub(super) struct FirstLook<'a> {
    pub query: usize,
    pub buckets: &'a [u32],
    /// The k lowest estimates in them, in order. The spectral embedding makes none.
    pub nearest: &'a [Entry],
    /// The true score within which rows are wanted, if the search is by radius.
    pub limit: Option<f64>,
}

impl Segment {
    /// Scores every centre for each embedded query, for the calls that follow.
    pub(super) fn score_centres(&self, queries: usize, scratch: &mut Scratch) {
        let sizes = self.sizes();
        let scores = &mut scratch.adaptive.scores;
        scores.resize(scores.len().max(queries * sizes.len()), 0.0);
        let scores = &mut scores[..queries * sizes.len()];
        match &self.space {
            BucketSpace::Linear(linear) => linear.score_centres(self.cpu, &scratch.linear, scores),
            BucketSpace::Spectral { embedding, centres } => {
                for (scores, query) in scores.chunks_exact_mut(sizes.len()).zip(&scratch.embedded) {
                    for (score, centre) in scores.iter_mut().zip(centres.chunks_exact(embedding.dimensions)) {
                        *score = squared_distance(centre, query);
                    }
                }
            }
        }
        dispatch!(self.cpu.0, _simd => for scores in scores.chunks_exact_mut(sizes.len()) {
            for (score, &size) in scores.iter_mut().zip(sizes) {
                *score = if size == 0 { f32::INFINITY } else { *score };
            }
        });
    }

    /// Each query's nearest buckets, as many as hold the rows that it wants.
    pub(super) fn first_buckets(&self, rows_wanted: impl Iterator<Item = usize>, buffers: &mut Buffers) -> Routes {
        let sizes = self.sizes();
        let mut routes = Routes::default();
        dispatch!(self.cpu.0, simd => for (scores, wanted) in buffers.scores.chunks_exact(sizes.len()).zip(rows_wanted) {
            let wanted = wanted.min(self.len());
            let mut guess = 2 + wanted * self.buckets() / self.len();
            loop {
                lowest(simd, scores, guess, &mut buffers.group_minima, &mut buffers.candidates);
                let mut held = 0;
                let last = buffers.candidates.iter().position(|bucket| {
                    held += sizes[bucket.key as usize] as usize;
                    held >= wanted
                });
                if last.is_some() || guess >= sizes.len() {
                    let taken = buffers.candidates.iter().take(last.map_or(usize::MAX, |last| last + 1));
                    routes.buckets.extend(taken.map(|bucket| bucket.key));
                    break;
                }
                guess *= 4;
            }
            routes.end_query();
        });
        routes
    }

    /// Each embedded query's `length` lowest estimates in its first buckets, in order.
    pub(super) fn first_estimates(&self, first: &Routes, length: usize, scratch: &mut Scratch) -> Found {
        let BucketSpace::Linear(linear) = &self.space else {
            return Found::nothing(first.len());
        };
        let mut found = Found::default();
        self.estimate(linear, first, Start::Afresh { length }, scratch, &mut found);
        found.sort_each();
        found
    }

    /// Works out how remote each bucket is from one query.
    pub(super) fn judge_buckets(&self, queries: &Vectors, look: &FirstLook<'_>, scratch: &mut Scratch) {
        let width = self.sizes().len();
        let Buffers { scores, remoteness, .. } = &mut scratch.adaptive;
        let scores = &scores[look.query * width..][..width];
        let anchor = self.anchor(scores, look);
        remoteness.resize(width, 0.0);
        let cube_of_margin = move |score: f32, spread: f32| {
            let margin = (score - anchor).max(0.0) / spread.max(LEAST_SPREAD);
            margin * margin * margin
        };
        match self.spread(queries, look, anchor, &scratch.linear) {
            Spread::Common(spread) => dispatch!(self.cpu.0, _simd => {
                for (remoteness, &score) in remoteness.iter_mut().zip(scores) {
                    *remoteness = cube_of_margin(score, spread);
                }
            }),
            Spread::BelowLongest { length, product } => dispatch!(self.cpu.0, _simd => {
                remoteness.fill(f32::INFINITY);
                for ((remoteness, &score), &longest) in remoteness.iter_mut().zip(scores).zip(&self.longest[..]) {
                    *remoteness = cube_of_margin(score, length * longest - product);
                }
            }),
        }
        for &bucket in look.buckets {
            remoteness[bucket as usize] = FIRST;
        }
    }

    /// The score from which margins are counted: the mean over the neighbours found of their buckets' scores. Under a
    /// filter, those may lie far beyond the nearest bucket.
    fn anchor(&self, scores: &[f32], look: &FirstLook<'_>) -> f32 {
        if look.nearest.is_empty() {
            return look.buckets.last().map_or(0.0, |&bucket| scores[bucket as usize]);
        }
        let centre_scores = look.nearest.iter().map(|entry| scores[self.bucket_of(entry.key)]);
        (centre_scores.map(f64::from).sum::<f64>() / look.nearest.len() as f64) as f32
    }

    fn spread(&self, queries: &Vectors, look: &FirstLook<'_>, anchor: f32, embedded: &linear::Scratch) -> Spread {
        let (BucketSpace::Linear(linear), Some(farthest)) = (&self.space, look.nearest.last()) else {
            // Spectral distances have nothing to do with the true ones, so the distance to the first buckets stands in.
            return Spread::Common(anchor);
        };
        let projection = &linear.projection;
        let squared_scale = f64::from(projection.scale) * f64::from(projection.scale);
        let length = embedded.length(look.query);
        // An estimate leaves out what depends on the query alone.
        let left_out = if projection.dot_product {
            -projection.product_with_mean(queries.row(look.query)).product * squared_scale
        } else {
            f64::from(length) * f64::from(length)
        };
        let limit = look.limit.map_or(f64::NEG_INFINITY, |limit| limit * squared_scale);
        let score = (farthest.score + left_out).max(limit).min(f32::MAX.into()) as f32;
        if projection.dot_product {
            Spread::BelowLongest {
                length,
                product: -score,
            }
        } else {
            Spread::Common(score)
        }
    }

    /// The visible rows in the buckets that are at most so remote.
    pub(super) fn rows_within(&self, remoteness: &[f32], limit: f32) -> u32 {
        let sizes = self.sizes();
        dispatch!(self.cpu.0, _simd => {
            let counted = |(&remoteness, &size): (&f32, &u32)| if remoteness <= limit { size } else { 0 };
            remoteness.iter().zip(sizes).map(counted).fold(0, u32::wrapping_add)
        })
    }

    /// Appends the buckets beyond the first that a budget covers.
    pub(super) fn further_buckets(&self, remoteness: &[f32], budget: Budget, buckets: &mut Vec<u32>) {
        let budget = budget.value();
        // The rows within any limit show how remote the budget could reach with so many. The truth lies between the two.
        let mut low = (budget / self.len() as f32).max(f32::MIN_POSITIVE);
        let mut high = budget / self.rows_within(remoteness, 0.0).max(1) as f32;
        while high > PRECISION * low {
            let middle = low.sqrt() * high.sqrt();
            let affordable = budget / self.rows_within(remoteness, middle).max(1) as f32;
            low = low.max(middle.min(affordable));
            high = high.min(middle.max(affordable));
        }
        dispatch!(self.cpu.0, simd => for (tile, remoteness) in remoteness.as_chunks().0.iter().enumerate() {
            let remoteness = f32x16::load_array_ref(simd, remoteness);
            let covered = remoteness.simd_le(high) & remoteness.simd_gt(FIRST);
            buckets.extend(set_bits(covered.to_bitmask()).map(|lane| (tile * TILE + lane) as u32));
        });
    }
}

/// What the gap between two centres' scores is divided by, to make a margin.
enum Spread {
    /// The squared distance to the k-th neighbour.
    Common(f32),
    /// Under the dot product, how far the k-th `product` is below the most that a query of this `length` could reach in
    /// each bucket. Between unit vectors, that gives the same margins as the distance does.
    BelowLongest { length: f32, product: f32 },
}

/// Finds at least the `count` lowest finite scores, or all, and puts them in order.
#[inline(always)]
fn lowest<S: Simd>(simd: S, scores: &[f32], count: usize, group_minima: &mut Vec<f32>, lowest: &mut Vec<Entry>) {
    // The minima of groups belong to different buckets, so at least `count` scores are as low as the `count`-th of them.
    let groups = (2 * count).next_multiple_of(TILE);
    let mut limit = f32::MAX;
    if groups < scores.len() {
        group_minima.clear();
        group_minima.resize(groups, f32::MAX);
        for scores in scores.chunks(groups) {
            for (least, &score) in group_minima.iter_mut().zip(scores) {
                *least = if score < *least { score } else { *least };
            }
        }
        limit = *group_minima.select_nth_unstable_by(count - 1, f32::total_cmp).1;
    }
    lowest.clear();
    for (tile, scores) in scores.as_chunks().0.iter().enumerate() {
        for lane in set_bits(f32x16::load_array_ref(simd, scores).simd_le(limit).to_bitmask()) {
            lowest.push(Entry {
                score: scores[lane].into(),
                key: (tile * TILE + lane) as u32,
            });
        }
    }
    lowest.sort_unstable_by(Entry::order);
}
