//! The ways in which a line is cut into fields.

use strum::{Display, EnumString, VariantNames};

/// How the fields of a data file are separated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Format {
    /// By runs of spaces and tabs, as TiMBL reads them: no header, comments or quoting, and nothing is numeric.
    Columns,
    /// By runs of spaces and tabs.
    Spaces,
    /// By commas.
    Csv,
    /// By semicolons.
    Semicolons,
    /// By single tabs.
    Tsv,
    /// Weka's format, dense or sparse.
    Arff,
}

impl Format {
    pub(super) fn separator(self) -> u8 {
        match self {
            Format::Columns | Format::Spaces => b' ',
            Format::Csv | Format::Arff => b',',
            Format::Semicolons => b';',
            Format::Tsv => b'\t',
        }
    }

    /// What to do about a line with the wrong number of fields.
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Format::Columns | Format::Spaces => "in a column file no value may be empty or hold a space",
            Format::Csv | Format::Arff => "if a value contains a comma, put it in quotes",
            Format::Semicolons => "if a value contains a semicolon, put it in quotes",
            Format::Tsv => "separate the values by single tabs",
        }
    }
}

/// A format, and whether quotes enclose values in it or are characters like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub format: Format,
    pub quotes: bool,
}

impl Dialect {
    pub const LITERAL: Dialect = Dialect {
        format: Format::Columns,
        quotes: false,
    };

    pub fn is_spaced(self) -> bool {
        self.format.separator() == b' '
    }
}
