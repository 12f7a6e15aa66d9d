//! `nimbl train`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::{Error, Pattern};

use crate::arguments::{Parallel, outputs_apart_from};
use crate::learn::{Learned, ModelArguments};
use crate::terminal::{count, say_done};

/// Learn from a data file and save the model, which then opens in milliseconds
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl train train.txt -k 5 --metric mvdm -o tagger.model")]
pub struct Arguments {
    /// The training file, or an instance base of TiMBL to convert
    data: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    learner: ModelArguments,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.learner.learning.check()?;
    let workers = arguments.parallel.start(Pattern::Mumbl)?;
    let output = outputs_apart_from([&arguments.data])?.create(&arguments.output)?;
    let started = Instant::now();
    let summary = match arguments.learner.learn(&arguments.data, &output, workers)? {
        Learned::Symbolic(classifier) => {
            classifier.save_to(output)?;
            let model = classifier.model();
            summarise(model.instances(), model.width(), model.classes().len())
        }
        Learned::Cnns(classifier) => {
            classifier.save_to(output)?;
            let model = classifier.model();
            let summary = summarise(model.index().len(), model.index().dimensions(), model.classes().len());
            format!("{summary}, for k = {},", model.k())
        }
    };
    say_done(summary, started);
    Ok(())
}

fn summarise(instances: usize, features: usize, classes: usize) -> String {
    let instances = count(instances, "instance", "instances");
    let features = count(features, "feature", "features");
    let classes = count(classes, "class", "classes");
    format!("learned {instances} with {features} and {classes}")
}
