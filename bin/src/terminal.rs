//! Messages and progress, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nimbl::files::{FileError, Note, Warning};
use nimbl::{EngineError, Error, Hint, Message};

/// Prints a line. If standard error is closed there is nobody to tell, and no reason to stop.
pub fn say(message: impl Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// A bar over `size` steps, or a spinner if that is unknown. It shows only on a terminal, and leaves no trace.
pub fn progress(activity: &'static str, size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => (
            ProgressBar::new(size),
            "{prefix} {wide_bar} {percent}% {msg}, {eta} left",
        ),
        None => (ProgressBar::new_spinner(), "{prefix} {spinner} {elapsed} {msg}"),
    };
    if !bar.is_hidden() {
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar.with_prefix(activity).with_finish(ProgressFinish::AndClear)
}

/// A count with its noun: `1 row`, `47,377 rows`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!(
        "{} {}",
        indicatif::HumanCount(number as u64),
        if number == 1 { one } else { many }
    )
}

/// A user's text in at most this many characters, with none that could steer a terminal.
pub fn shortened(text: &str, most: usize) -> String {
    let kept = if text.chars().nth(most).is_some() {
        most - 1
    } else {
        most
    };
    let shown = text
        .chars()
        .take(kept)
        .map(|letter| if letter.is_control() { '\u{fffd}' } else { letter });
    shown.chain((kept < most).then_some('…')).collect()
}

/// Says what was done since `started`.
pub fn say_done(what: impl Display, started: Instant) {
    say(format_args!("{what} in {:.3} s", started.elapsed().as_secs_f64()));
}

/// Says how many things were done since `started`, and how fast.
pub fn say_speed(verb: &str, number: usize, (one, many): (&str, &str), started: Instant) {
    let seconds = started.elapsed().as_secs_f64();
    let speed = count((number as f64 / seconds) as usize, one, many);
    say(format_args!(
        "{verb} {} in {seconds:.3} s: {speed} a second",
        count(number, one, many)
    ));
}

/// The flag of a library's option: `-k`, `--min-frequency`.
pub fn flag(name: &str) -> String {
    let dashes = if name.len() == 1 { "-" } else { "--" };
    format!("{dashes}{}", name.replace('_', "-"))
}

/// An option that a message names, as it is typed on the command line.
fn as_typed(hint: &Hint) -> String {
    if let Some(flag) = nimbl::timbl::flag_of(hint) {
        return flag.into();
    }
    match hint.value() {
        Some(value) => format!("{} {value}", flag(hint.name())),
        None => flag(hint.name()),
    }
}

/// Prints a note above a progress bar.
pub fn say_note(note: &Note, bar: &ProgressBar) {
    bar.suspend(|| say(note.message().worded(as_typed)));
}

/// Prints notes above a progress bar.
pub fn say_notes(notes: &[Note], bar: &ProgressBar) {
    for note in notes {
        say_note(note, bar);
    }
}

/// Prints warnings above a progress bar.
pub fn warn(warnings: &[Warning], bar: &ProgressBar) {
    for warning in warnings {
        say_note(&Note::Warning(warning.clone()), bar);
    }
}

/// Fails for options that are wrong or do not go together. The message gives the cause and the remedy.
pub fn refuse<T>(message: impl Into<Message>) -> Result<T, EngineError> {
    Err(EngineError::options(message))
}

/// Prints any error, and returns the exit status.
pub fn status<T>(program: &str, outcome: Result<T, Error>) -> u8 {
    let Err(error) = outcome else { return 0 };
    say(format_args!("{program}: {}", error.message().worded(as_typed)));
    match error {
        // The command asked for something that cannot be done, with these options or with this data.
        Error::Engine(EngineError::Options(_) | EngineError::Data(_)) => 2,
        Error::File(FileError::Options { .. } | FileError::Data { .. }) => 2,
        _ => 1,
    }
}
