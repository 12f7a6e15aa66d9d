//! From instances to a model.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Model, Runtime};
use crate::data::dataset::Dataset;
use crate::data::instances::Instances;
use crate::data::schema::Schema;
use crate::data::vocabulary::Vocabulary;
use crate::error::require_data;
use crate::symbolic::igtree::IgTree;
use crate::symbolic::options::{Algorithm, Metric, Options};
use crate::symbolic::statistics::value_class_counts::ValueClassCounts;
use crate::symbolic::statistics::{Counts, Spill, analyse};
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;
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
    /// `k`, the decay and the tie rules change at no cost. Anything else is worked out from the model's own counts and
    /// instances, which an IGTree or IB2 model no longer has.
    pub fn with_options(&self, options: &Options) -> Result<Model, Error> {
        options.check_for(&self.schema, self.width())?;
        let Options {
            k,
            decay,
            exact_match,
            tribl_depth,
            ..
        } = *options;
        let mut cheap = Options {
            k,
            decay,
            exact_match,
            tribl_depth,
            ..self.options.clone()
        };
        if self.tree.is_none() {
            cheap.tie_seed = options.tie_seed;
        }
        if cheap == *options {
            return Ok(Model {
                options: cheap,
                ..self.clone()
            });
        }
        self.check_complete("take these options")?;
        options.check_after(&self.options, &self.schema, self.width())?;
        if !options.algorithm.is_complete() {
            return self.relearned(options);
        }
        let counts = Counts {
            classes: self.statistics.class_counts.to_vec(),
            value_counts: self.statistics.value_counts.clone(),
        };
        let mut model = Model::of_counts(
            self.schema.clone(),
            Arc::clone(&self.vocabulary),
            counts,
            options.clone(),
            None,
        )?;
        let same_tries = model.order() == self.order() && options.segments == self.options.segments;
        if same_tries {
            model.segments = self
                .segments
                .par_iter()
                .map(|segment| model.refit(segment.trie.clone(), Some(segment.clone())))
                .collect();
            return Ok(model);
        }
        let mut instances = self.stored_instances(&self.segments);
        model.settle_exemplar_weights(&mut instances);
        Ok(model.holding(&instances))
    }

    /// A model with its statistics, weights and feature order, that holds nothing yet.
    pub(crate) fn without_instances(
        schema: Schema,
        vocabulary: Arc<Vocabulary>,
        instances: &Instances,
        options: Options,
    ) -> Result<Model, Error> {
        options.check_for(&schema, vocabulary.features.len())?;
        options.check_numeric_features(vocabulary.features.len())?;
        let counts = Counts::of(&vocabulary, instances, &options);
        Model::of_counts(schema, vocabulary, counts, options, None)
    }

    /// The same, from counts that were taken under options that have been checked.
    pub(crate) fn of_counts(
        schema: Schema,
        mut vocabulary: Arc<Vocabulary>,
        counts: Counts,
        mut options: Options,
        spill: Option<Spill<'_>>,
    ) -> Result<Model, Error> {
        let width = vocabulary.features.len();
        let names = schema.feature_names.len();
        require_data!(
            [0, width].contains(&names),
            "{names} names are given for {width} features"
        );
        let (mut statistics, mut features) = analyse(&vocabulary, counts.clone(), &options, spill)?;
        // A limit that cuts nothing is forgotten, so that it does not stand in the way of other options later.
        options.feature_limit.take_if(|limit| *limit > features.len());
        if let Some(limit) = options.feature_limit.filter(|&limit| limit < features.len()) {
            options
                .feature_metrics
                .extend(features[limit..].iter().map(|feature| (feature.column, Metric::Ignore)));
            (statistics, features) = analyse(&vocabulary, counts, &options, spill)?;
        }
        // An ignored column often holds names or other things that should not travel with the model.
        if features.len() < width {
            vocabulary =
                Arc::new(vocabulary.keeping(&features.iter().map(|feature| feature.column).collect::<Vec<_>>()));
            (0..width)
                .filter(|&column| options.metric_of(column) == Metric::Ignore)
                .for_each(|column| statistics.value_counts[column] = ValueClassCounts::default());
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
            Algorithm::Ib2 => {
                self.segments = self.build_segments(&crate::symbolic::model::ib2::select(&self, instances))
            }
            _ => self.segments = self.build_segments(instances),
        }
        if !self.options.algorithm.is_complete() {
            self.statistics.value_counts.clear();
        }
        self
    }

    fn build_segments(&self, instances: &Instances) -> Vec<Segment> {
        let pieces: Vec<_> = Part::split(self.options.segments.min(instances.len())).collect();
        pieces
            .into_par_iter()
            .map(|piece| self.build_segment(instances, piece.of(instances.len())))
            .collect()
    }

    pub(crate) fn build_segment(&self, instances: &Instances, rows: std::ops::Range<usize>) -> Segment {
        self.refit(Trie::build(instances, rows, &self.order()), None)
    }

    /// A segment for this model's metrics, which takes over what it can from an `old` one over the same leaves.
    pub(crate) fn refit(&self, trie: Trie, old: Option<Segment>) -> Segment {
        Segment::new(trie, self.best_scan(), self.segment_spec(), old)
    }

    /// One segment with the instances of these.
    pub(crate) fn merged(&self, segments: &[Segment]) -> Segment {
        let instances = self.stored_instances(segments);
        self.build_segment(&instances, 0..instances.len())
    }

    /// The column at each level.
    pub(crate) fn order(&self) -> Vec<usize> {
        self.features.iter().map(|feature| feature.column).collect()
    }

    /// The instances in the segments. The columns of ignored features are empty.
    pub(crate) fn stored_instances(&self, segments: &[Segment]) -> Instances {
        let mut instances = Instances {
            columns: vec![Vec::new(); self.width()],
            ..Instances::default()
        };
        for Segment { trie, .. } in segments {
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
    pub(crate) fn settle_exemplar_weights(&self, instances: &mut Instances) {
        let mut first = FxHashMap::default();
        for (row, weight) in instances.weights.iter_mut().enumerate() {
            let values: Vec<u32> = self
                .features
                .iter()
                .map(|feature| instances.columns[feature.column][row])
                .collect();
            *weight = *first.entry((values, instances.classes[row])).or_insert(*weight);
        }
    }
}
