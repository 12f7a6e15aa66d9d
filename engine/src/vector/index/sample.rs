//! An evenly spread sample of a call's queries, which depends on their numbers alone.

use crate::vector::data::gather::Threads;
use crate::vector::data::vectors::Vectors;

/// The most queries on which a call's recall is measured.
const MOST_SAMPLED: usize = 512;
/// The golden ratio in 64 bits. Of its multiples, those below any limit are spread evenly, and in step with no period.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Collects a sample from queries that come in batches of any size. Each beginning of the sample is evenly spread too.
pub struct QuerySample {
    room: usize,
    /// The queries that have been offered.
    offered: usize,
    /// For each query kept, its number times the golden ratio. These are the lowest so far, in order.
    keys: Vec<u64>,
    vectors: Option<Vectors>,
}

impl Default for QuerySample {
    fn default() -> QuerySample {
        QuerySample::with_room(MOST_SAMPLED)
    }
}

impl QuerySample {
    pub(super) fn with_room(room: usize) -> QuerySample {
        QuerySample {
            room,
            offered: 0,
            keys: Vec::new(),
            vectors: None,
        }
    }

    /// The sample after one more batch, which must be stored as the earlier ones were.
    #[must_use]
    pub fn of(self, batch: &Vectors) -> QuerySample {
        let offered = self.offered + batch.len();
        let limit = self.keys.get(self.room - 1).copied().unwrap_or(u64::MAX);
        // Each candidate is a key, with the source and the row of its query.
        let new = (0..batch.len()).map(|row| (((self.offered + row + 1) as u64).wrapping_mul(GOLDEN_RATIO), (0, row)));
        let mut candidates: Vec<_> = new.filter(|&(key, _)| key < limit).collect();
        if candidates.is_empty() {
            return QuerySample { offered, ..self };
        }
        candidates.extend(self.keys.iter().enumerate().map(|(row, &key)| (key, (1, row))));
        if candidates.len() > self.room {
            candidates.select_nth_unstable_by_key(self.room, |&(key, _)| key);
            candidates.truncate(self.room);
        }
        candidates.sort_unstable_by_key(|&(key, _)| key);
        let (keys, rows): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
        let sources: Vec<&Vectors> = [batch].into_iter().chain(&self.vectors).collect();
        QuerySample {
            room: self.room,
            offered,
            keys,
            vectors: Some(Vectors::gather_on(Threads::Own, &sources, &rows)),
        }
    }

    /// The number of queries that it was drawn from.
    pub fn offered(&self) -> usize {
        self.offered
    }

    pub(super) fn into_vectors(self) -> Vectors {
        self.vectors.unwrap_or_else(Vectors::none)
    }
}
