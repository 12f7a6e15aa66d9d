//! The options that shape a model.

use clap::Args;
use clap::builder::PossibleValuesParser;
use nimbl::{Algorithm, Decay, EngineError, FeatureOrder, Grid, Metric, Options, Schema, Weighting};
use strum::VariantNames;

use super::named;

/// The algorithm that works on vectors, and so has a model of another kind.
const CNNS: &str = "cnns";

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Learning (a model remembers these)")]
pub struct Learning {
    /// How many of the nearest distances vote [default: 1]
    #[arg(short)]
    k: Option<usize>,
    /// How instances are stored and searched [default: ib1]
    #[arg(long, value_parser = PossibleValuesParser::new(Algorithm::VARIANTS.iter().chain([&CNNS])), ignore_case = true)]
    algorithm: Option<String>,
    /// How far apart two values are [default: overlap]
    #[arg(long, value_parser = named::<Metric>(), ignore_case = true)]
    metric: Option<Metric>,
    /// Another metric for some features, counted from 1, as in `3,5-7=numeric`; may be repeated
    #[arg(long, value_name = "FEATURES=METRIC", value_parser = parse_feature_metric)]
    feature_metric: Vec<(String, Metric)>,
    /// Features to leave out, as in `1,4-6`
    #[arg(long, value_name = "FEATURES")]
    ignore: Vec<String>,
    /// How much each feature counts [default: gain-ratio]
    #[arg(long, value_parser = named::<Weighting>(), ignore_case = true)]
    weighting: Option<Weighting>,
    /// Your own weight for each feature, as in `1,0.5,2`
    #[arg(long, value_delimiter = ',', conflicts_with = "weighting", allow_negative_numbers = true)]
    weights: Option<Vec<f64>>,
    /// How a vote falls with distance: none, inverse, linear or exponential[:ALPHA[:BETA]] [default: none]
    #[arg(long)]
    decay: Option<Decay>,
    /// Under mvdm, jeffrey and jensen-shannon, compare values seen less often than this by overlap [default: 1]
    #[arg(long, value_name = "N")]
    min_frequency: Option<u32>,
    /// Let an identical training instance decide alone, whatever k is
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    exact_match: Option<bool>,
    /// Under tribl, how many features must match before k-NN takes over [default: 1]
    #[arg(long, value_name = "N")]
    tribl_depth: Option<usize>,
    /// Under ib2, how many of the first rows are stored untested [default: 1]
    #[arg(long, value_name = "N")]
    bootstrap: Option<usize>,
    /// Under igtree, keep each node's class counts; without them the model is smaller and gives no votes [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    node_counts: Option<bool>,
    /// Into how many bins a numeric feature is cut to find its weight [default: 20]
    #[arg(long, value_name = "N")]
    bins: Option<usize>,
    /// The order of the tree's levels: automatic, columns, a weighting, WEIGHTING/values, WEIGHTING*split-info,
    /// 1/values, 1/split-info, or column numbers as in `3,1,2` [default: automatic]
    #[arg(long, value_name = "ORDER")]
    feature_order: Option<FeatureOrder>,
    /// Keep only this many features, the first in that order
    #[arg(long, value_name = "N")]
    feature_limit: Option<usize>,
    /// Take the smallest weight off every weight, which widens their ratios
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    diversify: Option<bool>,
    /// Break the ties that remain at random, from this seed, rather than by class frequency
    #[arg(long, value_name = "SEED")]
    tie_seed: Option<u64>,
    /// Build this many separate tries, for DIMBL [default: 1, or one per worker under DIMBL]
    #[arg(long, value_name = "N")]
    segments: Option<usize>,
}

fn parse_feature_metric(text: &str) -> Result<(String, Metric), String> {
    let (features, metric) =
        text.rsplit_once('=').ok_or("write the features, `=` and a metric, as in 3,5-7=numeric")?;
    let metric =
        metric.parse().map_err(|_| format!("{metric:?} is no metric; use one of {}", Metric::VARIANTS.join(", ")))?;
    Ok((features.to_string(), metric))
}

impl Learning {
    /// Changes whatever was given on the command line.
    pub fn apply(&self, options: Options, schema: &Schema, width: usize) -> Result<Options, EngineError> {
        if self.wants_cnns() {
            return Err(EngineError::Options(
                "cnns works with `train` and `classify` only, and from data; choose another algorithm".into(),
            ));
        }
        let mut options = self.apply_plain(options);
        if let Some(FeatureOrder::Given(columns)) = &self.feature_order {
            let numbers: Vec<_> = columns.iter().map(|column| (column + 1).to_string()).collect();
            options.order = FeatureOrder::Given(schema.select(&numbers.join(","), width)?);
        }
        let ignored = self.ignore.iter().map(|features| (features, Metric::Ignore));
        for (features, metric) in
            self.feature_metric.iter().map(|(features, metric)| (features, *metric)).chain(ignored)
        {
            options
                .feature_metrics
                .extend(schema.select(features, width)?.into_iter().map(|feature| (feature, metric)));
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
        self.weights.clone().map(Weighting::Given).or_else(|| self.weighting.clone())
    }

    pub fn wants_cnns(&self) -> bool {
        self.algorithm.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(CNNS))
    }

    /// The two options that CNNS has too: k, and the columns to ignore.
    pub fn for_cnns(&self) -> Result<(Option<usize>, Vec<String>), EngineError> {
        let algorithm = self.algorithm.clone().filter(|_| self.wants_cnns());
        let alone = *self == Learning { k: self.k, algorithm, ignore: self.ignore.clone(), ..Learning::default() };
        let refusal = || {
            EngineError::Options(
                "of the learning options, cnns takes only -k and --ignore; see those for vectors in --help".into(),
            )
        };
        alone.then(|| (self.k, self.ignore.clone())).ok_or_else(refusal)
    }

    fn apply_plain(&self, base: Options) -> Options {
        Options {
            k: self.k.unwrap_or(base.k),
            algorithm: self.algorithm.as_ref().and_then(|name| name.parse().ok()).unwrap_or(base.algorithm),
            metric: self.metric.unwrap_or(base.metric),
            weighting: self.weighting().unwrap_or(base.weighting),
            decay: self.decay.unwrap_or(base.decay),
            min_frequency: self.min_frequency.unwrap_or(base.min_frequency),
            exact_match: self.exact_match.unwrap_or(base.exact_match),
            tribl_depth: self.tribl_depth.unwrap_or(base.tribl_depth),
            bootstrap: self.bootstrap.unwrap_or(base.bootstrap),
            node_counts: self.node_counts.unwrap_or(base.node_counts),
            bins: self.bins.unwrap_or(base.bins),
            order: self.feature_order.clone().unwrap_or(base.order),
            feature_limit: self.feature_limit.or(base.feature_limit),
            diversify: self.diversify.unwrap_or(base.diversify),
            tie_seed: self.tie_seed.or(base.tie_seed),
            segments: self.segments.unwrap_or(base.segments),
            ..base
        }
    }
}
