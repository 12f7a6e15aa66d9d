//! The lists that a search keeps for each query of a batch.

use serde::{Deserialize, Serialize};

use super::top_k::{Entry, keep_lowest};
use crate::Error;
use crate::error::require_data;
use crate::vector::request::Match;

/// The buckets of each query, the nearest first.
#[derive(Default)]
pub(crate) struct Routes {
    pub buckets: Vec<u32>,
    /// Where each query's buckets end.
    pub ends: Vec<usize>,
}

impl Routes {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn of(&self, query: usize) -> &[u32] {
        &self.buckets[span(&self.ends, query)]
    }

    #[inline]
    pub fn end_query(&mut self) {
        self.ends.push(self.buckets.len());
    }

    /// The queries of each bucket.
    pub fn visitors(&self, buckets: usize) -> Vec<Vec<u32>> {
        let mut visitors = vec![Vec::new(); buckets];
        for query in 0..self.len() {
            for &bucket in self.of(query) {
                visitors[bucket as usize].push(query as u32);
            }
        }
        visitors
    }
}

/// The places of one list among several that lie end to end.
#[inline]
fn span(ends: &[usize], index: usize) -> std::ops::Range<usize> {
    index.checked_sub(1).map_or(0, |previous| ends[previous])..ends[index]
}

/// The lowest scores of each query of a batch, within one part of a segment: estimates with rows, or true ones with
/// places.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub(crate) entries: Vec<Entry>,
    ends: Vec<usize>,
}

impl Found {
    #[inline]
    pub(crate) fn of(&self, query: usize) -> &[Entry] {
        &self.entries[span(&self.ends, query)]
    }

    /// The places of a query's entries.
    #[inline]
    pub(crate) fn span(&self, query: usize) -> std::ops::Range<usize> {
        span(&self.ends, query)
    }

    #[inline]
    pub(crate) fn end_query(&mut self) {
        self.ends.push(self.entries.len());
    }

    /// The `kept` lowest of all parts together.
    pub(crate) fn merge<'a>(
        parts: impl Iterator<Item = &'a Found> + Clone,
        queries: usize,
        kept: usize,
    ) -> Result<Found, Error> {
        require_data!(
            parts.clone().next().is_some(),
            "there are no search results to merge; give those of every part"
        );
        if let Some(part) = parts.clone().find(|part| part.ends.len() != queries) {
            return Err(Error::Length {
                what: "search results",
                rows: queries,
                found: part.ends.len(),
            });
        }
        let mut merged = Found::default();
        let mut entries = Vec::new();
        for query in 0..queries {
            entries.clear();
            for part in parts.clone() {
                entries.extend_from_slice(part.of(query));
            }
            keep_lowest(&mut entries, kept);
            merged.push(&entries);
        }
        Ok(merged)
    }

    /// The `k` lowest of each query's true scores, in order, each `shown` as a distance. A match has the
    /// place for its id.
    pub(crate) fn matches(&self, k: usize, shown: impl Fn(f64) -> f32) -> Vec<Vec<Match>> {
        let mut keys = Vec::new();
        let mut sorted = Vec::new();
        let answer = |query| {
            sort_entries(self.of(query), &mut keys, &mut sorted);
            sorted
                .iter()
                .take(k)
                .map(|entry| Match {
                    id: entry.key,
                    distance: shown(entry.score),
                })
                .collect()
        };
        (0..self.ends.len()).map(answer).collect()
    }

    /// The lists of queries that have found nothing.
    pub(crate) fn nothing(queries: usize) -> Found {
        Found {
            entries: Vec::new(),
            ends: vec![0; queries],
        }
    }

    pub(crate) fn sort_each(&mut self) {
        for query in 0..self.ends.len() {
            self.entries[span(&self.ends, query)].sort_unstable_by(Entry::order);
        }
    }

    pub(crate) fn push(&mut self, entries: &[Entry]) {
        self.entries.extend_from_slice(entries);
        self.end_query();
    }
}

/// Copies the entries into `sorted`, in their order.
///
/// Plain integers sort without branches. So each entry first becomes one, with the leading bits of its score above its
/// place in the list. That leaves the entries sorted but for near ties, and the exact sort has next to nothing to do.
fn sort_entries(entries: &[Entry], keys: &mut Vec<u64>, sorted: &mut Vec<Entry>) {
    let place_bits = entries.len().next_power_of_two() as u64 - 1;
    let key = |(entry, place): (&Entry, u64)| ordered_bits(entry.score) & !place_bits | place;
    keys.clear();
    keys.extend(entries.iter().zip(0..).map(key));
    keys.sort_unstable();
    sorted.clear();
    sorted.extend(keys.iter().map(|key| entries[(key & place_bits) as usize]));
    sorted.sort_unstable_by(Entry::order);
}

/// An integer that sorts as the score does. A negative score has all its bits flipped, and any other only its sign.
#[inline]
fn ordered_bits(score: f64) -> u64 {
    let bits = score.to_bits();
    let all_if_negative = (bits as i64 >> 63) as u64;
    bits ^ (all_if_negative | 1 << 63)
}
