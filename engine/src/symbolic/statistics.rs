//! What the whole training set says about each feature, and the weights and order that follow.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::contingency::{ByClass, Contingency, negative_entropy};
use super::dataset::Instances;
use super::feature::Feature;
use super::numbers::{Numbers, bin_sizes, standard_deviation};
use super::options::{Algorithm, FeatureOrder, Metric, Options, Weighting};
use super::profiles::Profiles;
use super::vocabulary::Vocabulary;
use crate::Error;
use crate::array::Array;
use crate::error::require;
use crate::persist::{persist_fields, persist_values};

/// How much one feature tells about the class. All are 0 for an ignored feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
persist_values!(FeatureStatistics);

impl FeatureStatistics {
    /// The gains, from the entropy of the classes before and after the value is known.
    pub(crate) fn with_gains(self, entropy: f64, remaining: f64, split_info: f64, numeric: bool) -> Self {
        let uninformative = split_info.abs() < f64::EPSILON;
        let info_gain = if uninformative && numeric { 0.0 } else { (entropy - remaining).max(0.0) };
        Self { info_gain, split_info, gain_ratio: if uninformative { 0.0 } else { info_gain / split_info }, ..self }
    }

    pub(crate) fn with_chi_squared(self, counts: &Contingency, class_counts: &[u32], total: u32) -> Self {
        let chi_squared = counts.chi_squared(class_counts, total);
        let classes = class_counts.iter().filter(|&&count| count > 0).count();
        let freedom = classes.min(counts.values_present()).saturating_sub(1);
        let shared_variance = if freedom == 0 { 0.0 } else { chi_squared / (f64::from(total) * freedom as f64) };
        Self { chi_squared: Some(chi_squared), shared_variance: Some(shared_variance), ..self }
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
persist_fields!(Statistics { class_counts, total, entropy, features });

/// Measures every feature. Returns the statistics, and the features in use, weighted and in feature order.
pub(crate) fn measure(
    vocabulary: &Vocabulary,
    instances: &Instances,
    options: &Options,
) -> Result<(Statistics, Vec<Feature>), Error> {
    let by_class = ByClass::new(instances, vocabulary.classes.len());
    let total = by_class.class_counts.iter().sum();
    let entropy = negative_entropy(by_class.class_counts.iter().copied(), total).abs();
    let survey = Survey { vocabulary, instances, options, by_class: &by_class, total, entropy };
    let columns = (0..instances.columns.len()).into_par_iter().with_min_len(instances.columns_per_task());
    // Collected in order first, so that the error reported is that of the first column.
    let measured: Vec<_> = columns.map(|column| survey.column(column)).collect();
    let (statistics, mut features): (Vec<_>, Vec<_>) = measured.into_iter().collect::<Result<_, _>>()?;

    features.retain(|feature| feature.metric != Metric::Ignore);
    sort(&mut features, &statistics, options)?;
    let mut weights: Vec<_> =
        features.iter().map(|feature| statistics[feature.column].weight(&options.weighting, feature.column)).collect();
    if options.diversify {
        diversify(&mut weights);
    }
    features.iter_mut().zip(weights).for_each(|(feature, weight)| feature.weight = weight);
    Feature::assign_lines(&mut features)?;
    Ok((Statistics { class_counts: by_class.class_counts.into(), total, entropy, features: statistics }, features))
}

pub(crate) fn diversify(weights: &mut [f64]) {
    let least = weights.iter().copied().fold(f64::MAX, f64::min);
    weights.iter_mut().for_each(|weight| *weight = (*weight - least) + f64::EPSILON);
}

struct Survey<'a> {
    vocabulary: &'a Vocabulary,
    instances: &'a Instances,
    options: &'a Options,
    by_class: &'a ByClass<'a>,
    total: u32,
    entropy: f64,
}

impl Survey<'_> {
    fn column(&self, column: usize) -> Result<(FeatureStatistics, Feature), Error> {
        let (options, values) = (self.options, self.vocabulary.features[column].len());
        let mut feature = Feature { column, metric: options.metric_of(column), values, ..Feature::default() };
        if feature.metric == Metric::Ignore {
            return Ok((FeatureStatistics::default(), feature));
        }
        let ids = &self.instances.columns[column];
        let mut counts = self.by_class.count(ids, values);
        let mut statistics = FeatureStatistics { values: counts.values_present(), ..FeatureStatistics::default() };

        let needs_deviation = options.uses(&Weighting::StandardDeviation);
        if feature.metric.is_numeric() || needs_deviation {
            let numbers = self.numbers(column, feature.metric.spans_row() || needs_deviation)?;
            let sorted = Numbers::sort(&numbers, counts.frequencies());
            if needs_deviation {
                statistics.standard_deviation = Some(standard_deviation(sorted.iter().map(|&id| numbers[id as usize])));
            }
            let movable = options.numeric_features.contains(&column) && !feature.metric.spans_row();
            let numbers = Numbers::new(numbers, &sorted, movable);
            if feature.metric.spans_row() || feature.metric.is_numeric() && numbers.range() >= f64::EPSILON {
                counts = count_bins(
                    self.by_class,
                    ids,
                    values,
                    &sorted,
                    bin_sizes(sorted.len(), options, column).into_iter(),
                )
                .0;
                feature.numbers = numbers;
            } else if feature.metric.is_numeric() {
                let symbolic = !options.metric.is_numeric() && options.metric != Metric::Ignore;
                feature.metric = if symbolic { options.metric } else { Metric::Overlap };
            }
        }
        if feature.metric.compares_classes() {
            feature.profiles = Profiles::new(&counts, options.min_frequency);
        }
        let (remaining, split_info) = (counts.conditional_entropy(self.total), counts.split_info(self.total));
        statistics = statistics.with_gains(self.entropy, remaining, split_info, feature.metric.is_numeric());
        if options.uses(&Weighting::ChiSquared) || options.uses(&Weighting::SharedVariance) {
            statistics = statistics.with_chi_squared(&counts, &self.by_class.class_counts, self.total);
        }
        Ok((statistics, feature))
    }

    /// The number behind each value; none at all if a lenient feature turns out to hold a word.
    fn numbers(&self, column: usize, required: bool) -> Result<Vec<f64>, Error> {
        let (dictionary, lenient) = (&self.vocabulary.features[column], self.options.lenient_numbers);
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

/// Counts the bins of a numeric feature as if they were its values, and gives the bin of each value.
/// `sizes` cuts up the `sorted` values. Missing values make one more bin.
pub(crate) fn count_bins(
    by_class: &ByClass<'_>,
    ids: &[u32],
    values: usize,
    sorted: &[u32],
    sizes: impl ExactSizeIterator<Item = usize>,
) -> (Contingency, Vec<u32>) {
    let bins = sizes.len();
    let mut bin_of = vec![bins as u32; values];
    let bins_in_order = sizes.zip(0..).flat_map(|(size, bin)| std::iter::repeat_n(bin, size));
    sorted.iter().zip(bins_in_order).for_each(|(&id, bin)| bin_of[id as usize] = bin);
    (by_class.count(&ids.iter().map(|&id| bin_of[id as usize]).collect::<Vec<_>>(), bins + 1), bin_of)
}

/// Puts the features in feature order. Equal keys keep the order of the columns.
fn sort(features: &mut [Feature], statistics: &[FeatureStatistics], options: &Options) -> Result<(), Error> {
    let order = match (&options.order, options.algorithm, &options.weighting) {
        (FeatureOrder::Automatic, Algorithm::Ib1 | Algorithm::Ib2, Weighting::Given(_)) => {
            FeatureOrder::PerValue(options.weighting.clone())
        }
        (FeatureOrder::Automatic, Algorithm::Ib1 | Algorithm::Ib2, _) => FeatureOrder::PerValue(Weighting::GainRatio),
        (FeatureOrder::Automatic, ..) => FeatureOrder::By(options.weighting.clone()),
        (order, ..) => order.clone(),
    };
    let mut keys = vec![f64::NAN; statistics.len()];
    if let FeatureOrder::Given(columns) = &order {
        for (place, &column) in columns.iter().enumerate() {
            let fresh = keys.get(column).is_some_and(|key| key.is_nan());
            require!(fresh, "the feature order names feature {} twice, or it does not exist", column.saturating_add(1));
            keys[column] = -(place as f64);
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
        require!(!keys[column].is_nan(), "the feature order leaves out feature {}", column + 1);
    }
    features.sort_by(|a, b| keys[b.column].total_cmp(&keys[a.column]));
    Ok(())
}
