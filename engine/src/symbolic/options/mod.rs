//! What a model learns, and how it decides.
//!
//! Read `declared` first, which lists the options. This file has the types of their values, and `names` the text of those
//! that are more than a name. `check` says which options go together, and `given` applies a user's over a model's own.
//! `saved` has their names in a file.

pub(crate) mod check;
mod declared;
mod given;
pub(crate) mod names;
mod saved;

pub use check::MAX_FEATURES;
pub(crate) use check::check_k;
pub use declared::{GivenOptions, Options};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

pub use crate::predict::decay::Decay;

/// How instances are stored and searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Algorithm {
    /// Exact k-NN over all instances.
    #[default]
    Ib1,
    /// A pruned decision tree in feature order: the fastest and smallest, and a little less accurate.
    IgTree,
    /// A tree for the first [`Options::tribl_depth`] features, and k-NN below it.
    Tribl,
    /// A tree for as long as the values match, and k-NN below it.
    Tribl2,
    /// IB1 on only those instances that the ones before them classify wrongly.
    Ib2,
}

impl Algorithm {
    /// Whether a model keeps all its instances.
    pub(crate) fn is_complete(self) -> bool {
        !matches!(self, Algorithm::IgTree | Algorithm::Ib2)
    }
}

/// How far apart two values of a feature are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Metric {
    /// 0 for equal values, else 1.
    #[default]
    Overlap,
    /// The modified value difference: how differently two values are spread over the classes.
    Mvdm,
    /// The Jeffrey divergence between the two values' class distributions.
    Jeffrey,
    /// The Jensen-Shannon divergence between the two values' class distributions.
    JensenShannon,
    /// The difference of two numbers, as a share of the feature's range.
    Numeric,
    /// As `Numeric`, but all such features together add the root of their weighted squares.
    Euclidean,
    /// The number of characters to insert, delete, replace or swap.
    Edit,
    /// One minus the Dice coefficient of the character bigrams.
    Dice,
    /// One minus the weighted cosine of the two rows. For all features at once.
    Cosine,
    /// The weighted dot product of the two rows; larger is nearer. For all features at once.
    DotProduct,
    /// The feature is left out.
    Ignore,
}

impl Metric {
    /// Whether values are read as numbers.
    pub fn is_numeric(self) -> bool {
        matches!(self, Metric::Numeric | Metric::Euclidean) || self.spans_row()
    }

    pub(crate) fn compares_classes(self) -> bool {
        matches!(self, Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon)
    }

    /// Whether the distance is no sum over features, so that nothing can be pruned.
    pub(crate) fn spans_row(self) -> bool {
        matches!(self, Metric::Cosine | Metric::DotProduct)
    }
}

/// How much each feature counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Weighting {
    /// Every feature weighs 1.
    None,
    /// Information gain over the entropy of the feature's values.
    #[default]
    GainRatio,
    /// The bits that the feature tells about the class.
    InfoGain,
    /// The chi-squared statistic of values against classes.
    ChiSquared,
    /// Chi-squared, corrected for the number of values.
    SharedVariance,
    /// The standard deviation of the feature's distinct numbers.
    StandardDeviation,
    /// One weight per feature, in column order.
    Given(Vec<f64>),
}

impl Weighting {
    /// The size of a usual weight: 1, unless the weights are in the unit of the data.
    pub(crate) fn unit(&self, weights: impl Iterator<Item = f64>) -> f64 {
        match self {
            Weighting::StandardDeviation => Some(weights.fold(0.0, f64::max))
                .filter(|&most| most > 0.0)
                .unwrap_or(1.0),
            _ => 1.0,
        }
    }
}

/// The order of the trie's levels, which is also the order in which distances are summed. Larger keys come first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FeatureOrder {
    /// Gain ratio per distinct value for IB1 and IB2, and the weight for the tree algorithms.
    #[default]
    Automatic,
    /// By a weight. [`Weighting::None`] gives the order of the columns.
    By(Weighting),
    /// By a weight, divided by the number of distinct values.
    PerValue(Weighting),
    /// By a weight, times the entropy of the values.
    TimesSplitInfo(Weighting),
    /// By one over the entropy of the values.
    InverseSplitInfo,
    /// The features themselves, counted from 0. Ignored ones may be left out.
    Given(Vec<usize>),
}

impl Options {
    /// The metric asked for one feature, counted from 0.
    pub fn metric_of(&self, feature: usize) -> Metric {
        let for_symbols = !self.metric.is_numeric() && self.metric != Metric::Ignore;
        let usual = if for_symbols && self.numeric_features.contains(&feature) {
            Metric::Numeric
        } else {
            self.metric
        };
        self.feature_metrics.get(&feature).copied().unwrap_or(usual)
    }

    /// The weighting, and the one that orders the features.
    fn weightings(&self) -> [&Weighting; 2] {
        match &self.feature_order {
            FeatureOrder::By(by) | FeatureOrder::PerValue(by) | FeatureOrder::TimesSplitInfo(by) => {
                [&self.weighting, by]
            }
            _ => [&self.weighting; 2],
        }
    }

    pub(crate) fn uses(&self, weighting: &Weighting) -> bool {
        self.weightings().contains(&weighting) || self.all_statistics && *weighting == Weighting::ChiSquared
    }

    /// Whether a stored vector equal to the query decides alone.
    pub fn takes_shortcut(&self) -> bool {
        self.algorithm == Algorithm::Tribl2 || !self.metric.spans_row() && (self.exact_match || self.k == 1)
    }

    /// Whether a tie among that vector's classes stands without a retry.
    pub(crate) fn shortcut_is_final(&self) -> bool {
        self.exact_match || matches!(self.algorithm, Algorithm::Tribl | Algorithm::Tribl2)
    }

    /// Whether TRIBL answers from the node it reached at `depth`, rather than search below it.
    pub(crate) fn stops_at(&self, depth: usize, features: usize) -> bool {
        self.algorithm == Algorithm::Tribl && (depth < self.tribl_depth || depth == features)
    }
}

/// A way to search. All give the same answers, so only tests and benchmarks have a reason to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Method {
    /// Whichever should be fastest for each query.
    #[default]
    Auto,
    /// The pruned depth-first walk of the trie. It takes every metric.
    Walk,
    /// The scan over blocks of 64 rows, for the overlap metric.
    Blocks,
    /// The scan of 32 queries at once through a table of costs, for any metric that sums over features.
    Table,
    /// The scan of the rows as points, rounded to bytes: for the cosine, the dot product, or Euclidean features alone.
    Tiles,
}
