//! From a shortlist of estimates to true scores.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::Segment;
use super::plan::Plan;
use crate::base::simd::prefetch;
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::Found;
use crate::vector::nearest::scorer::{Scorer, prefetch_row};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;

impl Segment {
    /// Turns estimates into true scores, if they are not yet.
    pub fn rerank(&self, queries: &Vectors, plan: Plan, found: &mut Found, scratch: &mut Scratch) {
        if plan.shortlist.is_some() {
            dispatch!(self.cpu.0, simd => rerank(simd, self, queries, found, scratch));
        }
    }
}

/// Replaces each estimate and row by the true score and id. Fetching the rows is what costs, so queries with rows in
/// common are taken together, and each one's rows are asked for while the one before is measured.
#[simd]
fn rerank<S: Simd>(simd: S, segment: &Segment, queries: &Vectors, found: &mut Found, scratch: &mut Scratch) {
    let key = |query: usize| u64::from(found.of(query).first().map_or(0, |entry| entry.key)) << 32 | query as u64;
    let mut order: Vec<u64> = (0..queries.len()).map(key).collect();
    order.sort_unstable();
    #[inline(always)]
    fn fetch(segment: &Segment, entry: &Entry) {
        prefetch_row(segment.vectors.row(entry.key as usize));
        prefetch(&segment.ids[entry.key as usize]);
    }
    order.first().inspect(|&&first| {
        found
            .of(first as u32 as usize)
            .iter()
            .for_each(|entry| fetch(segment, entry))
    });
    for (turn, query) in order.iter().map(|&key| key as u32 as usize).enumerate() {
        let mut ahead = order.get(turn + 1).map_or(0..0, |&next| {
            prefetch_row(queries.row(next as u32 as usize));
            found.span(next as u32 as usize)
        });
        let scorer = Scorer::new(queries.row(query), segment.options.distance, &mut scratch.scattered);
        for place in found.span(query) {
            ahead.next().inspect(|&next| fetch(segment, &found.entries[next]));
            let row = found.entries[place].key as usize;
            found.entries[place] = Entry {
                score: scorer.score(simd, segment.vectors.row(row)),
                key: segment.ids[row],
            };
        }
    }
    scratch.counters.measured += found.entries.len() as u64;
}
