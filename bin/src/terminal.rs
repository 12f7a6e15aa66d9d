//! Messages and progress, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nimbl::files::FileError;
use nimbl::{EngineError, Error};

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

/// Prints warnings above a progress bar.
pub fn warn(warnings: &[String], bar: &ProgressBar) {
    warnings
        .iter()
        .for_each(|warning| bar.suspend(|| say(format_args!("warning: {warning}"))));
}

/// Fails for options that are wrong or do not go together. The message gives the cause and the remedy.
pub fn refuse<T>(message: impl ToString) -> Result<T, EngineError> {
    Err(EngineError::options(message))
}

/// Prints any error, and returns the exit status.
pub fn status<T>(program: &str, outcome: Result<T, Error>) -> u8 {
    let Err(error) = outcome else { return 0 };
    say(format_args!("{program}: {error}"));
    if matches!(
        error,
        Error::Engine(EngineError::Options(_)) | Error::File(FileError::Options { .. })
    ) {
        2
    } else {
        1
    }
}
