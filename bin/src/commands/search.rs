//! `nimbl search`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::Error;
use nimbl::files::{ArrayWriter, IdFile, Input, Output, is_array};
use nimbl::vectors::{Effort, Filter, IdKind, Index, IndexModel, Recall, Request};

use crate::arguments::{Sharing, VectorReading, outputs_apart_from};
use crate::terminal::{count, progress, refuse, say, say_speed, warn};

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
    /// Find all vectors within this distance instead. Under the dot product, all with at least this product
    #[arg(long, value_name = "R", conflicts_with = "k", allow_negative_numbers = true)]
    radius: Option<f64>,
    /// The only ids that may be returned: one on each line, or a .npy file
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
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

impl Arguments {
    /// What is asked of an index, if that can be written to the outputs.
    fn request(&self, index: &IndexModel) -> Result<Request, Error> {
        if self.radius.is_some()
            && [&self.output]
                .into_iter()
                .chain(&self.distances)
                .any(|path| is_array(path))
        {
            refuse(
                "queries have unequal numbers of matches within a radius, which a .npy file cannot hold; \
                 write to a .txt file",
            )?;
        }
        if index.id_kind() == Some(IdKind::Strings) && is_array(&self.output) {
            refuse("the ids of this index are strings, and a .npy file takes only numbers; write them to a .txt file")?;
        }
        let wanted = self.radius.map_or(Request::nearest(self.k), Request::within);
        let mut request = wanted.with_effort(Effort::of(self.exact, self.probes, self.recall));
        if let Some(path) = &self.allow {
            let file = IdFile::read(Input::open(path)?, index.id_kind(), None)?;
            index.check_kind(&file.ids).map_err(|error| file.locate(error))?;
            say(&file);
            request.allow = Some(Filter::new(file.ids));
        }
        Ok(request)
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let queries = Input::open(&arguments.queries)?;
    let inputs = [&arguments.index, &arguments.queries]
        .into_iter()
        .chain(&arguments.allow);
    let mut outputs = outputs_apart_from(inputs)?;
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
    let request = arguments.request(&index.model())?;
    let searched = index.model().view(&request, 0)?.len();
    if request.allow.is_some() {
        say(format_args!(
            "the filter allows {}",
            count(searched, "vector", "vectors")
        ));
    }

    let started = Instant::now();
    let spinner = progress("searching", None);
    let mut rows = 0;
    let mut recall = Recall::Unmeasured;
    for batch in index.search_file(queries, &arguments.reading.options(), request)? {
        let (warnings, answers) = batch?;
        warn(&warnings, &spinner);
        spinner.suspend(|| ids.write_ids(answers.iter().map(|matches| matches.map(|found| found.id))))?;
        if let Some(distances) = &mut distances {
            distances.write(answers.iter().map(|matches| matches.map(|found| found.distance)))?;
        }
        rows += answers.len();
        recall = answers.recall();
        spinner.set_message(count(rows, "query", "queries"));
    }
    let width = Some(arguments.k.min(searched));
    let ids = ids.finish(width)?;
    let distances = distances.map(|distances| distances.finish(width)).transpose()?;
    Output::commit_all([ids].into_iter().chain(distances))?;
    drop(spinner);
    say_recall(recall, arguments.probes, &index.model());
    say_speed("answered", rows, ("query", "queries"), started);
    Ok(())
}

fn say_recall(recall: Recall, probes: Option<usize>, index: &IndexModel) {
    match (recall, probes) {
        (Recall::Exact, _) => say("the search was exact"),
        (Recall::Measured { recall, queries }, _) => {
            say(format_args!(
                "measured a recall of {recall:.3} on {queries} of the queries"
            ));
        }
        (_, Some(probes)) => say(format_args!(
            "probed {probes} of {}",
            count(index.buckets(), "bucket", "buckets")
        )),
        _ => say("the queries were too few to measure the recall on, so each got the effort that it seemed to need"),
    }
}
