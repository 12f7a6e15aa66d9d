//! What every model has learned about its data, however it stores the rows.

use std::sync::Arc;

use super::feature::Feature;
use super::value_class_counts::ValueClassCounts;
use super::{Counts, Spill, Statistics, analyse};
use crate::Error;
use crate::data::instances::Instances;
use crate::data::schema::Schema;
use crate::data::vocabulary::Vocabulary;
use crate::persist::persist_record;
use crate::symbolic::options::{FeatureOrder, Metric, Options};

/// The options, the strings and the weighted features that all of a model's segments share.
#[derive(Clone)]
pub(crate) struct Basis {
    pub options: Options,
    pub schema: Schema,
    pub vocabulary: Arc<Vocabulary>,
    pub statistics: Statistics,
    /// The features in use, in feature order.
    pub features: Vec<Feature>,
}

persist_record! {
    Basis {
        "options" => options,
        "schema" => schema,
        "vocabulary" => vocabulary,
        "statistics" => statistics,
        "features" => features,
    }
    sound Basis::is_sound
}

impl Basis {
    /// Counts and weighs the instances. The counts are returned too, for a model that will go on learning.
    pub fn of_instances(
        schema: Schema,
        vocabulary: Vocabulary,
        instances: &Instances,
        options: Options,
    ) -> Result<(Basis, Counts), Error> {
        options.check_for(&schema, vocabulary.features.len())?;
        options.check_numeric_features(vocabulary.features.len())?;
        let mut counts = Counts::of(&vocabulary, instances, &options);
        let basis = Basis::of_counts(schema, Arc::new(vocabulary), &mut counts, options, None)?;
        Ok((basis, counts))
    }

    /// Weighs the features from their counts, under options that have been checked. The strings and the counts of
    /// ignored columns are dropped, since those often hold names that should not travel with the model.
    pub fn of_counts(
        schema: Schema,
        mut vocabulary: Arc<Vocabulary>,
        counts: &mut Counts,
        mut options: Options,
        spill: Option<Spill<'_>>,
    ) -> Result<Basis, Error> {
        let (mut statistics, mut features) =
            analyse(&vocabulary, counts, &options, spill).map_err(|error| schema.explain(error))?;
        match options.feature_limit {
            Some(limit) if limit < features.len() => {
                let cut = features[limit..].iter().map(|feature| (feature.column, Metric::Ignore));
                options.feature_metrics.extend(cut);
                (statistics, features) = analyse(&vocabulary, counts, &options, spill)?;
            }
            // A limit that cuts nothing is forgotten, so that it does not stand in the way of other options later.
            Some(limit) if limit > features.len() => options.feature_limit = None,
            _ => {}
        }
        if features.len() < vocabulary.features.len() {
            let used: Vec<usize> = features.iter().map(|feature| feature.column).collect();
            vocabulary = Arc::new(vocabulary.keeping(&used));
            for (column, value_counts) in counts.value_counts.iter_mut().enumerate() {
                if options.metric_of(column) == Metric::Ignore {
                    *value_counts = ValueClassCounts::default();
                }
            }
        }
        Ok(Basis {
            options,
            schema,
            vocabulary,
            statistics,
            features,
        })
    }

    /// The number of features in a row, ignored ones included.
    pub fn width(&self) -> usize {
        self.vocabulary.features.len()
    }

    /// The number of training instances.
    pub fn instances(&self) -> usize {
        self.statistics.total as usize
    }

    /// The column at each level.
    pub fn order(&self) -> Vec<usize> {
        self.features.iter().map(|feature| feature.column).collect()
    }

    /// The options, with the feature order fixed to the present one.
    pub fn options_in_own_order(&self) -> Options {
        Options {
            feature_order: FeatureOrder::Given(self.order()),
            ..self.options.clone()
        }
    }

    /// The values of one instance, in feature order.
    pub fn vector_of(&self, instances: &Instances, row: usize) -> Vec<u32> {
        self.features
            .iter()
            .map(|feature| instances.columns[feature.column][row])
            .collect()
    }

    /// What all numbers were multiplied by, under a metric that compares whole rows.
    pub fn number_factor(&self) -> f64 {
        self.features[0].numbers.origin.factor()
    }

    fn is_sound(&self) -> bool {
        let fits_its_dictionary = |feature: &Feature| {
            let dictionary = self.vocabulary.features.get(feature.column);
            dictionary.is_some_and(|dictionary| dictionary.len() == feature.values)
        };
        self.options.check_for(&self.schema, self.width()).is_ok()
            && self.statistics.features.len() == self.width()
            && self.statistics.class_counts.len() == self.vocabulary.classes.len()
            && !self.features.is_empty()
            && self.features.iter().all(fits_its_dictionary)
            && self
                .features
                .iter()
                .all(|feature| feature.overlap_lines.is_power_of_two())
    }
}
