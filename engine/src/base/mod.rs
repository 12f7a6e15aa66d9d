//! Building blocks that know nothing of models.
//!
//! `array` is a slice on the heap or in a mapped file, and `packed` a table of small integers in one. `persist` says how they
//! are saved. `simd` has every kernel. `class_sums` and `identity` are small helpers of the searches.

pub(crate) mod array;
pub(crate) mod class_sums;
pub(crate) mod identity;
pub(crate) mod packed;
pub mod persist;
pub(crate) mod simd;
