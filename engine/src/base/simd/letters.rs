//! Kernels that compare one stored value's spelling with those of 32 queries.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x32};

use super::lanes::{Floats, Line};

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
    // The rises and falls down one column of the usual table, and where its diagonal stays level.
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
    ((rises & places).count_ones() + length).saturating_sub((falls & places).count_ones())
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
        distances[half] = -(distances[half] * 2.0) / (sizes[half] + size as f32).max(1.0) + (1.0 - 1e-6);
    }
    distances
}

#[inline(always)]
pub(crate) fn to_floats<S: Simd>(counts: u16x32<S>) -> [f32x16<S>; 2] {
    let (low, high) = counts.widen();
    [
        low.bitcast::<i32x16<S>>().to_float(),
        high.bitcast::<i32x16<S>>().to_float(),
    ]
}
