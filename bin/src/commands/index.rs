//! `nimbl index`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::ProgressBar;
use nimbl::files::{IdFile, Input, VectorData, VectorOptions};
use nimbl::vectors::{Index, IndexModel};
use nimbl::{EngineError, Error, Pattern};

use crate::arguments::{Indexing, Parallel, Purpose, VectorReading, outputs_apart_from};
use crate::terminal::{count, progress, say, say_done, say_notes};

/// Build an index of vectors, for `nimbl search`
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl index embeddings.npy --distance cosine -o embeddings.index")]
pub struct Arguments {
    /// The vectors: .npy, .fvecs, svmlight rows or a table of numbers
    vectors: PathBuf,
    /// Where to save the index
    #[arg(short, long, value_name = "INDEX")]
    output: PathBuf,
    /// Their ids, integers or strings: one on each line, or a .npy file. By default an id is a row, counted from 0
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// A few hundred queries like those to come, so that even single ones reach the recall
    #[arg(long, value_name = "QUERIES")]
    calibrate: Option<PathBuf>,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    reading: VectorReading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.parallel.start(Pattern::Mumbl)?;
    let inputs = [&arguments.vectors]
        .into_iter()
        .chain(&arguments.ids)
        .chain(&arguments.calibrate);
    let output = outputs_apart_from(inputs)?.create(&arguments.output)?;
    let ids = arguments.ids.as_ref().map(Input::open).transpose()?;
    let examples = arguments.calibrate.as_ref().map(Input::open).transpose()?;
    let started = Instant::now();
    let spinner = progress("indexing", None);
    let (data, options) = arguments.indexing.read(
        &arguments.vectors,
        arguments.reading.options(),
        Purpose::Searching,
        &spinner,
    )?;
    let ids = ids
        .map(|input| IdFile::read(input, None, Some(data.vectors.len())))
        .transpose()?;
    if let Some(file) = &ids {
        spinner.suspend(|| say(file));
    }
    let built = match &ids {
        Some(file) => IndexModel::build_with_ids(&data.vectors, &file.ids, &options),
        None => IndexModel::build(&data.vectors, &options),
    };
    let index = built.map_err(|error| locate(error, &data, ids.as_ref()))?;
    let index = Index::from(index.with_columns(data.columns));
    if let Some(examples) = examples {
        calibrate(&index, examples, &arguments.reading.options(), &spinner)?;
    }
    index.save_to(output)?;
    drop(spinner);
    let vectors = count(index.model().len(), "vector", "vectors");
    let buckets = count(index.model().buckets(), "bucket", "buckets");
    say_done(format_args!("indexed {vectors} in {buckets}"), started);
    Ok(())
}

/// Gives an error about new vectors the name of the file that is at fault.
pub fn locate(error: EngineError, vectors: &VectorData, ids: Option<&IdFile>) -> Error {
    match (&error, ids) {
        (EngineError::RepeatedId { .. } | EngineError::Length { .. }, Some(ids)) => ids.locate(error).into(),
        _ => vectors.locate(error).into(),
    }
}

/// Calibrates an index on a file of example queries.
pub fn calibrate(index: &Index, examples: Input, read: &VectorOptions, spinner: &ProgressBar) -> Result<(), Error> {
    let model = index.model();
    let examples = VectorData::read_for(examples, read, &model)?;
    say_notes(&examples.notes, spinner);
    index.replace(
        model
            .calibrated(&examples.vectors)
            .map_err(|error| examples.locate(error))?,
    );
    Ok(())
}
