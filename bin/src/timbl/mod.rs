//! `nimbl timbl`: TiMBL's flags, translated to the library's options, and TiMBL's files and summary.
//!
//! ```
//! use nimbl::{Decay, Metric, Options};
//!
//! let settings: nimbl_cli::timbl::Settings = "-mM:N2 -k 5 -dID +vdb".parse()?;
//! let options = settings.options(Options::default(), 3)?;
//! assert_eq!((options.k, options.decay, options.metric_of(1)), (5, Decay::Inverse, Metric::Numeric));
//! assert!(settings.fields().distribution);
//! # Ok::<(), nimbl::Error>(())
//! ```

mod evaluation;
mod flags;
mod log;
mod output;
mod paths;
mod session;
mod settings;
mod to_flags;
mod values;
mod words;

use std::ffi::OsString;
use std::io::Write;

pub use session::{Session, run};
pub use settings::{Files, Settings};
pub(crate) use to_flags::flags_for;

use crate::terminal::status;

const PROGRAM: &str = "nimbl timbl";

/// Runs the words that follow `timbl`, and returns the exit status.
pub(crate) fn main(words: Vec<OsString>) -> u8 {
    let mut settings = Settings::default();
    if let Err(error) = settings.amend(words.iter().cloned()) {
        return status::<()>(PROGRAM, Err(error.into()));
    }
    let mut stdout = std::io::stdout();
    if settings.version {
        return writeln!(stdout, "nimbl {}, in the role of TiMBL 6", env!("CARGO_PKG_VERSION")).map_or(1, |()| 0);
    } else if settings.help || words.is_empty() {
        return write!(stdout, "{}", include_str!("usage.txt")).map_or(1, |()| if settings.help { 0 } else { 2 });
    }
    if let Some(count) = settings.clones {
        crate::arguments::limit_threads(count);
    }
    #[cfg(unix)]
    allow_many_open_files();
    status(PROGRAM, run(&settings, &mut stdout))
}

/// Outputs stay open until all are written, and a list of tests can have more than the usual limit of 1,024 allows.
#[cfg(unix)]
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let maximum = getrlimit(Resource::Nofile).maximum;
    // If this is refused, only a run that reaches the old limit fails, and it says why.
    _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );
}
