//! Values as text, and as numbers.

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

/// The greatest magnitude that counts as a number. Squares and sums of such numbers stay finite.
const LARGEST_NUMBER: f64 = 1e100;

/// A class label or a feature value.
///
/// It is usually UTF-8, but keeps whatever bytes it was given, as TiMBL does. It prints and compares like a string.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(SmallVec<[u8; 16]>);

impl Text {
    /// The bytes, exactly as given.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The text, with U+FFFD for any bytes that are not UTF-8.
    pub fn to_str(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Text {
        Text(SmallVec::from_slice(bytes))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        text.as_bytes().into()
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_str(), formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), formatter)
    }
}

impl serde::Serialize for Text {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_str())
    }
}

/// The number that the whole of `text` spells, if its magnitude is at most 1e100.
pub fn parse_number(text: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(text).ok().filter(|number| number.abs() <= LARGEST_NUMBER)
}

/// Whether `text` is one of the usual ways to say that a number is missing.
pub fn is_missing(text: &[u8]) -> bool {
    ["", "?", "na", "n/a", "nan", "null", "none"].iter().any(|marker| text.eq_ignore_ascii_case(marker.as_bytes()))
}
