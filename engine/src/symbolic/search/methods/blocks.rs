//! The overlap scan: bound whole blocks of 64 leaves, then the leaves of the promising blocks, then measure the few left.
//!
//! Under overlap a distance is the sum of the weights of the features that differ. A block's bound is the weight of the
//! query's values that none of its leaves has, which its presence bits tell. A leaf's bound is the weight of the values
//! whose low byte differs. Bounds are bytes, so one instruction handles 64 blocks or 64 leaves.
//!
//! Values are compared by their low bits only. A false match can only lower a bound, so nothing is lost by it.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use fearless_simd_macros::simd;

use crate::base::simd::bytes::{ByteLine, RowSums, Term, at_most, between, block_bounds, least, matches, row_bounds};
use crate::base::simd::set_bits;
use crate::data::dictionary::UNSEEN;
use crate::symbolic::metric::distance::overlap_distance;
use crate::symbolic::search::nearest::Nearest;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::search::scope::Scope;
use crate::symbolic::store::blocks::{BLOCK, Blocks};
use crate::symbolic::store::trie::Trie;

/// Where the limit is put on the scale of a byte: high for precision, and short of saturation.
const LIMIT_IN_UNITS: f64 = 250.0;
/// The limit is raised by this share before the weight of unseen values is taken off it. An exact distance adds the same
/// weights in another order, which moves it by at most n·ε of itself: under 3e-11 at the limit of 100,000 features.
const SUM_ROUNDING: f64 = 1e-9;
/// Stands in for a room of 0, so that the scale is finite.
const LEAST_ROOM: f64 = 1e-100;
/// Multiplying a byte by this puts it in all four bytes of a word, from which the kernels broadcast it.
const IN_EACH_BYTE: u32 = 0x0101_0101;
/// The width of the first band of bounds in which blocks are opened, and how much wider each later one is.
const FIRST_BAND: u8 = 48;
const BAND_GROWTH: u8 = 16;
/// So many of a block's lowest distinct bounds are taken one at a time, and the rest together.
const ORDERED_ROUNDS: usize = 2;

/// Searches a scope that is too small for bounds to save anything.
pub(in crate::symbolic::search) fn measure_all(query: EncodedQuery<'_>, scope: &Scope, nearest: &mut Nearest) {
    let trie = &query.model.segments[scope.segment].trie;
    for leaf in scope.leaves.clone() {
        nearest.offer(overlap_distance(&query, trie, leaf), scope.segment, trie, leaf);
    }
}

#[derive(Default)]
pub(in crate::symbolic::search) struct Scanner {
    terms: Vec<Term>,
    bounds: Vec<ByteLine>,
}

impl Scanner {
    pub fn search(&mut self, query: EncodedQuery<'_>, blocks: &Blocks, scope: &Scope, nearest: &mut Nearest) {
        let trie = &query.model.segments[scope.segment].trie;
        let mut unseen = 0.0;
        let mut seen = 0.0;
        self.terms.clear();
        for (level, &value) in query.values.iter().enumerate().skip(scope.node.depth) {
            // A tree algorithm searches above `first_level` only if no segment has the value there.
            if value == UNSEEN || level < blocks.first_level {
                unseen += query.weight(level);
            } else {
                seen += query.weight(level);
                let line = level - blocks.first_level;
                let presence = blocks.presence_of(line, value, trie);
                self.terms.push(Term {
                    code: (value & 0xff) * IN_EACH_BYTE,
                    cost: 0,
                    line: line as u32,
                    presence,
                });
            }
        }
        let mut scan = Scan {
            query,
            trie,
            codes: &blocks.codes,
            first_level: blocks.first_level,
            scope,
            nearest,
            terms: &mut self.terms,
            unseen,
            seen,
            scale: 0.0,
            limit: 0,
            distances: [0.0; BLOCK],
        };
        dispatch!(query.model.runtime.cpu.0, simd => run(simd, &mut scan, &blocks.presence, &mut self.bounds));
    }
}

/// One query's scan of one scope. Bounds are in units of 1 / `scale`, and leave out the weight of unseen values.
struct Scan<'a> {
    query: EncodedQuery<'a>,
    trie: &'a Trie,
    codes: &'a [ByteLine],
    first_level: usize,
    scope: &'a Scope,
    nearest: &'a mut Nearest,
    terms: &'a mut [Term],
    /// The weight of the values that no leaf can match, and that of the others, which have `terms`.
    unseen: f64,
    seen: f64,
    scale: f64,
    /// The highest bound that a leaf may have and still matter.
    limit: u8,
    distances: [f64; BLOCK],
}

#[simd]
fn run<S: Simd>(simd: S, scan: &mut Scan<'_>, presence: &[u64], bounds: &mut Vec<ByteLine>) {
    let seed = scan.scope.seed / BLOCK;
    let blocks = scan.scope.leaves.start / BLOCK..scan.scope.leaves.end.div_ceil(BLOCK);
    // The block in which the query would sort gives a first limit, to which the scale is then fitted.
    scan.rescale();
    scan.open(simd, seed);
    if blocks.len() == 1 {
        return;
    }
    scan.rescale();
    let first_word = blocks.start / 64;
    bounds.resize(blocks.end.div_ceil(64) - first_word, ByteLine([0; 64]));
    block_bounds(simd, scan.terms, presence, first_word, bounds);

    // Opening blocks in bands of rising bound is nearly as good as sorting them.
    let mut low = 0u8;
    let mut step = FIRST_BAND;
    while low <= scan.limit {
        let high = low.saturating_add(step).min(scan.limit);
        for (line, word) in bounds.iter().zip(first_word..) {
            for bit in set_bits(between(simd, line, low, high)) {
                let block = word * 64 + bit;
                if line.0[bit] <= scan.limit && block != seed && blocks.contains(&block) {
                    scan.open(simd, block);
                }
            }
        }
        let Some(next) = high.checked_add(1) else { break };
        low = next;
        step = step.saturating_add(BAND_GROWTH);
    }
}

impl Scan<'_> {
    /// How much the features in `terms` may add before a leaf is too far, rounding included.
    #[inline(always)]
    fn room(&self) -> f64 {
        self.nearest.limit() * (1.0 + SUM_ROUNDING) - self.unseen
    }

    /// Fits the scale to the limit so far.
    #[inline(always)]
    fn rescale(&mut self) {
        self.scale = LIMIT_IN_UNITS / self.room().min(self.seen).max(LEAST_ROOM);
        for term in self.terms.iter_mut() {
            let weight = self.query.weight(self.first_level + term.line as usize);
            term.cost = u32::from((weight * self.scale) as u8) * IN_EACH_BYTE;
        }
        self.limit = (self.room() * self.scale) as u8;
    }

    /// Measures the leaves of a block that the limit allows.
    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, block: usize) {
        let width = self.query.values.len() - self.first_level;
        let first = block * BLOCK;
        let codes = &self.codes[block * width..][..width];
        let bounds: u8x64<S> = row_bounds(simd, self.terms, codes);
        let mut waiting = at_most(bounds, self.limit);
        if waiting == 0 {
            return;
        }
        let leaves = &self.scope.leaves;
        // The first and the last block may reach beyond the scope.
        waiting &= u64::MAX << leaves.start.saturating_sub(first);
        waiting &= u64::MAX >> (first + BLOCK).saturating_sub(leaves.end);
        // The lowest bounds go first, since they often bring the limit down past all the others.
        for round in 0.. {
            if waiting == 0 {
                break;
            }
            let chosen = if round < ORDERED_ROUNDS {
                waiting & at_most(bounds, least(simd, bounds, waiting))
            } else {
                waiting
            };
            if chosen.count_ones() < RowSums::<S>::WORTHWHILE {
                self.measure_each(first, chosen);
                waiting &= !chosen;
            } else {
                self.measure_together(simd, codes, first, std::mem::take(&mut waiting));
            }
            self.limit = (self.room() * self.scale) as u8;
            waiting &= at_most(bounds, self.limit);
        }
    }

    /// Sums level by level for the whole block, and offers the leaves at each distance together, nearest first.
    #[inline(always)]
    fn measure_together<S: Simd>(&mut self, simd: S, codes: &[ByteLine], first: usize, mut leaves: u64) {
        let mut sums = RowSums::of(simd, leaves);
        let mut terms = self.terms.iter().peekable();
        for (level, &value) in self.query.values.iter().enumerate().skip(self.scope.node.depth) {
            let term = terms.next_if(|term| self.first_level + term.line as usize == level);
            let mut same = if let Some(term) = term {
                matches(simd, term, codes).to_bitmask()
            } else {
                0
            };
            // Beyond 256 values, equal low bytes do not prove a match.
            if self.query.model.basis.features[level].values > 256 {
                let stored = self.trie.leaves.column(level);
                for bit in set_bits(same & leaves) {
                    same ^= u64::from(stored(first + bit) != value) << bit;
                }
            }
            sums.add(simd, self.query.weight(level), !same);
        }
        while leaves != 0 {
            let distance = sums.least();
            if distance > self.nearest.limit() {
                break;
            }
            let ties = sums.take(simd, distance) & leaves;
            self.nearest
                .offer_all(distance, self.scope.segment, self.trie, first, ties);
            leaves &= !ties;
        }
        self.nearest.offered += u64::from(leaves.count_ones());
    }

    /// The sums come before the offers, so that they overlap rather than wait for each offer's branches.
    #[inline(always)]
    fn measure_each(&mut self, first: usize, leaves: u64) {
        for bit in set_bits(leaves) {
            self.distances[bit] = overlap_distance(&self.query, self.trie, first + bit);
        }
        for bit in set_bits(leaves) {
            self.nearest
                .offer(self.distances[bit], self.scope.segment, self.trie, first + bit);
        }
    }
}
