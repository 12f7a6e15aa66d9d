//! The summary that TiMBL prints after a test, and its `.%` file.

use std::io::{self, Write};

use nimbl_engine::symbolic::{ClassReport, Model, Report};

use super::{DataFormat, General};

/// The optional parts of a summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SummaryParts {
    /// `+v as`: average F-score and AUC. The other two imply it.
    pub averages: bool,
    /// `+v cs`: a row for each class.
    pub classes: bool,
    /// `+v cm`: the confusion matrix.
    pub confusion: bool,
}

/// Precision, recall, the false positive rate, F-score and AUC. NaN stands for undefined.
fn figures(class: &ClassReport, total: u64) -> [f64; 5] {
    let precision = class.correct as f64 / class.predicted as f64;
    let recall = class.correct as f64 / class.support as f64;
    let fallout = (class.predicted - class.correct) as f64 / (total - class.support) as f64;
    let area = 0.5 * recall * fallout + recall * (1.0 - fallout) + 0.5 * ((1.0 - recall) * (1.0 - fallout));
    [
        precision,
        recall,
        fallout,
        (2.0 * precision * recall) / (precision + recall),
        area,
    ]
}

/// Writes the summary of a report that was begun with the classes of this model.
pub fn write_summary(
    output: &mut dyn Write,
    report: &Report,
    model: &Model,
    format: DataFormat,
    parts: SummaryParts,
) -> io::Result<()> {
    let mut classes = if parts == SummaryParts::default() {
        Vec::new()
    } else {
        report.classes()
    };
    classes.truncate(model.classes().len());
    let name = |class: &ClassReport| {
        let mut name = Vec::new();
        format.push_name(&mut name, class.label.as_bytes());
        [b" ".repeat(6usize.saturating_sub(name.len())), name].concat()
    };
    let names: Vec<_> = classes.iter().map(name).collect();
    if parts.classes {
        write_classes(output, &classes, &names, report.total)?;
    }
    if !classes.is_empty() {
        write_averages(output, &classes, report.total)?;
    }
    write!(
        output,
        "overall accuracy:        {:.6}  ({}/{})",
        report.accuracy(),
        report.correct,
        report.total
    )?;
    // An IGTree has no instances to match.
    if report.exact_matches > 0 && model.tree_size().is_none() {
        write!(output, ", of which {} exact matches ", report.exact_matches)?;
    }
    writeln!(output)?;
    if let Report {
        ties: ties @ 1..,
        ties_resolved: resolved,
        ..
    } = *report
    {
        let (verb, noun) = if ties == 1 { ("was", "tie") } else { ("were", "ties") };
        let share = 100.0 * (resolved as f64 / ties as f64);
        writeln!(
            output,
            "There {verb} {ties} {noun} of which {resolved} ({share:.2}%) {verb} correctly resolved"
        )?;
    }
    if parts.confusion {
        write_confusion(output, report, &names)
    } else {
        Ok(())
    }
}

fn write_classes(output: &mut dyn Write, classes: &[ClassReport], names: &[Vec<u8>], total: u64) -> io::Result<()> {
    writeln!(
        output,
        "Scores per Value Class:\nclass  |\tTP\tFP\tTN\tFN\tprecision\trecall(TPR)\tFPR\t\tF-score\t\tAUC"
    )?;
    for (class, name) in classes.iter().zip(names) {
        output.write_all(name)?;
        write!(output, " | ")?;
        let false_alarms = class.predicted - class.correct;
        let misses = class.support - class.correct;
        for count in [
            class.correct,
            false_alarms,
            total - class.support - false_alarms,
            misses,
        ] {
            write!(output, "   \t{count}")?;
        }
        for figure in figures(class, total) {
            if figure.is_nan() {
                write!(output, " \t (nan)\t")?;
            } else {
                write!(output, " \t{figure:.5}")?;
            }
        }
        writeln!(output)?;
    }
    Ok(())
}

fn write_averages(output: &mut dyn Write, classes: &[ClassReport], total: u64) -> io::Result<()> {
    let support = classes.iter().map(|class| class.support).sum::<u64>().max(1) as f64;
    let averages = |figure: &dyn Fn(&ClassReport) -> Option<f64>| {
        let defined = classes
            .iter()
            .filter_map(|class| Some((figure(class)?, class.support as f64)));
        let weighted = defined
            .clone()
            .fold(0.0, |sum, (figure, support)| sum + figure * support);
        let sum = defined.clone().fold(0.0, |sum, (figure, _)| sum + figure);
        (weighted / support, sum / defined.count().max(1) as f64)
    };
    // A class that occurs or is predicted, but never rightly, scores 0 rather than being left out.
    let (micro, macro_) =
        averages(&|class| (class.support + class.predicted > 0).then(|| figures(class, total)[3].max(0.0)));
    writeln!(
        output,
        "F-Score beta=1, microav: {micro:.6}\nF-Score beta=1, macroav: {macro_:.6}"
    )?;
    let (micro, macro_) = averages(&|class| Some(figures(class, total)[4]).filter(|area| !area.is_nan()));
    writeln!(
        output,
        "AUC, microav:            {micro:.6}\nAUC, macroav:            {macro_:.6}"
    )
}

fn write_confusion(output: &mut dyn Write, report: &Report, names: &[Vec<u8>]) -> io::Result<()> {
    write!(output, "\nConfusion Matrix:\n        ")?;
    output.write_all(&names.join(&b' '))?;
    writeln!(output, " \n        {}", "-------".repeat(names.len()))?;
    let mut cells = report.confusion().into_iter().peekable();
    let unknown = b"   -*-".to_vec();
    for (row, name) in names.iter().chain([&unknown]).enumerate() {
        let mut counts = vec![0; names.len()];
        while let Some((_, predicted, count)) = cells.next_if(|cell| cell.0.min(names.len()) == row) {
            if let Some(sum) = counts.get_mut(predicted) {
                *sum += count;
            }
        }
        output.write_all(name)?;
        write!(output, " | ")?;
        for count in counts {
            write!(output, "{count:6} ")?;
        }
        writeln!(output)?;
    }
    writeln!(output)
}

/// Writes the file that `+%` asks for.
pub fn write_percentage(output: &mut impl Write, report: &Report) -> io::Result<()> {
    let percentage = General::short(f64::from(report.correct as f32 / report.total as f32) * 100.0, 6);
    writeln!(
        output,
        "{percentage}\ntested {} lines \ncorrect {} lines ",
        report.total, report.correct
    )
}
