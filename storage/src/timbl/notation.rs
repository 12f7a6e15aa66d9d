//! How TiMBL spells numbers and names.

use std::borrow::Cow;
use std::io::{Cursor, Write};

/// A number as C's `%g` prints it.
#[derive(Clone, Copy, Debug)]
pub struct General {
    number: f64,
    digits: usize,
    padded: bool,
}

impl General {
    /// `%.{digits}g`, for 1 to 17 digits.
    pub fn short(number: f64, digits: usize) -> General {
        General {
            number,
            digits: digits.clamp(1, 17),
            padded: false,
        }
    }

    /// `%#.{digits}g`, which keeps the point and trailing zeros.
    pub fn padded(number: f64, digits: usize) -> General {
        General {
            padded: true,
            ..General::short(number, digits)
        }
    }

    pub(super) fn push(self, text: &mut Vec<u8>) {
        if !self.number.is_finite() {
            return text.extend(self.number.to_string().to_lowercase().bytes());
        }
        text.extend(self.number.is_sign_negative().then_some(b'-'));
        let mut digits = [b'0'; 17];
        let digits = &mut digits[..self.digits];
        let exponent = significant_digits(self.number.abs(), digits);
        let plain = (-4..digits.len() as i32).contains(&exponent);
        if plain && exponent < 0 {
            text.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
            text.extend_from_slice(digits);
        } else {
            let (whole, fraction) = digits.split_at(if plain { exponent as usize + 1 } else { 1 });
            text.extend_from_slice(whole);
            text.push(b'.');
            text.extend_from_slice(fraction);
        }
        if !self.padded {
            while text.pop_if(|last| *last == b'0').is_some() {}
            text.pop_if(|last| *last == b'.');
        }
        if !plain {
            text.extend(format!("e{exponent:+03}").bytes());
        }
    }
}

impl std::fmt::Display for General {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = Vec::new();
        self.push(&mut text);
        formatter.write_str(&String::from_utf8_lossy(&text))
    }
}

/// Overwrites zeros with the rounded digits of a number that is not negative, and returns its decimal exponent.
fn significant_digits(number: f64, digits: &mut [u8]) -> i32 {
    // Most scores are counts, which need no rounding.
    let mut integer = itoa::Buffer::new();
    let whole = integer.format(number as u32).as_bytes();
    if f64::from(number as u32) == number && whole.len() <= digits.len() {
        digits[..whole.len()].copy_from_slice(whole);
        return whole.len() as i32 - 1;
    }
    let mut buffer = Cursor::new([0; 32]);
    // 17 digits, a point and an exponent always fit.
    _ = write!(buffer, "{number:.*e}", digits.len() - 1);
    let mut pieces = buffer.get_ref()[..buffer.position() as usize].split(|&byte| byte == b'e');
    let mantissa = pieces
        .next()
        .unwrap_or_default()
        .iter()
        .filter(|byte| byte.is_ascii_digit());
    for (digit, &byte) in digits.iter_mut().zip(mantissa) {
        *digit = byte;
    }
    pieces.next().and_then(parse).unwrap_or(0)
}

pub(super) fn push_integer(text: &mut Vec<u8>, number: impl itoa::Integer) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

pub(super) fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    std::str::from_utf8(text).ok()?.trim().parse().ok()
}

/// Appends a name in TiMBL's stored form, which has no spaces or tabs.
#[inline]
pub(super) fn push_stored(text: &mut Vec<u8>, name: &[u8]) {
    if !name.iter().any(|byte| matches!(byte, b' ' | b'\t' | b'\\')) {
        return text.extend_from_slice(name);
    }
    for &byte in name {
        match byte {
            b' ' => text.extend_from_slice(b"\\_"),
            b'\t' => text.extend_from_slice(b"\\t"),
            b'\\' => text.extend_from_slice(b"\\\\"),
            _ => text.push(byte),
        }
    }
}

/// The name behind a stored form.
pub(super) fn unstored(mut stored: &[u8]) -> Cow<'_, [u8]> {
    if !stored.contains(&b'\\') {
        return stored.into();
    }
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match stored {
            [] => return name.into(),
            [b'\\', b'_', rest @ ..] => (b' ', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        name.push(byte);
        stored = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::General;

    #[test]
    fn numbers_are_printed_as_printf_prints_them() {
        for (number, short, padded) in [
            (0.0, "0", "0.00000"),
            (120.0, "120", "120.000"),
            (100000.0, "100000", "100000."),
            (1234567.0, "1.23457e+06", "1.23457e+06"),
            (-0.5, "-0.5", "-0.500000"),
            (0.0001, "0.0001", "0.000100000"),
            (0.00001, "1e-05", "1.00000e-05"),
            (9.9999996, "10", "10.0000"),
            (1e-300, "1e-300", "1.00000e-300"),
        ] {
            assert_eq!(General::short(number, 6).to_string(), short);
            assert_eq!(General::padded(number, 6).to_string(), padded);
        }
    }
}
