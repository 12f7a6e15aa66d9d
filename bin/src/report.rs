//! Showing how predictions compare with the true classes.

use std::path::Path;

use clap::Args;
use nimbl::{Error, Report};

use crate::terminal::say;

#[derive(Args)]
pub struct Reporting {}

impl Reporting {
    /// Shows the report of a labelled test file. `inputs` must not be overwritten.
    pub fn show(&self, report: &Report, _inputs: &[&Path]) -> Result<(), Error> {
        say(format_args!("accuracy {:.2}% ({} of {})", 100.0 * report.accuracy(), report.correct, report.total));
        Ok(())
    }
}
