//! `nimbl classify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use nimbl::files::{Emit, Input, Output, Records, VectorOptions, Writer};
use nimbl::{
    Classifier, Details, Distribution, EngineError, Error, Method, Normalisation, Prediction, Report, Text, is_missing,
};

use super::source::{Learned, Source};
use crate::arguments::{Sharing, named};
use crate::report::Reporting;
use crate::terminal::{count, progress, say, say_speed};

/// Batches of rows, each with its predictions.
type Batches = Box<dyn Iterator<Item = Result<(Records, Vec<Prediction>), Error>>>;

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
    /// Write JSON lines with the votes as shares: probability, logarithmic or smoothed[:ADDED]
    #[arg(long, value_name = "HOW", conflicts_with = "distribution")]
    normalise: Option<Normalisation>,
    /// Write JSON lines with the votes of the classes that have the N highest distinct scores
    #[arg(long, value_name = "N", conflicts_with = "distribution", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
    /// Write JSON lines with the neighbours, at most N at each distance
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    neighbours: Option<usize>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    learner: Source,
    #[command(flatten)]
    sharing: Sharing,
    /// Force a search method, to time it
    #[arg(long, value_parser = named::<Method>(), default_value_t, hide_short_help = true)]
    method: Method,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let (emit, details) = arguments.what_to_write()?;
    arguments.learner.learning.check()?;
    if arguments.source == Path::new("-") && arguments.test == Path::new("-") {
        return Err(EngineError::Options(
            "only one of the two inputs can be standard input; name a file for the other".into(),
        )
        .into());
    }
    let test = Input::open(&arguments.test)?;
    let mut writer =
        Writer::new(Output::create_apart_from(&arguments.output, &[&arguments.source, &arguments.test])?, emit);
    let learned = arguments.learner.learn(
        &arguments.source,
        Some(&arguments.test),
        &arguments.output,
        arguments.sharing.start()?,
    )?;

    let (started, bar, name) = (Instant::now(), progress("classifying", test.size()), test.name().to_string());
    let (labels, batches) = arguments.start(learned, test, details)?;
    // A class such as `?` or `NA` stands for an unknown one, unless training had it too.
    let odd_labels: Vec<_> = labels.iter().map(Text::as_bytes).filter(|label| is_missing(label)).collect();
    let (mut rows, mut report, mut skipped, mut first_skipped) = (0, Report::new(&labels), 0, None);
    for batch in batches {
        let (records, predictions) = batch?;
        bar.suspend(|| writer.write(&records, &predictions))?;
        records.warnings.iter().for_each(|warning| bar.suspend(|| say(format_args!("warning: {warning}"))));
        (rows, skipped) = (rows + predictions.len(), skipped + records.skipped.len());
        first_skipped = first_skipped.or_else(|| records.skipped.first().cloned());
        if let Some(classes) = &records.classes {
            let pairs = predictions.iter().enumerate().map(|(row, prediction)| (classes.cell(row, 0), prediction));
            let labelled = pairs.filter(|(class, _)| !is_missing(class) || odd_labels.contains(class));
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

    if report.total > 0 {
        arguments.reporting.show(&report, &[&arguments.source, &arguments.test])?;
    }
    say_speed("classified", rows, ("row", "rows"), started);
    Ok(())
}

impl Arguments {
    fn what_to_write(&self) -> Result<(Emit, Details), EngineError> {
        let asked = self.distribution.or((self.normalise.is_some() || self.beam.is_some()).then_some(None));
        let distribution = asked.map_or(Distribution::None, |top| top.map_or(Distribution::All, Distribution::Top));
        let details = Details { distribution, neighbours: self.neighbours };
        match (self.emit, details == Details::default()) {
            (emit, true) => Ok((emit.unwrap_or_default(), details)),
            (None | Some(Emit::Jsonl), false) => Ok((Emit::Jsonl, details)),
            (Some(emit), false) => Err(EngineError::Options(format!(
                "`--emit {emit}` has no room for votes or neighbours; use `--emit jsonl`"
            ))),
        }
    }

    /// The model's classes, and the test file as it is classified.
    fn start(&self, learned: Learned, test: Input, details: Details) -> Result<(Vec<Text>, Batches), Error> {
        let read = self.learner.reading.options();
        match learned {
            Learned::Symbolic(classifier) => {
                let model = classifier.model().with_search(self.method, self.sharing.instructions)?;
                let labels = model.classes().map(|(label, _)| label).collect();
                let classifier = Classifier::from(model).with_workers(classifier.workers())?;
                let (model, normalise, beam) = (classifier.model(), self.normalise, self.beam);
                let rescale = move |(records, mut predictions): (Records, Vec<Prediction>)| {
                    for prediction in &mut predictions {
                        normalise.inspect(|&how| prediction.normalise(how, &model));
                        beam.inspect(|&width| prediction.keep_beam(width as usize));
                    }
                    (records, predictions)
                };
                Ok((
                    labels,
                    Box::new(classifier.classify_file(test, &read, details)?.map(move |batch| batch.map(&rescale))),
                ))
            }
            Learned::Cnns(_) if details.neighbours.is_some() || self.normalise.is_some() || self.beam.is_some() => {
                Err(EngineError::Options(
                    "cnns gives its votes with --distribution only; `nimbl index` and `nimbl search` show neighbours"
                        .into(),
                )
                .into())
            }
            Learned::Cnns(classifier) => {
                let labels = classifier.model().classes().map(|(label, _)| label).collect();
                let read = VectorOptions { table: read, ..VectorOptions::default() };
                Ok((labels, Box::new(classifier.classify_file(test, &read, details.distribution)?)))
            }
        }
    }
}
