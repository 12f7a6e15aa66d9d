//! What the tests share: seeded data, and a slow, obvious classifier to compare the engine with.

pub mod generate;
pub mod reference;

/// The Rust examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
pub struct Manual;
