//! `nimbl timbl`: the library's [`nimbl::timbl::run`] as a command, with its log on standard output.

use std::ffi::OsString;
use std::io::Write;

use nimbl::timbl::{Settings, run};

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
        let written = writeln!(stdout, "nimbl {}, in the role of TiMBL 6", env!("CARGO_PKG_VERSION"));
        return if written.is_ok() { 0 } else { 1 };
    }
    if settings.help || words.is_empty() {
        return match write!(stdout, "{}", include_str!("usage.txt")) {
            Err(_) => 1,
            Ok(()) if settings.help => 0,
            Ok(()) => 2,
        };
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
