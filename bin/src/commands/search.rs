//! `nimbl search`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::Error;
use nimbl::files::ArrayWriter;
use nimbl::files::{Input, Output};
use nimbl::vectors::{Effort, Index, Search};

use crate::arguments::{Sharing, VectorReading, outputs_apart_from};
use crate::terminal::{count, progress, say, say_speed, warn};

/// Find the nearest indexed vectors of each query
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl search embeddings.index queries.npy -k 10 --recall 0.99 -o ids.npy")]
pub struct Arguments {
    /// An index made by `nimbl index`
    index: PathBuf,
    /// The queries: .npy, .fvecs, svmlight rows or a table of numbers
    queries: PathBuf,
    /// How many neighbours to find for each
    #[arg(short, default_value_t = 10)]
    k: usize,
    /// The share of the true neighbours to find, on average
    #[arg(long, default_value_t = Effort::RECALL, group = "effort")]
    recall: f64,
    /// Find the true neighbours
    #[arg(long, group = "effort")]
    exact: bool,
    /// Search this many buckets, whatever the recall
    #[arg(long, value_name = "N", group = "effort", hide_short_help = true)]
    probes: Option<usize>,
    /// Where to write the ids, nearest first: a NumPy array if the name ends in .npy, else a line for each query
    #[arg(short, long, value_name = "IDS", default_value = "-")]
    output: PathBuf,
    /// Where to write their distances, in the same way
    #[arg(long, value_name = "FILE")]
    distances: Option<PathBuf>,
    #[command(flatten)]
    reading: VectorReading,
    #[command(flatten)]
    sharing: Sharing,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let search = Search {
        k: arguments.k,
        effort: Effort::of(arguments.exact, arguments.probes, arguments.recall),
    };
    search.check()?;
    let queries = Input::open(&arguments.queries)?;
    let mut outputs = outputs_apart_from([&arguments.index, &arguments.queries])?;
    let mut ids = ArrayWriter::create(&arguments.output, &mut outputs)?;
    let mut distances = arguments
        .distances
        .as_ref()
        .map(|path| ArrayWriter::create(path, &mut outputs))
        .transpose()?;
    let workers = arguments.sharing.start()?;
    let mut index = Index::open(&arguments.index)?;
    if let Some(instructions) = arguments.sharing.instructions {
        index = index.model().with_instructions(instructions)?.into();
    }
    let index = index.with_workers(workers)?;

    let started = Instant::now();
    let spinner = progress("searching", None);
    let mut rows = 0;
    for batch in index.search_file(queries, &arguments.reading.options(), search)? {
        let (warnings, answers) = batch?;
        warn(&warnings, &spinner);
        spinner.suspend(|| {
            ids.write(
                answers
                    .iter()
                    .map(|answer| answer.iter().map(|found| i64::from(found.id))),
            )
        })?;
        if let Some(distances) = &mut distances {
            distances.write(answers.iter().map(|answer| answer.iter().map(|found| found.distance)))?;
        }
        rows += answers.len();
        spinner.set_message(count(rows, "query", "queries"));
    }
    let width = Some(search.k.min(index.model().len()));
    let ids = ids.finish(width)?;
    let distances = distances.map(|distances| distances.finish(width)).transpose()?;
    Output::commit_all([ids].into_iter().chain(distances))?;
    drop(spinner);
    match index.model().settings_for(search)?.0 {
        Some(probes) => say(format_args!(
            "probed {probes} of {}",
            count(index.model().buckets(), "bucket", "buckets")
        )),
        None => say("the search was exact"),
    }
    say_speed("answered", rows, ("query", "queries"), started);
    Ok(())
}
