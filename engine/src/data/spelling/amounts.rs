//! Sums of money and percentages, such as `$1,250`, `-3,50 €` and `12%`.

use super::{Readings, numerals};

/// Currencies that are written in letters. Any three capitals would also take `CSE 101` for an amount.
const CURRENCY_NAMES: [&str; 20] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN",
    "US$", "R$", "kr", "zł",
];
/// Where these stand before a number, its commas separate thousands.
const POINT_CURRENCIES: [&str; 4] = ["$", "£", "¥", "₹"];
pub(crate) const PERCENT: &str = "%";

/// The number of an amount, and its unit.
pub(super) fn read(text: &str) -> Option<(Readings, &str)> {
    // Accountants put a loss in brackets.
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (sign, text) = match (bracketed, text.strip_prefix(['-', '\u{2212}'])) {
        (Some(rest), _) | (_, Some(rest)) => (-1.0, rest),
        _ => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    let is_numeral = |letter: char| letter.is_ascii_digit() || "-\u{2212}.,".contains(letter);
    let (before, rest) = text.split_at(text.find(is_numeral)?);
    let (number, after) = rest.split_at(rest.rfind(|letter: char| letter.is_ascii_digit())? + 1);
    let unit = match (before.trim(), after.trim()) {
        ("", PERCENT) => PERCENT,
        (unit, "") | ("", unit) => currency(unit)?,
        _ => return None,
    };
    let mut readings = numerals::readings(number.as_bytes());
    if readings[0].is_some() && POINT_CURRENCIES.contains(&before.trim()) {
        readings[1] = readings[1].filter(|&comma| Some(comma) == readings[0]);
    }
    let signed = readings.map(|reading| reading.map(|number| sign * number));
    (signed != [None; 2]).then_some((signed, unit))
}

/// The usual spelling of a currency.
fn currency(text: &str) -> Option<&str> {
    let mut letters = text.chars();
    match (letters.next(), letters.next()) {
        // The range is Unicode's block of currency signs.
        (Some('$' | '¢' | '£' | '¥' | '฿' | '\u{20a0}'..='\u{20bf}'), None) => Some(text),
        _ => CURRENCY_NAMES.into_iter().find(|name| name.eq_ignore_ascii_case(text)),
    }
}
