//! From a model to a plain tree.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::{InstanceTree, TreeNode, TreeTally};
use crate::Text;
use crate::base::class_sums::ClassSums;
use crate::symbolic::answer::vote::Scores;
use crate::symbolic::igtree::IgTree;
use crate::symbolic::model::Model;
use crate::symbolic::store::trie::Trie;

impl Model {
    /// The model's tree, with each node's children by rising token. The root and the stored vectors always have their
    /// class counts; other nodes have them if `node_counts` asks for them and the model can tell.
    pub fn to_tree(&self, node_counts: bool) -> InstanceTree {
        let numbers = self.vocabulary.tokens();
        let mut tokens = vec![Text::default(); numbers.iter().flatten().max().map_or(0, |&last| last as usize + 1)];
        for (dictionary, numbers) in self.vocabulary.features.iter().zip(numbers) {
            for id in dictionary.live_ids() {
                tokens[numbers[id as usize] as usize] = dictionary.get(id).into();
            }
        }
        let features = self.features();
        let mut tree = InstanceTree {
            pruned: self.tree.is_some(),
            width: self.width(),
            order: self.order(),
            numeric: (0..features.len())
                .filter(|&feature| features[feature].metric.is_numeric())
                .collect(),
            bins: self.options.bins,
            statistics: self.statistics.features.clone(),
            classes: self.classes().map(|(label, _)| label).collect(),
            tokens,
            ..InstanceTree::default()
        };
        let levels: Vec<&[u32]> = self
            .features
            .iter()
            .map(|feature| &numbers[feature.column][..])
            .collect();
        match &self.tree {
            Some(pruned) => export_pruned(pruned, &levels, node_counts, &mut tree),
            None => self.export_complete(&levels, node_counts, &mut tree),
        }
        tree
    }

    fn export_complete(&self, tokens: &[&[u32]], node_counts: bool, tree: &mut InstanceTree) {
        let trie = match &self.segments[..] {
            [only] if only.trie.removed_tallies() == 0 => Cow::Borrowed(&only.trie),
            _ => {
                let instances = self.stored_instances(&self.segments);
                Cow::Owned(Trie::build(&instances, 0..instances.len(), &tree.order))
            }
        };
        let mut counter = ClassSums::default();
        let mut scores = Scores::new();
        let mut waiting = vec![(0, trie.root())];
        while let Some((token, node)) = waiting.pop() {
            let label = self.label_node(&trie, &node, &mut counter, &mut scores);
            let first_tally = tree.tallies.len();
            let first_child = waiting.len();
            if node.depth == tokens.len() {
                let stored = trie.classes(node.leaves.clone());
                tree.tallies.extend(stored.map(|own| TreeTally {
                    class: own.class,
                    count: own.count,
                    weight: own.weight,
                }));
            } else {
                if node_counts || node.depth == 0 {
                    scores.sort_unstable_by_key(|&(class, _)| class);
                    tree.tallies
                        .extend(scores.iter().map(|&(class, count)| plain(class, count as u32)));
                }
                waiting.extend(
                    trie.children(&node)
                        .map(|child| (tokens[node.depth][trie.value_of(&child) as usize], child)),
                );
                waiting[first_child..].sort_unstable_by_key(|&(token, _)| Reverse(token));
            }
            let tallies = (tree.tallies.len() - first_tally) as u32;
            tree.nodes.push(TreeNode {
                depth: node.depth as u32,
                token,
                label,
                tallies,
            });
        }
    }
}

fn export_pruned(pruned: &IgTree, tokens: &[&[u32]], node_counts: bool, tree: &mut InstanceTree) {
    let mut waiting = vec![(0, 0, 0)];
    while let Some((token, node, depth)) = waiting.pop() {
        let first_tally = tree.tallies.len();
        let first_child = waiting.len();
        if node_counts || depth == 0 {
            tree.tallies
                .extend(pruned.counts(node).map(|(class, count)| plain(class, count)));
            tree.tallies[first_tally..].sort_unstable_by_key(|tally| tally.class);
        }
        waiting.extend(
            pruned
                .children(node)
                .map(|(child, value)| (tokens[depth][value as usize], child, depth + 1)),
        );
        waiting[first_child..].sort_unstable_by_key(|&(token, ..)| Reverse(token));
        let tallies = (tree.tallies.len() - first_tally) as u32;
        tree.nodes.push(TreeNode {
            depth: depth as u32,
            token,
            label: pruned.label(node),
            tallies,
        });
    }
}

fn plain(class: u32, count: u32) -> TreeTally {
    TreeTally {
        class,
        count,
        weight: None,
    }
}
