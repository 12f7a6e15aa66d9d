//! Every vector kernel, and the choice of instruction set.
//!
//! No result depends on the CPU: a kernel either computes a bound that scalar code then decides on, or rounds alike
//! everywhere. A kernel is written once, generic over `S: Simd`, and `dispatch!` compiles its caller for each family of
//! instructions. That only works if the kernel is inlined into the caller, hence `#[inline(always)]` throughout.
//!
//! This file chooses the instructions. The others can be read apart, each beside the search that uses it:
//!
//! - `bytes` serves the classifier's overlap scan, which takes one query through 64 rows at a time.
//! - `lanes` serves its table scan, which takes 32 queries through one row at a time. `letters` adds string metrics.
//! - `floats` measures and rounds whole vectors, `int8` multiplies rounded ones, and `select` keeps the lowest scores.

pub(crate) mod bytes;
pub(crate) mod floats;
pub(crate) mod int8;
pub(crate) mod lanes;
pub(crate) mod letters;
pub(crate) mod select;

use fearless_simd::Level;

/// A family of vector instructions. The best one that the CPU has is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Instructions {
    /// AVX-512 with the extensions of Ice Lake and Zen 4.
    Avx512,
    /// AVX2 and FMA.
    Avx2,
    /// The vector unit of 64-bit Arm.
    Neon,
    /// What every CPU of the target has: SSE2 on x86-64, and plain code where there is no vector unit.
    Portable,
}

impl Instructions {
    /// The families that this CPU can run, best first.
    pub fn available() -> impl Iterator<Item = Instructions> {
        [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable]
            .into_iter()
            .filter(|set| set.level().is_some())
    }

    fn level(self) -> Option<Level> {
        match self {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            Self::Portable => Some(Level::baseline()),
            _ => None,
        }
    }
}

/// Proof that the CPU runs some family of instructions.
#[derive(Clone, Copy)]
pub(crate) struct Cpu(pub Level);

impl Cpu {
    pub fn with(instructions: Instructions) -> Result<Cpu, crate::Error> {
        let lacking = || {
            crate::Error::options(format!(
                "this CPU cannot run {instructions} instructions; leave the choice to nimbl"
            ))
        };
        instructions.level().map(Cpu).ok_or_else(lacking)
    }

    #[inline(always)]
    fn is_only_avx2(self) -> bool {
        cfg_select! {
            target_arch = "x86_64" => { matches!(self.0, Level::Avx2(_)) }
            _ => { false }
        }
    }
}

impl Default for Cpu {
    fn default() -> Cpu {
        Cpu(Level::new())
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        // This clears the lowest set bit.
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Asks for the cache line of `item`, without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_proof: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        if let Some(proof) = Level::baseline().as_sse2() {
            hint(proof, std::ptr::from_ref(item).cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
