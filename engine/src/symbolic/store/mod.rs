//! How instances are stored for searching.
//!
//! Read `trie`, which `sort` helps to build. A `segment` is a trie with the arrays that its model's scan reads: `blocks` for
//! the overlap scan, or `tiles` of points in a `space`. An `instance_model` is all segments with their statistics.

pub(crate) mod blocks;
pub(crate) mod instance_model;
pub(crate) mod segment;
mod sort;
pub(crate) mod space;
pub(crate) mod tiles;
pub(crate) mod trie;
