//! The options that several commands share, and their translation to the library's.
//!
//! `declared` makes a flag of any option that the library declares, for `learning` and `indexing`. `reading` says how a
//! file is read, and this file how the work is shared.

mod declared;
mod indexing;
mod learning;
mod reading;

use std::error::Error;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
pub use indexing::{Indexing, Purpose};
pub use learning::Learning;
use nimbl::Instructions;
use nimbl::files::Outputs;
use nimbl::timbl::weights_path;
use nimbl::{EngineError, Pattern, Workers};
pub use reading::{Reading, VectorReading};
use strum::VariantNames;

use crate::terminal::refuse;

/// Parses one of the library's enums by name, and lists the names in the help.
pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err: Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(nimbl::options::names_of::<T>()).try_map(|name| name.parse::<T>())
}

#[derive(Args)]
#[command(next_help_heading = "Parallel work (it never changes an answer)")]
pub struct Parallel {
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
}

impl Parallel {
    /// The workers asked for. Training gets as many threads.
    pub fn start(&self, pattern: Pattern) -> Result<Workers, EngineError> {
        let workers = Workers {
            count: self.workers.unwrap_or_else(|| Workers::default().count),
            pattern,
        }
        .check()?;
        if self.workers.is_some() {
            limit_threads(workers.count);
        }
        Ok(workers)
    }
}

/// The outputs of a command that reads these files. Only one can be standard input.
pub fn outputs_apart_from<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Outputs, EngineError> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    if inputs.iter().filter(|input| input.as_os_str() == "-").count() > 1 {
        return refuse("only one of the inputs can be standard input; name a file for the other");
    }
    // Any of them may be an instance base, with its weights beside it.
    Ok(Outputs::apart_from(
        inputs
            .into_iter()
            .flat_map(|input| [input.clone(), weights_path(input)]),
    ))
}

/// Sets the number of threads that train and evaluate.
pub fn limit_threads(count: usize) {
    // It fails only if a host program has set up the pool already, which is then its business.
    _ = rayon::ThreadPoolBuilder::new().num_threads(count).build_global();
}

/// The options of the commands that answer queries.
#[derive(Args)]
pub struct Sharing {
    #[command(flatten)]
    parallel: Parallel,
    /// Split the queries (mumbl) or the stored data (dimbl)
    #[arg(long, value_parser = named::<Pattern>(), ignore_case = true, default_value_t)]
    pattern: Pattern,
    /// Force a family of vector instructions, to time it
    #[arg(long, value_parser = named::<Instructions>(), ignore_case = true, hide_short_help = true)]
    pub instructions: Option<Instructions>,
}

impl Sharing {
    pub fn start(&self) -> Result<Workers, EngineError> {
        self.parallel.start(self.pattern)
    }
}
