//! The options by name, for a front end that offers them all.
//!
//! ```
//! use nimbl::options::{Given, Value};
//! use nimbl::{GivenOptions, Options};
//!
//! let mut given = GivenOptions::default();
//! let k = GivenOptions::declarations().into_iter().find(|option| option.name == "k").unwrap();
//! assert_eq!(k.default, Value::Whole(1));
//! (k.set)(&mut given, Value::Whole(5))?;
//! assert_eq!(given.over(Options::default()).k, 5);
//! assert!((k.set)(&mut given, Value::Flag(true)).is_err());
//! # Ok::<(), nimbl::Error>(())
//! ```

use std::io::{self, Write};

pub use nimbl_engine::options::{Declaration, Given, Help, Value, ValueKind, names_of};

use crate::{Algorithm, FeatureOrder, Options, Schema};

/// Writes a model's options for people, one on each line.
pub fn describe(options: &Options, schema: &Schema, output: &mut dyn Write) -> io::Result<()> {
    let detail = match options.algorithm {
        Algorithm::Tribl => format!(" (depth {})", options.tribl_depth),
        Algorithm::Ib2 => format!(" (bootstrap {})", options.bootstrap),
        Algorithm::IgTree if options.node_counts => " (with node counts)".into(),
        Algorithm::IgTree => " (without node counts)".into(),
        _ => String::new(),
    };
    let diversified = if options.diversify { " (diversified)" } else { "" };
    let ties = match options.tie_seed {
        Some(seed) => format!("at random (seed {seed})"),
        None => "by class frequency".into(),
    };
    writeln!(output, "algorithm   {}{detail}", options.algorithm)?;
    writeln!(output, "k           {}", options.k)?;
    writeln!(
        output,
        "metric      {} (minimum frequency {})",
        options.metric, options.min_frequency
    )?;
    writeln!(output, "weighting   {}{diversified}", options.weighting)?;
    writeln!(output, "bins        {}", options.bins)?;
    writeln!(output, "order       {}", column_order(&options.feature_order, schema))?;
    writeln!(output, "decay       {}", options.decay)?;
    writeln!(output, "exact match {}", options.exact_match)?;
    writeln!(output, "ties        {ties}")
}

/// A feature order as [`GivenOptions::column_order`](crate::GivenOptions::column_order) takes it.
pub fn column_order(order: &FeatureOrder, schema: &Schema) -> String {
    let FeatureOrder::Given(features) = order else {
        return order.to_string();
    };
    let columns = features
        .iter()
        .map(|&feature| schema.column_number(feature).to_string());
    columns.collect::<Vec<_>>().join(",")
}
