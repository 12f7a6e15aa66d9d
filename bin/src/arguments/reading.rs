//! The options that say how a data file is read.

use std::path::Path;

use clap::Args;
use clap::builder::PossibleValuesParser;
use indicatif::ProgressBar;
use nimbl::files::{Decimal, Format, ReadOptions, VectorFormat, VectorOptions};
use nimbl::{Classifier, EngineError, Error, Options, Schema, Workers};
use strum::VariantNames;

use super::named;
use crate::terminal::say;

#[derive(Args)]
#[command(next_help_heading = "Reading (columns go by name, or by number from 1)")]
pub struct Reading {
    /// How fields are separated; `columns` is TiMBL's reading, in which nothing is recognised [default: recognised]
    #[arg(long, value_parser = named::<Format>(), ignore_case = true)]
    format: Option<Format>,
    /// The first row names the columns [default: recognised]
    #[arg(long, overrides_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The column that holds the class [default: the last]
    #[arg(long, value_name = "COLUMN")]
    class: Option<String>,
    /// Columns that are numeric, as in `1,4-6,age` [default: recognised]
    #[arg(long, value_name = "COLUMNS")]
    numeric: Vec<String>,
    /// Columns that are symbolic, even if they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    symbolic: Vec<String>,
    /// The mark before the decimals [default: recognised]
    #[arg(long, value_parser = named::<Decimal>(), ignore_case = true)]
    decimal: Option<Decimal>,
    /// Take values that differ only in letter case for equal
    #[arg(long)]
    fold_case: bool,
    /// Go on past ragged or badly quoted rows; they are counted, and keep their place in the output
    #[arg(long)]
    skip_bad_rows: bool,
    /// Go on even if a test column seems to be spelled unlike its training column
    #[arg(long)]
    allow_unseen: bool,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            header: (self.header || self.no_header).then_some(self.header),
            class: self.class.clone(),
            numeric: self.numeric.clone(),
            symbolic: self.symbolic.clone(),
            decimal: self.decimal,
            fold_case: self.fold_case,
            skip_bad_rows: self.skip_bad_rows,
            allow_unseen: self.allow_unseen,
            ..ReadOptions::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading (columns go by name, or by number from 1)")]
pub struct VectorReading {
    /// The format of the file, or how a table's fields are separated [default: recognised]
    #[arg(long, value_parser = PossibleValuesParser::new(VectorFormat::VARIANTS.iter().chain(Format::VARIANTS)), ignore_case = true)]
    format: Option<String>,
    /// The first row of a table names the columns [default: recognised]
    #[arg(long, overrides_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Columns of a table to leave out, as in `1,4-6,name`
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// The mark before the decimals [default: recognised]
    #[arg(long, value_parser = named::<Decimal>(), ignore_case = true)]
    decimal: Option<Decimal>,
}

impl VectorReading {
    pub fn options(&self) -> VectorOptions {
        let (format, header) =
            (self.format.as_deref().unwrap_or_default(), (self.header || self.no_header).then_some(self.header));
        let table =
            ReadOptions { format: format.parse().ok(), header, decimal: self.decimal, ..ReadOptions::default() };
        VectorOptions { format: format.parse().ok(), table, ignore: self.ignore.clone(), allow_missing: false }
    }
}

/// [`Classifier::load`], which also says what was recognised, above the `spinner`.
pub fn load(
    path: &Path,
    read: &ReadOptions,
    workers: Workers,
    adjust: impl FnOnce(Options, &Schema, usize) -> Result<Options, EngineError>,
    spinner: &ProgressBar,
) -> Result<Classifier, Error> {
    let mut notes = Vec::new();
    let classifier = Classifier::load_noting(path, read, workers, adjust, &mut notes);
    spinner.suspend(|| notes.iter().for_each(say));
    classifier
}
