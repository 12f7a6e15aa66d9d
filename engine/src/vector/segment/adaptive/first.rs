//! A query's first buckets: its nearest, as many as hold about one bucket's worth of visible rows.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::Buffers;
use crate::base::simd::int8::TILE;
use crate::base::simd::set_bits;
use crate::vector::embed::linear::{Linear, Start};
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::vector::segment::Segment;

/// A query's first buckets hold at least this many rows, which is about one bucket of the usual size.
const FEWEST_FIRST_ROWS: usize = 128;

/// The rows that a query's first buckets must hold, for `k` neighbours.
pub fn first_rows(k: usize) -> usize {
    FEWEST_FIRST_ROWS.max(k + k / 4)
}

impl Segment {
    /// Scores every centre for each embedded query, for the calls that follow.
    pub fn score_centres(&self, linear: &Linear, scratch: &mut Scratch) {
        let sizes = self.sizes();
        let len = scratch.linear.queries.len() * sizes.len();
        let scores = &mut scratch.adaptive.scores;
        scores.resize(scores.len().max(len), 0.0);
        let scores = &mut scores[..len];
        linear.score_centres(self.cpu, &scratch.linear, scores);
        dispatch!(self.cpu.0, _simd => for scores in scores.chunks_exact_mut(sizes.len()) {
            for (score, &size) in scores.iter_mut().zip(sizes) {
                *score = if size == 0 { f32::INFINITY } else { *score };
            }
        });
    }

    /// Each query's nearest buckets, as many as hold the rows that it wants.
    pub fn first_buckets(&self, rows_wanted: impl Iterator<Item = usize>, buffers: &mut Buffers) -> Routes {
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
    pub fn first_estimates(&self, linear: &Linear, first: &Routes, length: usize, scratch: &mut Scratch) -> Found {
        let mut found = Found::default();
        self.estimate(linear, first, Start::Afresh { length }, scratch, &mut found);
        found.sort_each();
        found
    }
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
