//! `nimbl cluster`.

use std::path::PathBuf;

use clap::Args;
use nimbl::files::{ArrayWriter, Output, plot_clusters};
use nimbl::{Clustering, Error, Pattern};

use crate::arguments::{Indexing, Parallel, Purpose, VectorReading};
use crate::terminal::{count, progress, say};

/// Cluster vectors or the rows of a table with TSK, which follows clusters of any shape and density
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl cluster measurements.csv --ignore name -o labels.txt --plot clusters.svg")]
pub struct Arguments {
    /// A table of numbers, or .npy, .fvecs or svmlight rows
    data: PathBuf,
    /// Where to write each row's cluster, from 0: a NumPy array if the name ends in .npy, else a line for each row
    #[arg(short, long, value_name = "LABELS", default_value = "-")]
    output: PathBuf,
    /// Where to draw the clusters and their representatives
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    reading: VectorReading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.parallel.start(Pattern::Mumbl)?;
    let mut labels = ArrayWriter::create(&arguments.output, &[&arguments.data])?;
    let plot = arguments.plot.as_ref().map(|path| Output::create_apart_from(path, &[&arguments.data])).transpose()?;
    let spinner = progress("clustering", None);
    let (data, options) =
        arguments.indexing.read(&arguments.data, arguments.reading.options(), Purpose::Clustering, &spinner)?;
    let clustering = Clustering::new(&data.vectors, &options).map_err(|error| data.locate(error))?;
    plot.map_or(Ok(()), |plot| plot_clusters(&clustering, plot))?;
    drop(spinner);
    labels.write(clustering.labels.iter().map(|&label| [i64::from(label)]))?;
    labels.commit(None)?;

    let mut sizes = vec![0; clustering.clusters];
    clustering.labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
    let standardised = if options.standardise { ", after standardising" } else { "" };
    say(format_args!(
        "{} of {} rows{standardised}",
        count(clustering.clusters, "cluster", "clusters"),
        sizes.join(", ")
    ));
    Ok(())
}
