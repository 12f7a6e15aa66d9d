//! Labelling the nodes of a trie, which makes an IGTree of it.

use std::collections::VecDeque;

use super::{IgTree, UnprunedNode};
use crate::base::class_sums::ClassSums;
use crate::data::dictionary::hash;
use crate::predict::vote::{Scores, winner};
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::store::trie::{Node, Trie};

/// Finds the best class among the instances below one node after another.
pub(crate) struct Labeller<'a> {
    basis: &'a Basis,
    trie: &'a Trie,
    sums: ClassSums<f64>,
    /// The class counts of the last node that was labelled.
    pub counts: Scores,
}

impl<'a> Labeller<'a> {
    pub fn new(basis: &'a Basis, trie: &'a Trie) -> Labeller<'a> {
        Labeller {
            basis,
            trie,
            sums: ClassSums::default(),
            counts: Scores::new(),
        }
    }

    pub fn label(&mut self, node: &Node) -> u32 {
        let class_counts = &self.basis.statistics.class_counts;
        self.counts.clear();
        if node.depth == 0 {
            // The trie may be one piece of a larger one, so the root's counts are those of the whole model.
            let present = (0..).zip(class_counts.iter()).filter(|&(_, &count)| count > 0);
            self.counts
                .extend(present.map(|(class, &count)| (class, f64::from(count))));
        } else {
            for stored in self.trie.classes(node.leaves.clone()) {
                self.sums.add(stored.class, f64::from(stored.count));
            }
            self.counts.extend(self.sums.drain());
        }
        let draw = || {
            let seed = self.basis.options.tie_seed?;
            let prefix = self.trie.leaves.row(node.leaves.start, 0).take(node.depth);
            Some(prefix.fold(seed, |state, value| hash(state, &value.to_le_bytes())))
        };
        winner(&self.counts, |class| class_counts[class as usize], draw).class
    }
}

/// The IGTree of the instances in a trie.
pub(crate) fn grow(basis: &Basis, trie: &Trie) -> IgTree {
    let mut labeller = Labeller::new(basis, trie);
    let mut unpruned = Vec::<UnprunedNode>::new();
    let mut tallies = Vec::new();
    let mut queue = VecDeque::from([(0, trie.root())]);
    while let Some((parent, node)) = queue.pop_front() {
        let label = labeller.label(&node);
        // Below a node of one class, no label can differ from its own.
        let has_children = labeller.counts.len() > 1 && node.depth < trie.leaves.width();
        if has_children {
            queue.extend(trie.children(&node).map(|child| (unpruned.len(), child)));
        } else if node.depth > 0 && label == unpruned[parent].label {
            continue;
        }
        let first_tally = tallies.len();
        if basis.options.node_counts || node.depth == 0 {
            tallies.extend(labeller.counts.iter().map(|&(class, count)| (class, count as u32)));
        }
        let value = if node.depth == 0 { 0 } else { trie.value_of(&node) };
        unpruned.push(UnprunedNode {
            parent,
            value,
            label,
            tallies: first_tally..tallies.len(),
        });
    }
    IgTree::prune(&unpruned, &mut tallies)
}
