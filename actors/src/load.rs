//! From whatever file is named to a classifier: a saved model, an instance base of TiMBL, or training data.

use std::path::{Path, PathBuf};

use nimbl_engine::symbolic::SpillTrainer;
use nimbl_storage::table::{Reader, Training};
use nimbl_storage::timbl::is_instance_base;
use nimbl_storage::{DiskSpillStore, container, usual_memory};

use crate::files::{Input, Note, ReadOptions, Verify};
use crate::{Classifier, EngineError, Error, Model, Options, Pattern, Schema, Workers, timbl};

/// How [`Classifier::load`] goes about its work. The options of the model are another matter.
#[derive(Clone, Debug, Default)]
pub struct Loading {
    /// How data is read.
    pub read: ReadOptions,
    /// About the most bytes that training should take. It is half of what the process may use otherwise.
    pub memory: Option<usize>,
    /// The folder for what does not fit. It is the system's temporary one otherwise.
    pub scratch: Option<PathBuf>,
    /// How much of a saved model to check.
    pub verify: Verify,
    /// The actors of the classifier. For DIMBL, training makes a segment for each by default.
    pub workers: Workers,
}

impl Classifier {
    /// Learns from a data file, whose format, header and numeric columns are recognised.
    pub fn train_file(path: impl AsRef<Path>, options: &Options) -> Result<Classifier, Error> {
        options.check()?;
        let adjust = |recognised: Options, _: &Schema, _| {
            Ok(Options {
                numeric_features: &recognised.numeric_features | &options.numeric_features,
                ..options.clone()
            })
        };
        Classifier::load(path, &Loading::default(), adjust, drop)
    }

    /// Opens the file if it is a model or an instance base of TiMBL, and learns from it if it is data.
    ///
    /// `adjust` is given the model's own options, or the defaults and what was recognised, with the names and the number
    /// of the features. It returns the options to use. `note` is told what was recognised, and any warnings.
    pub fn load(
        path: impl AsRef<Path>,
        loading: &Loading,
        adjust: impl FnOnce(Options, &Schema, usize) -> Result<Options, EngineError>,
        note: impl FnMut(Note),
    ) -> Result<Classifier, Error> {
        let path = path.as_ref();
        let Loading { read, workers, .. } = loading;
        workers.check()?;
        let model = if container::kind_of(path).is_some() {
            let model: Model = container::open(path, loading.verify)?;
            read.check_against(&model)?;
            model.with_options(&adjust(model.options().clone(), model.schema(), model.width())?)?
        } else if is_instance_base(path) {
            let model = timbl::load(path, None, |options, schema, width| Ok(adjust(options, schema, width)?))?;
            read.check_against(&model)?;
            model
        } else {
            let input = Input::open(path)?;
            let mut trainer = loading.trainer_for(&input);
            let training = Reader::spilling(input, read, &mut trainer)?;
            let recognised = training.options();
            let Training { dataset, origin } = training;
            let segments = if workers.pattern == Pattern::Dimbl {
                workers.count
            } else {
                1
            };
            let options = adjust(Options { segments, ..recognised }, &dataset.schema, dataset.width())?;
            origin.notes(&options).into_iter().for_each(note);
            trainer.train(dataset, &options).map_err(|error| origin.locate(error))?
        };
        Classifier::from(model).with_workers(*workers)
    }
}

impl Loading {
    fn trainer_for(&self, input: &Input) -> SpillTrainer<DiskSpillStore> {
        // Asking the system costs more than reading a small file does.
        let small = input.size().is_some_and(|size| size < 1 << 20);
        let memory = self
            .memory
            .unwrap_or_else(|| if small { usize::MAX } else { usual_memory() });
        SpillTrainer::new(
            DiskSpillStore::new(self.scratch.clone().unwrap_or_else(std::env::temp_dir)),
            memory,
        )
    }
}
