//! What a model learns, and how it decides.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::Error;
use crate::error::require;

/// The greatest `k`.
pub const MAX_K: usize = 10_000;
/// The greatest number of features.
pub const MAX_FEATURES: usize = 100_000;
/// The greatest number of segments that training makes.
pub const MAX_SEGMENTS: usize = 4096;
/// Larger weights could make a distance overflow.
const MAX_WEIGHT: f64 = 1e30;

/// How instances are stored and searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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
    pub fn is_complete(self) -> bool {
        !matches!(self, Algorithm::IgTree | Algorithm::Ib2)
    }
}

/// How far apart two values of a feature are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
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

/// How a neighbour's vote falls with its distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Decay {
    /// Every neighbour votes 1.
    #[default]
    None,
    /// 1 / distance.
    Inverse,
    /// From 1 at the nearest distance to 0 at the k-th.
    Linear,
    /// exp(−alpha · distance^beta).
    Exponential {
        /// The rate of the fall.
        alpha: f64,
        /// The power of the distance.
        beta: f64,
    },
}

impl Decay {
    /// The names that [`str::parse`] accepts. The last one may be followed by `:ALPHA` or `:ALPHA:BETA`.
    pub const NAMES: [&str; 4] = ["none", "inverse", "linear", "exponential"];
}

impl std::str::FromStr for Decay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decay, Error> {
        let lower = text.to_ascii_lowercase();
        let mut pieces = lower.split(':');
        let name = pieces.next().unwrap_or_default();
        let numbers: Option<Vec<f64>> = pieces.map(|number| number.parse().ok()).collect();
        match (name, numbers.as_deref()) {
            ("none", Some([])) => Ok(Decay::None),
            ("inverse", Some([])) => Ok(Decay::Inverse),
            ("linear", Some([])) => Ok(Decay::Linear),
            ("exponential", Some([])) => Ok(Decay::Exponential { alpha: 1.0, beta: 1.0 }),
            ("exponential", Some(&[alpha])) => Ok(Decay::Exponential { alpha, beta: 1.0 }),
            ("exponential", Some(&[alpha, beta])) => Ok(Decay::Exponential { alpha, beta }),
            _ => Err(Error::Options(format!("{text:?} is no decay; use {}[:ALPHA[:BETA]]", Decay::NAMES.join(", ")))),
        }
    }
}

impl std::fmt::Display for Decay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Decay::None => formatter.write_str("none"),
            Decay::Inverse => formatter.write_str("inverse"),
            Decay::Linear => formatter.write_str("linear"),
            Decay::Exponential { alpha, beta: 1.0 } => write!(formatter, "exponential:{alpha}"),
            Decay::Exponential { alpha, beta } => write!(formatter, "exponential:{alpha}:{beta}"),
        }
    }
}

/// The order of the trie's levels, which is also the order in which distances are summed. Larger keys come first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

impl std::str::FromStr for FeatureOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<FeatureOrder, Error> {
        let lower = text.to_ascii_lowercase();
        let by = |name: &str| name.parse().ok().filter(|by| !matches!(by, Weighting::Given(_)));
        let feature = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
        let order = match (lower.as_str(), lower.strip_suffix("/values"), lower.strip_suffix("*split-info")) {
            ("automatic", ..) => Some(FeatureOrder::Automatic),
            ("columns", ..) => Some(FeatureOrder::By(Weighting::None)),
            ("1/values", ..) => Some(FeatureOrder::PerValue(Weighting::None)),
            ("1/split-info", ..) => Some(FeatureOrder::InverseSplitInfo),
            (_, Some(name), _) => by(name).map(FeatureOrder::PerValue),
            (.., Some(name)) => by(name).map(FeatureOrder::TimesSplitInfo),
            (other, ..) => (by(other).map(FeatureOrder::By))
                .or_else(|| other.split(',').map(feature).collect::<Option<_>>().map(FeatureOrder::Given)),
        };
        order.ok_or_else(|| {
            Error::Options(format!(
                "{text:?} is no feature order; use automatic, columns, WEIGHTING, WEIGHTING/values, \
                 WEIGHTING*split-info, 1/values, 1/split-info, or feature numbers as in 3,1,2"
            ))
        })
    }
}

impl std::fmt::Display for FeatureOrder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            FeatureOrder::Automatic => formatter.write_str("automatic"),
            FeatureOrder::By(Weighting::None) => formatter.write_str("columns"),
            FeatureOrder::By(by) => write!(formatter, "{by}"),
            FeatureOrder::PerValue(Weighting::None) => formatter.write_str("1/values"),
            FeatureOrder::PerValue(by) => write!(formatter, "{by}/values"),
            FeatureOrder::TimesSplitInfo(by) => write!(formatter, "{by}*split-info"),
            FeatureOrder::InverseSplitInfo => formatter.write_str("1/split-info"),
            FeatureOrder::Given(features) => {
                let numbers: Vec<_> = features.iter().map(|feature| feature.saturating_add(1).to_string()).collect();
                formatter.write_str(&numbers.join(","))
            }
        }
    }
}

/// Everything that shapes a model. The defaults are TiMBL's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How instances are stored and searched.
    pub algorithm: Algorithm,
    /// How many of the nearest *distances* vote. All instances at one distance count together.
    pub k: usize,
    /// The metric of every feature that `feature_metrics` does not name.
    pub metric: Metric,
    /// Exceptions to `metric`, by feature, counted from 0.
    pub feature_metrics: BTreeMap<usize, Metric>,
    /// Features known to hold numbers. They use [`Metric::Numeric`] where `metric` is for symbols, and bins that are
    /// the same from either end, so that their sign does not matter.
    pub numeric_features: BTreeSet<usize>,
    /// How much each feature counts.
    pub weighting: Weighting,
    /// How a neighbour's vote falls with its distance.
    pub decay: Decay,
    /// Under MVDM, Jeffrey and Jensen-Shannon, values seen less often than this are compared by overlap.
    pub min_frequency: u32,
    /// Lets an identical training instance decide alone, whatever `k` is. With `k` = 1 it does so anyway.
    pub exact_match: bool,
    /// The number of bins into which a numeric feature is cut to find its weight.
    pub bins: usize,
    /// The order of the trie's levels.
    pub order: FeatureOrder,
    /// Keeps only this many features, the first in that order.
    pub feature_limit: Option<usize>,
    /// Takes the smallest weight off every weight, which widens their ratios.
    pub diversify: bool,
    /// Breaks ties that remain at random, from this seed and the query, rather than by class frequency.
    pub tie_seed: Option<u64>,
    /// Under TRIBL, how many features must match before k-NN takes over.
    pub tribl_depth: usize,
    /// Under IB2, how many of the first instances are stored untested.
    pub bootstrap: usize,
    /// Under IGTree, keeps each node's class counts, so that predictions have a distribution.
    pub node_counts: bool,
    /// Makes a numeric feature symbolic if it holds anything but numbers, as TiMBL does.
    /// Otherwise `NA` and the like are missing values, and any other word is an error.
    pub lenient_numbers: bool,
    /// Computes chi-squared and shared variance even if no option needs them, for [`FeatureInfo`](super::FeatureInfo).
    pub all_statistics: bool,
    /// The number of separate tries, each over a consecutive piece of the training set. It never changes an answer.
    pub segments: usize,
}
crate::persist::persist_values!(Options, Metric);

impl Default for Options {
    fn default() -> Options {
        Options {
            algorithm: Algorithm::Ib1,
            k: 1,
            metric: Metric::Overlap,
            feature_metrics: BTreeMap::new(),
            numeric_features: BTreeSet::new(),
            weighting: Weighting::GainRatio,
            decay: Decay::None,
            min_frequency: 1,
            exact_match: false,
            bins: 20,
            order: FeatureOrder::Automatic,
            feature_limit: None,
            diversify: false,
            tie_seed: None,
            tribl_depth: 1,
            bootstrap: 1,
            node_counts: true,
            lenient_numbers: false,
            all_statistics: false,
            segments: 1,
        }
    }
}

impl Options {
    /// The metric asked for one feature, counted from 0.
    pub fn metric_of(&self, feature: usize) -> Metric {
        let for_symbols = !self.metric.is_numeric() && self.metric != Metric::Ignore;
        let usual = if for_symbols && self.numeric_features.contains(&feature) { Metric::Numeric } else { self.metric };
        self.feature_metrics.get(&feature).copied().unwrap_or(usual)
    }

    /// The weighting, and the one that orders the features.
    fn weightings(&self) -> [&Weighting; 2] {
        match &self.order {
            FeatureOrder::By(by) | FeatureOrder::PerValue(by) | FeatureOrder::TimesSplitInfo(by) => {
                [&self.weighting, by]
            }
            _ => [&self.weighting; 2],
        }
    }

    pub(crate) fn uses(&self, weighting: &Weighting) -> bool {
        self.weightings().contains(&weighting) || self.all_statistics && *weighting == Weighting::ChiSquared
    }

    /// Checks what can be checked before any data is read.
    pub fn check(&self) -> Result<(), Error> {
        require!((1..=MAX_K).contains(&self.k), "k is {}; choose it from 1 to {MAX_K}", self.k);
        require!(
            (1..=MAX_SEGMENTS).contains(&self.segments),
            "{} segments were asked for; choose from 1 to {MAX_SEGMENTS}",
            self.segments
        );
        require!(self.bins >= 2, "numeric features need at least 2 bins");
        require!(self.min_frequency >= 1, "the minimum frequency must be at least 1");
        require!(self.feature_limit != Some(0), "the feature limit must be at least 1");
        require!(self.tribl_depth >= 1, "the TRIBL depth must be at least 1");
        require!(self.bootstrap >= 1, "IB2 must start from at least 1 instance");
        if let Decay::Exponential { alpha, beta } = self.decay {
            let sound = |number: f64| number.is_finite() && number >= 0.0;
            require!(sound(alpha) && sound(beta), "exponential decay needs an alpha and a beta of 0 or more");
        }
        if let Weighting::Given(weights) = &self.weighting {
            let wrong = weights.iter().position(|weight| !(0.0..=MAX_WEIGHT).contains(weight));
            require!(
                wrong.is_none(),
                "the weight of feature {} must lie from 0 to {MAX_WEIGHT:e}",
                wrong.unwrap_or(0) + 1
            );
        }
        for (feature, &metric) in &self.feature_metrics {
            let number = feature.saturating_add(1);
            require!(!metric.spans_row(), "{metric} compares whole rows, so feature {number} cannot have it alone");
            require!(
                !self.metric.spans_row() || metric == Metric::Ignore,
                "{} compares whole rows, so feature {number} can be ignored but cannot use {metric}",
                self.metric
            );
        }
        if self.algorithm == Algorithm::IgTree {
            require!(
                self.k == 1 && self.decay == Decay::None && matches!(self.metric, Metric::Overlap | Metric::Ignore),
                "IGTree has no neighbours, so it takes no k, decay or metric; leave them out, or use TRIBL2"
            );
        }
        Ok(())
    }

    /// Checks that no feature is used that the `trained` options left out.
    pub(crate) fn check_none_revived(&self, trained: &Options, features: usize) -> Result<(), Error> {
        for column in 0..features {
            require!(
                trained.metric_of(column) != Metric::Ignore || self.metric_of(column) == Metric::Ignore,
                "feature {} was ignored in training, so the model cannot use it; train again with it",
                column + 1
            );
        }
        Ok(())
    }

    /// Checks the options against the number of features.
    pub(crate) fn check_for(&self, features: usize) -> Result<(), Error> {
        self.check()?;
        Error::check_limit("features", features, MAX_FEATURES)?;
        if let Some((last, _)) = self.feature_metrics.last_key_value() {
            require!(
                *last < features,
                "a metric is given for feature {}, but there are only {features}",
                last.saturating_add(1)
            );
        }
        for weighting in self.weightings() {
            if let Weighting::Given(weights) = weighting {
                require!(
                    weights.len() == features,
                    "{} weights are given for {features} features; give one for each",
                    weights.len()
                );
            }
        }
        require!(
            (0..features).any(|feature| self.metric_of(feature) != Metric::Ignore),
            "no feature is left to learn from; a row needs at least one that is not ignored, and a class"
        );
        Ok(())
    }
}

/// A way to search. All give the same answers, so only tests and benchmarks have a reason to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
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
