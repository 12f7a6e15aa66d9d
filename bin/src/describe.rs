//! A model's options in words.

use std::io::{self, Write};

use nimbl::{Algorithm, FeatureOrder, Metric, Options, Schema, Weighting};

pub fn describe_options(options: &Options, schema: &Schema, output: &mut impl Write) -> io::Result<()> {
    let own = match options.algorithm {
        Algorithm::Tribl => format!(" (depth {})", options.tribl_depth),
        Algorithm::Ib2 => format!(" (bootstrap {})", options.bootstrap),
        Algorithm::IgTree => format!(
            " ({} node counts)",
            if options.node_counts { "with" } else { "without" }
        ),
        Algorithm::Ib1 | Algorithm::Tribl2 => String::new(),
    };
    writeln!(output, "algorithm   {}{own}", options.algorithm)?;
    writeln!(output, "k           {}", options.k)?;
    writeln!(
        output,
        "metric      {} (minimum frequency {})",
        options.metric, options.min_frequency
    )?;
    writeln!(
        output,
        "weighting   {}{}",
        options.weighting,
        if options.diversify { " (diversified)" } else { "" }
    )?;
    writeln!(output, "bins        {}", options.bins)?;
    writeln!(output, "order       {}", order(options, schema))?;
    writeln!(output, "decay       {}", options.decay)?;
    writeln!(output, "exact match {}", options.exact_match)?;
    let ties = options
        .tie_seed
        .map_or("by class frequency".into(), |seed| format!("at random (seed {seed})"));
    writeln!(output, "ties        {ties}")
}

/// The feature order as the runner takes it: by columns, the class among them.
fn order(options: &Options, schema: &Schema) -> String {
    match &options.feature_order {
        FeatureOrder::Given(features) => list(features.iter().map(|&feature| schema.column_number(feature))),
        order => order.to_string(),
    }
}

fn list(items: impl Iterator<Item: ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

/// The options that tuning chooses, as the runner takes them.
pub fn tuned_flags(options: &Options) -> String {
    let Options {
        k,
        metric,
        min_frequency,
        decay,
        ..
    } = options;
    let weighting = match &options.weighting {
        Weighting::Given(weights) => format!("--weights {}", list(weights.iter())),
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
    let usual = Options::default();
    let others = [
        (options.algorithm != usual.algorithm).then(|| format!("--algorithm {}", options.algorithm)),
        (options.tribl_depth != usual.tribl_depth).then(|| format!("--tribl-depth {}", options.tribl_depth)),
        (options.bootstrap != usual.bootstrap).then(|| format!("--bootstrap {}", options.bootstrap)),
        (!options.node_counts).then(|| "--node-counts=false".into()),
        options.exact_match.then(|| "--exact-match".into()),
        (options.bins != usual.bins).then(|| format!("--bins {}", options.bins)),
        options.tie_seed.map(|seed| format!("--tie-seed {seed}")),
        options.diversify.then(|| "--diversify".into()),
        options.feature_limit.map(|limit| format!("--feature-limit {limit}")),
        (options.feature_order != usual.feature_order).then(|| format!("--feature-order '{}'", order(options, schema))),
    ];
    let exceptions = options.feature_metrics.iter().map(|(&feature, metric)| match metric {
        Metric::Ignore => format!("--ignore {}", schema.column_number(feature)),
        metric => format!("--feature-metric {}={metric}", schema.column_number(feature)),
    });
    others
        .into_iter()
        .flatten()
        .chain(exceptions)
        .fold(tuned_flags(options), |words, word| words + " " + &word)
}
