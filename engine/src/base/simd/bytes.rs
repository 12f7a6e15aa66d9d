//! Kernels of the overlap scan: 64 rows or blocks at a time, a byte each.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask8x64, mask64x8, u8x64};

/// One byte for each of 64 rows or blocks, on a cache line of its own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct ByteLine(pub [u8; 64]);

/// One feature of a query, as the kernels want it.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// The low byte of the query's value, four times over, since only 32-bit broadcasts are a plain load.
    pub code: u32,
    /// The cost of a mismatch, rounded down to a byte, and also four times over.
    pub cost: u32,
    /// The feature's line of codes within a block.
    pub line: u32,
    /// Where the value's row of presence bits starts.
    pub presence: usize,
}

/// Fills a vector with the byte that a word holds four times.
#[inline(always)]
fn spread<S: Simd>(simd: S, four_bytes: u32) -> u8x64<S> {
    fearless_simd::u32x16::splat(simd, four_bytes).bitcast()
}

/// The rows of a block whose code is the query's.
#[inline(always)]
pub(crate) fn matches<S: Simd>(simd: S, term: &Term, block: &[ByteLine]) -> mask8x64<S> {
    u8x64::load_array_ref(simd, &block[term.line as usize].0).simd_eq(spread(simd, term.code))
}

/// For each row of a block, the summed cost of the features whose codes differ from the query's.
#[inline(always)]
pub(crate) fn row_bounds<S: Simd>(simd: S, terms: &[Term], block: &[ByteLine]) -> u8x64<S> {
    let mut sum = u8x64::splat(simd, 0);
    for term in terms {
        let same = matches(simd, term, block);
        sum = sum.saturating_add(same.select(u8x64::splat(simd, 0), spread(simd, term.cost)));
    }
    sum
}

/// For each block, from the 64 of `first_word` on, the summed cost of the query's values that it lacks.
#[inline(always)]
pub(crate) fn block_bounds<S: Simd>(
    simd: S,
    terms: &[Term],
    presence: &[u64],
    first_word: usize,
    bounds: &mut [ByteLine],
) {
    bounds.fill(ByteLine([0; 64]));
    for term in terms {
        let cost = spread(simd, term.cost);
        for (bound, &present) in bounds.iter_mut().zip(&presence[term.presence + first_word..]) {
            let sum = u8x64::load_array_ref(simd, &bound.0);
            mask8x64::from_bitmask(simd, present)
                .select(sum, sum.saturating_add(cost))
                .store_array(&mut bound.0);
        }
    }
}

/// A bit for each byte that lies in `low..=high`. A byte below `low` wraps around, so one comparison tests both ends.
#[inline(always)]
pub(crate) fn between<S: Simd>(simd: S, line: &ByteLine, low: u8, high: u8) -> u64 {
    at_most(u8x64::load_array_ref(simd, &line.0) - low, high - low)
}

/// A bit for each byte that is at most `limit`.
#[inline(always)]
pub(crate) fn at_most<S: Simd>(bytes: u8x64<S>, limit: u8) -> u64 {
    bytes.simd_le(limit).to_bitmask()
}

/// The least of the chosen bytes.
#[inline(always)]
pub(crate) fn least<S: Simd>(simd: S, bytes: u8x64<S>, chosen: u64) -> u8 {
    mask8x64::from_bitmask(simd, chosen)
        .select(bytes, u8x64::splat(simd, u8::MAX))
        .reduce_min()
}

/// The exact distances of the rows of a block. Each lane makes the very sum that scalar code would.
pub(crate) struct RowSums<S: Simd>([f64x8<S>; 8]);

impl<S: Simd> RowSums<S> {
    /// From about this many rows on, summing all 64 is faster than summing each.
    pub const WORTHWHILE: u32 = 384 / S::u8s::LEN as u32;

    /// Starts the sums of the rows that have a bit. The others are infinitely far.
    #[inline(always)]
    pub fn of(simd: S, rows: u64) -> Self {
        let mut sums = RowSums([f64x8::splat(simd, 0.0); 8]);
        sums.add(simd, f64::INFINITY, !rows);
        sums
    }

    /// Adds `weight` to the sums of the rows that have a bit.
    #[inline(always)]
    pub fn add(&mut self, simd: S, weight: f64, rows: u64) {
        for (sum, rows) in self.0.iter_mut().zip(rows.to_le_bytes()) {
            *sum = mask64x8::from_bitmask(simd, rows.into()).select(*sum + weight, *sum);
        }
    }

    /// The least of the 64 sums. The minima form a tree, so that few of them wait for each other.
    #[inline(always)]
    pub fn least(&self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h))).reduce_min()
    }

    /// Takes out the rows at this distance, and returns them.
    #[inline(always)]
    pub fn take(&mut self, simd: S, distance: f64) -> u64 {
        let mut rows = 0;
        for (place, sum) in self.0.iter_mut().enumerate() {
            let same = sum.simd_eq(distance);
            rows |= same.to_bitmask() << (8 * place);
            *sum = same.select(f64x8::splat(simd, f64::INFINITY), *sum);
        }
        rows
    }
}
