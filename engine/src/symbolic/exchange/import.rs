//! From a plain tree, which may come from anywhere, to a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::InstanceTree;
use crate::data::dataset::MAX_INSTANCES;
use crate::data::dictionary::{Interner, MAX_TEXT};
use crate::data::instances::Instances;
use crate::data::schema::Schema;
use crate::data::vocabulary::Vocabulary;
use crate::error::{require, require_data};
use crate::symbolic::igtree::model::TreeModel;
use crate::symbolic::igtree::{IgTree, UnprunedNode};
use crate::symbolic::model::Model;
use crate::symbolic::options::{Algorithm, Metric, Options};
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::contingency::negative_entropy;
use crate::symbolic::statistics::feature::Feature;
use crate::symbolic::statistics::{Statistics, diversify};
use crate::{Error, Rows, compose};

pub(crate) fn model_of(tree: &InstanceTree, options: &Options) -> Result<Model, Error> {
    options.check_for(&Schema::default(), tree.width)?;
    tree.check()?;
    options.check_after(&tree.options(), &Schema::default(), tree.width)?;
    let (vocabulary, values) = tree.vocabulary()?;
    if tree.pruned {
        return tree.pruned_model(vocabulary, &values, options);
    }
    // The instances that IB2 saved are those that it chose.
    let algorithm = if options.algorithm == Algorithm::Ib2 {
        Algorithm::Ib1
    } else {
        options.algorithm
    };
    Model::learn(
        Schema::default(),
        vocabulary,
        tree.instances(&values),
        &Options {
            algorithm,
            ..options.clone()
        },
    )
}

impl InstanceTree {
    fn check(&self) -> Result<(), Error> {
        let distinct: BTreeSet<_> = self.order.iter().filter(|&&feature| feature < self.width).collect();
        require_data!(
            distinct.len() == self.order.len(),
            "the tree's feature order names a feature twice, or one too high"
        );
        require_data!(
            self.nodes.first().is_some_and(|root| root.depth == 0),
            "the tree has no root"
        );
        let levels = self.order.len() as u32;
        let classes = self.classes.len() as u32;
        for pair in self.nodes.windows(2) {
            let before = pair[0];
            let node = pair[1];
            require_data!(
                (1..=levels.min(before.depth + 1)).contains(&node.depth),
                "the tree is deeper than its features"
            );
            require_data!(
                (node.token as usize) < self.tokens.len(),
                "the tree uses a value that it does not list"
            );
        }
        require_data!(
            self.nodes.iter().all(|node| node.label < classes) && self.tallies.iter().all(|own| own.class < classes),
            "the tree uses a class that it does not list"
        );
        let sound = |weight: f64| (1e-30..=1e30).contains(&weight);
        require_data!(
            self.tallies
                .iter()
                .all(|tally| tally.count > 0 && tally.weight.is_none_or(sound)),
            "the tree holds a count of 0, or an exemplar weight outside 1e-30 to 1e30"
        );
        // A pruned tree counts its instances at the root, and a complete one at the vectors.
        let counted = if self.pruned { 0 } else { levels };
        let mut total = 0;
        for (index, (node, tallies)) in self.walk().enumerate() {
            let is_leaf = self.nodes.get(index + 1).is_none_or(|next| next.depth <= node.depth);
            require_data!(
                self.pruned || !is_leaf || node.depth == levels && !tallies.is_empty(),
                "a branch of the complete tree ends early, or without class counts"
            );
            if node.depth == counted {
                total += tallies.iter().map(|tally| tally.count as usize).sum::<usize>();
            }
        }
        Error::check_limit("instances", total, MAX_INSTANCES)?;
        if total == 0 { Err(Error::NoInstances) } else { Ok(()) }
    }

    /// The dictionaries, with values in the order in which the tree has them, and the id of each node's value.
    fn vocabulary(&self) -> Result<(Vocabulary, Vec<u32>), Error> {
        let text = self
            .tokens
            .iter()
            .chain(&self.classes)
            .map(|text| text.as_bytes().len())
            .sum();
        Error::check_limit("bytes of distinct values", text, MAX_TEXT)?;
        let mut features = vec![Interner::default(); self.width];
        let mut classes = Interner::default();
        for class in &self.classes {
            _ = classes.intern(compose(class.as_bytes())[..].into(), 0);
        }
        require_data!(
            classes.len() == self.classes.len(),
            "the tree lists a class twice, perhaps in two Unicode spellings"
        );
        let tokens = Rows::collect(self.tokens.iter().map(|token| [compose(token.as_bytes())]))?;
        // With its token standing in for its first row, a value keeps its place among the tokens.
        let values = self.nodes[1..].iter().map(|node| {
            features[self.order[node.depth as usize - 1]].intern(tokens.cell_onward(node.token as usize, 0), node.token)
        });
        let values = std::iter::once(0).chain(values).collect();
        Ok((
            Vocabulary::new(features.into_iter().map(Interner::freeze).collect(), classes.freeze()),
            values,
        ))
    }

    fn instances(&self, values: &[u32]) -> Instances {
        let mut instances = Instances {
            columns: vec![Vec::new(); self.width],
            ..Instances::default()
        };
        let mut path = vec![0; self.order.len()];
        let weighted = self.tallies.iter().any(|own| own.weight.is_some());
        for ((node, tallies), &value) in self.walk().zip(values).skip(1) {
            path[node.depth as usize - 1] = value;
            if node.depth as usize != self.order.len() {
                continue;
            }
            for tally in tallies {
                for (&column, &value) in self.order.iter().zip(&path) {
                    instances.columns[column].push(value);
                }
                instances.classes.push(tally.class);
                instances.counts.push(tally.count);
                if weighted {
                    instances.weights.push(tally.weight.unwrap_or(1.0));
                }
            }
        }
        instances
    }

    fn pruned_model(&self, vocabulary: Vocabulary, values: &[u32], options: &Options) -> Result<Model, Error> {
        require!(
            options.algorithm == Algorithm::IgTree,
            "a pruned tree holds no instances, so it works as an IGTree only; train {} on the data",
            options.algorithm
        );
        require!(
            self.order
                .iter()
                .all(|&column| options.metric_of(column) != Metric::Ignore),
            "a pruned tree cannot leave out a feature; train it again without that feature"
        );
        let mut statistics = self.statistics.clone();
        statistics.resize(self.width, Default::default());
        let mut weights: Vec<f64> = self
            .order
            .iter()
            .map(|&column| statistics[column].weight(&options.weighting, column))
            .collect();
        if options.diversify {
            diversify(&mut weights, &options.weighting);
        }
        let mut features = Vec::new();
        for (&column, weight) in self.order.iter().zip(weights) {
            statistics[column].values = vocabulary.features[column].len();
            features.push(Feature {
                column,
                weight,
                values: statistics[column].values,
                ..Feature::default()
            });
        }
        Feature::assign_lines(&mut features)?;

        let mut class_counts = vec![0; self.classes.len()];
        let (_, root_tallies) = self.walk().next().ok_or(Error::NoInstances)?;
        for tally in root_tallies {
            class_counts[tally.class as usize] += tally.count;
        }
        let total = class_counts.iter().sum();
        let entropy = negative_entropy(class_counts.iter().copied(), total).abs();
        let mut tallies: Vec<_> = self.tallies.iter().map(|tally| (tally.class, tally.count)).collect();
        let basis = Basis {
            options: Options {
                node_counts: self.options().node_counts,
                ..options.clone()
            },
            schema: Schema::default(),
            vocabulary: Arc::new(vocabulary),
            statistics: Statistics {
                class_counts: class_counts.into(),
                total,
                entropy,
                features: statistics,
            },
            features,
        };
        let tree = IgTree::prune(&self.unpruned(values), &mut tallies);
        Ok(TreeModel { basis, tree }.into())
    }

    /// The nodes level by level, with siblings by rising value.
    fn unpruned(&self, values: &[u32]) -> Vec<UnprunedNode> {
        let mut levels: Vec<Vec<(usize, UnprunedNode)>> = Vec::new();
        levels.resize_with(self.order.len() + 1, Vec::new);
        let mut path = Vec::new();
        let mut start = 0;
        for (index, ((node, own), &value)) in self.walk().zip(values).enumerate() {
            path.truncate(node.depth as usize);
            let parent = path.last().copied().unwrap_or(0);
            let unpruned_node = UnprunedNode {
                parent,
                value,
                label: node.label,
                tallies: start..start + own.len(),
            };
            levels[node.depth as usize].push((index, unpruned_node));
            path.push(index);
            start += own.len();
        }
        let mut unpruned = Vec::new();
        let mut places = vec![0; self.nodes.len()];
        for mut level in levels {
            for (_, unpruned_node) in level.iter_mut() {
                unpruned_node.parent = places[unpruned_node.parent];
            }
            level.sort_unstable_by_key(|(index, unpruned_node)| (unpruned_node.parent, unpruned_node.value, *index));
            for (index, unpruned_node) in level {
                places[index] = unpruned.len();
                unpruned.push(unpruned_node);
            }
        }
        unpruned
    }
}
