//! From instances to a model, and from a model to one with other options.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Contents, Model, ib2};
use crate::Error;
use crate::data::dataset::Dataset;
use crate::data::instances::Instances;
use crate::data::schema::Schema;
use crate::data::vocabulary::Vocabulary;
use crate::symbolic::igtree::grow::grow;
use crate::symbolic::igtree::model::TreeModel;
use crate::symbolic::options::{Algorithm, Options};
use crate::symbolic::statistics::Counts;
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

impl Model {
    /// Learns from a data set, on all cores.
    pub fn train(dataset: Dataset, options: &Options) -> Result<Model, Error> {
        let (schema, vocabulary, instances) = dataset.into_parts();
        Model::learn(schema, vocabulary, instances, options)
    }

    /// The model that training on the same data with these options would give.
    ///
    /// `k`, the decay and the tie rules change at no cost. Anything else is worked out from the model's own counts and
    /// instances, which an IGTree or IB2 model no longer has.
    pub fn with_options(&self, options: &Options) -> Result<Model, Error> {
        options.check_for(self.schema(), self.width())?;
        if let Some(model) = self.with_vote_of(options) {
            return Ok(model);
        }
        let (old, mut counts) = self.complete("take these options")?;
        options.check_after(self.options(), self.schema(), self.width())?;
        if !options.algorithm.is_complete() {
            return Model::relearned(old, options);
        }
        let vocabulary = Arc::clone(&old.basis.vocabulary);
        let basis = Basis::of_counts(old.basis.schema.clone(), vocabulary, &mut counts, options.clone(), None)?;
        let keeps_its_tries = basis.order() == old.basis.order() && options.segments == old.basis.options.segments;
        if !keeps_its_tries {
            return Ok(Model::holding(basis, counts, old.stored_instances()));
        }
        let refit = |segment: &Segment| Segment::around(&basis, segment.trie.clone(), Some(segment));
        let segments = old.segments.par_iter().map(refit).collect();
        Ok(InstanceModel::new(basis, segments, Some(counts.value_counts)).into())
    }

    /// A model of the same instances with its feature order derived afresh.
    pub fn rebuilt(&self) -> Result<Model, Error> {
        Model::relearned(self.complete("be rebuilt")?.0, self.options())
    }

    pub(crate) fn learn(
        schema: Schema,
        vocabulary: Vocabulary,
        instances: Instances,
        options: &Options,
    ) -> Result<Model, Error> {
        if instances.len() == 0 {
            return Err(Error::NoInstances);
        }
        let (basis, counts) = Basis::of_instances(schema, vocabulary, &instances, options.clone())?;
        Ok(Model::holding(basis, counts, instances))
    }

    /// A model trained anew on the instances of an `old` one, with only the values and classes that they have.
    pub(super) fn relearned(old: &InstanceModel, options: &Options) -> Result<Model, Error> {
        let mut instances = old.stored_instances();
        let vocabulary = old.basis.vocabulary.in_use(&mut instances);
        Model::learn(old.basis.schema.clone(), vocabulary, instances, options)
    }

    /// The instances and their counts, if the model still has all of them. Otherwise it cannot do the `action`.
    pub(super) fn complete(&self, action: &str) -> Result<(&InstanceModel, Counts), Error> {
        let reason = match &self.contents {
            Contents::Instances(model) => match &model.value_counts {
                Some(value_counts) => {
                    let classes = model.basis.statistics.class_counts.to_vec();
                    return Ok((
                        model,
                        Counts {
                            classes,
                            value_counts: value_counts.clone(),
                        },
                    ));
                }
                None => "kept only the instances that it got wrong at the time",
            },
            Contents::Tree(_) => "has been pruned to the nodes that change an answer",
        };
        Err(Error::options(format!(
            "an {} model {reason}, so it cannot {action}; train it again from the data",
            self.options().algorithm
        )))
    }

    /// Stores the instances in the way that the algorithm asks for.
    fn holding(basis: Basis, counts: Counts, mut instances: Instances) -> Model {
        share_exemplar_weights(&basis, &mut instances);
        match basis.options.algorithm {
            Algorithm::IgTree => {
                let tree = grow(&basis, &Trie::build(&instances, 0..instances.len(), &basis.order()));
                TreeModel { basis, tree }.into()
            }
            Algorithm::Ib2 => {
                let kept = ib2::select(&basis, &instances);
                InstanceModel::holding(basis, &kept, None).into()
            }
            Algorithm::Ib1 | Algorithm::Tribl | Algorithm::Tribl2 => {
                InstanceModel::holding(basis, &instances, Some(counts.value_counts)).into()
            }
        }
    }

    /// This very model under the options, if they differ from its own only in what the search and the vote read.
    fn with_vote_of(&self, options: &Options) -> Option<Model> {
        let mut model = self.clone();
        let own = match &mut model.contents {
            Contents::Instances(InstanceModel { basis, .. }) => {
                // A tree drew its ties when it was grown, so only here is the seed free to change.
                basis.options.tie_seed = options.tie_seed;
                &mut basis.options
            }
            Contents::Tree(TreeModel { basis, .. }) => &mut basis.options,
        };
        own.k = options.k;
        own.decay = options.decay;
        own.exact_match = options.exact_match;
        own.tribl_depth = options.tribl_depth;
        (own == options).then_some(model)
    }
}

/// Gives equal instances the exemplar weight of the first, so that it does not matter which segment they fall in.
pub(super) fn share_exemplar_weights(basis: &Basis, instances: &mut Instances) {
    let mut first_weights = FxHashMap::default();
    for row in 0..instances.weights.len() {
        let instance = (basis.vector_of(instances, row), instances.classes[row]);
        instances.weights[row] = *first_weights.entry(instance).or_insert(instances.weights[row]);
    }
}
