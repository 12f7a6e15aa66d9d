//! `nimbl info`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use nimbl::files::Output;
use nimbl::{Classifier, Error, Model};

use crate::terminal::count;

/// Verify a saved model, and show its options, its size and its features
#[derive(Args)]
pub struct Arguments {
    /// The model
    file: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let classifier = Classifier::open(&arguments.file)?;
    let mut output = Output::create("-")?;
    output.write_with(|output| describe(classifier.model(), output))?;
    Ok(output.commit()?)
}

fn describe(model: &Model, output: &mut impl Write) -> io::Result<()> {
    let options = model.options();
    writeln!(output, "algorithm   {}", options.algorithm)?;
    writeln!(output, "k           {}", options.k)?;
    writeln!(output, "metric      {} (minimum frequency {})", options.metric, options.min_frequency)?;
    writeln!(output, "weighting   {}", options.weighting)?;
    writeln!(output, "decay       {}", options.decay)?;
    writeln!(output, "exact match {}", options.exact_match)?;
    writeln!(output, "instances   {}", model.instances())?;
    writeln!(output, "classes     {} (entropy {:.4} bits)", model.classes().len(), model.entropy())?;
    let sizes = model.segment_sizes();
    match model.tree_size() {
        Some(nodes) => writeln!(output, "stored      {}", count(nodes, "node", "nodes"))?,
        None => writeln!(
            output,
            "stored      {} in {}",
            count(sizes.iter().sum(), "vector", "vectors"),
            count(sizes.len(), "segment", "segments")
        )?,
    }

    writeln!(output, "\nfeature  metric            values      weight  level  name")?;
    for (index, feature) in model.features().iter().enumerate() {
        let level = feature.level.map_or("-".to_string(), |level| (level + 1).to_string());
        let name = model.schema().feature_names.get(index).map_or("", String::as_str);
        let line = format!(
            "{:>7}  {:<14} {:>9} {:>11.6} {level:>6}  {name}",
            index + 1,
            feature.metric,
            feature.statistics.values,
            feature.weight
        );
        writeln!(output, "{}", line.trim_end())?;
    }
    Ok(())
}
