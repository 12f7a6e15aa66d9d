//! Times as seconds, and as text again. A date counts from 1970 in UTC.

use std::io::Write;

use chrono::{DateTime, NaiveTime};

// The units, in nanoseconds.
pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const MINUTE: i128 = 60 * SECOND;
pub(super) const HOUR: i128 = 60 * MINUTE;
pub(super) const DAY: i128 = 24 * HOUR;

/// Nanoseconds as seconds. Every source of times goes through this, so that all round alike.
pub fn seconds_of(nanoseconds: i128) -> f64 {
    if nanoseconds.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
        nanoseconds as i64 as f64 / SECOND as f64
    } else {
        nanoseconds.div_euclid(SECOND) as f64 + nanoseconds.rem_euclid(SECOND) as f64 / SECOND as f64
    }
}

/// The roundest number of nanoseconds that gives these seconds back.
fn nanoseconds_of(seconds: f64) -> i128 {
    let whole = seconds.floor();
    let in_steps_of = |step: i128| {
        let steps = ((seconds - whole) * (SECOND / step) as f64).round();
        (whole as i128)
            .saturating_mul(SECOND)
            .saturating_add(steps as i128 * step)
    };
    let mut rounded = [1_000_000, 1_000].into_iter().map(in_steps_of);
    rounded
        .find(|&nanoseconds| seconds_of(nanoseconds) == seconds)
        .unwrap_or_else(|| in_steps_of(1))
}

/// These seconds, rounded as writing and reading them would round them.
pub(crate) fn in_whole_nanoseconds(seconds: f64) -> f64 {
    if seconds.fract() == 0.0 || !seconds.is_finite() {
        seconds
    } else {
        seconds_of(nanoseconds_of(seconds))
    }
}

/// Appends a date as `2024-01-31`, followed by its time in UTC unless that is midnight.
pub(crate) fn write_date(seconds: f64, text: &mut Vec<u8>) {
    let nanoseconds = nanoseconds_of(seconds);
    let whole = i64::try_from(nanoseconds.div_euclid(SECOND)).ok();
    let moment = whole.and_then(|whole| DateTime::from_timestamp(whole, nanoseconds.rem_euclid(SECOND) as u32));
    // Writing to a vector cannot fail.
    _ = match moment {
        Some(moment) if moment.time() == NaiveTime::MIN => write!(text, "{}", moment.date_naive()),
        Some(moment) => write!(text, "{}", moment.naive_utc()),
        None => write!(text, "{seconds} seconds after 1970"),
    };
}

/// Appends a duration as `26:30:00`, with any fraction of a second.
pub(crate) fn write_duration(seconds: f64, text: &mut Vec<u8>) {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let length = nanoseconds_of(seconds.abs());
    let fraction = format!(".{:09}", length % SECOND);
    _ = write!(
        text,
        "{sign}{:02}:{:02}:{:02}{}",
        length / HOUR,
        length % HOUR / MINUTE,
        length % MINUTE / SECOND,
        fraction.trim_end_matches('0').trim_end_matches('.')
    );
}
