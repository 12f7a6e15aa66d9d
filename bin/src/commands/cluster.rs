//! `nimbl cluster`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::files::Output;
use nimbl::files::{ArrayWriter, plot_clusters};
use nimbl::vectors::Clustering;
use nimbl::{Error, Pattern};

use crate::arguments::{Indexing, Parallel, Purpose, VectorReading, outputs_apart_from};
use crate::terminal::{count, progress, say_done};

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
    let mut outputs = outputs_apart_from([&arguments.data])?;
    let mut labels = ArrayWriter::create(&arguments.output, &mut outputs)?;
    let mut plot = arguments.plot.as_ref().map(|path| outputs.create(path)).transpose()?;
    let started = Instant::now();
    let spinner = progress("clustering", None);
    let (data, options) = arguments.indexing.read(
        &arguments.data,
        arguments.reading.options(),
        Purpose::Clustering,
        &spinner,
    )?;
    let clustering = Clustering::new(&data.vectors, &options).map_err(|error| data.locate(error))?;
    if let Some(plot) = &mut plot {
        plot_clusters(&clustering, plot)?;
    }
    drop(spinner);
    labels.write(clustering.labels.iter().map(|&label| [i64::from(label)]))?;
    Output::commit_all([labels.finish(None)?].into_iter().chain(plot))?;

    let mut sizes = vec![0; clustering.clusters];
    clustering.labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
    let clusters = count(clustering.clusters, "cluster", "clusters");
    let standardised = if options.standardise {
        " after standardising"
    } else {
        ""
    };
    let rows = if clustering.labels.len() == 1 { "row" } else { "rows" };
    say_done(
        format_args!("found {clusters} of {} {rows}{standardised}", sizes.join(", ")),
        started,
    );
    Ok(())
}
