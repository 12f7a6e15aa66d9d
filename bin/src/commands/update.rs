//! `nimbl update`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{ArgGroup, Args};
use indicatif::ProgressBar;
use nimbl::files::{IdFile, Input, Kind, Output, VectorData, kind_of};
use nimbl::vectors::{CnnsClassifier, CnnsModel, Ids, Index};
use nimbl::{Classifier, Error, Pattern};

use super::index::{calibrate, locate};
use crate::arguments::{Parallel, Reading, outputs_apart_from};
use crate::terminal::{count, progress, refuse, say, say_done, say_notes, warn};

/// Add instances to a saved model or remove them; or likewise vectors, for an index
#[derive(Args)]
#[command(
    after_help = "Example:\n  nimbl update tagger.model --add corrections.txt --remove mistakes.txt",
    group = ArgGroup::new("change").required(true).multiple(true)
)]
pub struct Arguments {
    /// The model or index. It is replaced whole or not at all
    model: PathBuf,
    /// Rows with their classes, in the columns of the training data; or vectors
    #[arg(long, value_name = "DATA", group = "change")]
    add: Option<PathBuf>,
    /// The ids of the vectors to add, which replace any that have them. By default they get the next numbers
    #[arg(long, value_name = "FILE", requires = "add")]
    ids: Option<PathBuf>,
    /// Rows with their classes, each of which takes away one occurrence; or ids
    #[arg(long, value_name = "DATA", group = "change")]
    remove: Option<PathBuf>,
    /// Then derive the feature order afresh; or merge an index's segments
    #[arg(long, group = "change")]
    rebuild: bool,
    /// Then calibrate an index on a few hundred queries like those to come
    #[arg(long, value_name = "QUERIES", group = "change")]
    calibrate: Option<PathBuf>,
    /// Then prune the model to an IGTree, which is small and fast but takes no more updates
    #[arg(long, group = "change", requires = "output")]
    prune: bool,
    /// Save the result here, and leave the model as it is
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.parallel.start(Pattern::Mumbl)?;
    let inputs = [&arguments.add, &arguments.remove, &arguments.ids, &arguments.calibrate];
    let outputs = outputs_apart_from(inputs.into_iter().flatten())?;
    let result = arguments.output.as_ref().unwrap_or(&arguments.model);
    let output = outputs.updating(&[&arguments.model], &[result])?.create(result)?;
    let open = |path: &Option<PathBuf>| path.as_ref().map(Input::open).transpose();
    let add = open(&arguments.add)?;
    let remove = open(&arguments.remove)?;
    let started = Instant::now();
    let spinner = progress("updating", None);
    let summary = match kind_of(&arguments.model) {
        Some(Kind::Index) => arguments.update_index(add, remove, output, &spinner)?,
        Some(_) if arguments.ids.is_some() || arguments.calibrate.is_some() => {
            return Ok(refuse(
                "--ids and --calibrate are for an index of vectors; leave them out",
            )?);
        }
        Some(Kind::Cnns) => arguments.update_cnns(add, remove, output, &spinner)?,
        _ => arguments.update_model(add, remove, output, &spinner)?,
    };
    drop(spinner);
    say_done(summary, started);
    Ok(())
}

impl Arguments {
    fn update_model(
        &self,
        add: Option<Input>,
        remove: Option<Input>,
        output: Output,
        spinner: &ProgressBar,
    ) -> Result<String, Error> {
        let mut classifier = Classifier::open(&self.model)?;
        let before = indicatif::HumanCount(classifier.model().instances() as u64);
        warn(
            &classifier.update_from_files(add, remove, &self.reading.options()?)?,
            spinner,
        );
        if self.rebuild {
            classifier = classifier.model().rebuilt()?.into();
        }
        if self.prune {
            classifier = classifier.model().pruned()?.into();
        }
        classifier.save_to(output)?;
        let model = classifier.model();
        let now = count(classifier.model().instances(), "instance", "instances");
        Ok(match model.tree_size().filter(|_| self.prune) {
            Some(nodes) => format!("pruned {now} to {}", count(nodes, "node", "nodes")),
            None => format!("went from {before} to {now}"),
        })
    }

    fn update_cnns(
        &self,
        add: Option<Input>,
        remove: Option<Input>,
        output: Output,
        spinner: &ProgressBar,
    ) -> Result<String, Error> {
        if self.prune {
            refuse("a CNNS model cannot be pruned; leave --prune out")?;
        }
        let classifier = CnnsClassifier::open(&self.model)?;
        let before = indicatif::HumanCount(classifier.model().index().len() as u64);
        let read = |input| {
            let data = VectorData::read_labelled_for(input, &self.reading.for_vectors(), &classifier.model())?;
            say_notes(&data.notes, spinner);
            Ok::<_, Error>(data)
        };
        let added = add.map(read).transpose()?;
        let removed = remove.map(read).transpose()?;

        // One file at a time, so that an error names the right one. Each step builds the index anew, which leaves
        // nothing for --rebuild to do.
        let mut model = CnnsModel::clone(&classifier.model());
        if let Some(data) = added {
            let rows = (&data.vectors, &data.classes);
            model = model.updated(Some(rows), None).map_err(|error| data.locate(error))?;
        }
        if let Some(data) = removed {
            let rows = (&data.vectors, &data.classes);
            model = model.updated(None, Some(rows)).map_err(|error| data.locate(error))?;
        }
        let now = count(model.index().len(), "instance", "instances");
        CnnsClassifier::from(model).save_to(output)?;
        Ok(format!("went from {before} to {now}"))
    }

    fn update_index(
        &self,
        add: Option<Input>,
        remove: Option<Input>,
        output: Output,
        spinner: &ProgressBar,
    ) -> Result<String, Error> {
        if self.prune {
            refuse("an index cannot be pruned; leave --prune out")?;
        }
        let index = Index::open(&self.model)?;
        let old = index.model();
        let read = self.reading.for_vectors();
        let added = add.map(|input| VectorData::read_for(input, &read, &old)).transpose()?;
        let ids = self.ids.as_ref().map(Input::open).transpose()?;
        let additions = added.as_ref().map(|data| data.vectors.len());
        let ids = ids
            .map(|input| IdFile::read(input, old.id_kind(), additions))
            .transpose()?;
        let removed = remove
            .map(|input| IdFile::read(input, old.id_kind(), None))
            .transpose()?;

        for file in ids.iter().chain(&removed) {
            spinner.suspend(|| say(file));
        }

        // The ids to remove are checked by themselves, so that an error names the right file.
        let gone = removed.as_ref().map_or_else(Ids::default, |file| file.ids.clone());
        if let Some(file) = &removed {
            old.check_ids(&gone).map_err(|error| file.locate(error))?;
        }
        let mut model = match &added {
            Some(data) => {
                say_notes(&data.notes, spinner);
                let addition = (&data.vectors, ids.as_ref().map(|file| &file.ids));
                (old.changed(Some(addition), &gone)).map_err(|error| locate(error, data, ids.as_ref()))?
            }
            None => old.changed(None, &gone)?,
        };
        if self.rebuild {
            model = model.rebuilt()?;
        }
        // The examples are tried on the index as it will be saved.
        index.replace(model.erased()?.unwrap_or(model));
        if let Some(examples) = &self.calibrate {
            calibrate(&index, Input::open(examples)?, &read, spinner)?;
        }
        index.save_to(output)?;

        let new = index.model();
        let numbered = match old.next_id()..new.next_id() {
            ids if ids.is_empty() => String::new(),
            ids => format!(", the new ones with ids {} to {},", ids.start, ids.end - 1),
        };
        let before = indicatif::HumanCount(old.len() as u64);
        Ok(format!(
            "went from {before} to {}{numbered}",
            count(new.len(), "vector", "vectors")
        ))
    }
}
