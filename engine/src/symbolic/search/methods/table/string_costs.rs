//! The table's lines for the metrics that compare strings: one line for each stored value.
//!
//! Letters and pairs of letters are looked up by a hash. A false match can only lower a bound.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32, u16x32};
use fearless_simd_macros::simd;

use crate::base::simd::lanes::{Floats, Line, scaled_line};
use crate::base::simd::letters::{count_shared, dice_distances, edit_distances, to_floats};
use crate::data::dictionary::{Dictionary, mix};
use crate::symbolic::metric::strings::{Gram, grams, letters};
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::EncodedQuery;

/// The bits of that hash.
const HASH_BITS: u32 = 10;
/// The letters of a query that fit in a lane. Each one beyond them lowers the bound by 1.
const LETTERS: usize = u16::BITS as usize;

#[derive(Default)]
pub(super) struct StringCosts {
    /// For each hash, what each query has of it.
    by_hash: Vec<Line>,
}

#[inline(always)]
fn hash_of(gram: Gram) -> usize {
    (mix(gram) >> (u64::BITS - HASH_BITS)) as usize
}

impl StringCosts {
    /// `units` is each query's cost of a difference of 1.
    pub fn fill(&mut self, level: usize, queries: &[EncodedQuery<'_>], units: &Floats, lines: &mut [Line]) {
        let model = queries[0].model;
        let feature = &model.basis.features[level];
        let values = &model.basis.vocabulary.features[feature.column];
        let queries: Vec<_> = queries.iter().map(|query| query.text(level)).collect();
        self.by_hash.clear();
        self.by_hash.resize(2 << HASH_BITS, Line::zeroed());
        let by_hash = &mut self.by_hash[..];
        dispatch!(model.runtime.cpu.0, simd => match feature.metric {
            Metric::Edit => fill_edits(simd, &queries, values, units, by_hash, lines),
            _ => fill_dice(simd, &queries, values, units, by_hash, lines),
        });
    }
}

/// Here a letter's entry has, for each query, a bit for each place at which that letter stands.
#[simd]
fn fill_edits<S: Simd>(
    simd: S,
    queries: &[&[u8]],
    values: &Dictionary,
    units: &Floats,
    by_hash: &mut [Line],
    lines: &mut [Line],
) {
    let mut places = Line::zeroed();
    let mut beyond = Line::zeroed();
    for (lane, text) in queries.iter().map(|text| letters(text)).enumerate() {
        for (place, &letter) in text.iter().take(LETTERS).enumerate() {
            by_hash[hash_of(letter.into())].0[lane] |= 1 << place;
            places.0[lane] |= 1 << place;
        }
        beyond.0[lane] = text.len().saturating_sub(LETTERS).try_into().unwrap_or(u16::MAX);
    }
    for (line, value) in lines.iter_mut().zip(values.iter()) {
        let distances = edit_distances(
            simd,
            &places,
            letters(value).iter().map(|&letter| &by_hash[hash_of(letter.into())]),
        );
        *line = scaled_line(simd, to_floats(distances.saturating_sub(beyond.load(simd))), units);
    }
}

/// Here an entry has a 1 for each query that has the letter or the pair.
#[simd]
fn fill_dice<S: Simd>(
    simd: S,
    queries: &[&[u8]],
    values: &Dictionary,
    units: &Floats,
    by_hash: &mut [Line],
    lines: &mut [Line],
) {
    // The first half of the entries is for single letters, and the second for pairs.
    let mut sizes = [Floats::default(); 2];
    let mut short = 0;
    for (lane, text) in queries.iter().map(|text| letters(text)).enumerate() {
        short |= u64::from(text.len() < 2) << lane;
        for (half, sizes) in sizes.iter_mut().enumerate() {
            let grams = grams(&text, half + 1);
            for &gram in grams.iter() {
                by_hash[half << HASH_BITS | hash_of(gram)].0[lane] = 1;
            }
            // Counts saturate, so a huge query claims no distance at all.
            sizes.0[lane] = if grams.len() < usize::from(u16::MAX) {
                grams.len() as f32
            } else {
                f32::MIN
            };
        }
    }
    for (line, value) in lines.iter_mut().zip(values.iter().map(letters)) {
        // Single letters are compared if either text has no pair. Those lanes take the first of the two costs.
        let by_letters = if value.len() < 2 { u64::from(u32::MAX) } else { short };
        let mut costs = [u16x32::splat(simd, 0); 2];
        for half in usize::from(by_letters == 0)..2 {
            let grams = grams(&value, half + 1);
            let shared = count_shared(
                simd,
                grams.iter().map(|&gram| &by_hash[half << HASH_BITS | hash_of(gram)]),
            );
            costs[half] = scaled_line(simd, dice_distances(simd, &sizes[half], grams.len(), shared), units).load(simd);
        }
        mask16x32::from_bitmask(simd, by_letters)
            .select(costs[0], costs[1])
            .store_array(&mut line.0);
    }
}
