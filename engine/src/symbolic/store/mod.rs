//! DOC

pub(crate) mod blocks;
pub(crate) mod segment;
pub(crate) mod sort;
pub(crate) mod space;
pub(crate) mod tiles;
pub(crate) mod trie;
