//! The exact distances between pairs of values that are costly to compare, shared by all workers.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::simd::prefetch;
use crate::data::dictionary::mix;
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::feature::Feature;

/// The most buckets, of 64 bytes each.
const MAX_BUCKETS: usize = 1 << 19;
const WAYS: usize = 4;
const PAGE: usize = 4096;

/// A key, and the complement of the bits of its distance. Each is 0 until it is written, once.
type Entry = [AtomicU64; 2];

/// A hash table that never evicts, which is what lets it do without locks. The pairs that recur tend to come early.
pub(crate) struct DistanceCache {
    entries: Vec<Entry>,
    /// The first entry that starts a cache line.
    first: usize,
    buckets: usize,
    warmed: Once,
}

impl DistanceCache {
    pub fn new(features: &[Feature]) -> DistanceCache {
        let size = |feature: &Feature| match feature.metric {
            Metric::Edit | Metric::Dice => feature.values * 8,
            _ => feature.profiles.size() * 2,
        };
        let buckets = features.iter().map(size).sum::<usize>().clamp(1, MAX_BUCKETS);
        let entries: Vec<Entry> = bytemuck::zeroed_vec((buckets + 1) * WAYS);
        DistanceCache {
            first: entries.as_ptr().addr().wrapping_neg() / size_of::<Entry>() % WAYS,
            entries,
            buckets,
            warmed: Once::new(),
        }
    }

    /// Writes to every page, once. A page that is read first is faulted in twice, and stops the other cores to do so.
    pub fn warm(&self) {
        self.warmed.call_once(|| {
            for [key, _] in self.entries.iter().step_by(PAGE / size_of::<Entry>()) {
                _ = key.compare_exchange(0, 0, Relaxed, Relaxed);
            }
        });
    }

    /// The key of two lines of the table, and its bucket. Lines that are compared differ, so no key is 0.
    #[inline]
    fn locate(&self, a: u32, b: u32) -> (u64, &[Entry]) {
        let key = u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        let bucket = ((mix(key) >> 32) * self.buckets as u64) >> 32;
        (key, &self.entries[self.first + bucket as usize * WAYS..][..WAYS])
    }

    /// Starts to fetch the bucket of two lines, so that the cache misses of many pairs overlap.
    #[inline]
    pub fn prefetch(&self, a: u32, b: u32) {
        prefetch(&self.locate(a, b).1[0]);
    }

    /// The distance between two lines of a feature.
    #[inline]
    pub fn get(&self, feature: &Feature, a: u32, b: u32, compute: impl FnOnce() -> f64) -> f64 {
        let (key, bucket) = self.locate(feature.first_line as u32 + a, feature.first_line as u32 + b);
        let matching =
            |[held, value]: &Entry| value.load(Relaxed) & u64::from(held.load(Relaxed) != key).wrapping_sub(1);
        let known = bucket.iter().map(matching).fold(0, |known, value| known | value);
        if known != 0 {
            return f64::from_bits(!known);
        }
        let distance = compute();
        if let Some([held, value]) = bucket.iter().find(|[held, _]| held.load(Relaxed) == 0)
            && held.compare_exchange(0, key, Relaxed, Relaxed).is_ok()
        {
            value.store(!distance.to_bits(), Relaxed);
        }
        distance
    }
}
