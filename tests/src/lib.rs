//! What the tests share: seeded data, and a slow, obvious classifier to compare the engine with.

pub mod generate;
pub mod reference;
