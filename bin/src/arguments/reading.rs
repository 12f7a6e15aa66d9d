//! The options that say how a data file is read.

use clap::Args;
use clap::builder::PossibleValuesParser;
use nimbl::EngineError;
use nimbl::files::{DateOrder, Decimal, Format, ReadOptions, VectorFormat, VectorOptions};
use strum::VariantNames;

use super::named;
use crate::terminal::refuse;

#[derive(Args)]
#[command(next_help_heading = "Reading (columns go by name, or by number from 1)")]
struct Form {
    /// How fields are separated, or the format of vectors; `columns` is TiMBL's reading, in which nothing is recognised [default: recognised]
    #[arg(long, value_parser = formats(), ignore_case = true)]
    format: Option<String>,
    /// The first row names the columns [default: recognised]
    #[arg(long, overrides_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The mark before the decimals [default: recognised]
    #[arg(long, value_parser = named::<Decimal>(), ignore_case = true)]
    decimal: Option<Decimal>,
    /// Which comes first in a date such as 01/02/2024 [default: recognised]
    #[arg(long, value_name = "ORDER", value_parser = named::<DateOrder>(), ignore_case = true)]
    date_order: Option<DateOrder>,
    /// Double quotes enclose values [default: recognised]
    #[arg(long, overrides_with = "no_quotes", hide_short_help = true)]
    quotes: bool,
    /// Double quotes are characters like any other
    #[arg(long, hide_short_help = true)]
    no_quotes: bool,
}

/// The formats of tables, and then those that only vectors have.
fn formats() -> PossibleValuesParser {
    let of_vectors = VectorFormat::VARIANTS
        .iter()
        .filter(|name| !Format::VARIANTS.contains(name));
    PossibleValuesParser::new(Format::VARIANTS.iter().chain(of_vectors))
}

impl Form {
    fn options(&self) -> VectorOptions {
        let format = self.format.as_deref().unwrap_or_default();
        let header = (self.header || self.no_header).then_some(self.header);
        let table = ReadOptions {
            format: format.parse().ok(),
            header,
            decimal: self.decimal,
            date_order: self.date_order,
            quotes: (self.quotes || self.no_quotes).then_some(self.quotes),
            ..ReadOptions::default()
        };
        VectorOptions {
            format: format.parse().ok(),
            table,
            ..VectorOptions::default()
        }
    }
}

#[derive(Args)]
pub struct Reading {
    #[command(flatten)]
    form: Form,
    /// The column that holds the class [default: the last]
    #[arg(long, value_name = "COLUMN")]
    class: Option<String>,
    /// Columns that are numeric, as in `1,4-6,age` [default: recognised]
    #[arg(long, value_name = "COLUMNS")]
    numeric: Vec<String>,
    /// Columns that are symbolic, even if they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    symbolic: Vec<String>,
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
    /// The options for a model that reads tables alone.
    pub fn options(&self) -> Result<ReadOptions, EngineError> {
        match self.for_vectors() {
            VectorOptions {
                format: None | Some(VectorFormat::Table | VectorFormat::Svmlight),
                table,
                ..
            } => Ok(table),
            VectorOptions {
                format: Some(format), ..
            } => refuse(format!(
                "{format} is a format of vectors; give a table, or use an index or --algorithm cnns"
            )),
        }
    }

    pub fn for_vectors(&self) -> VectorOptions {
        let form = self.form.options();
        let table = ReadOptions {
            class: self.class.clone(),
            numeric: self.numeric.clone(),
            symbolic: self.symbolic.clone(),
            fold_case: self.fold_case,
            skip_bad_rows: self.skip_bad_rows,
            allow_unseen: self.allow_unseen,
            ..form.table
        };
        VectorOptions { table, ..form }
    }
}

#[derive(Args)]
pub struct VectorReading {
    #[command(flatten)]
    form: Form,
    /// Columns of a table to leave out, as in `1,4-6,name`
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
}

impl VectorReading {
    pub fn options(&self) -> VectorOptions {
        VectorOptions {
            ignore: self.ignore.clone(),
            ..self.form.options()
        }
    }
}
