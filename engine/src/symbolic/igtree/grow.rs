//! Labelling the nodes of a trie, which makes an IGTree of it.

use std::collections::VecDeque;

use super::{IgTree, UnprunedNode};
use crate::base::class_sums::ClassSums;
use crate::data::dictionary::hash;
use crate::symbolic::answer::vote::{Scores, winner};
use crate::symbolic::model::Model;
use crate::symbolic::store::trie::{Node, Trie};

impl Model {
    /// The best class among the instances below a node. Leaves their counts in `scores`.
    pub(crate) fn label_node(
        &self,
        trie: &Trie,
        node: &Node,
        counter: &mut ClassSums<f64>,
        scores: &mut Scores,
    ) -> u32 {
        scores.clear();
        // The trie may be one piece of a larger one, so nothing here depends on more of it than the node.
        if node.depth == 0 {
            scores.extend(
                (0..)
                    .zip(self.statistics.class_counts.iter().map(|&count| f64::from(count)))
                    .filter(|&(_, count)| count > 0.0),
            );
        } else {
            trie.classes(node.leaves.clone())
                .for_each(|stored| counter.add(stored.class, f64::from(stored.count)));
            scores.extend(counter.drain());
        }
        let prefix = || trie.leaves.row(node.leaves.start, 0).take(node.depth);
        let draw = || {
            self.options
                .tie_seed
                .map(|seed| prefix().fold(seed, |state, value| hash(state, &value.to_le_bytes())))
        };
        winner(scores, |class| self.statistics.class_counts[class as usize], draw).class
    }
}

impl IgTree {
    pub fn build(model: &Model, trie: &Trie) -> IgTree {
        let mut unpruned = Vec::<UnprunedNode>::new();
        let mut tallies = Vec::new();
        let mut counter = ClassSums::default();
        let mut scores = Scores::new();
        let mut queue = VecDeque::from([(0, trie.root())]);
        while let Some((parent, node)) = queue.pop_front() {
            let label = model.label_node(trie, &node, &mut counter, &mut scores);
            // Below a node of one class nothing can differ.
            if scores.len() > 1 && node.depth < trie.leaves.width() {
                queue.extend(trie.children(&node).map(|child| (unpruned.len(), child)));
            } else if node.depth > 0 && label == unpruned[parent].label {
                continue;
            }
            let start = tallies.len();
            if model.options.node_counts || node.depth == 0 {
                tallies.extend(scores.iter().map(|&(class, count)| (class, count as u32)));
            }
            let value = if node.depth == 0 { 0 } else { trie.value_of(&node) };
            unpruned.push(UnprunedNode {
                parent,
                value,
                label,
                tallies: start..tallies.len(),
            });
        }
        IgTree::prune(&unpruned, &mut tallies)
    }
}
