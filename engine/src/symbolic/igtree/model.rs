//! A model that has only an IGTree, and answers from its nodes.

use std::sync::Arc;

use super::IgTree;
use crate::Rows;
use crate::base::array::Array;
use crate::data::dictionary::UNSEEN;
use crate::data::vocabulary::Vocabulary;
use crate::persist::{Damage, Node, Persist, Saved, Sink};
use crate::predict::prediction::{Distribution, Prediction};
use crate::predict::vote::{Scores, Winner, predict};
use crate::symbolic::options::Algorithm;
use crate::symbolic::statistics::basis::Basis;

/// A saved feature keeps this many of its first values in any case. They show how its column is spelled.
const SAMPLE_VALUES: usize = 2048;
/// Unused values are dropped only if there is more than one for this many nodes.
const NODES_PER_UNUSED_VALUE: usize = 100;

#[derive(Clone)]
pub(crate) struct TreeModel {
    pub basis: Basis,
    pub tree: IgTree,
}

impl TreeModel {
    pub fn classify(&self, rows: &Rows, distribution: Distribution) -> Vec<Prediction> {
        let reached = self.tree.descend(&self.basis, rows);
        reached
            .into_iter()
            .map(|(node, depth)| self.answer(node, depth, distribution))
            .collect()
    }

    /// The answer of the node at which a query ends, having matched `depth` features.
    pub fn answer(&self, node: usize, depth: usize, distribution: Distribution) -> Prediction {
        let tree = &self.tree;
        let listed = match distribution {
            Distribution::None => 0,
            Distribution::All => usize::MAX,
            Distribution::Top(count) => count,
        };
        let mut scores: Scores = tree
            .counts(node)
            .take(listed)
            .map(|(class, count)| (class, count.into()))
            .collect();
        let vote = tree.vote(node).unwrap_or_default();
        let winner = Winner {
            class: tree.label(node),
            score: vote.score.into(),
            tie: depth == 0 && tree.root_is_tied,
        };
        let unmatched = &self.basis.features[depth..];
        Prediction {
            total_score: vote.total.into(),
            distance: unmatched.iter().fold(0.0, |sum, feature| sum + feature.weight),
            depth,
            node: Some(node as u32),
            from_inner_node: depth == 0 || !tree.child_nodes(node).is_empty(),
            ..predict(&self.basis.vocabulary.classes, winner, &mut scores, distribution)
        }
    }

    /// The model without the values that lead to no node, unless there are too few of them to matter.
    fn without_unused_values(&self) -> Option<TreeModel> {
        let mut levels = self.tree.levels();
        let mut new_ids = Vec::new();
        for feature in &self.basis.features {
            let mut ids: Vec<u32> = (0..SAMPLE_VALUES.min(feature.values) as u32).collect();
            ids.resize(feature.values, UNSEEN);
            for node in levels.next().unwrap_or_default() {
                let value = self.tree.value(node);
                ids[value as usize] = value;
            }
            new_ids.push(ids);
        }
        let unused = new_ids.iter().flatten().filter(|&&id| id == UNSEEN).count();
        if unused * NODES_PER_UNUSED_VALUE <= self.tree.len() {
            return None;
        }
        let mut basis = self.basis.clone();
        let mut dictionaries = basis.vocabulary.features.clone();
        for (feature, ids) in basis.features.iter_mut().zip(&mut new_ids) {
            dictionaries[feature.column] = dictionaries[feature.column].keeping(ids);
            feature.values = dictionaries[feature.column].len();
            // A tree never looks at the numbers behind its values.
            feature.numbers.of_value = Array::default();
            feature.numbers.interval_of = Array::default();
        }
        basis.vocabulary = Arc::new(Vocabulary::new(dictionaries, basis.vocabulary.classes.clone()));
        let tree = self.tree.renumbered(|level, id| new_ids[level][id as usize]);
        Some(TreeModel { basis, tree })
    }
}

impl Persist for TreeModel {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        let thinned = self.without_unused_values();
        let TreeModel { basis, tree } = thinned.as_ref().unwrap_or(self);
        Node::record([("basis", basis.store(sink)), ("tree", tree.store(sink))])
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let model = TreeModel {
            basis: saved.field("basis")?,
            tree: saved.field("tree")?,
        };
        Damage::unless(
            model.basis.options.algorithm == Algorithm::IgTree,
            "its tree belongs to another algorithm",
        )?;
        Ok(model)
    }
}
