//! Reading dates, times of day and durations.
//!
//! A date without a time zone is taken to be in UTC. A time of day is the duration since
//! midnight. The calendar is chrono's, but its parser needs the format in advance, so the fields are found here.

use chrono::{Month, NaiveDate, Weekday};
use strum::{Display, EnumString, VariantNames};

use super::Readings;
use super::seconds::{DAY, HOUR, MINUTE, SECOND, seconds_of};
use crate::persist::persist_tags;

/// The units in which pandas and NumPy write durations, in nanoseconds.
const UNITS: [(&str, i128); 8] = [
    ("week", 7 * DAY),
    ("day", DAY),
    ("hour", HOUR),
    ("minute", MINUTE),
    ("second", SECOND),
    ("millisecond", 1_000_000),
    ("microsecond", 1_000),
    ("nanosecond", 1),
];
/// Outside these years, `1234-05` is more likely a code than a month.
const YEARS_OF_MONTHS: std::ops::Range<u32> = 1700..2200;
/// The names of time zones that stand for one offset, with that offset in hours.
const ZONES: [(&str, i128); 15] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];
/// A year of two digits from this one on lies in the 1900s, as in POSIX.
const FIRST_SHORT_YEAR: u32 = 69;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum DateOrder {
    /// As in `31/01/2024`.
    DayFirst,
    /// As in `01/31/2024`.
    MonthFirst,
    /// As in `24/01/31`.
    YearFirst,
}

persist_tags! {
    DateOrder {
        "day-first" => DayFirst,
        "month-first" => MonthFirst,
        "year-first" => YearFirst,
    }
}

/// A date, with or without a time and a time zone, with the day first and with the month first.
pub(super) fn read_date(text: &str) -> Option<Readings> {
    read_usual_date(text).or_else(|| read_usual_date(&in_usual_form(text)?))
}

/// A date whose year of two digits comes first.
pub(crate) fn read_year_first(cell: &[u8]) -> Option<f64> {
    let (year, _) = short_fields(cell)?;
    let century = if year < FIRST_SHORT_YEAR { 20 } else { 19 };
    read_usual_date(&format!("{century}{}", str::from_utf8(cell).ok()?))?[0]
}

/// The first and the last field of a date such as `24/01/31`, either of which may be its year.
pub(super) fn short_fields(cell: &[u8]) -> Option<(u32, u32)> {
    let mut scanner = Scanner(str::from_utf8(cell).ok()?);
    let [first, _, last] = [(); 3].map(|()| (scanner.digits(), scanner.skip("/.-")).0);
    (first.len() == 2 && last.len() == 2).then_some((first.parse().ok()?, last.parse().ok()?))
}

/// Rewrites the dates whose fields run together, have their own signs, or have the year after the time.
fn in_usual_form(text: &str) -> Option<String> {
    if text.contains('年') {
        return Some(
            text.replace(['年', '月'], "-")
                .replace('日', " ")
                .trim_end_matches([' ', '-'])
                .into(),
        );
    }
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((day, time)) = text
        .split_once(['T', 't'])
        .filter(|(day, _)| day.len() == 8 && is_digits(day))
    {
        let (time, zone) = time.split_at_checked(6).filter(|(time, _)| is_digits(time))?;
        return Some(format!(
            "{}-{}-{} {}:{}:{}{zone}",
            &day[..4],
            &day[4..6],
            &day[6..],
            &time[..2],
            &time[2..4],
            &time[4..]
        ));
    }
    // As C's `ctime` writes them: `Wed Jan 31 13:30:00 2024`.
    let (rest, year) = text
        .rsplit_once(' ')
        .filter(|(_, year)| year.len() == 4 && is_digits(year))?;
    let (day, _) = rest[..rest.find(':')?].rsplit_once(' ')?;
    Some(format!("{day} {year}{}", &rest[day.len()..]))
}

fn read_usual_date(text: &str) -> Option<Readings> {
    let mut scanner = Scanner(text);
    scanner.attempt(|scanner| {
        scanner.letters().parse::<Weekday>().ok()?;
        scanner.skip(", ");
        Some(())
    });
    let days = scanner.days()?;
    let mut time = 0;
    if !scanner.0.is_empty() {
        scanner.skip("Tt:, ");
        time = scanner.clock().filter(|&time| time <= DAY)? - scanner.zone()?;
    }
    let seconds = |day: NaiveDate| seconds_of(i128::from(day.to_epoch_days()) * DAY + time);
    (scanner.0.is_empty() && days != [None; 2]).then(|| days.map(|day| day.map(seconds)))
}

/// A time of day or a duration: `1:30 PM`, `-0:00:01.5`, `3 days` or `-1 days +23:00:00`.
pub(super) fn read_duration(text: &str) -> Option<f64> {
    let mut scanner = Scanner(text);
    let sign = if scanner.eat('-') { -1 } else { 1 };
    let nanoseconds = match scanner.attempt(Scanner::counted_units) {
        Some(length) if scanner.0.is_empty() => sign * length,
        // Python gives the sign to the days alone.
        Some(length) => {
            scanner.skip(", +");
            sign * length + scanner.clock()?
        }
        None => sign * scanner.clock()?,
    };
    scanner.0.is_empty().then(|| seconds_of(nanoseconds))
}

/// One of the parts of a date.
#[derive(Clone, Copy)]
enum Field {
    /// A number of one or two digits.
    Short {
        number: u32,
        is_padded: bool,
    },
    Year(u32),
    MonthName(u32),
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    /// Reads something, or else stays where it was.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Scanner<'a>) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let len = self.0.bytes().take_while(|&byte| wanted(byte)).count();
        let (taken, rest) = self.0.split_at(len);
        self.0 = rest;
        taken
    }

    fn skip(&mut self, any_of: &str) -> &'a str {
        self.take_while(|byte| any_of.as_bytes().contains(&byte))
    }

    fn eat(&mut self, letter: char) -> bool {
        self.0.strip_prefix(letter).map(|rest| self.0 = rest).is_some()
    }

    fn letters(&mut self) -> &'a str {
        self.take_while(|byte| byte.is_ascii_alphabetic())
    }

    fn digits(&mut self) -> &'a str {
        self.take_while(|byte| byte.is_ascii_digit())
    }

    /// Takes the next word, after any spaces, if it is one of these. Returns its place among them.
    fn word(&mut self, words: &[&str]) -> Option<usize> {
        self.attempt(|scanner| {
            scanner.skip(" ");
            let found = scanner.letters();
            words.iter().position(|word| word.eq_ignore_ascii_case(found))
        })
    }

    fn field(&mut self) -> Option<Field> {
        let digits = self.digits();
        match digits.len() {
            0 if self.word(&["sept"]).is_some() => Some(Field::MonthName(9)),
            0 => Some(Field::MonthName(
                self.letters().parse::<Month>().ok()?.number_from_month(),
            )),
            1 | 2 => {
                self.word(&["st", "nd", "rd", "th"]);
                Some(Field::Short {
                    number: digits.parse().ok()?,
                    is_padded: digits.len() == 2,
                })
            }
            4 => Some(Field::Year(digits.parse().ok()?)),
            _ => None,
        }
    }

    /// The day, if the day comes before the month and if it comes after.
    fn days(&mut self) -> Option<[Option<NaiveDate>; 2]> {
        use Field::{MonthName, Short, Year};
        let next = |scanner: &mut Scanner<'a>| Some((scanner.skip("-/., "), scanner.field()?));
        let first = self.field()?;
        let (separator, second) = next(self)?;
        let third = self.attempt(next);
        let is_punctuated = ["-", "/", "."].contains(&separator) && third.is_none_or(|(other, _)| other == separator);
        let year_of = |field| match field {
            Year(year) => Some(year),
            Short {
                number,
                is_padded: true,
            } => Some(number + if number < FIRST_SHORT_YEAR { 2000 } else { 1900 }),
            _ => None,
        };
        let date = |year: u32, month, day| NaiveDate::from_ymd_opt(year as i32, month, day);
        let only_day = match (first, second, third.map(|(_, field)| field)) {
            (Year(year), Short { number: month, .. }, Some(Short { number: day, .. })) if is_punctuated => {
                date(year, month, day)
            }
            (Year(year), MonthName(month), Some(Short { number: day, .. })) => date(year, month, day),
            (Short { number: day, .. }, MonthName(month), Some(year))
            | (MonthName(month), Short { number: day, .. }, Some(year)) => date(year_of(year)?, month, day),
            (
                Year(year),
                Short {
                    number: month,
                    is_padded: true,
                },
                None,
            ) if ["-", "/"].contains(&separator) && YEARS_OF_MONTHS.contains(&year) => date(year, month, 1),
            (
                Short {
                    number: month,
                    is_padded: true,
                },
                Year(year),
                None,
            ) if separator == "/" && YEARS_OF_MONTHS.contains(&year) => date(year, month, 1),
            (MonthName(month), Year(year), None) => date(year, month, 1),
            (
                Short { number: one, is_padded },
                Short {
                    number: other,
                    is_padded: too,
                },
                Some(year),
            ) if is_punctuated => {
                // With a short year, `1.2.10` may be a version, and `24-01-31` may start with its year.
                let is_date = matches!(year, Year(_)) || separator == "/" || separator == "." && is_padded && too;
                let year = year_of(year).filter(|_| is_date)?;
                return Some([date(year, other, one), date(year, one, other)]);
            }
            _ => None,
        };
        Some([only_day; 2])
    }

    /// Two digits below 60.
    fn sixtieths(&mut self) -> Option<i128> {
        let digits = self.digits();
        digits.parse().ok().filter(|&number| digits.len() == 2 && number < 60)
    }

    /// Hours and minutes, perhaps with seconds and AM or PM, in nanoseconds.
    fn clock(&mut self) -> Option<i128> {
        let mut hours = i128::from(self.digits().parse::<u32>().ok()?);
        self.eat(':').then_some(())?;
        let mut rest = self.sixtieths()? * MINUTE;
        if self.eat(':') {
            rest += self.sixtieths()? * SECOND;
            if self.eat('.') || self.eat(',') {
                let places = std::iter::successors(Some(SECOND / 10), |place| Some(place / 10));
                let digits = self.digits().bytes().map(|digit| i128::from(digit - b'0'));
                rest += digits.zip(places).map(|(digit, place)| digit * place).sum::<i128>();
            }
        }
        if let Some(half) = self.word(&["am", "pm"]) {
            (1..=12).contains(&hours).then_some(())?;
            hours = hours % 12 + 12 * half as i128;
        }
        Some(hours * HOUR + rest)
    }

    /// How far the time zone is ahead of UTC, in nanoseconds. A name such as `CST` stands for several zones.
    fn zone(&mut self) -> Option<i128> {
        let named = self
            .word(&ZONES.map(|(name, _)| name))
            .map_or(0, |place| ZONES[place].1 * HOUR);
        self.skip(" ");
        let sign = match self.skip("+-") {
            "" => return Some(named),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let digits = self.digits();
        let number: i128 = digits.parse().ok()?;
        let (hours, minutes) = match digits.len() {
            1 | 2 if self.eat(':') => (number, self.sixtieths()?),
            1 | 2 => (number, 0),
            4 => (number / 100, number % 100),
            _ => return None,
        };
        (hours < 24).then_some(sign * (hours * HOUR + minutes * MINUTE))
    }

    /// A count and a unit, as in `3 days`, in nanoseconds.
    fn counted_units(&mut self) -> Option<i128> {
        let count: u64 = self.digits().parse().ok()?;
        self.eat(' ').then_some(())?;
        let word = self.letters();
        let singular = word.strip_suffix('s').unwrap_or(word);
        let (_, length) = UNITS
            .into_iter()
            .find(|(unit, _)| unit.eq_ignore_ascii_case(singular))?;
        Some(i128::from(count) * length)
    }
}
