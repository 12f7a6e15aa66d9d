//! Answering from an IGTree.

use super::{FIRST_CHILD, IgTree, VALUE};
use crate::Rows;
use crate::base::packed::Bisection;
use crate::predict::prediction::{Distribution, Prediction};
use crate::symbolic::answer::vote::{Scores, Winner, predict};
use crate::symbolic::model::Model;

impl Model {
    /// An answer of this IGTree again, with its scores. Many queries end at the same few nodes, so a caller can ask for
    /// no scores at first, and fetch those of each node once.
    #[doc(hidden)]
    pub fn node_prediction(&self, answer: &Prediction, distribution: Distribution) -> Option<Prediction> {
        let tree = self.tree.as_ref()?;
        let node = answer.node? as usize;
        let exists = node < tree.len() && answer.depth <= self.features.len();
        exists.then(|| tree.answer(self, node, answer.depth, distribution))
    }
}

impl IgTree {
    /// Follows each row's values as far as the tree goes. Values below that point are never looked up.
    pub fn classify(&self, model: &Model, rows: &Rows, distribution: Distribution) -> Vec<Prediction> {
        let mut reached = vec![(0, 0); rows.len()];
        let mut going = Vec::from_iter(0..rows.len());
        let mut searches = Vec::with_capacity(rows.len());
        going.retain(|_| !self.span(0, FIRST_CHILD).is_empty());
        // Level by level and step by step, so that the cache misses of different rows overlap.
        for (feature, depth) in model.features.iter().zip(1..) {
            let dictionary = model.vocabulary.features[feature.column].borrowed();
            searches.clear();
            searches.extend(going.iter().map(|&row| {
                let children = self.span(reached[row].0, FIRST_CHILD);
                let value = dictionary.find(rows.cell_onward(row, feature.column));
                match depth {
                    1 => Bisection {
                        first: self
                            .first_level
                            .get(value.min(self.first_level.len() as u32 - 1) as usize, 0),
                        size: 1,
                        value,
                    },
                    // Values are distinct, and the frequent ones are small.
                    _ => Bisection {
                        first: children.start as u32,
                        size: (children.len() as u32).min(value.saturating_add(1)),
                        value,
                    },
                }
            }));
            self.nodes.narrow(VALUE, &mut searches);
            let mut kept = 0;
            for (place, &Bisection { first, value, .. }) in searches.iter().enumerate() {
                let row = going[place];
                let child = first as usize;
                let found = self.value(child) == value;
                reached[row] = std::hint::select_unpredictable(found, (child, depth), reached[row]);
                going[kept] = row;
                kept += usize::from(found & !self.span(child, FIRST_CHILD).is_empty());
            }
            going.truncate(kept);
        }
        reached
            .into_iter()
            .map(|(node, depth)| self.answer(model, node, depth, distribution))
            .collect()
    }

    pub fn answer(&self, model: &Model, node: usize, depth: usize, distribution: Distribution) -> Prediction {
        let listed = match distribution {
            Distribution::None => 0,
            Distribution::All => usize::MAX,
            Distribution::Top(count) => count,
        };
        let mut scores: Scores = self
            .counts(node)
            .take(listed)
            .map(|(class, count)| (class, count.into()))
            .collect();
        let (score, total, _) = self.vote(node).unwrap_or_default();
        let class = self.label(node);
        let score = score.into();
        Prediction {
            total_score: total.into(),
            distance: model.features[depth..]
                .iter()
                .fold(0.0, |sum, feature| sum + feature.weight),
            depth,
            node: Some(node as u32),
            from_inner_node: depth == 0 || !self.span(node, FIRST_CHILD).is_empty(),
            ..predict(
                model,
                Winner {
                    class,
                    score,
                    tie: depth == 0 && self.root_is_tied,
                },
                &mut scores,
                distribution,
            )
        }
    }
}
