//! The model that `train` and `classify` start from: a saved one, or one learned from data.

use std::path::Path;

use clap::Args;
use nimbl::files::{Kind, ReadOptions, VectorOptions, Verify, kind_of};
use nimbl::{Classifier, CnnsModel, EngineError, Error, VectorClassifier, Workers, timbl};

use crate::arguments::{Indexing, Learning, Purpose, Reading, load};
use crate::terminal::progress;

#[derive(Args)]
pub struct Source {
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    pub reading: Reading,
    /// About the most memory for training, as in `2G`; the rest goes to disk [default: half of the machine's]
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes, help_heading = "Large data")]
    memory: Option<usize>,
    /// Open a saved model without reading it through; damage to it can then give wrong answers
    #[arg(long, help_heading = "Large data")]
    no_verify: bool,
}

fn parse_bytes(text: &str) -> Result<usize, String> {
    let bytes =
        parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|bytes| usize::try_from(bytes).ok());
    bytes.filter(|&bytes| bytes >= 1 << 20).ok_or_else(|| "give a size of at least 1M, such as 500M or 2G".into())
}

pub enum Learned {
    Symbolic(Classifier),
    Cnns(VectorClassifier),
}

impl Source {
    /// Opens or trains the model. A first row that the `test` file repeats is a header. What does not fit in memory
    /// goes beside the `output`, since the temporary folder is often memory too.
    pub fn learn(&self, path: &Path, test: Option<&Path>, output: &Path, workers: Workers) -> Result<Learned, Error> {
        let (spinner, saved) = (progress("learning", None), kind_of(path) == Some(Kind::Cnns));
        let is_file = output != Path::new("-") && (output.is_file() || !output.exists());
        let read = ReadOptions {
            companion: test.map(Path::to_path_buf),
            memory: self.memory,
            scratch: output.parent().filter(|_| is_file).map(|folder| Path::new(".").join(folder)),
            verify: if self.no_verify { Verify::Manifest } else { Verify::All },
            ..self.reading.options()
        };
        if !self.indexing.is_unset() && (saved || !self.learning.wants_cnns()) {
            return Err(EngineError::Options(
                "the options for vectors are for training with --algorithm cnns; add that, or leave them out".into(),
            )
            .into());
        }
        if !saved && (!self.learning.wants_cnns() || kind_of(path).is_some()) {
            let adjust = |options, schema: &_, width| self.learning.apply(options, schema, width);
            return Ok(Learned::Symbolic(match timbl::is_instance_base(path) {
                true => timbl::load(path, None, adjust)?.with_workers(workers)?,
                false => load(path, &read, workers, adjust, &spinner)?,
            }));
        }
        let (k, ignore) = self.learning.for_cnns()?;
        let model = if saved {
            if !ignore.is_empty() {
                return Err(EngineError::Options(
                    "a CNNS model keeps its columns; train it again to ignore others".into(),
                )
                .into());
            }
            let saved = VectorClassifier::open_with(path, read.verify)?;
            saved.model().with_k(k.unwrap_or(saved.model().k()))?
        } else {
            let read = VectorOptions { table: read, ignore, ..VectorOptions::default() };
            let (data, options) = self.indexing.read(path, read, Purpose::Classifying, &spinner)?;
            CnnsModel::train(&data.vectors, &data.classes, k, &options)
                .map_err(|error| data.locate(error))?
                .with_columns(data.columns)
        };
        VectorClassifier::from(model).with_workers(workers).map(Learned::Cnns)
    }
}
