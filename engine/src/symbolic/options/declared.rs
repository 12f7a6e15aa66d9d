//! Every learning option, with its default, its help and its check. To add one, add it to this list, give it a name in
//! `saved`, and use it. Older files lack it, so save it as an `Option` or migrate them. Python's estimator needs the
//! parameter too. The help lists the options in this order.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::check::{check_decay, check_k, check_segments, check_weighting};
use super::{Algorithm, Decay, FeatureOrder, Metric, Weighting};
use crate::options::{Help, declare_options, ensure};

declare_options! {
    /// Everything that shapes a model. The defaults are TiMBL's.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Options {
        /// How many of the nearest *distances* vote. All instances at one distance count together.
        k: usize = 1,
            help: Help::new("How many of the nearest distances vote"),
            check: |&k| check_k(k);

        /// How instances are stored and searched.
        algorithm: Algorithm = Algorithm::Ib1,
            help: Help::new("How instances are stored and searched");

        /// The metric of every feature that `feature_metrics` does not name.
        metric: Metric = Metric::Overlap,
            help: Help::new("How far apart two values are");

        /// Exceptions to `metric`, by feature, counted from 0.
        feature_metrics: BTreeMap<usize, Metric> = BTreeMap::new();

        /// Features known to hold numbers. They use [`Metric::Numeric`] where `metric` is for symbols, and bins that are
        /// the same from either end, so that their sign does not matter.
        numeric_features: BTreeSet<usize> = BTreeSet::new();

        /// How much each feature counts.
        weighting: Weighting = Weighting::GainRatio,
            help: Help::new("How much each feature counts"),
            check: check_weighting;

        /// How a neighbour's vote falls with its distance.
        decay: Decay = Decay::None,
            help: Help::new("How a vote falls with distance: none, inverse, linear or exponential[:ALPHA[:BETA]]"),
            check: check_decay;

        /// Under MVDM, Jeffrey and Jensen-Shannon, values seen less often than this are compared by overlap.
        min_frequency: u32 = 1,
            help: Help::new("Under mvdm, jeffrey and jensen-shannon, compare values seen less often than this by overlap")
                .value("N"),
            check: |&least| ensure(least >= 1, "the minimum frequency must be at least 1");

        /// Lets an identical training instance decide alone, whatever `k` is. With `k` = 1 it does so anyway.
        exact_match: bool = false,
            help: Help::new("Let an identical training instance decide alone, whatever k is").value("BOOL");

        /// Under TRIBL, how many features must match before k-NN takes over.
        tribl_depth: usize = 1,
            help: Help::new("Under tribl, how many features must match before k-NN takes over")
                .value("N")
                .only_for(Algorithm::Tribl),
            check: |&depth| ensure(depth >= 1, "the TRIBL depth must be at least 1");

        /// Under IB2, how many of the first instances are stored untested.
        bootstrap: usize = 1,
            help: Help::new("Under ib2, how many of the first rows are stored untested")
                .value("N")
                .only_for(Algorithm::Ib2),
            check: |&rows| ensure(rows >= 1, "IB2 must start from at least 1 instance");

        /// Under IGTree, keeps each node's class counts, so that predictions have a distribution.
        node_counts: bool = true,
            help: Help::new(
                "Under igtree, keep each node's class counts; without them the model is smaller and gives no votes"
            )
            .value("BOOL")
            .only_for(Algorithm::IgTree);

        /// The number of bins into which a numeric feature is cut to find its weight.
        bins: usize = 20,
            help: Help::new("Into how many bins a numeric feature is cut to find its weight").value("N"),
            check: |&bins| ensure(bins >= 2, "numeric features need at least 2 bins");

        /// The order of the trie's levels.
        feature_order: FeatureOrder = FeatureOrder::Automatic,
            help: Help::new(
                "The order of the tree's levels: automatic, columns, a weighting, WEIGHTING/values, \
                 WEIGHTING*split-info, 1/values, 1/split-info, or columns as in `3,1,age`"
            )
            .value("ORDER");

        /// Keeps only this many features, the first in that order.
        feature_limit: Option<usize> = None,
            help: Help::new("Keep only this many features, the first in that order").value("N"),
            check: |&limit| ensure(limit != Some(0), "the feature limit must be at least 1");

        /// Takes the smallest weight off every weight, which widens their ratios.
        diversify: bool = false,
            help: Help::new("Take the smallest weight off every weight, which widens their ratios").value("BOOL");

        /// Breaks ties that remain at random, from this seed and the query, rather than by class frequency.
        tie_seed: Option<u64> = None,
            help: Help::new("Break the ties that remain at random, from this seed, rather than by class frequency")
                .value("SEED");

        /// The number of separate tries, each over a consecutive piece of the training set. It never changes an answer.
        segments: usize = 1,
            help: Help::new("Build this many separate tries, for DIMBL")
                .value("N")
                .default_is("1, or one per worker under DIMBL"),
            check: check_segments;

        /// Treats numbers as TiMBL does: a feature that holds anything else is symbolic, and rounding can decide a tie.
        /// Otherwise `NA` and the like are missing values, any other word is an error, and what ties on paper ties.
        lenient_numbers: bool = false;

        /// Computes chi-squared and shared variance even if no option needs them, for
        /// [`FeatureInfo`](crate::symbolic::FeatureInfo).
        all_statistics: bool = false;
    }

    /// The learning options that were given. The others stay as a saved model has them, or as they were recognised.
    pub struct GivenOptions {
        /// Other metrics for lists of columns such as `3,5-7,age`, in which the class is counted too.
        column_metrics: Vec<(String, Metric)>,
        /// Lists of columns to leave out.
        ignore: Vec<String>,
        /// A feature order in words, which may be a list of columns.
        column_order: Option<String>,
        /// Refuses an option that the algorithm does not use, since whoever typed it expected an effect.
        refuse_unused: bool,
    }
}
