//! A model as a plain labelled tree, the form in which TiMBL saves its instance bases.
//!
//! This file has the tree. `export` makes one from a model, and `import` checks one and makes a model from it.

pub(crate) mod export;
pub(crate) mod import;

use super::options::{Algorithm, FeatureOrder, Metric, Options};
use super::statistics::FeatureStatistics;
use crate::Text;

/// The prefix tree of a model, spelled out node by node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstanceTree {
    /// Whether this is an IGTree. Otherwise its deepest nodes are all the stored vectors.
    pub pruned: bool,
    /// The number of features, ignored ones included.
    pub width: usize,
    /// The feature at each level, counted from 0. The others are ignored.
    pub order: Vec<usize>,
    /// The numeric features, counted from 0.
    pub numeric: Vec<usize>,
    /// The number of bins of a numeric feature.
    pub bins: usize,
    /// What each feature tells about the class. Only a pruned tree needs it, having no instances to measure.
    pub statistics: Vec<FeatureStatistics>,
    /// The classes, in class order.
    pub classes: Vec<Text>,
    /// The values of all features, in order of first appearance.
    pub tokens: Vec<Text>,
    /// The root, then each node followed by those below it.
    pub nodes: Vec<TreeNode>,
    /// The class counts of the nodes that have any, node after node.
    pub tallies: Vec<TreeTally>,
}

/// A node of an [`InstanceTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeNode {
    /// 0 for the root.
    pub depth: u32,
    /// The value on the way into the node, as a place among the tokens. The root has none.
    pub token: u32,
    /// The node's best class, as a place among the classes.
    pub label: u32,
    /// How many of the tallies are its own.
    pub tallies: u32,
}

/// The instances of one class below a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TreeTally {
    /// A place among the classes.
    pub class: u32,
    /// The number of instances.
    pub count: u32,
    /// Their exemplar weight.
    pub weight: Option<f64>,
}

impl InstanceTree {
    /// Each node with its own tallies.
    pub fn walk(&self) -> impl Iterator<Item = (TreeNode, &[TreeTally])> {
        let mut rest = &self.tallies[..];
        self.nodes
            .iter()
            .map(move |&node| (node, rest.split_off(..node.tallies as usize).unwrap_or_default()))
    }

    /// The default options, with what the tree itself says.
    pub fn options(&self) -> Options {
        let mut options = Options {
            algorithm: if self.pruned { Algorithm::IgTree } else { Algorithm::Ib1 },
            feature_order: FeatureOrder::Given(self.order.clone()),
            bins: self.bins,
            node_counts: !self.pruned || self.nodes.iter().all(|node| node.tallies > 0),
            feature_metrics: (0..self.width).map(|feature| (feature, Metric::Ignore)).collect(),
            lenient_numbers: true,
            ..Options::default()
        };
        for feature in &self.order {
            options.feature_metrics.remove(feature);
        }
        for &feature in &self.numeric {
            options.feature_metrics.entry(feature).or_insert(Metric::Numeric);
        }
        options
    }
}
