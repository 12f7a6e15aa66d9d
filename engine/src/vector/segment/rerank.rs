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

/// Replaces each estimate and row by the true score and place.
///
/// Most of the time goes to fetching rows from memory. So queries with rows in common are taken together, and each
/// one's rows are prefetched while those of the query before it are measured.
#[simd]
fn rerank<S: Simd>(simd: S, segment: &Segment, queries: &Vectors, found: &mut Found, scratch: &mut Scratch) {
    let mut turns: Vec<Turn> = (0..queries.len()).map(|query| Turn::of(query, found)).collect();
    turns.sort_unstable();
    if let Some(first) = turns.first() {
        for entry in found.of(first.query()) {
            prefetch_entry(segment, entry);
        }
    }
    for (index, turn) in turns.iter().enumerate() {
        let mut next_places = 0..0;
        if let Some(next) = turns.get(index + 1) {
            prefetch_row(queries.row(next.query()));
            next_places = found.span(next.query());
        }
        let query = turn.query();
        let scorer = Scorer::new(queries.row(query), segment.options.distance, &mut scratch.lookup);
        for place in found.span(query) {
            if let Some(next_place) = next_places.next() {
                prefetch_entry(segment, &found.entries[next_place]);
            }
            let row = found.entries[place].key as usize;
            found.entries[place] = Entry {
                score: scorer.score(simd, segment.vector(row)),
                key: segment.places[row],
            };
        }
    }
    scratch.counters.measured += found.entries.len() as u64;
}

/// A query, packed below one row of its shortlist. Rows lie in bucket order, so sorting brings near queries together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(u64);

impl Turn {
    #[inline(always)]
    fn of(query: usize, found: &Found) -> Turn {
        let row = found.of(query).first().map_or(0, |entry| entry.key);
        Turn(u64::from(row) << 32 | query as u64)
    }

    #[inline(always)]
    fn query(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Starts to fetch the row of an estimate, and its place.
#[inline(always)]
fn prefetch_entry(segment: &Segment, entry: &Entry) {
    prefetch_row(segment.vector(entry.key as usize));
    prefetch(&segment.places[entry.key as usize]);
}
