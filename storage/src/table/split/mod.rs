//! Cutting lines into cells.
//!
//! Read `block` first, which is the result. `splitter` makes it, and leaves rows with quotes to `quoted` and Weka's rows
//! to `arff`, which also reads that format's declarations.

pub(super) mod arff;
pub(super) mod block;
pub(super) mod quoted;
pub(super) mod splitter;
