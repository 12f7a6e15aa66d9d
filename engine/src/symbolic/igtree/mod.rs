//! IGTree: the trie with every node labelled, less the nodes that would not change an answer.
//!
//! Read `tree` for the arrays and the descent, `grow` for how a trie is labelled, and `model` for the answers.

pub(crate) mod grow;
pub(crate) mod model;
mod tree;

pub(crate) use tree::{IgTree, UnprunedNode};
