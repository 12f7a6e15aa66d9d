//! Showing how predictions compare with the true classes.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use nimbl::Error;
use nimbl::evaluation::{ClassReport, Report};
use nimbl::files::{Output, Outputs};

use crate::terminal::{count, shortened};

/// With more classes than this, only the largest are listed.
const LISTED_CLASSES: usize = 25;
/// A wider matrix gives way to a list of the commonest mistakes.
const MATRIX_WIDTH: usize = 110;
const LISTED_MISTAKES: usize = 10;
const LABEL_WIDTH: usize = 24;

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct Reporting {
    /// Write the whole report as JSON to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Reporting {
    /// Starts the JSON file, if one was asked for.
    pub fn open(&self, outputs: &mut Outputs) -> Result<Option<Output>, Error> {
        Ok(self.report.as_ref().map(|path| outputs.create(path)).transpose()?)
    }

    /// Whether the JSON goes to standard output.
    pub fn takes_standard_output(&self) -> bool {
        self.report.as_deref() == Some(Path::new("-"))
    }
}

/// Writes a report as JSON, if there is an output for it.
pub fn write_json(output: Option<&mut Output>, report: &Report, folds: &[Report]) -> Result<(), Error> {
    if let Some(output) = output {
        output.write_with(|output| nimbl::files::write_report(output, report, folds))?;
    }
    Ok(())
}

/// Writes a report for people. The figures of the whole come last, where a terminal leaves them in view.
pub fn describe(report: &Report, folds: &[Report], output: &mut impl Write) -> io::Result<()> {
    let report = report.without_unmet();
    let classes = report.classes();
    let labels: Vec<_> = classes
        .iter()
        .map(|class| shortened(&class.label.to_str(), LABEL_WIDTH))
        .collect();
    let mut shown = Vec::from_iter(0..classes.len());
    shown.sort_by_key(|&class| Reverse(classes[class].support));
    let listing = ClassListing {
        classes: &classes,
        labels: &labels,
        shown: &shown,
    };
    listing.scores(output)?;
    listing.confusion(report.confusion(), output)?;
    if folds.len() > 1 {
        let shares = folds.iter().map(|fold| 100.0 * fold.accuracy());
        let len = folds.len() as f64;
        let mean = shares.clone().sum::<f64>() / len;
        let deviation = (shares.clone().map(|share| (share - mean).powi(2)).sum::<f64>() / (len - 1.0)).sqrt();
        let low = shares.clone().fold(100.0, f64::min);
        let high = shares.fold(0.0, f64::max);
        writeln!(
            output,
            "{} folds from {low:.2}% to {high:.2}%, standard deviation {deviation:.2}",
            folds.len()
        )?;
    }
    writeln!(output, "macro F-score {:.2}%", 100.0 * report.macro_f_score())?;
    writeln!(
        output,
        "accuracy {:.2}% ({} of {})",
        100.0 * report.accuracy(),
        report.correct,
        report.total
    )?;
    output.flush()
}

struct ClassListing<'a> {
    classes: &'a [ClassReport],
    labels: &'a [String],
    /// The classes, the largest first.
    shown: &'a [usize],
}

impl ClassListing<'_> {
    fn widest(&self, classes: impl Iterator<Item = usize>, least: usize) -> usize {
        classes
            .map(|class| self.labels[class].chars().count())
            .fold(least, usize::max)
    }

    fn scores(&self, output: &mut impl Write) -> io::Result<()> {
        let (listed, rest) = self.shown.split_at(self.shown.len().min(LISTED_CLASSES));
        let width = self.widest(listed.iter().copied(), 5);
        writeln!(output, "{:width$}  precision   recall  F-score       rows", "class")?;
        for &index in listed {
            let label = &self.labels[index];
            let class = &self.classes[index];
            let [precision, recall, f_score] =
                [class.precision, class.recall, class.f_score].map(|share| 100.0 * share);
            writeln!(
                output,
                "{label:width$}  {precision:8.2}% {recall:7.2}% {f_score:7.2}% {:10}",
                class.support
            )?;
        }
        if !rest.is_empty() {
            writeln!(
                output,
                "and {}; --report FILE lists all",
                count(rest.len(), "more class", "more classes")
            )?;
        }
        writeln!(output)
    }

    fn confusion(&self, mut cells: Vec<(usize, usize, u64)>, output: &mut impl Write) -> io::Result<()> {
        let digits = cells.iter().map(|cell| cell.2).max().unwrap_or(0).to_string().len();
        let column = |class: usize| self.widest([class].into_iter(), digits) + 2;
        let first = self.widest(self.shown.iter().copied(), "true \\ predicted".len());
        if first + self.shown.iter().map(|&class| column(class)).sum::<usize>() <= MATRIX_WIDTH {
            write!(output, "{:first$}", "true \\ predicted")?;
            self.shown
                .iter()
                .try_for_each(|&class| write!(output, "{:>1$}", self.labels[class], column(class)))?;
            for &expected in self.shown {
                write!(output, "\n{:first$}", self.labels[expected])?;
                for &predicted in self.shown {
                    let cell = cells.iter().find(|cell| (cell.0, cell.1) == (expected, predicted));
                    write!(
                        output,
                        "{:>1$}",
                        cell.map_or(".".into(), |cell| cell.2.to_string()),
                        column(predicted)
                    )?;
                }
            }
            return writeln!(output, "\n");
        }
        cells.retain(|cell| cell.0 != cell.1);
        cells.sort_by_key(|cell| Reverse(cell.2));
        cells.truncate(LISTED_MISTAKES);
        if cells.is_empty() {
            return Ok(());
        }
        let width = self.widest(cells.iter().flat_map(|cell| [cell.0, cell.1]), "predicted".len());
        writeln!(
            output,
            "commonest mistakes\n{:width$}  {:width$}       rows",
            "true", "predicted"
        )?;
        for (expected, predicted, count) in cells {
            writeln!(
                output,
                "{:width$}  {:width$} {count:10}",
                self.labels[expected], self.labels[predicted]
            )?;
        }
        writeln!(output)
    }
}
