//! From instances to a model.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::dataset::{Dataset, Instances};
use super::dictionary::Dictionary;
use super::igtree::IgTree;
use super::model::{Model, Runtime};
use super::options::{Algorithm, Metric, Options};
use super::schema::Schema;
use super::search::Segment;
use super::statistics::measure;
use super::trie::Trie;
use super::vocabulary::Vocabulary;
use crate::error::require;
use crate::{Error, Part};

impl Model {
    /// Learns from a data set, on all cores.
    pub fn train(dataset: Dataset, options: &Options) -> Result<Model, Error> {
        let (schema, vocabulary, instances) = dataset.into_parts();
        Model::learn(schema, vocabulary, instances, options)
    }

    pub(crate) fn learn(
        schema: Schema,
        vocabulary: Vocabulary,
        mut instances: Instances,
        options: &Options,
    ) -> Result<Model, Error> {
        if instances.len() == 0 {
            return Err(Error::NoInstances);
        }
        let model = Model::without_instances(schema, Arc::new(vocabulary), &instances, options.clone())?;
        model.settle_exemplar_weights(&mut instances);
        Ok(model.holding(&instances))
    }

    /// The model that training on the same data with these options would give.
    ///
    /// `k`, the decay and the tie rules change at no cost. Anything else rebuilds the model from its own instances, which
    /// an IGTree or IB2 model no longer has.
    pub fn with_options(&self, options: &Options) -> Result<Model, Error> {
        options.check_for(self.width())?;
        let Options { k, decay, exact_match, tribl_depth, .. } = *options;
        let mut cheap = Options { k, decay, exact_match, tribl_depth, ..self.options.clone() };
        if self.tree.is_none() {
            cheap.tie_seed = options.tie_seed;
        }
        if cheap == *options {
            return Ok(Model { options: cheap, ..self.clone() });
        }
        let algorithm = self.options.algorithm;
        require!(
            !matches!(algorithm, Algorithm::IgTree | Algorithm::Ib2),
            "an {algorithm} model keeps only some of its instances, so these options cannot be changed; train it again with them"
        );
        options.check_none_revived(&self.options, self.width())?;
        let instances = self.stored_instances();
        let model =
            Model::without_instances(self.schema.clone(), Arc::clone(&self.vocabulary), &instances, options.clone())?;
        Ok(model.holding(&instances))
    }

    /// A model with its statistics, weights and feature order, that holds nothing yet.
    pub(crate) fn without_instances(
        schema: Schema,
        mut vocabulary: Arc<Vocabulary>,
        instances: &Instances,
        mut options: Options,
    ) -> Result<Model, Error> {
        let width = vocabulary.features.len();
        options.check_for(width)?;
        require!(
            [0, width].contains(&schema.feature_names.len()),
            "{} names are given for {width} features",
            schema.feature_names.len()
        );
        let (mut statistics, mut features) = measure(&vocabulary, instances, &options)?;
        if let Some(limit) = options.feature_limit.take().filter(|&limit| limit < features.len()) {
            options.feature_metrics.extend(features[limit..].iter().map(|feature| (feature.column, Metric::Ignore)));
            (statistics, features) = measure(&vocabulary, instances, &options)?;
        }
        // An ignored column often holds names or other things that should not travel with the model.
        if features.len() < width {
            let mut kept = vec![Dictionary::default(); width];
            features.iter().for_each(|feature| kept[feature.column] = vocabulary.features[feature.column].clone());
            vocabulary = Arc::new(Vocabulary::new(kept, vocabulary.classes.clone()));
        }
        Ok(Model {
            options,
            schema,
            vocabulary,
            statistics,
            features,
            segments: Vec::new(),
            tree: None,
            runtime: Runtime::default(),
        })
    }

    /// Stores the instances in the way that the algorithm asks for.
    pub(crate) fn holding(mut self, instances: &Instances) -> Model {
        let all = 0..instances.len();
        match self.options.algorithm {
            Algorithm::IgTree => self.tree = Some(IgTree::build(&self, &Trie::build(instances, all, &self.order()))),
            Algorithm::Ib2 => self.segments = self.build_segments(&super::ib2::select(&self, instances)),
            _ => self.segments = self.build_segments(instances),
        }
        self
    }

    fn build_segments(&self, instances: &Instances) -> Vec<Segment> {
        let pieces: Vec<_> = Part::split(self.options.segments.min(instances.len())).collect();
        pieces.into_par_iter().map(|piece| self.build_segment(instances, piece.of(instances.len()))).collect()
    }

    pub(crate) fn build_segment(&self, instances: &Instances, rows: std::ops::Range<usize>) -> Segment {
        Segment::new(Trie::build(instances, rows, &self.order()), self.best_scan(), &self.features)
    }

    /// The column at each level.
    pub(crate) fn order(&self) -> Vec<usize> {
        self.features.iter().map(|feature| feature.column).collect()
    }

    /// The instances in the segments. The columns of ignored features are empty.
    pub(crate) fn stored_instances(&self) -> Instances {
        let mut instances = Instances { columns: vec![Vec::new(); self.width()], ..Instances::default() };
        for Segment { trie, .. } in &self.segments {
            for leaf in 0..trie.len() {
                for stored in trie.classes(leaf..leaf + 1) {
                    for (feature, value) in self.features.iter().zip(trie.leaves.row(leaf, 0)) {
                        instances.columns[feature.column].push(value);
                    }
                    instances.classes.push(stored.class);
                    instances.counts.push(stored.count);
                    instances.weights.extend(stored.weight);
                }
            }
        }
        instances
    }

    /// Gives equal instances the exemplar weight of the first, so that it does not matter which segment they fall in.
    fn settle_exemplar_weights(&self, instances: &mut Instances) {
        let mut first = FxHashMap::default();
        for (row, weight) in instances.weights.iter_mut().enumerate() {
            let values: Vec<u32> = self.features.iter().map(|feature| instances.columns[feature.column][row]).collect();
            *weight = *first.entry((values, instances.classes[row])).or_insert(*weight);
        }
    }
}
