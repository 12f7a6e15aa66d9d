//! Pruning a complete model to an IGTree, and an IGTree's dictionaries to what it uses.

use std::sync::Arc;

use super::dictionary::UNSEEN;
use super::feature::Feature;
use super::model::Model;
use super::options::{Algorithm, Decay, FeatureOrder, Metric, Options};
use super::vocabulary::Vocabulary;
use crate::Error;
use crate::array::Array;

/// A feature keeps this many of its first values in any case. They show how its column is spelled.
const SAMPLE_VALUES: usize = 2048;

impl Model {
    /// The IGTree of this model's instances, in this model's feature order.
    pub fn pruned(&self) -> Result<Model, Error> {
        if self.tree.is_some() {
            return Ok(self.clone());
        }
        // Numeric features stay so, since their bins decide their weights.
        let kept = self.features().into_iter().enumerate().filter_map(|(column, feature)| match feature.metric {
            Metric::Ignore => Some((column, Metric::Ignore)),
            metric => metric.is_numeric().then_some((column, Metric::Numeric)),
        });
        let options = Options {
            algorithm: Algorithm::IgTree,
            k: 1,
            decay: Decay::None,
            metric: Metric::Overlap,
            feature_metrics: kept.collect(),
            ..self.options_in_own_order()
        };
        let instances = self.stored_instances(&self.segments);
        let model = Model::without_instances(self.schema.clone(), Arc::clone(&self.vocabulary), &instances, options)?;
        Ok(model.holding(&instances))
    }

    /// An IGTree without the values that lead to no node, unless there are too few of them to matter.
    pub(crate) fn thinned(&self) -> Option<Model> {
        let (tree, mut levels) = self.tree.as_ref().map(|tree| (tree, tree.levels()))?;
        let kept = |feature: &Feature| {
            let mut ids: Vec<u32> = (0..SAMPLE_VALUES.min(feature.values) as u32).collect();
            ids.resize(feature.values, UNSEEN);
            levels.next().unwrap_or_default().for_each(|node| ids[tree.value(node) as usize] = tree.value(node));
            ids
        };
        let mut new_ids: Vec<_> = self.features.iter().map(kept).collect();
        if new_ids.iter().flatten().filter(|&&id| id == UNSEEN).count() * 100 <= tree.len() {
            return None;
        }
        let (mut model, mut dictionaries) = (self.clone(), self.vocabulary.features.clone());
        for (feature, ids) in model.features.iter_mut().zip(&mut new_ids) {
            dictionaries[feature.column] = dictionaries[feature.column].keeping(ids);
            // A tree never looks at the numbers behind its values.
            (feature.values, feature.numbers.of_value, feature.numbers.interval_of) =
                (dictionaries[feature.column].len(), Array::default(), Array::default());
        }
        model.tree = Some(tree.renumbered(|level, id| new_ids[level][id as usize]));
        model.vocabulary = Arc::new(Vocabulary::new(dictionaries, self.vocabulary.classes.clone()));
        Some(model)
    }

    pub(crate) fn options_in_own_order(&self) -> Options {
        Options { feature_order: FeatureOrder::Given(self.order()), ..self.options.clone() }
    }
}
