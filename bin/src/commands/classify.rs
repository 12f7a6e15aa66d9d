//! `nimbl classify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use nimbl::files::{Emit, Input, Output, ReadOptions, Writer};
use nimbl::{Classifier, Details, Distribution, EngineError, Error, Instructions, Method, Pattern, Report, is_missing};

use crate::arguments::{Learning, Parallel, Reading, load, named};
use crate::report::Reporting;
use crate::terminal::{count, progress, say};

/// Label each row of a test file, from training data or a saved model
#[derive(Args)]
#[command(
    after_help = "Example:\n  nimbl classify train.txt test.txt -k 5 --metric mvdm --decay inverse -o labelled.txt"
)]
pub struct Arguments {
    /// A training file, or a model made by `nimbl train`
    #[arg(value_name = "TRAINING_DATA_OR_MODEL")]
    source: PathBuf,
    /// The rows to label. If they end in a class, the accuracy is reported
    test: PathBuf,
    /// Where to write the results
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// What to write: each row with its label added, the labels alone, or JSON lines [default: rows]
    #[arg(long, value_parser = named::<Emit>(), ignore_case = true)]
    emit: Option<Emit>,
    /// Write JSON lines with the votes of all classes, or of the N best
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    distribution: Option<Option<usize>>,
    /// Write JSON lines with the neighbours, at most N at each distance
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    neighbours: Option<usize>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    parallel: Parallel,
    /// Split the queries (mumbl) or the training set (dimbl)
    #[arg(long, value_parser = named::<Pattern>(), ignore_case = true, default_value_t)]
    pattern: Pattern,
    /// Force a search method, to time it
    #[arg(long, value_parser = named::<Method>(), default_value_t, hide_short_help = true)]
    method: Method,
    /// Force a family of vector instructions, to time it
    #[arg(long, value_parser = named::<Instructions>(), hide_short_help = true)]
    instructions: Option<Instructions>,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let (emit, details) = arguments.what_to_write()?;
    arguments.learning.check()?;
    if arguments.source == Path::new("-") && arguments.test == Path::new("-") {
        return Err(EngineError::Options(
            "only one of the two inputs can be standard input; name a file for the other".into(),
        )
        .into());
    }
    let test = Input::open(&arguments.test)?;
    let mut writer =
        Writer::new(Output::create_apart_from(&arguments.output, &[&arguments.source, &arguments.test])?, emit);
    let classifier = arguments.load()?;

    let (started, bar) = (Instant::now(), progress("classifying", test.size()));
    let (mut rows, mut report) = (0, Report::new(classifier.model().classes().map(|(label, _)| label)));
    let (name, mut skipped, mut first_skipped) = (test.name().to_string(), 0, None);
    for batch in classifier.classify_file(test, &arguments.reading.options(), details)? {
        let (records, predictions) = batch?;
        bar.suspend(|| writer.write(&records, &predictions))?;
        records.warnings.iter().for_each(|warning| bar.suspend(|| say(format_args!("warning: {warning}"))));
        (rows, skipped) = (rows + predictions.len(), skipped + records.skipped.len());
        first_skipped = first_skipped.or_else(|| records.skipped.first().cloned());
        if let Some(classes) = &records.classes {
            let pairs = predictions.iter().enumerate().map(|(row, prediction)| (classes.cell(row, 0), prediction));
            let labelled =
                pairs.filter(|(class, _)| !is_missing(class) || classifier.model().class_id(class).is_some());
            labelled.for_each(|(class, prediction)| report.add(class, prediction));
        }
        bar.set_message(count(rows, "row", "rows"));
        bar.inc(records.bytes);
    }
    writer.commit()?;
    drop(bar);
    if let Some(first) = first_skipped {
        say(format_args!("warning: {}", first.summary(&name, skipped)));
    }

    let seconds = started.elapsed().as_secs_f64();
    if report.total > 0 {
        arguments.reporting.show(&report, &[&arguments.source, &arguments.test])?;
    }
    let speed = count((rows as f64 / seconds) as usize, "row", "rows");
    say(format_args!("classified {} in {seconds:.3} s: {speed} a second", count(rows, "row", "rows")));
    Ok(())
}

impl Arguments {
    fn what_to_write(&self) -> Result<(Emit, Details), EngineError> {
        let distribution =
            self.distribution.map_or(Distribution::None, |top| top.map_or(Distribution::All, Distribution::Top));
        let details = Details { distribution, neighbours: self.neighbours };
        match (self.emit, details == Details::default()) {
            (emit, true) => Ok((emit.unwrap_or_default(), details)),
            (None | Some(Emit::Jsonl), false) => Ok((Emit::Jsonl, details)),
            (Some(emit), false) => Err(EngineError::Options(format!(
                "`--emit {emit}` has no room for votes or neighbours; use `--emit jsonl`"
            ))),
        }
    }

    fn load(&self) -> Result<Classifier, Error> {
        let (spinner, workers) = (progress("loading", None), self.parallel.start(self.pattern)?);
        let adjust = |options, schema: &_, width| self.learning.apply(options, schema, width);
        let read = ReadOptions { companion: Some(self.test.clone()), ..self.reading.options() };
        let classifier = load(&self.source, &read, workers, adjust, &spinner)?;
        Classifier::from(classifier.model().with_search(self.method, self.instructions)?).with_workers(workers)
    }
}
