//! Pruning a complete model.

use std::sync::Arc;

use super::model::Model;
use super::options::{Algorithm, Decay, FeatureOrder, Metric, Options};
use crate::Error;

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

    pub(crate) fn options_in_own_order(&self) -> Options {
        Options { order: FeatureOrder::Given(self.order()), ..self.options.clone() }
    }
}
