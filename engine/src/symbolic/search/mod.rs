//! Finding the nearest distances of a batch of queries.
//!
//! A `query` is first encoded as ids. The `searcher` descends each trie to find the leaves to search, and gives them to one of
//! four methods: `walk`, `blocks`, `table` or `tiles`. Each method offers exact distances to `nearest`, which keeps the
//! best, and the outcome is a `found`. Read those in this order, with `walk` as the first method, since it is the plainest.
//!
//! The rest save work: `shared_bounds` between the parts of a model, `remainder` on leaves that share nothing with a query,
//! and `likeness` on queries that would find the same. `listing` chooses the leaves that are shown.

pub(crate) mod blocks;
pub(crate) mod found;
pub(crate) mod likeness;
pub(crate) mod listing;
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
