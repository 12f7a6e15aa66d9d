//! The options that shape a model.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nimbl::evaluation::Grid;
use nimbl::{Algorithm, Decay, EngineError, FeatureOrder, Metric, Options, Schema, Weighting};
use strum::VariantNames;

use super::named;
use crate::terminal::refuse;

/// What `--algorithm` chooses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learner {
    Symbolic(Algorithm),
    /// It works on vectors, and so has a model of another kind.
    Cnns,
}

fn learner() -> impl TypedValueParser<Value = Learner> {
    PossibleValuesParser::new(Algorithm::VARIANTS.iter().chain([&"cnns"]))
        .map(|name| name.parse().map_or(Learner::Cnns, Learner::Symbolic))
}

/// Changes to a model's options, as either command line gives them.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
#[command(next_help_heading = "Learning (a model remembers these)")]
pub struct Learning {
    /// How many of the nearest distances vote [default: 1]
    #[arg(short)]
    pub k: Option<usize>,
    /// How instances are stored and searched [default: ib1]
    #[arg(long, value_parser = learner(), ignore_case = true)]
    pub algorithm: Option<Learner>,
    /// How far apart two values are [default: overlap]
    #[arg(long, value_parser = named::<Metric>(), ignore_case = true)]
    pub metric: Option<Metric>,
    /// Another metric for some columns, as in `3,5-7,age=numeric`; may be repeated
    #[arg(long, value_name = "COLUMNS=METRIC", value_parser = parse_feature_metric)]
    feature_metric: Vec<(String, Metric)>,
    /// Columns to leave out, as in `1,4-6,name`
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// How much each feature counts [default: gain-ratio]
    #[arg(long, value_parser = named::<Weighting>(), ignore_case = true)]
    pub weighting: Option<Weighting>,
    /// Your own weight for each feature, as in `1,0.5,2`
    #[arg(
        long,
        value_delimiter = ',',
        conflicts_with = "weighting",
        allow_negative_numbers = true
    )]
    weights: Option<Vec<f64>>,
    /// How a vote falls with distance: none, inverse, linear or exponential[:ALPHA[:BETA]] [default: none]
    #[arg(long)]
    pub decay: Option<Decay>,
    /// Under mvdm, jeffrey and jensen-shannon, compare values seen less often than this by overlap [default: 1]
    #[arg(long, value_name = "N")]
    pub min_frequency: Option<u32>,
    /// Let an identical training instance decide alone, whatever k is
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub exact_match: Option<bool>,
    /// Under tribl, how many features must match before k-NN takes over [default: 1]
    #[arg(long, value_name = "N")]
    pub tribl_depth: Option<usize>,
    /// Under ib2, how many of the first rows are stored untested [default: 1]
    #[arg(long, value_name = "N")]
    pub bootstrap: Option<usize>,
    /// Under igtree, keep each node's class counts; without them the model is smaller and gives no votes [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    node_counts: Option<bool>,
    /// Into how many bins a numeric feature is cut to find its weight [default: 20]
    #[arg(long, value_name = "N")]
    pub bins: Option<usize>,
    /// The order of the tree's levels: automatic, columns, a weighting, WEIGHTING/values, WEIGHTING*split-info,
    /// 1/values, 1/split-info, or columns as in `3,1,age` [default: automatic]
    #[arg(long, value_name = "ORDER")]
    feature_order: Option<String>,
    /// Keep only this many features, the first in that order
    #[arg(long, value_name = "N")]
    pub feature_limit: Option<usize>,
    /// Take the smallest weight off every weight, which widens their ratios
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub diversify: Option<bool>,
    /// Break the ties that remain at random, from this seed, rather than by class frequency
    #[arg(long, value_name = "SEED")]
    tie_seed: Option<u64>,
    /// Build this many separate tries, for DIMBL [default: 1, or one per worker under DIMBL]
    #[arg(long, value_name = "N")]
    segments: Option<usize>,
}

fn parse_feature_metric(text: &str) -> Result<(String, Metric), String> {
    let (features, metric) = text
        .rsplit_once('=')
        .ok_or("write the columns, `=` and a metric, as in 3,5-7=numeric")?;
    let metric = metric
        .parse()
        .map_err(|_| format!("{metric:?} is no metric; use one of {}", Metric::VARIANTS.join(", ")))?;
    Ok((features.to_string(), metric))
}

impl Learning {
    /// Changes whatever was given on the command line.
    pub fn apply(&self, options: Options, schema: &Schema, width: usize) -> Result<Options, EngineError> {
        if self.wants_cnns() {
            return refuse("cnns works with `train` and `classify` only, and from data; choose another algorithm");
        }
        let mut options = self.apply_plain(options);
        for (given, option, algorithm) in [
            (self.tribl_depth.is_some(), "--tribl-depth", Algorithm::Tribl),
            (self.bootstrap.is_some(), "--bootstrap", Algorithm::Ib2),
            (self.node_counts.is_some(), "--node-counts", Algorithm::IgTree),
        ] {
            if given && options.algorithm != algorithm {
                return refuse(format!(
                    "{option} is for {algorithm} only; add --algorithm {algorithm}, or leave it out"
                ));
            }
        }
        if let Some(order) = &self.feature_order {
            options.feature_order = match (order.parse(), schema.select(order, width)) {
                (Ok(FeatureOrder::Given(_)), columns) | (Err(_), columns @ Ok(_)) => FeatureOrder::Given(columns?),
                (named, _) => named?,
            };
        }
        let ignored = self.ignore.iter().map(|features| (features, Metric::Ignore));
        for (features, metric) in self
            .feature_metric
            .iter()
            .map(|(features, metric)| (features, *metric))
            .chain(ignored)
        {
            options.feature_metrics.extend(
                schema
                    .select(features, width)?
                    .into_iter()
                    .map(|feature| (feature, metric)),
            );
        }
        Ok(options)
    }

    /// Refuses bad options before any data is read.
    pub fn check(&self) -> Result<(), EngineError> {
        self.apply_plain(Options::default()).check()
    }

    /// The options given, as a grid that holds them fixed.
    pub fn grid(&self) -> Grid {
        Grid {
            weightings: self.weighting().into_iter().collect(),
            metrics: self.metric.into_iter().collect(),
            min_frequencies: self.min_frequency.into_iter().collect(),
            ks: self.k.into_iter().collect(),
            decays: self.decay.into_iter().collect(),
        }
    }

    fn weighting(&self) -> Option<Weighting> {
        self.weights
            .clone()
            .map(Weighting::Given)
            .or_else(|| self.weighting.clone())
    }

    pub fn wants_cnns(&self) -> bool {
        self.algorithm == Some(Learner::Cnns)
    }

    pub fn symbolic_algorithm(&self) -> Option<Algorithm> {
        if let Some(Learner::Symbolic(algorithm)) = self.algorithm {
            Some(algorithm)
        } else {
            None
        }
    }

    /// The two options that CNNS has too: k, and the columns to ignore.
    pub fn for_cnns(&self) -> Result<(Option<usize>, Vec<String>), EngineError> {
        let algorithm = self.algorithm.filter(|_| self.wants_cnns());
        if *self
            != (Learning {
                k: self.k,
                algorithm,
                ignore: self.ignore.clone(),
                ..Learning::default()
            })
        {
            return refuse("of the learning options, cnns takes only -k and --ignore; see those for vectors in --help");
        }
        Ok((self.k, self.ignore.clone()))
    }

    /// Makes the changes that do not depend on the columns.
    pub fn apply_plain(&self, base: Options) -> Options {
        Options {
            k: self.k.unwrap_or(base.k),
            algorithm: self.symbolic_algorithm().unwrap_or(base.algorithm),
            metric: self.metric.unwrap_or(base.metric),
            weighting: self.weighting().unwrap_or(base.weighting),
            decay: self.decay.unwrap_or(base.decay),
            min_frequency: self.min_frequency.unwrap_or(base.min_frequency),
            exact_match: self.exact_match.unwrap_or(base.exact_match),
            tribl_depth: self.tribl_depth.unwrap_or(base.tribl_depth),
            bootstrap: self.bootstrap.unwrap_or(base.bootstrap),
            node_counts: self.node_counts.unwrap_or(base.node_counts),
            bins: self.bins.unwrap_or(base.bins),
            feature_limit: self.feature_limit.or(base.feature_limit),
            diversify: self.diversify.unwrap_or(base.diversify),
            tie_seed: self.tie_seed.or(base.tie_seed),
            segments: self.segments.unwrap_or(base.segments),
            ..base
        }
    }
}
