//! What a command starts from: a saved model, one learned from data, or the data itself.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use nimbl::files::{Input, Kind, Origin, Output, Reader, Training, VectorOptions, Verify, kind_of};
use nimbl::vectors::{CnnsClassifier, CnnsModel};
use nimbl::{Classifier, Dataset, Error, Loading, Options, Workers};

use crate::arguments::{Indexing, Learning, Purpose, Reading};
use crate::terminal::{progress, refuse, say_note, say_notes};

#[derive(Args)]
pub struct ModelArguments {
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    pub reading: Reading,
    /// About the most memory for training, as in `2G`; the rest goes to disk [default: half of what the process may use]
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes, help_heading = "Large data")]
    memory: Option<usize>,
    /// Open a saved model without reading it through; damage to it can then give wrong answers
    #[arg(long, help_heading = "Large data")]
    no_verify: bool,
}

fn parse_bytes(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .ok()
        .and_then(|bytes| usize::try_from(bytes).ok());
    bytes
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or_else(|| "give a size of at least 1M, such as 500M or 2G".into())
}

pub enum Learned {
    Symbolic(Classifier),
    Cnns(CnnsClassifier),
}

impl ModelArguments {
    /// Opens or trains the model. What does not fit in memory goes
    /// beside the `output`, since the temporary folder is often memory too.
    pub fn learn(&self, path: &Path, output: &Output, workers: Workers) -> Result<Learned, Error> {
        let spinner = progress("learning", None);
        let kind = kind_of(path);
        let verify = if self.no_verify { Verify::Manifest } else { Verify::All };
        let trains_cnns = kind.is_none() && self.learning.wants_cnns;
        self.indexing.check_unused(trains_cnns)?;
        if trains_cnns || kind == Some(Kind::Cnns) {
            let model = if trains_cnns {
                self.train_cnns(path, &spinner)?
            } else {
                self.open_cnns(path, verify)?
            };
            return CnnsClassifier::from(model).with_workers(workers).map(Learned::Cnns);
        }
        let scratch = output.folder().map(Path::to_path_buf);
        let loading = Loading {
            read: self.reading.options()?,
            memory: self.memory,
            scratch,
            verify,
            workers,
        };
        let given = self.learning.given()?;
        Classifier::load(path, &loading, &given, |note| say_note(&note, &spinner)).map(Learned::Symbolic)
    }

    fn train_cnns(&self, path: &Path, spinner: &ProgressBar) -> Result<CnnsModel, Error> {
        let (k, ignore) = self.learning.for_cnns()?;
        let read = self.reading.for_vectors();
        if self.memory.is_some() {
            refuse("cnns holds all its vectors in memory; leave --memory out")?;
        }
        let read = VectorOptions { ignore, ..read };
        let (data, options) = self.indexing.read(path, read, Purpose::Classifying, spinner)?;
        let model = CnnsModel::train(&data.vectors, &data.classes, k, &options).map_err(|error| data.locate(error))?;
        Ok(model.with_columns(data.columns))
    }

    fn open_cnns(&self, path: &Path, verify: Verify) -> Result<CnnsModel, Error> {
        let (k, ignore) = self.learning.for_cnns()?;
        if !ignore.is_empty() {
            refuse("a CNNS model keeps its columns; train it again to ignore others")?;
        }
        let saved = CnnsClassifier::open_with(path, verify)?.model();
        Ok(saved.with_k(k.unwrap_or(saved.k()))?)
    }
}

/// Reads files as one data set, and says what was recognised. Returns it with the options for it.
pub fn read_whole(
    paths: &[PathBuf],
    reading: &Reading,
    learning: &Learning,
    spinner: &ProgressBar,
) -> Result<(Dataset, Origin, Options), Error> {
    let inputs = paths.iter().map(Input::open).collect::<Result<Vec<_>, _>>()?;
    let training = Reader::training_from(inputs, &reading.options()?)?;
    let recognised = training.options();
    let Training { dataset, origin, .. } = training;
    let options = learning.given()?.apply(recognised, &dataset.schema, dataset.width())?;
    say_notes(&origin.notes(&options), spinner);
    Ok((dataset, origin, options))
}
