//! An evaluation as JSON.

use std::io::{self, Write};

use nimbl_engine::symbolic::Report;

/// Writes a report as one JSON object, with the accuracy of each of its `folds`, if it has any.
pub fn write_json(output: &mut impl Write, report: &Report, folds: &[Report]) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, &report.with_folds(folds))?;
    writeln!(output)
}
