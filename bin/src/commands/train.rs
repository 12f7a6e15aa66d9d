//! `nimbl train`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::files::Output;
use nimbl::{Error, Pattern, timbl};

use crate::arguments::{Learning, Parallel, Reading, load};
use crate::terminal::{count, progress, say};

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
    learning: Learning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.learning.check()?;
    let workers = arguments.parallel.start(Pattern::Mumbl)?;
    let output = Output::create_apart_from(&arguments.output, &[&arguments.data])?;
    let (started, spinner) = (Instant::now(), progress("training", None));
    let adjust = |options, schema: &_, width| arguments.learning.apply(options, schema, width);
    let classifier = match timbl::is_instance_base(&arguments.data) {
        true => timbl::load(&arguments.data, None, adjust)?,
        false => load(&arguments.data, &arguments.reading.options(), workers, adjust, &spinner)?,
    };
    classifier.save_to(output)?;
    drop(spinner);

    let model = classifier.model();
    say(format_args!(
        "learned {} with {} and {} in {:.3} s",
        count(model.instances(), "instance", "instances"),
        count(model.width(), "feature", "features"),
        count(model.classes().len(), "class", "classes"),
        started.elapsed().as_secs_f64()
    ));
    Ok(())
}
