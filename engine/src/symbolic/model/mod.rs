//! The model that callers hold: either instances or a tree, and everything that makes one model from another.
//!
//! This file has what a model can tell about itself. Then read `train`, and `classify` for how it answers. `ib2`, `spill`
//! and `prune` are other ways to a model, `update` and `erase` change one, `tables` reads typed columns for it,
//! and `saved` is its place in a file.

mod classify;
mod erase;
mod ib2;
mod prune;
mod saved;
mod spill;
mod tables;
mod train;
mod update;

use std::sync::Arc;

pub(crate) use classify::in_parallel_batches;
pub use classify::{BATCH_SIZES, Queries};
use rayon::prelude::*;
pub use spill::SpillTrainer;
pub use update::Changes;

use super::exchange::{InstanceTree, export, import};
use super::igtree::model::TreeModel;
use super::options::{Method, Metric, Options};
use super::statistics::FeatureStatistics;
use super::statistics::basis::Basis;
use super::store::instance_model::InstanceModel;
use super::store::segment::best_scan;
use super::store::space::PointSpace;
use crate::base::simd::Cpu;
use crate::data::dictionary::UNSEEN;
use crate::data::schema::Schema;
use crate::error::require;
use crate::predict::prediction::ClassId;
use crate::{Error, Instructions, Text};

/// A trained model. It never changes, and its large arrays are shared between clones.
#[derive(Clone)]
pub struct Model {
    pub(crate) contents: Contents,
    /// For a model that lies in a spill store: lets go of the pages that have been read from there.
    release_pages: Option<Arc<dyn Fn() + Send + Sync>>,
}

#[derive(Clone)]
#[expect(
    clippy::large_enum_variant,
    reason = "there is one to a model, and a box would cost every search a pointer"
)]
pub(crate) enum Contents {
    Instances(InstanceModel),
    Tree(TreeModel),
}

impl From<Contents> for Model {
    fn from(contents: Contents) -> Model {
        Model {
            contents,
            release_pages: None,
        }
    }
}

impl From<InstanceModel> for Model {
    fn from(model: InstanceModel) -> Model {
        Contents::Instances(model).into()
    }
}

impl From<TreeModel> for Model {
    fn from(model: TreeModel) -> Model {
        Contents::Tree(model).into()
    }
}

/// How a model treats one feature.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct FeatureInfo {
    /// The metric in use. A numeric feature whose values are all equal counts as symbolic.
    pub metric: Metric,
    /// The weight in use.
    pub weight: f64,
    /// The place in the feature order, from 0, unless the feature is ignored.
    pub level: Option<usize>,
    /// The least and the greatest value of a numeric feature.
    pub range: Option<(f64, f64)>,
    /// What the feature tells about the class.
    pub statistics: FeatureStatistics,
}

impl Model {
    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.basis().options
    }

    /// What the columns of the training data were called.
    pub fn schema(&self) -> &Schema {
        &self.basis().schema
    }

    /// The number of features in a row, ignored ones included.
    pub fn width(&self) -> usize {
        self.basis().width()
    }

    /// Every feature, in column order.
    pub fn features(&self) -> Vec<FeatureInfo> {
        let ignored = |&statistics| FeatureInfo {
            metric: Metric::Ignore,
            weight: 0.0,
            level: None,
            range: None,
            statistics,
        };
        let mut all: Vec<_> = self.basis().statistics.features.iter().map(ignored).collect();
        for (level, feature) in self.basis().features.iter().enumerate() {
            let info = &mut all[feature.column];
            info.metric = feature.metric;
            info.weight = feature.weight;
            info.level = Some(level);
            info.range = feature.metric.is_numeric().then(|| feature.numbers.ends());
        }
        all
    }

    /// Each class with its number of training instances, in order of first appearance. A [`ClassId`] counts along
    /// them, so removing the last instance of a class changes the ids of those after it.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        let labels = self.basis().vocabulary.classes.iter().map(Text::from);
        labels.zip(self.basis().statistics.class_counts.iter().copied())
    }

    /// The distinct values of a feature, as stored. An ignored feature has none, and a saved IGTree may lack the rare ones
    /// that it has no use for.
    pub fn values(&self, feature: usize) -> impl Iterator<Item = &[u8]> {
        let dictionary = self.basis().vocabulary.features.get(feature);
        dictionary
            .into_iter()
            .flat_map(|values| values.live_ids().map(|id| values.get(id)))
    }

    /// Whether training saw this value of a feature, in the form that [`Schema::normalise`] gives it.
    pub fn knows(&self, feature: usize, value: &[u8]) -> bool {
        let dictionary = self.basis().vocabulary.features.get(feature);
        dictionary.is_some_and(|values| values.find(value.into()) != UNSEEN)
    }

    /// The class with this label, if training saw it.
    pub fn class_id(&self, label: impl AsRef<[u8]>) -> Option<ClassId> {
        let id = self.basis().vocabulary.classes.find(label.as_ref().into());
        (id != UNSEEN).then_some(ClassId(id))
    }

    /// The number of training instances.
    pub fn instances(&self) -> usize {
        self.basis().instances()
    }

    /// The entropy of the classes, in bits.
    pub fn entropy(&self) -> f64 {
        self.basis().statistics.entropy
    }

    /// The number of distinct vectors in each segment. An IGTree has no segments.
    pub fn segment_sizes(&self) -> Vec<usize> {
        match &self.contents {
            Contents::Instances(model) => model.tries().map(|trie| trie.len()).collect(),
            Contents::Tree(_) => Vec::new(),
        }
    }

    /// The number of nodes of an IGTree.
    pub fn tree_size(&self) -> Option<usize> {
        match &self.contents {
            Contents::Instances(_) => None,
            Contents::Tree(model) => Some(model.tree.len()),
        }
    }

    /// The model's tree, with each node's children by rising token. The root and the stored vectors always have their
    /// class counts; other nodes have them if `node_counts` asks for them and the model can tell.
    pub fn to_tree(&self, node_counts: bool) -> InstanceTree {
        export::tree_of(self, node_counts)
    }

    /// The model of a tree, under options that start from [`InstanceTree::options`].
    ///
    /// A complete tree is weighed afresh and suits any algorithm. A pruned one stays an IGTree.
    pub fn from_tree(tree: &InstanceTree, options: &Options) -> Result<Model, Error> {
        import::model_of(tree, options)
    }

    /// The same model, bound to one way of searching and one family of instructions. The answers stay the same.
    #[doc(hidden)]
    pub fn with_search(&self, method: Method, instructions: Option<Instructions>) -> Result<Model, Error> {
        let basis = self.basis();
        let is_possible = match method {
            Method::Auto | Method::Walk => true,
            Method::Blocks => best_scan(basis) == Method::Blocks,
            Method::Table => !basis.options.metric.spans_row(),
            Method::Tiles => PointSpace::suits(basis.options.metric, &basis.features),
        };
        require!(
            is_possible,
            "the {method} scan does not work with this model's metrics; leave the choice to nimbl"
        );
        let cpu = instructions.map_or(Ok(Cpu::default()), Cpu::with)?;
        let mut bound = self.clone();
        if let Contents::Instances(model) = &mut bound.contents {
            model.runtime.cpu = cpu;
            model.runtime.method = method;
            model
                .segments
                .par_iter_mut()
                .for_each(|segment| segment.prepare(basis, method));
        }
        Ok(bound)
    }

    #[inline]
    pub(crate) fn basis(&self) -> &Basis {
        match &self.contents {
            Contents::Instances(model) => &model.basis,
            Contents::Tree(model) => &model.basis,
        }
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Model")
            .field("options", self.options())
            .field("instances", &self.instances())
            .finish_non_exhaustive()
    }
}
