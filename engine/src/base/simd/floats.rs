//! Kernels over whole vectors. They use 16 lanes on every CPU and never fuse a multiplication, so they round alike.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16, mask8x64, mask32x16, u8x16, u8x64, u16x32, u32x16};

/// The least sum that is trusted in single precision.
///
/// A term that underflows loses at most 2⁻¹⁵⁰, so the 2¹⁶ terms of the longest vector lose less than 5e-41 together.
/// That is 5e-11 of this sum, and far below its ordinary rounding.
const LEAST_TRUSTED_SUM: f64 = 1e-30;

/// A vector whose coordinates are all smaller than this is rounded as if one were this large. Its step is then about
/// 8e-33 rather than 0, and both the step and its reciprocal are ordinary `f32` numbers.
const LEAST_MAGNITUDE: f32 = 1e-30;

/// What a dense vector is made of.
pub(crate) trait Element: bytemuck::Pod + Default + Into<f64> + Send + Sync {
    fn to_floats<S: Simd>(simd: S, chunk: &[Self; 16]) -> f32x16<S>;
}

impl Element for f32 {
    #[inline(always)]
    fn to_floats<S: Simd>(simd: S, chunk: &[f32; 16]) -> f32x16<S> {
        f32x16::load_array_ref(simd, chunk)
    }
}

impl Element for u8 {
    #[inline(always)]
    fn to_floats<S: Simd>(simd: S, chunk: &[u8; 16]) -> f32x16<S> {
        let (low, high) = u8x16::load_array_ref(simd, chunk).widen();
        let (low, high) = low.combine(high).widen();
        low.combine(high).bitcast::<i32x16<S>>().to_float()
    }
}

/// The values that do not fill a last chunk of 16, in a vector that is 0 elsewhere.
#[inline(always)]
fn tail<S: Simd, T: Element>(simd: S, values: &[T]) -> f32x16<S> {
    let mut padded = [T::default(); 16];
    // Reading the last 16 values needs no copy. Those that belong to the last whole chunk are masked out below.
    let last = match values.last_chunk() {
        Some(last) => last,
        None => {
            padded[16 - values.len()..].copy_from_slice(values);
            &padded
        }
    };
    let in_tail = mask32x16::from_bitmask(simd, 0xffff << (16 - values.len() % 16));
    in_tail.select(T::to_floats(simd, last), f32x16::splat(simd, 0.0))
}

/// The sum of the lanes, in double precision and a fixed order.
#[inline(always)]
pub(crate) fn total<S: Simd>(lanes: f32x16<S>) -> f64 {
    let (low, high) = lanes.widen();
    let (low, high) = (low + high).split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

/// The squared distance of two vectors, or with `PRODUCT` their dot product.
#[inline(always)]
pub(crate) fn compare<S: Simd, A: Element, B: Element, const PRODUCT: bool>(simd: S, a: &[A], b: &[B]) -> f64 {
    #[inline(always)]
    fn term<S: Simd, const PRODUCT: bool>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        if PRODUCT { a * b } else { (a - b) * (a - b) }
    }
    let mut sum = f32x16::splat(simd, 0.0);
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        sum += term::<S, PRODUCT>(A::to_floats(simd, a), B::to_floats(simd, b));
    }
    if !a.len().is_multiple_of(16) {
        sum += term::<S, PRODUCT>(tail(simd, a), tail(simd, b));
    }
    let sum = total(sum);
    if (LEAST_TRUSTED_SUM..=f64::MAX).contains(&sum.abs()) {
        sum
    } else {
        compare_precisely::<A, B, PRODUCT>(a, b)
    }
}

/// [`compare`] for code that has chosen no instructions.
#[inline]
pub(crate) fn compare_floats<const PRODUCT: bool>(a: &[f32], b: &[f32]) -> f64 {
    fearless_simd::dispatch!(crate::base::simd::Cpu::default().0, simd => compare::<_, _, _, PRODUCT>(simd, a, b))
}

/// [`compare`] in double precision, for sums that single precision may have lost to underflow or overflow.
#[cold]
fn compare_precisely<A: Element, B: Element, const PRODUCT: bool>(a: &[A], b: &[B]) -> f64 {
    let mut sum = 0.0;
    for (&a, &b) in a.iter().zip(b) {
        let a: f64 = a.into();
        let b: f64 = b.into();
        sum += if PRODUCT { a * b } else { (a - b) * (a - b) };
    }
    sum
}

/// The longest vectors of bytes for which [`compare`] is exact, and so agrees with [`squared_distance_of_bytes`].
///
/// Each of the 16 lanes then sums 256 terms of at most 255². That stays below 2²⁴, up to which an `f32` holds every
/// whole number.
pub(crate) const MAX_EXACT_BYTES: usize = 4096;

/// The squared distance of two vectors of bytes, summed in integers.
#[inline(always)]
pub(crate) fn squared_distance_of_bytes<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> f64 {
    #[inline(always)]
    fn gaps<S: Simd>(simd: S, a: &[u8; 64], b: &[u8; 64]) -> u8x64<S> {
        let a = u8x64::load_array_ref(simd, a);
        let b = u8x64::load_array_ref(simd, b);
        a.max(b) - a.min(b)
    }
    #[inline(always)]
    fn squares<S: Simd>(gaps: u8x64<S>) -> i32x16<S> {
        let pairs: u16x32<S> = gaps.bitcast();
        let even: i16x32<S> = (pairs & 0xff).bitcast();
        let odd: i16x32<S> = (pairs >> 8).bitcast();
        even.pairwise_dot_product(even) + odd.pairwise_dot_product(odd)
    }
    let (Some(last_a), Some(last_b)) = (a.last_chunk(), b.last_chunk()) else {
        return compare::<S, u8, u8, false>(simd, a, b);
    };
    // The last 64 bytes overlap the last whole chunk, so only those beyond it count here.
    let beyond_chunks = mask8x64::from_bitmask(simd, !(u64::MAX >> (a.len() % 64)));
    let mut sum = squares(beyond_chunks.select(gaps(simd, last_a, last_b), u8x64::splat(simd, 0)));
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        sum += squares(gaps(simd, a, b));
    }
    sum.reduce_sum().into()
}

/// Writes the values as bytes, and returns whether all were whole numbers from 0 to 255.
#[inline(always)]
pub(crate) fn to_bytes<S: Simd>(simd: S, values: &[f32], bytes: &mut [u8]) -> bool {
    let (chunks, rest) = values.as_chunks::<16>();
    let (byte_chunks, byte_rest) = bytes.as_chunks_mut();
    let mut whole = mask32x16::splat(simd, true);
    for (chunk, bytes) in chunks.iter().zip(byte_chunks) {
        let values = f32x16::load_array_ref(simd, chunk);
        let integers = values.to_int::<i32x16<S>>() & 0xff;
        whole &= integers.to_float::<f32x16<S>>().simd_eq(values);
        *bytes = low_bytes(integers);
    }
    let mut all_whole = whole.all_true();
    for (&value, byte) in rest.iter().zip(byte_rest) {
        *byte = value as u8;
        all_whole &= f32::from(*byte) == value;
    }
    all_whole
}

/// The lowest byte of each integer.
#[inline(always)]
fn low_bytes<S: Simd>(integers: i32x16<S>) -> [u8; 16] {
    let (low, high) = integers.bitcast::<u32x16<S>>().split();
    let (low, high) = low.narrow(high).split();
    low.narrow(high).to_array()
}

/// Writes `(values − origin) × factor`. `origin` and `out` are padded to a multiple of 16.
#[inline(always)]
pub(crate) fn shift<S: Simd, T: Element>(simd: S, values: &[T], origin: &[f32], factor: f32, out: &mut [f32]) {
    let (chunks, rest) = values.as_chunks();
    for ((chunk, origin), out) in chunks.iter().zip(origin.as_chunks().0).zip(out.as_chunks_mut().0) {
        let centred = T::to_floats(simd, chunk) - f32x16::load_array_ref(simd, origin);
        (centred * factor).store_array(out);
    }
    let done = values.len() - rest.len();
    for ((&value, origin), out) in rest.iter().zip(&origin[done..]).zip(&mut out[done..]) {
        *out = (value.into() as f32 - origin) * factor;
    }
}

/// How a vector was turned into bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rounding {
    /// The size of one step. It is NaN or infinite if a coordinate was.
    pub step: f32,
    /// The sum of the bytes.
    pub sum: i32,
    /// The length of the rounded vector.
    pub norm: f32,
    /// The distance from the vector to its rounded form.
    pub error: f32,
}

/// Rounds a vector, whose length is a multiple of 16, so that its largest coordinate becomes ±127.
#[inline(always)]
pub(crate) fn quantise<S: Simd>(simd: S, values: &[f32], bytes: &mut [u8]) -> Rounding {
    /// 1.5 × 2²³. Around this number an `f32` has steps of 1, so adding it rounds to the nearest whole number, and
    /// leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let chunks = values.as_chunks::<16>().0;
    // As integers, magnitudes keep their order and NaN is the greatest.
    let mut largest = i32x16::splat(simd, 0);
    for chunk in chunks {
        largest = largest.max(f32x16::load_array_ref(simd, chunk).bitcast::<i32x16<S>>() & i32::MAX);
    }
    let largest = largest.reduce_max().max(LEAST_MAGNITUDE.to_bits() as i32);
    let step = f32::from_bits(largest as u32) / 127.0;
    let mut sum = f32x16::splat(simd, 0.0);
    let mut squares = f32x16::splat(simd, 0.0);
    let mut errors = f32x16::splat(simd, 0.0);
    for (chunk, bytes) in chunks.iter().zip(bytes.as_chunks_mut().0) {
        let exact = f32x16::load_array_ref(simd, chunk) * (1.0 / step);
        let shifted = exact + ROUNDER;
        let rounded = shifted - ROUNDER;
        *bytes = low_bytes(shifted.bitcast());
        sum += rounded;
        squares += rounded * rounded;
        errors += (exact - rounded) * (exact - rounded);
    }
    Rounding {
        step,
        sum: total(sum) as i32,
        norm: total(squares).sqrt() as f32 * step,
        error: total(errors).sqrt() as f32 * step,
    }
}
