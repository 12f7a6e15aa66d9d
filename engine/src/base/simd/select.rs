//! Keeping the lowest of a list of scores, without sorting and with few branches.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

/// Scores with the rows that they belong to. Both lists have room for 16 more beyond `len`, which may be overwritten.
pub(crate) struct Scored<'a> {
    pub scores: &'a mut [f32],
    pub rows: &'a mut [u32],
    pub len: usize,
}

impl Scored<'_> {
    /// Appends those of 16 scores that are at most `limit`.
    #[inline(always)]
    pub fn append<S: Simd>(&mut self, scores: f32x16<S>, rows: u32x16<S>, limit: f32) {
        let passing = scores.simd_le(limit);
        scores.compress(passing).store_slice(&mut self.scores[self.len..][..16]);
        rows.compress(passing).store_slice(&mut self.rows[self.len..][..16]);
        self.len += passing.to_bitmask().count_ones() as usize;
    }

    /// Keeps the `wanted` lowest, by score and then by row, and up to `spare` more. Returns the limit that they meet.
    /// There must be at least `wanted`.
    #[inline(always)]
    pub fn keep_lowest<S: Simd>(&mut self, simd: S, wanted: usize, spare: usize) -> f32 {
        let len = self.len;
        let chunks = self.len.div_ceil(16);
        // While the range of the scores is found, the last chunk is padded with a score that cannot widen it.
        let first = self.scores[0];
        self.scores[len..][..16].fill(first);
        let mut least = f32x16::splat(simd, first);
        let mut most = f32x16::splat(simd, first);
        for chunk in &self.scores.as_chunks().0[..chunks] {
            let scores = f32x16::load_array_ref(simd, chunk);
            least = least.min(scores);
            most = most.max(scores);
        }
        // From here on, the padding must lie above every limit.
        self.scores[len..][..16].fill(f32::INFINITY);

        // The limit is found by bisection. Throughout, fewer than `wanted` scores are at most `low`, while `count`
        // scores, which is enough, are at most `high`.
        let mut low = least.reduce_min().next_down();
        let mut high = most.reduce_max();
        let mut count = len;
        while count > wanted + spare {
            let middle = 0.5 * low + 0.5 * high;
            // With no number between the two, the excess scores are all equal, and only their rows can decide.
            if middle <= low || middle >= high {
                self.len = wanted;
                return break_ties(&mut self.scores[..len], &mut self.rows[..len], wanted);
            }
            let mut below = 0;
            for chunk in &self.scores.as_chunks().0[..chunks] {
                below += f32x16::load_array_ref(simd, chunk)
                    .simd_le(middle)
                    .to_bitmask()
                    .count_ones() as usize;
            }
            // Either half is as likely, so a branch would often be mispredicted.
            (low, high, count) =
                std::hint::select_unpredictable(below < wanted, (middle, high, count), (low, middle, below));
        }
        // The list is compacted in place. Writing never overtakes reading.
        self.len = 0;
        for start in (0..len).step_by(16) {
            self.append(
                f32x16::from_slice(simd, &self.scores[start..][..16]),
                u32x16::from_slice(simd, &self.rows[start..][..16]),
                high,
            );
        }
        high
    }
}

/// Moves the `wanted` lowest to the front, and returns the highest of them.
#[cold]
fn break_ties(scores: &mut [f32], rows: &mut [u32], wanted: usize) -> f32 {
    let mut pairs: Vec<_> = scores.iter().copied().zip(rows.iter().copied()).collect();
    // Adding 0 turns −0 into 0, which `total_cmp` would otherwise tell apart.
    pairs.select_nth_unstable_by(wanted - 1, |a, b| {
        (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.cmp(&b.1))
    });
    for (index, &pair) in pairs[..wanted].iter().enumerate() {
        (scores[index], rows[index]) = pair;
    }
    scores[wanted - 1]
}
