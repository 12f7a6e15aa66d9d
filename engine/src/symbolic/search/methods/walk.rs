//! The paper's search: depth first, the query's own value first, leaving a subtree once it is too far.

use crate::symbolic::metric::distance::Sum;
use crate::symbolic::options::Metric;
use crate::symbolic::search::nearest::Nearest;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::search::scope::Scope;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::{Children, Node};

/// A node this small is measured leaf by leaf.
const SMALL_NODE: usize = 4;

/// A node whose other children are still to come.
struct Frame<'a> {
    children: Children<'a>,
    level: usize,
    sum: Sum,
}

pub(in crate::symbolic::search) fn search(query: EncodedQuery<'_>, scope: &Scope, nearest: &mut Nearest) {
    let model = query.model;
    let values = query.values;
    let segment @ Segment { trie, .. } = &model.segments[scope.segment];
    // A stack of our own, since a model may have far more features than a thread has room for calls.
    let mut stack: Vec<Frame<'_>> = Vec::new();
    let mut next: Option<(Node, Sum)> = Some((scope.node.clone(), Sum::default()));
    loop {
        while let Some((node, sum)) = next.take() {
            let leaves = node.leaves.start.max(scope.leaves.start)..node.leaves.end.min(scope.leaves.end);
            if leaves.len() <= SMALL_NODE || model.basis.options.metric.spans_row() {
                for leaf in leaves {
                    if let Some(distance) = query.finish(sum, segment, leaf, node.depth, nearest.limit()) {
                        nearest.offer(distance, scope.segment, trie, leaf);
                    }
                }
            } else {
                next = trie.child(&node, values[node.depth]).ok().map(|own| (own, sum));
                stack.push(Frame {
                    children: trie.children(&node),
                    level: node.depth,
                    sum,
                });
            }
        }
        let Some(frame) = stack.last_mut() else { return };
        let Some(child) = frame.children.next() else {
            stack.pop();
            continue;
        };
        let value = trie.value_of(&child);
        if value != values[frame.level] {
            let sum = query.add(frame.sum, frame.level, value, &[]);
            if sum.total() <= nearest.limit() {
                next = Some((child, sum));
            } else if model.basis.features[frame.level].metric == Metric::Overlap {
                // Its siblings are all just as far.
                stack.pop();
            }
        }
    }
}
