//! The options that say how a data file is read.

use clap::Args;
use nimbl::files::{Format, ReadOptions};

use super::named;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// How fields are separated; `columns` is by spaces, as TiMBL reads them [default: recognised]
    #[arg(long, value_parser = named::<Format>(), ignore_case = true)]
    format: Option<Format>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions { format: self.format }
    }
}
