//! DOC

pub(crate) mod array;
pub(crate) mod class_sums;
pub(crate) mod identity;
pub(crate) mod packed;
pub mod persist;
pub(crate) mod simd;
