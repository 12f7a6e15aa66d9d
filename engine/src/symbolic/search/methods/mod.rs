//! The four ways to search a run of leaves. All find the same, and differ only in how they rule leaves out.
//!
//! Start with `walk`, the paper's depth-first search, which takes every metric. The other three first bound many leaves
//! roughly with SIMD, and measure only those that the bounds cannot rule out: `blocks` for the overlap metric, `table` for
//! any sum over features, and `tiles` for rows of numbers.

pub(super) mod blocks;
pub(super) mod table;
pub(super) mod tiles;
pub(super) mod walk;
