//! Kernels that compare the letters of one stored value with those of 32 queries.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x32};

use super::lanes::{Floats, Line};

/// What is taken off a Dice distance, so that it is never above the true one.
///
/// The counts are exact, and every other number is at most 1, so each rounding costs at most 6e-8. There are five: of
/// the quotient, this constant, the sum, the query's scale, and the product with that scale.
const DICE_MARGIN: f32 = 1e-6;

/// Each query's edit distance to a value, by Hyyrö's bit-parallel method with swaps. For each letter of the value,
/// `matches` has the places at which it stands in each query. `places` has a bit for each letter of a query.
#[inline(always)]
pub(crate) fn edit_distances<'a, S: Simd>(
    simd: S,
    places: &Line,
    matches: impl ExactSizeIterator<Item = &'a Line>,
) -> u16x32<S> {
    let zero = u16x32::splat(simd, 0);
    let length = matches.len().min(i16::MAX as usize) as u16;
    // Neighbouring cells of the usual table of edit distances differ by at most 1. So a column is kept as bits, one
    // for each letter of the query: where it rises, where it falls, and where it equals the cell diagonally before.
    let mut rises = !zero;
    let mut falls = zero;
    let mut level = zero;
    let mut previous = zero;
    for matches in matches {
        let matches = matches.load(simd);
        let swaps = ((!level & matches) << 1) & previous;
        level = (((matches & rises) + rises) ^ rises) | matches | falls | swaps;
        let rises_across = ((falls | !(level | rises)) << 1) | 1;
        let falls_across = (level & rises) << 1;
        rises = falls_across | !(level | rises_across);
        falls = level & rises_across;
        previous = matches;
    }
    let places = places.load(simd);
    // The top cell of the last column is the value's length, and the distance is its bottom cell.
    let risen = (rises & places).count_ones() + length;
    risen.saturating_sub((falls & places).count_ones())
}

/// The sum of the given lines.
#[inline(always)]
pub(crate) fn count_shared<'a, S: Simd>(simd: S, lines: impl Iterator<Item = &'a Line>) -> u16x32<S> {
    let mut shared = u16x32::splat(simd, 0);
    for line in lines {
        shared = shared.saturating_add(line.load(simd));
    }
    shared
}

/// Each query's Dice distance, a little low, from the size of its set, that of the value's, and what they share.
#[inline(always)]
pub(crate) fn dice_distances<S: Simd>(simd: S, sizes: &Floats, size: usize, shared: u16x32<S>) -> [f32x16<S>; 2] {
    let sizes = sizes.load(simd);
    let mut distances = to_floats(shared);
    for half in 0..2 {
        let both_sizes = (sizes[half] + size as f32).max(1.0);
        distances[half] = -(distances[half] * 2.0) / both_sizes + (1.0 - DICE_MARGIN);
    }
    distances
}

/// The counts of the first and the last 16 queries.
#[inline(always)]
pub(crate) fn to_floats<S: Simd>(counts: u16x32<S>) -> [f32x16<S>; 2] {
    let (low, high) = counts.widen();
    [
        low.bitcast::<i32x16<S>>().to_float(),
        high.bitcast::<i32x16<S>>().to_float(),
    ]
}
