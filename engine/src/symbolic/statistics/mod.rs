//! What the whole training set says about each feature, and the weights and order that follow.
//!
//! This file weighs and orders the features, from the counts in `contingency`, which `value_class_counts` stores compactly.
//! The outcome is a `feature` for each, with its `numbers` or its class `profiles`. `basis` holds it all for a model.

pub(crate) mod basis;
pub(crate) mod contingency;
pub(crate) mod feature;
pub(crate) mod numbers;
pub(crate) mod profiles;
pub(crate) mod value_class_counts;

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::options::{Algorithm, FeatureOrder, Metric, Options, Weighting};
use crate::Error;
use crate::base::array::Array;
use crate::data::instances::{Instances, PARALLEL_CELLS};
use crate::data::spelling::numerals::power_of_two_below;
use crate::data::vocabulary::Vocabulary;
use crate::persist::persist_record;
use contingency::{ByClass, negative_entropy};
use feature::Feature;
use numbers::{Numbers, bin_sizes, standard_deviation};
use profiles::Profiles;
use value_class_counts::ValueClassCounts;

/// The cosine multiplies two sums of squares, with weights that may be as large as the numbers. That sixth power of
/// these magnitudes still fits in an `f64`.
const SAFE_MAGNITUDES: std::ops::Range<f64> = 1e-30..1e30;

/// How much one feature tells about the class. All are 0 for an ignored feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeatureStatistics {
    /// The number of distinct values.
    pub values: usize,
    /// The bits that the feature tells about the class.
    pub info_gain: f64,
    /// The entropy of the values.
    pub split_info: f64,
    /// Information gain over split info.
    pub gain_ratio: f64,
    /// Computed only if an option needs it or shared variance, since it costs values times classes.
    pub chi_squared: Option<f64>,
    /// Computed along with chi-squared.
    pub shared_variance: Option<f64>,
    /// Computed only if an option needs it.
    pub standard_deviation: Option<f64>,
}

persist_record! {
    FeatureStatistics {
        "values" => values,
        "info_gain" => info_gain,
        "split_info" => split_info,
        "gain_ratio" => gain_ratio,
        "chi_squared" => chi_squared,
        "shared_variance" => shared_variance,
        "standard_deviation" => standard_deviation,
    }
}

impl FeatureStatistics {
    /// The gains, from the entropy of the classes before and after the value is known.
    pub(crate) fn with_gains(self, entropy: f64, remaining: f64, split_info: f64, numeric: bool) -> Self {
        let uninformative = split_info.abs() < f64::EPSILON;
        let info_gain = if uninformative && numeric {
            0.0
        } else {
            (entropy - remaining).max(0.0)
        };
        Self {
            info_gain,
            split_info,
            gain_ratio: if uninformative { 0.0 } else { info_gain / split_info },
            ..self
        }
    }

    /// Chi-squared and shared variance, for a table of values against classes whose `shorter_side` has this length.
    pub(crate) fn with_chi_squared(self, chi_squared: f64, shorter_side: usize, total: u32) -> Self {
        let freedom = shorter_side.saturating_sub(1);
        let shared_variance = if freedom == 0 {
            0.0
        } else {
            chi_squared / (f64::from(total) * freedom as f64)
        };
        Self {
            chi_squared: Some(chi_squared),
            shared_variance: Some(shared_variance),
            ..self
        }
    }

    pub(crate) fn weight(&self, weighting: &Weighting, feature: usize) -> f64 {
        match weighting {
            Weighting::None => 1.0,
            Weighting::GainRatio => self.gain_ratio,
            Weighting::InfoGain => self.info_gain,
            Weighting::ChiSquared => self.chi_squared.unwrap_or(0.0),
            Weighting::SharedVariance => self.shared_variance.unwrap_or(0.0),
            Weighting::StandardDeviation => self.standard_deviation.unwrap_or(0.0),
            Weighting::Given(weights) => weights[feature],
        }
    }
}

/// The global statistics, which all segments share.
#[derive(Clone)]
pub(crate) struct Statistics {
    pub class_counts: Array<u32>,
    pub total: u32,
    pub entropy: f64,
    /// In column order.
    pub features: Vec<FeatureStatistics>,
}

persist_record! {
    Statistics {
        "class_counts" => class_counts,
        "total" => total,
        "entropy" => entropy,
        "features" => features,
    }
}

/// How often each class occurs, and each value of each column with each class.
#[derive(Clone)]
pub(crate) struct Counts {
    pub classes: Vec<u32>,
    pub value_counts: Vec<ValueClassCounts>,
}

impl Counts {
    /// Ignored columns get empty counts.
    pub fn of(vocabulary: &Vocabulary, instances: &Instances, options: &Options) -> Counts {
        let by_class = ByClass::new(instances, vocabulary.classes.len());
        let class_table = |(column, ids): (usize, &Vec<u32>)| match options.metric_of(column) {
            Metric::Ignore => ValueClassCounts::default(),
            _ => ValueClassCounts::new(&by_class.count(ids, vocabulary.features[column].len())),
        };
        let value_counts = instances
            .columns
            .par_iter()
            .enumerate()
            .with_min_len(instances.columns_per_task())
            .map(class_table)
            .collect();
        Counts {
            classes: by_class.class_counts,
            value_counts,
        }
    }
}

/// Moves a feature's arrays out of memory.
pub(crate) type Spill<'a> = &'a (dyn Fn(Feature) -> Result<Feature, Error> + Sync);

/// Measures every feature. Returns the statistics, and the features in use, weighted and in feature order.
/// With `shelve`, only one feature's arrays are in memory at a time.
pub(crate) fn analyse(
    vocabulary: &Vocabulary,
    counts: &Counts,
    options: &Options,
    spill: Option<Spill<'_>>,
) -> Result<(Statistics, Vec<Feature>), Error> {
    let total = counts.classes.iter().sum();
    let entropy = negative_entropy(counts.classes.iter().copied(), total).abs();
    let analysis = FeatureAnalysis {
        vocabulary,
        counts,
        options,
        total,
        entropy,
    };
    let most_values = vocabulary
        .features
        .iter()
        .map(|dictionary| dictionary.len())
        .max()
        .unwrap_or(0);
    let columns = 0..counts.value_counts.len();
    // Collected in order first, so that the error reported is that of the first column.
    let analysed: Vec<_> = match spill {
        Some(spill) => {
            let spilled = |(statistics, feature)| Ok((statistics, spill(feature)?));
            columns
                .map(|column| analysis.column(column).and_then(spilled))
                .collect()
        }
        None => {
            let per_task = PARALLEL_CELLS / 4 / (most_values + 1) + 1;
            columns
                .into_par_iter()
                .with_min_len(per_task)
                .map(|column| analysis.column(column))
                .collect()
        }
    };
    let (statistics, mut features): (Vec<_>, Vec<_>) = analysed.into_iter().collect::<Result<_, _>>()?;

    features.retain(|feature| feature.metric != Metric::Ignore);
    if options.metric.spans_row() {
        bring_within_range(&mut features);
    }
    sort(&mut features, &statistics, options);
    let mut weights: Vec<_> = features
        .iter()
        .map(|feature| statistics[feature.column].weight(&options.weighting, feature.column))
        .collect();
    if options.diversify {
        diversify(&mut weights, &options.weighting);
    }
    for (feature, weight) in features.iter_mut().zip(weights) {
        feature.weight = weight;
    }
    Feature::assign_lines(&mut features)?;
    Ok((
        Statistics {
            class_counts: counts.classes.clone().into(),
            total,
            entropy,
            features: statistics,
        },
        features,
    ))
}

/// Scales all numbers alike if they are so large or small that their products would overflow or vanish.
fn bring_within_range(features: &mut [Feature]) {
    let largest = features
        .iter()
        .map(|feature| feature.numbers.largest())
        .fold(0.0, f64::max);
    if largest > 0.0 && !SAFE_MAGNITUDES.contains(&largest) {
        for feature in features {
            feature.numbers = feature.numbers.scaled(1.0 / power_of_two_below(largest));
        }
    }
}

/// Takes the least weight off all, but for a trace that is the same share of them in any unit.
pub(crate) fn diversify(weights: &mut [f64], weighting: &Weighting) {
    let least = weights.iter().copied().fold(f64::MAX, f64::min);
    let trace = f64::EPSILON * weighting.unit(weights.iter().copied());
    for weight in weights.iter_mut() {
        *weight = (*weight - least) + trace;
    }
}

struct FeatureAnalysis<'a> {
    vocabulary: &'a Vocabulary,
    counts: &'a Counts,
    options: &'a Options,
    total: u32,
    entropy: f64,
}

impl FeatureAnalysis<'_> {
    fn column(&self, column: usize) -> Result<(FeatureStatistics, Feature), Error> {
        let options = self.options;
        let values = self.vocabulary.features[column].len();
        let mut feature = Feature {
            column,
            metric: options.metric_of(column),
            values,
            ..Feature::default()
        };
        if feature.metric == Metric::Ignore {
            return Ok((FeatureStatistics::default(), feature));
        }
        // Overlap under the gains, the usual case, never needs the counts written out.
        let class_table = &self.counts.value_counts[column];
        let mut bins = None;
        let counts = LazyCell::new(|| class_table.contingency());
        let present = class_table
            .frequencies()
            .iter()
            .filter(|&&frequency| frequency > 0)
            .count();
        let mut statistics = FeatureStatistics {
            values: present,
            ..FeatureStatistics::default()
        };

        let needs_deviation = options.uses(&Weighting::StandardDeviation);
        if feature.metric.is_numeric() || needs_deviation {
            let numbers = self.numbers(column, feature.metric.spans_row() || needs_deviation)?;
            let sorted = Numbers::sort(&numbers, class_table.frequencies());
            if needs_deviation {
                statistics.standard_deviation = Some(standard_deviation(sorted.iter().map(|&id| numbers[id as usize])));
            }
            let movable = options.numeric_features.contains(&column) && !feature.metric.spans_row();
            let numbers = Numbers::new(numbers, &sorted, movable);
            if feature.metric.spans_row() || feature.metric.is_numeric() && numbers.vary() {
                bins = Some(counts.binned(&sorted, &bin_sizes(sorted.len(), options, column)).0);
                feature.numbers = numbers;
            } else if feature.metric.is_numeric() {
                let symbolic = !options.metric.is_numeric() && options.metric != Metric::Ignore;
                feature.metric = if symbolic { options.metric } else { Metric::Overlap };
            }
        }
        if feature.metric.compares_classes() {
            feature.profiles = Profiles::new(&counts, options.min_frequency);
        }
        let binned = bins.as_ref().map(ValueClassCounts::new);
        let class_table = binned.as_ref().unwrap_or(class_table);
        let remaining = class_table.conditional_entropy(self.total);
        let split_info = class_table.split_info(self.total);
        statistics = statistics.with_gains(self.entropy, remaining, split_info, feature.metric.is_numeric());
        if options.uses(&Weighting::ChiSquared) || options.uses(&Weighting::SharedVariance) {
            let counts = bins.as_ref().unwrap_or_else(|| &counts);
            let classes = self.counts.classes.iter().filter(|&&count| count > 0).count();
            let chi_squared = counts.chi_squared(&self.counts.classes, self.total);
            statistics = statistics.with_chi_squared(chi_squared, classes.min(counts.values_present()), self.total);
        }
        Ok((statistics, feature))
    }

    /// The number behind each value; none at all if a lenient feature turns out to hold a word.
    fn numbers(&self, column: usize, required: bool) -> Result<Vec<f64>, Error> {
        let dictionary = &self.vocabulary.features[column];
        let lenient = self.options.lenient_numbers;
        match Numbers::parse(dictionary, !lenient) {
            Ok(numbers) => Ok(numbers),
            Err(_) if lenient && !required => Ok(Vec::new()),
            Err(id) => Err(Error::NotANumber {
                feature: column,
                row: dictionary.first_row(id) as usize,
                value: dictionary.get(id).into(),
            }),
        }
    }
}

/// Puts the features in feature order. Equal keys keep the order of the columns.
fn sort(features: &mut [Feature], statistics: &[FeatureStatistics], options: &Options) {
    let order = match (&options.feature_order, options.algorithm, &options.weighting) {
        (FeatureOrder::Automatic, Algorithm::Ib1 | Algorithm::Ib2, Weighting::Given(_)) => {
            FeatureOrder::PerValue(options.weighting.clone())
        }
        (FeatureOrder::Automatic, Algorithm::Ib1 | Algorithm::Ib2, _) => FeatureOrder::PerValue(Weighting::GainRatio),
        (FeatureOrder::Automatic, ..) => FeatureOrder::By(options.weighting.clone()),
        (order, ..) => order.clone(),
    };
    let mut keys = vec![0.0; statistics.len()];
    if let FeatureOrder::Given(columns) = &order {
        for (&column, place) in columns.iter().zip(0..) {
            keys[column] = -f64::from(place);
        }
    }
    for &Feature { column, .. } in features.iter() {
        let own = &statistics[column];
        keys[column] = match &order {
            FeatureOrder::By(by) => own.weight(by, column),
            FeatureOrder::PerValue(by) => own.weight(by, column) / own.values as f64,
            FeatureOrder::TimesSplitInfo(by) => own.weight(by, column) * own.split_info,
            FeatureOrder::InverseSplitInfo => 1.0 / own.split_info,
            FeatureOrder::Automatic | FeatureOrder::Given(_) => keys[column],
        };
    }
    features.sort_by(|a, b| keys[b.column].total_cmp(&keys[a.column]));
}
