//! The ways in which a line is cut into fields.

use strum::{Display, EnumString, VariantNames};

/// How the fields of a data file are separated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    /// By runs of spaces and tabs, with no quoting, as TiMBL reads them.
    Columns,
    /// By commas, with quotes where needed.
    Csv,
    /// By single tabs, with no quoting.
    Tsv,
}

impl Format {
    pub(crate) fn separator(self) -> u8 {
        match self {
            Format::Columns => b' ',
            Format::Csv => b',',
            Format::Tsv => b'\t',
        }
    }

    /// What to do about a line with the wrong number of fields.
    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Format::Columns => "in a column file no value may be empty or hold a space",
            Format::Csv => "if a value contains a comma, put it in quotes",
            Format::Tsv => "separate the values by single tabs",
        }
    }
}
