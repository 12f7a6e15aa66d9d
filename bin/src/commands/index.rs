//! `nimbl index`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::vectors::{Index, IndexModel};
use nimbl::{Error, Pattern};

use crate::arguments::{Indexing, Parallel, Purpose, VectorReading, outputs_apart_from};
use crate::terminal::{count, progress, say_done};

/// Build an index of vectors, for `nimbl search`
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl index embeddings.npy --distance cosine -o embeddings.index")]
pub struct Arguments {
    /// The vectors: .npy, .fvecs, svmlight rows or a table of numbers. Each one's id is its row, counted from 0
    vectors: PathBuf,
    /// Where to save the index
    #[arg(short, long, value_name = "INDEX")]
    output: PathBuf,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    reading: VectorReading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.parallel.start(Pattern::Mumbl)?;
    let output = outputs_apart_from([&arguments.vectors])?.create(&arguments.output)?;
    let started = Instant::now();
    let spinner = progress("indexing", None);
    let (data, options) = arguments.indexing.read(
        &arguments.vectors,
        arguments.reading.options(),
        Purpose::Searching,
        &spinner,
    )?;
    let index = IndexModel::build(&data.vectors, &options).map_err(|error| data.locate(error))?;
    let index = Index::from(index.with_columns(data.columns));
    index.save_to(output)?;
    drop(spinner);
    let vectors = count(index.model().len(), "vector", "vectors");
    let buckets = count(index.model().buckets(), "bucket", "buckets");
    say_done(format_args!("indexed {vectors} in {buckets}"), started);
    Ok(())
}
