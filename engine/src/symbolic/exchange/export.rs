//! From a model to a plain tree.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::{InstanceTree, TreeNode, TreeTally};
use crate::Text;
use crate::data::vocabulary::Vocabulary;
use crate::symbolic::igtree::IgTree;
use crate::symbolic::igtree::grow::Labeller;
use crate::symbolic::model::{Contents, Model};
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::trie::Trie;

pub(crate) fn tree_of(model: &Model, node_counts: bool) -> InstanceTree {
    let basis = model.basis();
    let features = model.features();
    let mut tree = InstanceTree {
        pruned: matches!(model.contents, Contents::Tree(_)),
        width: basis.width(),
        order: basis.order(),
        numeric: (0..features.len())
            .filter(|&feature| features[feature].metric.is_numeric())
            .collect(),
        bins: basis.options.bins,
        statistics: basis.statistics.features.clone(),
        classes: model.classes().map(|(label, _)| label).collect(),
        tokens: token_texts(&basis.vocabulary),
        ..InstanceTree::default()
    };
    let tokens = basis.vocabulary.tokens();
    let tokens_by_level: Vec<&[u32]> = basis
        .features
        .iter()
        .map(|feature| &tokens[feature.column][..])
        .collect();
    match &model.contents {
        Contents::Instances(model) => add_complete(model, &tokens_by_level, node_counts, &mut tree),
        Contents::Tree(model) => add_pruned(&model.tree, &tokens_by_level, node_counts, &mut tree),
    }
    tree
}

fn token_texts(vocabulary: &Vocabulary) -> Vec<Text> {
    let tokens = vocabulary.tokens();
    let count = tokens.iter().flatten().max().map_or(0, |&last| last as usize + 1);
    let mut texts = vec![Text::default(); count];
    for (dictionary, tokens) in vocabulary.features.iter().zip(tokens) {
        for id in dictionary.live_ids() {
            texts[tokens[id as usize] as usize] = dictionary.get(id).into();
        }
    }
    texts
}

fn add_complete(model: &InstanceModel, tokens: &[&[u32]], node_counts: bool, tree: &mut InstanceTree) {
    let trie = match &model.segments[..] {
        [only] if only.trie.removed_tallies() == 0 => Cow::Borrowed(&only.trie),
        _ => {
            let instances = model.stored_instances();
            Cow::Owned(Trie::build(&instances, 0..instances.len(), &tree.order))
        }
    };
    let mut labeller = Labeller::new(&model.basis, &trie);
    // A stack, on which siblings lie by falling token so that they come off it in rising order.
    let mut waiting = vec![(0, trie.root())];
    while let Some((token, node)) = waiting.pop() {
        let label = labeller.label(&node);
        let first_tally = tree.tallies.len();
        if node.depth == tokens.len() {
            for stored in trie.classes(node.leaves.clone()) {
                tree.tallies.push(TreeTally {
                    class: stored.class,
                    count: stored.count,
                    weight: stored.weight,
                });
            }
        } else {
            if node_counts || node.depth == 0 {
                labeller.counts.sort_unstable_by_key(|&(class, _)| class);
                tree.tallies.extend(
                    labeller
                        .counts
                        .iter()
                        .map(|&(class, count)| unweighted(class, count as u32)),
                );
            }
            let first_child = waiting.len();
            for child in trie.children(&node) {
                waiting.push((tokens[node.depth][trie.value_of(&child) as usize], child));
            }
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

fn add_pruned(pruned: &IgTree, tokens: &[&[u32]], node_counts: bool, tree: &mut InstanceTree) {
    let mut waiting = vec![(0, 0, 0)];
    while let Some((token, node, depth)) = waiting.pop() {
        let first_tally = tree.tallies.len();
        if node_counts || depth == 0 {
            tree.tallies
                .extend(pruned.counts(node).map(|(class, count)| unweighted(class, count)));
            tree.tallies[first_tally..].sort_unstable_by_key(|tally| tally.class);
        }
        let first_child = waiting.len();
        for child in pruned.child_nodes(node) {
            waiting.push((tokens[depth][pruned.value(child) as usize], child, depth + 1));
        }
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

fn unweighted(class: u32, count: u32) -> TreeTally {
    TreeTally {
        class,
        count,
        weight: None,
    }
}
