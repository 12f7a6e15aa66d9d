//! Values as text, and as numbers.

use std::borrow::Cow;
use std::fmt;

use caseless::Caseless;
use smallvec::SmallVec;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The greatest magnitude that counts as a number. Squares and sums of such numbers stay finite.
pub(crate) const LARGEST_NUMBER: f64 = 1e100;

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

/// The number that the whole of `text` stands for, if its magnitude is at most 1e100.
pub fn parse_number(text: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(text)
        .ok()
        .filter(|number| number.abs() <= LARGEST_NUMBER)
}

/// Whether `text` is one of the usual ways to say that a number is missing.
pub fn is_missing(text: &[u8]) -> bool {
    ["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"]
        .iter()
        .any(|marker| text.eq_ignore_ascii_case(marker.as_bytes()))
}

/// The text in Unicode's composed form (NFC). Bytes that are not UTF-8 stay as they are.
pub fn compose(text: &[u8]) -> Cow<'_, [u8]> {
    if surely_composed(text) || str::from_utf8(text).is_ok_and(|text| is_nfc_quick(text.chars()) == IsNormalized::Yes) {
        return text.into();
    }
    convert(text, |valid| valid.nfc().collect())
}

/// The composed text with its letter case folded, so that `STRASSE` equals `Straße`.
pub fn fold_case(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.is_ascii() {
        convert(text, |valid| valid.nfd().default_case_fold().nfc().collect())
    } else if text.iter().any(u8::is_ascii_uppercase) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// The text without what people vary by mistake: letter case and width, a last full stop, and quotes or spaces around it.
pub fn loosen(text: &[u8]) -> Vec<u8> {
    let mut text = text.strip_suffix(b".").unwrap_or(text).trim_ascii();
    if let [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] = text {
        text = inner;
    }
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    fold_case(&convert(text, |valid| valid.nfkc().collect())).into_owned()
}

/// Nothing below U+0300, whose first byte is 0xCC, changes under NFC.
pub(crate) fn surely_composed(text: &[u8]) -> bool {
    text.iter().fold(0, |greatest, &byte| byte.max(greatest)) < 0xcc
}

/// Converts each run of valid UTF-8, and copies the bytes between the runs.
fn convert(text: &[u8], convert: impl Fn(&str) -> String) -> Cow<'static, [u8]> {
    let mut converted = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        converted.extend_from_slice(convert(chunk.valid()).as_bytes());
        converted.extend_from_slice(chunk.invalid());
    }
    converted.into()
}
