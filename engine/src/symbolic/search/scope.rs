//! Descending the tries, to find which leaves a query must search.

use std::ops::Range;

use super::nearest::Hit;
use super::query::EncodedQuery;
use crate::Part;
use crate::symbolic::options::{Algorithm, Options};
use crate::symbolic::store::trie::Node;

/// The leaves of one segment that one query must search.
#[derive(Clone)]
pub(super) struct Scope {
    pub segment: usize,
    /// The query matches all of this node's prefix.
    pub node: Node,
    /// The node's leaves that lie in the part.
    pub leaves: Range<usize>,
    /// The one of them near which the query would sort. Starting there makes the limit fall early.
    pub seed: usize,
}

/// How far a query matches the tries.
pub(super) struct Descent {
    /// The depth of the nodes below which it must search: 0, unless the algorithm is TRIBL or TRIBL2.
    pub depth: usize,
    /// Whether a stored vector equals it and may decide alone. That vector may lie in another part's share.
    pub has_shortcut: bool,
}

/// Descends the trie of each segment. Appends the query's scopes, and the identical leaves within the `shares`.
#[inline]
pub(super) fn descend(
    query: EncodedQuery<'_>,
    options: &Options,
    shares: &[(usize, Part)],
    scopes: &mut Vec<Scope>,
    identical: &mut Vec<Hit>,
) -> Descent {
    let features = query.values.len();
    let must_match = match options.algorithm {
        Algorithm::Tribl => options.tribl_depth.min(features),
        Algorithm::Tribl2 => features,
        _ => 0,
    };
    let first_scope = scopes.len();
    let mut descent = Descent {
        depth: 0,
        has_shortcut: false,
    };
    for &(segment, share) in shares {
        let trie = &query.model.segments[segment].trie;
        let own_leaves = share.of(trie.len());
        let (node, mut position) = trie.descend(trie.root(), query.values, must_match);
        // Going on below that node finds an identical vector, or else the place where the query would sort.
        let mut matched = node.depth;
        if matched == must_match {
            let deepest;
            (deepest, position) = trie.descend(node.clone(), query.values, features);
            matched = deepest.depth;
        }
        if matched == features && options.takes_shortcut() && query.emptied_leaf().is_none() {
            descent.has_shortcut = true;
            if own_leaves.contains(&position) {
                identical.push(Hit::whole_leaf(0.0, segment, position));
            }
        }
        // Only the segments that match deepest are searched.
        if node.depth > descent.depth {
            descent.depth = node.depth;
            scopes.truncate(first_scope);
        }
        let leaves = node.leaves.start.max(own_leaves.start)..node.leaves.end.min(own_leaves.end);
        if node.depth == descent.depth && !leaves.is_empty() {
            let seed = position.clamp(leaves.start, leaves.end - 1);
            scopes.push(Scope {
                segment,
                node,
                leaves,
                seed,
            });
        }
    }
    descent
}
