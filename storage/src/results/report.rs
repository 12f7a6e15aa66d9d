//! An evaluation as JSON.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{ClassReport, Report};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    whole: Accuracy,
    macro_f_score: f64,
    exact_matches: u64,
    ties: u64,
    ties_resolved: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folds: Vec<Accuracy>,
    classes: &'a [ClassReport],
    confusion: Vec<Cell<'a>>,
}

#[derive(Serialize)]
struct Accuracy {
    accuracy: f64,
    correct: u64,
    total: u64,
}

#[derive(Serialize)]
struct Cell<'a> {
    expected: &'a Text,
    predicted: &'a Text,
    count: u64,
}

/// Writes a report as one JSON object, with the accuracy of each of its `folds`, if it has any.
/// The confusion matrix lists only the cells that are not 0, so its size never exceeds the number of rows.
pub fn write_json(output: &mut impl Write, report: &Report, folds: &[Report]) -> io::Result<()> {
    let accuracy = |report: &Report| Accuracy {
        accuracy: report.accuracy(),
        correct: report.correct,
        total: report.total,
    };
    let classes = report.classes();
    let cell = |(expected, predicted, count): (usize, usize, u64)| Cell {
        expected: &classes[expected].label,
        predicted: &classes[predicted].label,
        count,
    };
    let document = Document {
        whole: accuracy(report),
        macro_f_score: report.macro_f_score(),
        exact_matches: report.exact_matches,
        ties: report.ties,
        ties_resolved: report.ties_resolved,
        folds: folds.iter().map(accuracy).collect(),
        classes: &classes,
        confusion: report.confusion().into_iter().map(cell).collect(),
    };
    serde_json::to_writer_pretty(&mut *output, &document)?;
    writeln!(output)
}
