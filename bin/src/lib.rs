//! The `nimbl` command as a function, so that the Python package can offer it too.
//!
//! [`run`] parses the command line and calls one of the `commands`, or `timbl`. They share their `arguments`, and `learn`
//! gets a model from them. `describe`, `report` and `terminal` word what the user sees.

mod arguments;
mod commands;
mod describe;
mod learn;
mod report;
mod terminal;
mod timbl;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use nimbl::Error;
use nimbl::files::{DeferredSignals, Outputs};

use crate::commands::{classify, cluster, evaluate, index, info, search, train, tune, update, window};

/// Fast, exact nearest-neighbour classification, and search and clustering of vectors.
///
/// Data files have one instance per line: the feature values, then the class. `-` stands for standard input or output.
/// Results go to standard output, and summaries and messages to standard error.
#[derive(Parser)]
#[command(name = "nimbl", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Classify(classify::Arguments),
    Train(train::Arguments),
    Evaluate(evaluate::Arguments),
    Tune(tune::Arguments),
    Update(update::Arguments),
    Window(window::Arguments),
    Index(index::Arguments),
    Search(search::Arguments),
    Cluster(cluster::Arguments),
    Info(info::Arguments),
    /// Take TiMBL's flags and write TiMBL's files; `nimbl timbl -h` lists the flags
    #[command(disable_help_flag = true)]
    Timbl {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_name = "TIMBL_FLAGS")]
        flags: Vec<OsString>,
    },
    /// Print the script that completes nimbl's commands and options in a shell
    #[command(after_help = "Example:\n  source <(nimbl completions bash)")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

/// Runs a command line, whose first word is the name of the program. If that is `timbl`, the rest are TiMBL's flags.
///
/// Returns the exit status: 0 for success, 2 for options that are wrong or do not go together, and 1 for any other failure.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let _signals = match DeferredSignals::start() {
        Ok(signals) => signals,
        Err(error) => return terminal::status::<()>("nimbl", Err(Error::Thread(error))),
    };
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    if arguments.first().is_some_and(|program| {
        Path::new(program)
            .file_stem()
            .is_some_and(|name| name.eq_ignore_ascii_case("timbl"))
    }) {
        return timbl::main(arguments.split_off(1));
    }
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => return error.print().map_or(1, |()| error.exit_code() as u8),
    };
    let outcome = match command {
        Command::Classify(arguments) => classify::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments),
        Command::Tune(arguments) => tune::run(&arguments),
        Command::Update(arguments) => update::run(&arguments),
        Command::Window(arguments) => window::run(&arguments),
        Command::Index(arguments) => index::run(&arguments),
        Command::Search(arguments) => search::run(&arguments),
        Command::Cluster(arguments) => cluster::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Timbl { flags } => return timbl::main(flags),
        Command::Completions { shell } => complete(shell),
    };
    terminal::status("nimbl", outcome)
}

fn complete(shell: Shell) -> Result<(), Error> {
    // The generator panics if it cannot write, so it is given memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nimbl", &mut script);
    Ok(Outputs::default().write("-", |output| output.write_all(&script))?)
}
