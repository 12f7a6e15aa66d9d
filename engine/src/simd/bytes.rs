//! Kernels of the overlap scan: 64 rows or blocks at a time, a byte each.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

/// One byte for each of 64 rows or blocks, on a cache line of its own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct ByteLine(pub [u8; 64]);

/// One feature of a query, as the kernels want it.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// The low byte of the query's value, four times over, since only 32-bit broadcasts are a plain load.
    pub code: u32,
    /// The cost of a mismatch, rounded down, likewise.
    pub cost: u32,
    /// The feature's line of codes within a block.
    pub line: u32,
    /// Where the value's row of presence bits starts.
    pub presence: usize,
}

#[inline(always)]
fn spread<S: Simd>(simd: S, four_bytes: u32) -> u8x64<S> {
    fearless_simd::u32x16::splat(simd, four_bytes).bitcast()
}

/// For each row of a block, the summed cost of the features whose codes differ from the query's.
#[inline(always)]
pub(crate) fn row_bounds<S: Simd>(simd: S, terms: &[Term], block: &[ByteLine]) -> u8x64<S> {
    let mut sum = u8x64::splat(simd, 0);
    for term in terms {
        let same = u8x64::load_array_ref(simd, &block[term.line as usize].0).simd_eq(spread(simd, term.code));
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
            mask8x64::from_bitmask(simd, present).select(sum, sum.saturating_add(cost)).store_array(&mut bound.0);
        }
    }
}

/// A bit for each byte that lies in `low..=high`.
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
    mask8x64::from_bitmask(simd, chosen).select(bytes, u8x64::splat(simd, u8::MAX)).reduce_min()
}
