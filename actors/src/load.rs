//! From whatever file is named to a classifier: a saved model, an instance base of TiMBL, or training data.

use std::path::{Path, PathBuf};

use nimbl_engine::symbolic::SpillTrainer;
use nimbl_storage::table::{Reader, Training};
use nimbl_storage::timbl::is_instance_base;
use nimbl_storage::{DiskSpillStore, container, usual_memory};

use crate::files::{Input, Note, ReadOptions, Verify};
use crate::{Classifier, Error, GivenOptions, Model, Options, Pattern, Workers, timbl};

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
        Classifier::load(path, &Loading::default(), &options.clone().into(), drop)
    }

    /// Opens the file if it is a model or an instance base of TiMBL, and learns from it if it is data.
    ///
    /// The `given` options go over the model's own, or over the defaults and what was recognised. `note` is told what was
    /// recognised, and any warnings.
    ///
    /// ```no_run
    /// use nimbl::{Classifier, GivenOptions, Loading};
    ///
    /// let given = GivenOptions { k: Some(5), ignore: vec!["id".into()], ..GivenOptions::default() };
    /// let classifier = Classifier::load("train.csv", &Loading::default(), &given, |note| eprintln!("{note}"))?;
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn load(
        path: impl AsRef<Path>,
        loading: &Loading,
        given: &GivenOptions,
        note: impl FnMut(Note),
    ) -> Result<Classifier, Error> {
        let path = path.as_ref();
        loading.workers.check()?;
        let model = if container::kind_of(path).is_some() {
            let model: Model = container::open(path, loading.verify)?;
            loading.read.check_against(&model)?;
            let options = given.apply(model.options().clone(), model.schema(), model.width())?;
            model.with_options(&options)?
        } else if is_instance_base(path) {
            let model = timbl::load(path, None, given)?;
            loading.read.check_against(&model)?;
            model
        } else {
            loading.train(Input::open(path)?, given, note)?
        };
        Classifier::from(model).with_workers(loading.workers)
    }
}

impl Loading {
    fn train(&self, input: Input, given: &GivenOptions, mut note: impl FnMut(Note)) -> Result<Model, Error> {
        let mut trainer = self.trainer_for(&input);
        let training = Reader::spilling(input, &self.read, &mut trainer)?;
        let mut base = training.options();
        if self.workers.pattern == Pattern::Dimbl {
            base.segments = self.workers.count;
        }
        let Training { dataset, origin, .. } = training;
        let options = given.apply(base, &dataset.schema, dataset.width())?;
        for each in origin.notes(&options) {
            note(each);
        }
        Ok(trainer.train(dataset, &options).map_err(|error| origin.locate(error))?)
    }

    fn trainer_for(&self, input: &Input) -> SpillTrainer<DiskSpillStore> {
        // Asking the system costs more than reading a small file does.
        let is_small = input.size().is_some_and(|size| size < 1 << 20);
        let memory = match self.memory {
            Some(memory) => memory,
            None if is_small => usize::MAX,
            None => usual_memory(),
        };
        let folder = self.scratch.clone().unwrap_or_else(std::env::temp_dir);
        SpillTrainer::new(DiskSpillStore::new(folder), memory)
    }
}
