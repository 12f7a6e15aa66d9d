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
    /// By vertical bars.
    Pipes,
    /// Weka's format, dense or sparse.
    Arff,
    /// A label and then `index:value` pairs, as svmlight has them. The values that a row leaves out are 0.
    Svmlight,
    /// Apache Parquet, whose columns have their own types. Its rows are written as CSV.
    Parquet,
}

impl Format {
    pub(super) fn separator(self) -> u8 {
        match self {
            Format::Columns | Format::Spaces | Format::Svmlight => b' ',
            Format::Csv | Format::Arff | Format::Parquet => b',',
            Format::Semicolons => b';',
            Format::Tsv => b'\t',
            Format::Pipes => b'|',
        }
    }

    pub(super) fn is_spaced(self) -> bool {
        self.separator() == b' '
    }

    /// What to do about a line with the wrong number of fields.
    pub(super) fn remedy(self) -> &'static str {
        match self {
            Format::Columns | Format::Spaces | Format::Svmlight => {
                "in a column file no value may be empty or hold a space"
            }
            Format::Csv | Format::Arff | Format::Parquet => "if a value contains a comma, put it in quotes",
            Format::Semicolons => "if a value contains a semicolon, put it in quotes",
            Format::Tsv => "separate the values by single tabs",
            Format::Pipes => "if a value contains a bar, put it in quotes",
        }
    }
}
