//! Numbers as people write them, and the *canonical form*: the one text that each number has in a row.

use std::borrow::Cow;

use strum::{Display, EnumString, VariantNames};

use super::Readings;
use crate::parse_number;
use crate::persist::persist_tags;

/// What every way of saying that a number is missing is stored as.
pub(crate) const MISSING: &[u8] = b"?";
/// A decimal with this many digits survives the trip through an `f64`.
pub(crate) const EXACT_DIGITS: usize = 15;

/// The mark before the decimals. The other one, a space or an apostrophe may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

persist_tags! {
    Decimal {
        "point" => Point,
        "comma" => Comma,
    }
}

impl Decimal {
    /// The number that the whole of `text` stands for, with this mark.
    pub fn read(self, text: &[u8]) -> Option<f64> {
        let (mark, other) = if self == Decimal::Point { ('.', ',') } else { (',', '.') };
        if (self == Decimal::Point || !text.contains(&b'.'))
            && let Some(number) = parse_number(text)
        {
            return Some(number);
        }
        let text = str::from_utf8(text).ok()?;
        let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        if !text.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
            return None;
        }
        let (whole, decimals) = match text.split_once(mark) {
            Some((whole, decimals)) => (whole, Some(decimals)),
            None => (text, None),
        };
        // Thousands may be separated by the other mark, by a space of any width, or by either apostrophe.
        let groups = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}']);
        let has_separators = groups.clone().nth(1).is_some();
        if has_separators && !are_thousands(groups.clone()) {
            return None;
        }
        let plain: String = groups
            .chain(decimals.into_iter().flat_map(|decimals| [".", decimals]))
            .collect();
        parse_number(plain.as_bytes()).map(|number| sign * number)
    }
}

/// The number that a cell stands for with a decimal point, and with a decimal comma.
pub(super) fn readings(text: &[u8]) -> Readings {
    let Some(plain) = parse_number(text) else {
        return [Decimal::Point.read(text), Decimal::Comma.read(text)];
    };
    let with_comma = match text.iter().rposition(|&byte| byte == b'.') {
        None => Some(plain),
        // Only a point before three digits can separate thousands.
        Some(point) if point + 4 == text.len() => Decimal::Comma.read(text),
        Some(_) => None,
    };
    [Some(plain), with_comma]
}

/// The canonical form of a number as programs write it. Most have it already, and are not copied.
#[inline]
pub(crate) fn canonical(text: &[u8]) -> Option<Cow<'_, [u8]>> {
    if is_canonical(text) {
        return Some(text.into());
    }
    Some(format_number(parse_number(text)?, |canonical| {
        if canonical == text {
            Cow::Borrowed(text)
        } else {
            Cow::Owned(canonical.to_vec())
        }
    }))
}

/// Whether these are the groups of a number like 12,345,678: up to three digits without a leading 0, then three each.
fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let can_lead = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0') && is_digits(group);
    groups.next().is_some_and(can_lead) && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// Calls `read` with the canonical form of a number: the fewest digits that give it back, without an exponent.
/// Saved dictionaries of text hold these forms, so they must never change.
#[inline]
pub fn format_number<T>(number: f64, read: impl FnOnce(&[u8]) -> T) -> T {
    // The library is three times as fast as `Display`, but uses an exponent outside this range.
    if (1e-4..1e15).contains(&number.abs()) {
        let mut buffer = zmij::Buffer::new();
        let written = buffer.format_finite(number).as_bytes();
        read(written.strip_suffix(b".0").unwrap_or(written))
    } else {
        read((number + 0.0).to_string().as_bytes())
    }
}

/// The greatest power of two up to a magnitude. Dividing by it changes no digit, and keeps squares within range.
#[inline]
pub(crate) fn power_of_two_below(magnitude: f64) -> f64 {
    // Infinity has all the bits of the exponent and no others, so it serves as a mask.
    f64::from_bits(magnitude.max(f64::MIN_POSITIVE).to_bits() & f64::INFINITY.to_bits())
}

/// Whether printing the number would give this very text, so that neither parsing nor printing is needed.
fn is_canonical(text: &[u8]) -> bool {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let whole_digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (whole, rest) = unsigned.split_at(whole_digits);
    let sound_decimals = match rest {
        [] => text != b"-0",
        [b'.', decimals @ .., b'1'..=b'9'] => decimals.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    let sound_whole = matches!(whole, [_] | [b'1'..=b'9', ..]);
    sound_whole && sound_decimals && unsigned.len() <= EXACT_DIGITS
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn all_ways_to_write_a_number_become_one_that_reads_back() {
        let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
        for _ in 0..5000 {
            let digits = random.random_range(-1e17..1e17) as i64 / 10i64.pow(random.random_range(0..18));
            let number: f64 = format!("{digits}e{}", random.random_range(-22..4)).parse().unwrap();
            let number = if random.random() {
                number
            } else {
                f64::from(number as f32)
            };
            let stored = format_number(number, <[u8]>::to_vec);
            assert_eq!(parse_number(&stored), Some(number));
            for written in [format!("{number}"), format!("{number:e}"), format!("{number:+.60}")] {
                assert_eq!(canonical(written.as_bytes()).unwrap(), stored, "{written}");
            }
        }
    }
}
