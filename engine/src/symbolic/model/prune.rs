//! Pruning a complete model to an IGTree, and an IGTree's dictionaries to what it uses.

use std::sync::Arc;

use super::Model;
use crate::Error;
use crate::base::array::Array;
use crate::data::dictionary::UNSEEN;
use crate::data::vocabulary::Vocabulary;
use crate::symbolic::options::{Algorithm, Decay, FeatureOrder, Metric, Options};
use crate::symbolic::statistics::feature::Feature;

/// A feature keeps this many of its first values in any case. They show how its column is spelled.
const SAMPLE_VALUES: usize = 2048;

impl Model {
    /// The IGTree that training on this model's instances would give, with this model's weighting.
    pub fn pruned(&self) -> Result<Model, Error> {
        self.pruned_under(self.options.clone())
    }

    /// The IGTree in this model's own feature order, which is how TiMBL prunes. IB1's order makes a worse tree.
    pub fn pruned_in_own_order(&self) -> Result<Model, Error> {
        self.pruned_under(self.options_in_own_order())
    }

    fn pruned_under(&self, options: Options) -> Result<Model, Error> {
        if self.tree.is_some() {
            return Ok(self.clone());
        }
        let mut tree_options = Options {
            algorithm: Algorithm::IgTree,
            k: 1,
            decay: Decay::None,
            metric: Metric::Overlap,
            feature_metrics: Default::default(),
            ..options
        };
        // Each feature stays ignored, numeric or symbolic, since a numeric one's bins decide its weight.
        for column in 0..self.width() {
            let metric = match self.options.metric_of(column) {
                Metric::Ignore => Metric::Ignore,
                metric if metric.is_numeric() => Metric::Numeric,
                _ => Metric::Overlap,
            };
            if metric != tree_options.metric_of(column) {
                tree_options.feature_metrics.insert(column, metric);
            }
        }
        self.relearned(&tree_options)
    }

    /// An IGTree without the values that lead to no node, unless there are too few of them to matter.
    pub(crate) fn thinned(&self) -> Option<Model> {
        let (tree, mut levels) = self.tree.as_ref().map(|tree| (tree, tree.levels()))?;
        let kept = |feature: &Feature| {
            let mut ids: Vec<u32> = (0..SAMPLE_VALUES.min(feature.values) as u32).collect();
            ids.resize(feature.values, UNSEEN);
            levels
                .next()
                .unwrap_or_default()
                .for_each(|node| ids[tree.value(node) as usize] = tree.value(node));
            ids
        };
        let mut new_ids: Vec<_> = self.features.iter().map(kept).collect();
        if new_ids.iter().flatten().filter(|&&id| id == UNSEEN).count() * 100 <= tree.len() {
            return None;
        }
        let mut model = self.clone();
        let mut dictionaries = self.vocabulary.features.clone();
        for (feature, ids) in model.features.iter_mut().zip(&mut new_ids) {
            dictionaries[feature.column] = dictionaries[feature.column].keeping(ids);
            // A tree never looks at the numbers behind its values.
            feature.values = dictionaries[feature.column].len();
            feature.numbers.of_value = Array::default();
            feature.numbers.interval_of = Array::default();
        }
        model.tree = Some(tree.renumbered(|level, id| new_ids[level][id as usize]));
        model.vocabulary = Arc::new(Vocabulary::new(dictionaries, self.vocabulary.classes.clone()));
        Some(model)
    }

    pub(crate) fn options_in_own_order(&self) -> Options {
        Options {
            feature_order: FeatureOrder::Given(self.order()),
            ..self.options.clone()
        }
    }
}
