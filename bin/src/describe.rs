//! A model's options as the flags that would give them.

use nimbl::options::{Declaration, Given, Value, column_order};
use nimbl::{GivenOptions, Metric, Options, Schema, Weighting};

use crate::terminal::flag;

/// The options that [`tuned_flags`] shows, and `segments`, which changes no answer.
const NOT_LISTED: [&str; 6] = ["k", "metric", "min_frequency", "weighting", "decay", "segments"];
/// The order in which the others are listed. Any that is not named here follows.
const LISTED_FIRST: [&str; 9] = [
    "algorithm",
    "tribl_depth",
    "bootstrap",
    "node_counts",
    "exact_match",
    "bins",
    "tie_seed",
    "diversify",
    "feature_limit",
];

/// The options that tuning chooses.
pub fn tuned_flags(options: &Options) -> String {
    let Options {
        k,
        metric,
        min_frequency,
        decay,
        ..
    } = options;
    let weighting = match &options.weighting {
        Weighting::Given(weights) => format!("--weights {}", Value::Numbers(weights.clone())),
        weighting => format!("--weighting {weighting}"),
    };
    let frequency = if *min_frequency > 1 {
        format!(" --min-frequency {min_frequency}")
    } else {
        String::new()
    };
    format!("-k {k} --metric {metric}{frequency} {weighting} --decay {decay}")
}

/// Those, and any others that are not the default.
pub fn flags_for(options: &Options, schema: &Schema) -> String {
    let mut others = GivenOptions::declarations();
    others.retain(|option| !NOT_LISTED.contains(&option.name));
    let rank = |option: &Declaration<_>| LISTED_FIRST.iter().position(|&name| name == option.name);
    others.sort_by_key(|option| rank(option).unwrap_or(usize::MAX));

    let given = GivenOptions::from(options.clone());
    let mut flags = vec![tuned_flags(options)];
    for option in others {
        let Some(value) = (option.get)(&given).filter(|value| *value != option.default) else {
            continue;
        };
        let flag = flag(option.name);
        flags.push(match value {
            _ if option.name == "feature_order" => format!("{flag} '{}'", column_order(&options.feature_order, schema)),
            Value::Flag(true) => flag,
            Value::Flag(false) => format!("{flag}=false"),
            value => format!("{flag} {value}"),
        });
    }
    for (&feature, metric) in &options.feature_metrics {
        let column = schema.column_number(feature);
        flags.push(match metric {
            Metric::Ignore => format!("--ignore {column}"),
            metric => format!("--feature-metric {column}={metric}"),
        });
    }
    flags.join(" ")
}
