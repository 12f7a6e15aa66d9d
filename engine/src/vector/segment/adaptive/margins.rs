//! From what a query's first buckets show to the further buckets that it probes.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::{Budget, Buffers};
use crate::base::simd::int8::TILE;
use crate::base::simd::set_bits;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear::Linear;
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::vector::segment::Segment;

/// The least squared distance that a margin is divided by. Points are scaled to lengths near 1.
const LEAST_SPREAD: f32 = 1e-30;
/// The remoteness of a first bucket. That of any other is not negative.
const FIRST: f32 = -1.0;
/// The search for the remoteness at which a budget is spent ends once it is known within this factor.
const PRECISION: f32 = 1.1;

/// What a query has found in its first buckets.
pub struct FirstLook<'a> {
    pub query: usize,
    pub buckets: &'a [u32],
    /// The k lowest estimates in them, in order.
    pub nearest: &'a [Entry],
    /// The true score within which rows are wanted, if the search is by radius.
    pub limit: Option<f64>,
}

/// What the gap between two centres' scores is divided by, to make a margin.
#[derive(Clone, Copy)]
enum Spread {
    /// The squared distance to the k-th neighbour.
    Common(f32),
    /// Under the dot product, how far the k-th `product` is below the most that a query of this `length` could reach in
    /// each bucket. Between unit vectors, that gives the same margins as the distance does.
    BelowLongest { length: f32, product: f32 },
}

/// What a first look says about the rest of a query's search.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// How far the k-th neighbour is: its squared distance or, under the dot product, about one minus its cosine.
    pub distance: f32,
    /// The centre's score from which margins are counted: the mean over the neighbours found of that of their buckets.
    /// Under a filter, those may lie far beyond the nearest bucket.
    anchor: f32,
    /// The estimate of the k-th neighbour.
    farthest: f32,
    spread: Spread,
}

impl Outlook {
    /// How much higher the k-th neighbour scores than the centres of the neighbours' buckets.
    pub fn gap(&self) -> f32 {
        (self.farthest - self.anchor) / self.unit()
    }

    /// Moves the anchor outwards if the gap is wider than this. Neighbours are usually the nearest members of their
    /// buckets. If a filter has left only far members, buckets with much farther centres may hold nearer ones.
    pub fn narrow_gap_to(&mut self, gap: f32) {
        self.anchor = self.anchor.max(self.farthest - gap * self.unit());
    }

    /// Under the dot product, all scores grow with the query's length.
    fn unit(&self) -> f32 {
        match self.spread {
            Spread::Common(_) => 1.0,
            Spread::BelowLongest { length, .. } => length.max(LEAST_SPREAD),
        }
    }
}

impl Segment {
    fn centre_scores<'a>(&self, query: usize, all: &'a [f32]) -> &'a [f32] {
        let width = self.sizes().len();
        &all[query * width..][..width]
    }

    pub fn outlook(&self, linear: &Linear, queries: &Vectors, look: &FirstLook<'_>, scratch: &Scratch) -> Outlook {
        let scores = self.centre_scores(look.query, &scratch.adaptive.scores);
        let centre_scores = look.nearest.iter().map(|entry| scores[self.bucket_of(entry.key)]);
        let anchor = centre_scores.map(f64::from).sum::<f64>() / look.nearest.len().max(1) as f64;
        let farthest = look.nearest.last().copied().unwrap_or_default();

        let projection = &linear.projection;
        let squared_scale = f64::from(projection.scale) * f64::from(projection.scale);
        let length = scratch.linear.length(look.query);
        // An estimate leaves out what depends on the query alone.
        let left_out = if projection.dot_product {
            -projection.product_with_mean(queries.row(look.query)).product * squared_scale
        } else {
            f64::from(length) * f64::from(length)
        };
        let score = (farthest.score + left_out) as f32;
        let limit = look.limit.map_or(f32::MIN, |limit| (limit * squared_scale) as f32);
        let widest = score.max(limit).min(f32::MAX);
        let (distance, spread) = if projection.dot_product {
            let longest = self.longest.get(self.bucket_of(farthest.key)).copied().unwrap_or(0.0);
            let product = -widest;
            (
                1.0 + score / (length * longest).max(LEAST_SPREAD),
                Spread::BelowLongest { length, product },
            )
        } else {
            (score, Spread::Common(widest))
        };
        Outlook {
            distance,
            anchor: anchor as f32,
            farthest: farthest.score as f32,
            spread,
        }
    }

    /// Works out how remote each bucket is from one query.
    pub fn judge_buckets(&self, look: &FirstLook<'_>, outlook: &Outlook, buffers: &mut Buffers) {
        let scores = self.centre_scores(look.query, &buffers.scores);
        let remoteness = &mut buffers.remoteness;
        let anchor = outlook.anchor;
        remoteness.resize(scores.len(), 0.0);
        let cube_of_margin = move |score: f32, spread: f32| {
            let margin = (score - anchor).max(0.0) / spread.max(LEAST_SPREAD);
            margin * margin * margin
        };
        match outlook.spread {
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

    /// The visible rows in the buckets that are at most so remote.
    pub fn rows_within(&self, remoteness: &[f32], limit: f32) -> u32 {
        let sizes = self.sizes();
        dispatch!(self.cpu.0, _simd => {
            let counted = |(&remoteness, &size): (&f32, &u32)| if remoteness <= limit { size } else { 0 };
            remoteness.iter().zip(sizes).map(counted).fold(0, u32::wrapping_add)
        })
    }

    /// Appends the buckets beyond the first that a budget covers.
    pub fn further_buckets(&self, remoteness: &[f32], budget: Budget, buckets: &mut Vec<u32>) {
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
