//! Reading a file as its description says.
//!
//! Read `reader` first, which hands out `records`. On the way, `numbers` makes numeric cells plain, and `drift` notices a
//! column that is written unlike its training column. `training` reads a whole file into a data set, and keeps its
//! `origin` for messages.

pub(super) mod drift;
pub(super) mod numbers;
pub(super) mod origin;
pub(super) mod reader;
pub(super) mod records;
pub(super) mod training;
