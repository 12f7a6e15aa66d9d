//! DOC

pub(crate) mod blocks;
pub(crate) mod found;
pub(crate) mod nearest;
pub(crate) mod query;
pub(crate) mod remainder;
pub(crate) mod searcher;
pub(crate) mod shared_bounds;
pub(crate) mod table;
pub(crate) mod tiles;
pub(crate) mod walk;

use std::ops::Range;

use super::store::trie::Node;

/// The leaves of one segment that one query must search.
#[derive(Clone)]
pub(crate) struct Scope {
    segment: usize,
    /// The query matches all of this node's prefix.
    node: Node,
    /// The node's leaves that lie in the part.
    leaves: Range<usize>,
    /// The one of them near which the query would sort. Starting there makes the limit fall early.
    seed: usize,
}
