//! TiMBL's seven data formats, and how each spells a row.

use nimbl_engine::Span;
use strum::{Display, EnumString, VariantNames};

use super::notation::{push_integer, push_stored};
use crate::io::cells::slice;

/// The value of a feature that a Sparse row leaves out: numerically zero, but another symbol than `0`.
pub(super) const ABSENT: &[u8] = b"0.0000E-17";

/// A data format, by TiMBL's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum DataFormat {
    /// Separated by commas.
    #[strum(to_string = "C4.5", serialize = "C45")]
    C45,
    /// As C4.5, after a header that ends in `@data`.
    #[strum(to_string = "ARFF")]
    Arff,
    /// Separated by white space.
    #[strum(to_string = "Columns", serialize = "Column")]
    Columns,
    /// Separated by tabs.
    Tabbed,
    /// Fields of one length, with nothing between them.
    Compact,
    /// `(index,value)` groups, then the class.
    Sparse,
    /// The indices of the features that are 1, then the class.
    Binary,
}

impl DataFormat {
    /// Whether TiMBL keeps this format's names in stored form.
    pub(super) fn escapes(self) -> bool {
        !matches!(self, DataFormat::Compact | DataFormat::Binary)
    }

    #[inline]
    pub(super) fn push_name(self, text: &mut Vec<u8>, name: &[u8]) {
        if self.escapes() {
            push_stored(text, name)
        } else {
            text.extend_from_slice(name)
        }
    }

    #[inline]
    pub(super) fn separator(self) -> Option<u8> {
        match self {
            DataFormat::Columns => Some(b' '),
            DataFormat::Tabbed => Some(b'\t'),
            DataFormat::Compact => None,
            _ => Some(b','),
        }
    }

    /// The text from a row's first feature to its class, if spelling the fields one by one would give just that.
    #[inline]
    pub(super) fn echo(self, text: &[u8], features: &[Span], class: Span) -> Span {
        let whole = Span {
            start: features[0].start,
            end: class.end,
        };
        let filled = || {
            features.iter().fold(class.end - class.start, |filled, cell| {
                filled + cell.end - cell.start + 1
            })
        };
        let is_escaped = |any: bool, &byte: &u8| any | (byte < b' ') | (byte == b'\\');
        let fits = || features[features.len() - 1].end < class.start && whole.end - whole.start == filled();
        match self {
            DataFormat::C45 | DataFormat::Arff | DataFormat::Tabbed if fits() => whole,
            DataFormat::Columns if fits() && !slice(text, whole).iter().fold(false, is_escaped) => whole,
            _ => Span::default(),
        }
    }

    /// Appends one field and its separator, in stored form if asked.
    #[inline]
    pub(super) fn push_field(self, text: &mut Vec<u8>, field: &[u8], stored: bool) {
        if stored || self == DataFormat::Columns {
            self.push_name(text, field);
        } else {
            text.extend_from_slice(field);
        }
        text.extend(self.separator());
    }

    /// Appends the value of a feature, counted from 0.
    #[inline]
    pub(super) fn push_value(self, text: &mut Vec<u8>, feature: usize, value: &[u8], stored: bool) {
        match self {
            DataFormat::Sparse if value != ABSENT => {
                text.push(b'(');
                push_integer(text, feature + 1);
                text.push(b',');
                text.extend_from_slice(value);
                text.push(b')');
            }
            DataFormat::Binary if value == b"1" => {
                push_integer(text, feature + 1);
                text.push(b',');
            }
            DataFormat::Sparse | DataFormat::Binary => {}
            _ => self.push_field(text, value, stored),
        }
    }
}
