//! `nimbl window`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::Error;
use nimbl::files::{Input, Window};

use crate::arguments::outputs_apart_from;
use crate::terminal::{count, say_done};

/// Make a tagger's instances from a file with a token on each line, such as CoNLL's
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl window train.conll --left 2 --right 1 -o train.txt")]
pub struct Arguments {
    /// The tokens: columns separated by white space, the tag last, and an empty line after each sentence
    data: PathBuf,
    /// Where to write the instances: the window over each column in turn, and then the tag
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// How many tokens before the one to tag
    #[arg(long, value_name = "N", default_value_t = 2)]
    left: usize,
    /// How many after it
    #[arg(long, value_name = "N", default_value_t = 2)]
    right: usize,
    /// The tokens have no tag yet
    #[arg(long)]
    unlabelled: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let input = Input::open(&arguments.data)?;
    let started = Instant::now();
    let mut output = outputs_apart_from([&arguments.data])?.create(&arguments.output)?;
    let window = Window {
        left: arguments.left,
        right: arguments.right,
        labelled: !arguments.unlabelled,
    };
    let instances = window.write(input, &mut output)?;
    output.commit()?;
    say_done(
        format_args!("made {}", count(instances, "instance", "instances")),
        started,
    );
    Ok(())
}
