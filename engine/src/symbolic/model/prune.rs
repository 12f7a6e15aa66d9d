//! Pruning a model of instances to an IGTree.

use super::{Contents, Model};
use crate::Error;
use crate::symbolic::options::{Algorithm, Decay, Metric, Options};

impl Model {
    /// The IGTree that training on this model's instances would give, with this model's weighting.
    pub fn pruned(&self) -> Result<Model, Error> {
        self.pruned_under(self.options().clone())
    }

    /// The IGTree in this model's own feature order, which is how TiMBL prunes. IB1's order makes a worse tree.
    pub fn pruned_in_own_order(&self) -> Result<Model, Error> {
        self.pruned_under(self.basis().options_in_own_order())
    }

    fn pruned_under(&self, options: Options) -> Result<Model, Error> {
        let Contents::Instances(model) = &self.contents else {
            return Ok(self.clone());
        };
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
            let metric = match self.options().metric_of(column) {
                Metric::Ignore => Metric::Ignore,
                metric if metric.is_numeric() => Metric::Numeric,
                _ => Metric::Overlap,
            };
            if metric != tree_options.metric_of(column) {
                tree_options.feature_metrics.insert(column, metric);
            }
        }
        Model::relearned(model, &tree_options)
    }
}
