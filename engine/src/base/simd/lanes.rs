//! Kernels of the table scan: 32 queries at a time, a `u16` each.
//!
//! A cost here must never exceed the true distance times the query's scale, or a neighbour could be missed. So each
//! kernel takes a margin off its `f32` result, and then rounds down. In the derivations of those margins, ε is
//! `f32::EPSILON`, and one rounding changes a number by at most ε/2 of its size.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x32, u32x16};

/// The number of queries that share a scan.
pub(crate) const LANES: usize = 32;

/// What is taken off a gap between positions, because the positions were rounded to `f32`.
///
/// A stored position lies from 0 to 1, and so is off by at most ε/2. The query's lies within the gap of that range, and
/// so is off by at most ε/2 × (1 + gap). That makes ε, of which this is four times, plus a share of the gap.
const POSITION_MARGIN: f32 = 4.0 * f32::EPSILON;

/// The share that is taken off a gap. It allows for 32 roundings, and there are at most seven: of the query's position,
/// the subtraction, these margins (two), the square, the scale, and the product with the scale.
const GAP_MARGIN: f32 = 16.0 * f32::EPSILON;

/// The error of a divergence's terms, all together, in units of ε.
///
/// The terms are made of products like p log p. Over all classes those add up to an entropy, which is at most 32 bits,
/// since counts have 32 bits. Jensen-Shannon is the worst case: it halves four such sums, each rounded three times,
/// which gives ½ × 4 × 32 × 3 × ε/2. An entropy near 32 takes billions of classes, so much is left over for `log2`,
/// which adds about 8 ε, and for the product with the scale.
const TERM_ROUNDINGS: usize = 96;

/// A cost or a bound for each query, on a cache line of its own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u16; LANES]);

impl Line {
    pub const MAX: Line = Line([u16::MAX; LANES]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u16x32<S> {
        u16x32::load_array_ref(simd, &self.0)
    }
}

/// A number for each query.
#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Floats(pub [f32; LANES]);

impl Floats {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [f32x16<S>; 2] {
        [
            f32x16::from_slice(simd, &self.0[..16]),
            f32x16::from_slice(simd, &self.0[16..]),
        ]
    }
}

/// The probability of one class for each query, and its logarithm. Both are 0 where the query lacks the class.
#[derive(Clone, Copy, Default, Zeroable)]
pub(crate) struct ClassLanes {
    pub probability: Floats,
    pub log: Floats,
}

/// One class of a stored profile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RoughShare {
    pub class: u32,
    pub probability: f32,
    pub log: f32,
}

/// A divergence between class distributions, written as 1 + `FACTOR` × a sum over the classes that both have.
/// In that form, only the classes of the stored profile need to be visited.
pub(crate) trait SharedClass {
    /// One class's term for 16 queries, in which it has the probability `p`. It is 0 where a query lacks the class.
    fn term<S: Simd>(simd: S, p: f32x16<S>, log_p: f32x16<S>, stored: RoughShare) -> f32x16<S>;
    /// The factor on the sum of the terms.
    const FACTOR: f32;
}

pub(crate) struct Mvdm;
pub(crate) struct Jeffrey;
pub(crate) struct JensenShannon;

impl SharedClass for Mvdm {
    const FACTOR: f32 = -1.0;

    #[inline(always)]
    fn term<S: Simd>(_: S, p: f32x16<S>, _: f32x16<S>, stored: RoughShare) -> f32x16<S> {
        p.min(stored.probability)
    }
}

impl SharedClass for Jeffrey {
    const FACTOR: f32 = 0.5;

    #[inline(always)]
    fn term<S: Simd>(simd: S, p: f32x16<S>, log_p: f32x16<S>, stored: RoughShare) -> f32x16<S> {
        let term = (p - stored.probability).mul_sub(log_p - stored.log, p + stored.probability);
        p.simd_gt(0.0).select(term, f32x16::splat(simd, 0.0))
    }
}

impl SharedClass for JensenShannon {
    const FACTOR: f32 = 0.5;

    #[inline(always)]
    fn term<S: Simd>(simd: S, p: f32x16<S>, log_p: f32x16<S>, stored: RoughShare) -> f32x16<S> {
        let sum = p + stored.probability;
        p.mul_add(log_p, stored.probability * stored.log) - sum * log2(simd, sum)
    }
}

/// The base-2 logarithm of positive numbers, to about 1e-6: the exponent, plus the series of atanh for the mantissa.
#[inline(always)]
fn log2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    // The mantissa is taken from √½ to √2, around 1, where the series converges fastest.
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: f32x16<S> = (bits - (exponent << 23)).bitcast();
    // ln m = 2 atanh t = 2 (t + t³/3 + t⁵/5 + t⁷/7 + …). With |t| below 0.172, the rest is below 3e-8.
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let square = t * t;
    let series = f32x16::splat(simd, 1.0 / 7.0)
        .mul_add(square, 0.2)
        .mul_add(square, 1.0 / 3.0)
        .mul_add(square, 1.0);
    (series * t).mul_add(2.0 * std::f32::consts::LOG2_E, exponent.to_float::<f32x16<S>>())
}

/// More than the error of a single-precision divergence over this many classes, as a share of 1 + the divergence.
///
/// Adding a class's term rounds the running sum, which after the factor is at most 1 + the divergence. So ε for each
/// class is twice what the additions need. [`TERM_ROUNDINGS`] covers the terms themselves.
#[inline(always)]
pub(crate) fn rounding_margin(classes: usize) -> f32 {
    (classes + TERM_ROUNDINGS) as f32 * f32::EPSILON
}

/// Each query's divergence from a stored profile, times its scale, rounded down.
/// `slots[class]` is the place of a class in `classes`.
#[inline(always)]
pub(crate) fn profile_line<S: Simd, D: SharedClass>(
    simd: S,
    profile: &[RoughShare],
    slots: &[u32],
    classes: &[ClassLanes],
    scales: &Floats,
) -> Line {
    let mut sums = [f32x16::splat(simd, 0.0); 2];
    for &stored in profile {
        let class = &classes[slots[stored.class as usize] as usize];
        let p = class.probability.load(simd);
        let log_p = class.log.load(simd);
        sums[0] += D::term(simd, p[0], log_p[0], stored);
        sums[1] += D::term(simd, p[1], log_p[1], stored);
    }
    // The divergence is d = 1 + FACTOR × sum. This computes d − margin × (1 + d) in one step.
    let margin = rounding_margin(profile.len());
    let factor = D::FACTOR * (1.0 - margin);
    let start = 1.0 - 2.0 * margin;
    let divergences = [sums[0].mul_add(factor, start), sums[1].mul_add(factor, start)];
    scaled_line(simd, divergences, scales)
}

/// Each query's gap to the interval `low..=high`, squared if asked, times its scale, rounded down.
/// All positions are shares of the feature's range.
#[inline(always)]
pub(crate) fn interval_line<S: Simd>(
    simd: S,
    low: f32,
    high: f32,
    at: &Floats,
    scales: &Floats,
    squared: bool,
) -> Line {
    let at = at.load(simd);
    let scales = scales.load(simd);
    let mut costs = at;
    for half in 0..2 {
        let gap = (at[half] - high).max(-at[half] + low);
        let gap = gap.mul_sub(1.0 - GAP_MARGIN, POSITION_MARGIN).max(0.0);
        costs[half] = if squared {
            gap * gap * scales[half]
        } else {
            gap * scales[half]
        };
    }
    round_down(costs[0], costs[1])
}

/// Distances times each query's scale, rounded down.
#[inline(always)]
pub(crate) fn scaled_line<S: Simd>(simd: S, distances: [f32x16<S>; 2], scales: &Floats) -> Line {
    let scales = scales.load(simd);
    round_down(distances[0] * scales[0], distances[1] * scales[1])
}

/// The costs of the first and the last 16 queries, rounded down and clamped to what a `u16` holds.
#[inline(always)]
fn round_down<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> Line {
    let low: u32x16<S> = low.max(0.0).min(65535.0).to_int::<i32x16<S>>().bitcast();
    let high: u32x16<S> = high.max(0.0).min(65535.0).to_int::<i32x16<S>>().bitcast();
    Line(low.relaxed_narrow(high).to_array())
}

/// `start` plus the given lines of the table.
#[inline(always)]
pub(crate) fn add_lines<S: Simd>(simd: S, start: u16x32<S>, table: &[Line], lines: &[u32]) -> u16x32<S> {
    // Two sums, so that the additions do not all wait for each other.
    let mut even = start;
    let mut odd = u16x32::splat(simd, 0);
    let (pairs, rest) = lines.as_chunks::<2>();
    for pair in pairs {
        even = even.saturating_add(table[pair[0] as usize].load(simd));
        odd = odd.saturating_add(table[pair[1] as usize].load(simd));
    }
    for &line in rest {
        even = even.saturating_add(table[line as usize].load(simd));
    }
    even.saturating_add(odd)
}

/// A bit for each query whose bound is at most its limit.
#[inline(always)]
pub(crate) fn within<S: Simd>(bounds: u16x32<S>, limits: u16x32<S>) -> u32 {
    bounds.simd_le(limits).to_bitmask() as u32
}

/// Inserts each query's bound into its rising list, unless the list holds one within `gap` of it.
/// Line i of `lists` has the i-th entry of every query's list. Returns the last line.
#[inline(always)]
pub(crate) fn insert_distinct<S: Simd>(simd: S, lists: &mut [Line], bounds: u16x32<S>, gap: u16) -> u16x32<S> {
    let low = bounds.saturating_sub(gap);
    let high = bounds.saturating_add(gap);
    let mut fresh = fearless_simd::mask16x32::splat(simd, true);
    for line in lists.iter() {
        let held = line.load(simd);
        fresh &= held.simd_lt(low) | held.simd_gt(high);
    }
    let incoming = fresh.select(bounds, u16x32::splat(simd, u16::MAX));
    // An entry becomes the median of its predecessor, itself and the newcomer, so no step waits for another.
    let mut previous = u16x32::splat(simd, 0);
    let mut last = incoming;
    for line in lists {
        let held = line.load(simd);
        last = held.min(previous.max(incoming));
        last.store_array(&mut line.0);
        previous = held;
    }
    last
}
