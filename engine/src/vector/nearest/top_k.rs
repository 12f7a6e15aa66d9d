//! The k lowest exact scores that one query has met.

use serde::{Deserialize, Serialize};

/// A stored vector with its score.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub score: f64,
    /// Breaks ties: the place for an exact score, and the row for an approximate one.
    pub key: u32,
}

impl Entry {
    /// Adding 0 turns −0 into 0, which `total_cmp` would otherwise tell apart.
    #[inline]
    pub fn by_score(&self, other: &Entry) -> std::cmp::Ordering {
        (self.score + 0.0).total_cmp(&(other.score + 0.0))
    }

    /// By score, and then by key.
    #[inline]
    pub fn order(&self, other: &Entry) -> std::cmp::Ordering {
        self.by_score(other).then(self.key.cmp(&other.key))
    }
}

/// Keeps the `k` lowest, in no order.
pub(crate) fn keep_lowest(entries: &mut Vec<Entry>, k: usize) {
    if entries.len() > k {
        entries.select_nth_unstable_by(k - 1, Entry::order);
        entries.truncate(k);
    }
}

/// Collects up to half as many entries again as are wanted, and then drops the worst at once, which is cheaper than a
/// heap.
#[derive(Clone)]
pub(crate) struct TopK {
    k: usize,
    entries: Vec<Entry>,
    /// No higher score can be among the k lowest.
    pub limit: f64,
}

impl TopK {
    pub fn new(k: usize, limit: f64) -> TopK {
        TopK {
            k,
            entries: Vec::new(),
            limit,
        }
    }

    /// `place` is looked up only if the score passes.
    #[inline]
    pub fn offer(&mut self, score: f64, place: impl FnOnce() -> u32) {
        if score <= self.limit {
            self.entries.push(Entry { score, key: place() });
            if self.entries.len() > self.k + self.k / 2 {
                self.tighten();
            }
        }
    }

    /// Makes the limit the k-th score, if there are that many.
    pub fn tighten(&mut self) {
        keep_lowest(&mut self.entries, self.k);
        if self.entries.len() == self.k {
            self.limit = self
                .entries
                .iter()
                .fold(f64::NEG_INFINITY, |limit, entry| limit.max(entry.score));
        }
    }

    /// The k lowest, in no order.
    pub fn finish(&mut self) -> &[Entry] {
        keep_lowest(&mut self.entries, self.k);
        &self.entries
    }
}
