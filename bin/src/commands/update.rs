//! `nimbl update`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{ArgGroup, Args};
use nimbl::files::{Input, Kind, Output, VectorData, VectorOptions, kind_of, read_ids};
use nimbl::{Classifier, EngineError, Error, Index, Pattern};

use crate::arguments::{Parallel, Reading};
use crate::terminal::{count, progress, say};

/// Add instances to a saved model or remove them; or likewise vectors, for an index
#[derive(Args)]
#[command(
    after_help = "Example:\n  nimbl update tagger.model --add corrections.txt --remove mistakes.txt",
    group = ArgGroup::new("change").required(true).multiple(true)
)]
pub struct Arguments {
    /// The model or index. It is replaced whole or not at all
    model: PathBuf,
    /// Rows with their classes, in the columns of the training data; or vectors, which get the next ids
    #[arg(long, value_name = "DATA", group = "change")]
    add: Option<PathBuf>,
    /// Rows with their classes, each of which takes away one occurrence; or ids
    #[arg(long, value_name = "DATA", group = "change")]
    remove: Option<PathBuf>,
    /// Then derive the feature order afresh, and forget the values that no instance has any more
    #[arg(long, group = "change")]
    rebuild: bool,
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
    let inputs: Vec<&Path> = [&arguments.add, &arguments.remove].into_iter().flatten().map(PathBuf::as_path).collect();
    let output = Output::create_apart_from(arguments.output.as_ref().unwrap_or(&arguments.model), &inputs)?;
    let open = |path: &Option<PathBuf>| path.as_ref().map(Input::open).transpose();
    let (add, remove) = (open(&arguments.add)?, open(&arguments.remove)?);
    let (started, spinner) = (Instant::now(), progress("updating", None));
    let summary = match kind_of(&arguments.model) {
        Some(Kind::Index) => arguments.update_index(add, remove, output)?,
        Some(Kind::Cnns) => {
            return Err(EngineError::Options(
                "a CNNS model chose its k and its scaling from its data; train it again".into(),
            )
            .into());
        }
        _ => arguments.update_model(add, remove, output)?,
    };
    drop(spinner);
    say(format_args!("{summary}, in {:.3} s", started.elapsed().as_secs_f64()));
    Ok(())
}

impl Arguments {
    fn update_model(&self, add: Option<Input>, remove: Option<Input>, output: Output) -> Result<String, Error> {
        let mut classifier = Classifier::open(&self.model)?;
        let before = classifier.model().instances();
        classifier
            .update_from_files(add, remove, &self.reading.options())?
            .iter()
            .for_each(|note| say(format_args!("warning: {note}")));
        if self.rebuild {
            classifier = classifier.model().rebuilt()?.into();
        }
        if self.prune {
            classifier = classifier.model().pruned()?.into();
        }
        classifier.save_to(output)?;
        Ok(format!(
            "went from {} to {}",
            indicatif::HumanCount(before as u64),
            count(classifier.model().instances(), "instance", "instances")
        ))
    }

    fn update_index(&self, add: Option<Input>, remove: Option<Input>, output: Output) -> Result<String, Error> {
        if self.rebuild || self.prune {
            return Err(EngineError::Options(
                "an index rebuilds itself when it needs to, and cannot be pruned; leave those options out".into(),
            )
            .into());
        }
        let (index, read) =
            (Index::open(&self.model)?, VectorOptions { table: self.reading.options(), ..VectorOptions::default() });
        let added = add.map(|input| VectorData::read_for(input, &read, &index.model())).transpose()?;
        let removed = remove.map(read_ids).transpose()?.unwrap_or_default();
        let ids = index.update(added.as_ref().map(|data| &data.vectors), &removed).map_err(|error| {
            match (error, &added) {
                (
                    Error::Engine(error @ (EngineError::Coordinate { .. } | EngineError::Dimensions { .. })),
                    Some(data),
                ) => data.locate(error).into(),
                (other, _) => other,
            }
        })?;
        index.save_to(output)?;
        let new = if ids.is_empty() {
            String::new()
        } else {
            format!("; the new ones have ids {} to {}", ids.start, ids.end - 1)
        };
        Ok(format!("the index holds {}{new}", count(index.model().len(), "vector", "vectors")))
    }
}
