//! `nimbl classify`.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::Method;
use nimbl::evaluation::Report;
use nimbl::files::Skips;
use nimbl::files::{Emit, Input, Output, Records, Writer};
use nimbl::{Classifier, Details, Distribution, EngineError, Error, Normalisation, Prediction};

use crate::arguments::{Sharing, named, outputs_apart_from};
use crate::learn::{Learned, ModelArguments};
use crate::report::{self, Reporting};
use crate::terminal::{count, progress, refuse, say, say_speed, warn};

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
    #[arg(long, value_name = "HOW")]
    normalise: Option<Normalisation>,
    /// Write JSON lines with the votes of the classes that have the N highest distinct scores
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
    /// Write JSON lines with the neighbours, at most N at each distance
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    neighbours: Option<usize>,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    learner: ModelArguments,
    #[command(flatten)]
    sharing: Sharing,
    /// Force a search method, to time it
    #[arg(long, value_parser = named::<Method>(), ignore_case = true, default_value_t, hide_short_help = true)]
    method: Method,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let (emit, details) = arguments.what_to_write()?;
    arguments.learner.learning.check()?;
    let test = Input::open(&arguments.test)?;
    let mut outputs = outputs_apart_from([&arguments.source, &arguments.test])?;
    let output = outputs.create(&arguments.output)?;
    let mut json = arguments.reporting.open(&mut outputs)?;
    let workers = arguments.sharing.start()?;
    let learned = arguments.learner.learn(&arguments.source, &output, workers)?;

    let started = Instant::now();
    let name = test.name().to_string();
    let size = test.size();
    let (mut report, batches) = arguments.start(learned, test, details)?;
    let mut writer = Writer::new(output, emit);
    let rows = write_all(batches, &mut writer, &mut report, &name, size)?;
    if report.total > 0 {
        // If standard error is closed there is nobody to tell.
        _ = report::describe(&report, &[], &mut BufWriter::new(io::stderr()));
    } else if json.is_some() {
        say(format_args!(
            "warning: {name}: no row has a class, so the report is empty"
        ));
    }
    report::write_json(json.as_mut(), &report, &[])?;
    Output::commit_all([writer.into_output()].into_iter().chain(json))?;
    say_speed("classified", rows, ("row", "rows"), started);
    Ok(())
}

/// Writes and scores the batches of a file of this name and size. Returns the number of rows.
fn write_all(
    batches: Batches,
    writer: &mut Writer,
    report: &mut Report,
    name: &str,
    size: Option<u64>,
) -> Result<usize, Error> {
    let bar = progress("classifying", size);
    let mut rows = 0;
    let mut skips = Skips::default();
    for batch in batches {
        let (records, predictions) = batch?;
        bar.suspend(|| writer.write(&records, &predictions))?;
        warn(&records.warnings, &bar);
        rows += predictions.len();
        skips.add(&records);
        if let Some(classes) = &records.classes {
            report.add_known(classes, &predictions)?;
        }
        bar.set_message(count(rows, "row", "rows"));
        bar.inc(records.bytes);
    }
    warn(skips.warning(name).as_slice(), &bar);
    Ok(rows)
}

impl Arguments {
    fn rescales(&self) -> bool {
        self.normalise.is_some() || self.beam.is_some()
    }

    fn what_to_write(&self) -> Result<(Emit, Details), EngineError> {
        let distribution = match (self.distribution, self.rescales()) {
            (Some(Some(_)), true) => {
                return refuse("--normalise and --beam need all votes; give --distribution no number");
            }
            (Some(Some(top)), false) => Distribution::Top(top),
            (None, false) => Distribution::None,
            _ => Distribution::All,
        };
        let details = Details {
            distribution,
            neighbours: self.neighbours,
        };
        match (self.emit, details == Details::default()) {
            (emit, true) => Ok((emit.unwrap_or_default(), details)),
            (None | Some(Emit::Jsonl), false) => Ok((Emit::Jsonl, details)),
            (Some(emit), false) => refuse(format!(
                "`--emit {emit}` has no room for votes or neighbours; use `--emit jsonl`"
            )),
        }
    }

    /// An empty report with the model's classes, and the test file as it is classified.
    fn start(&self, learned: Learned, test: Input, details: Details) -> Result<(Report, Batches), Error> {
        match learned {
            Learned::Symbolic(classifier) => {
                let model = classifier.model().with_search(self.method, self.sharing.instructions)?;
                let report = Report::of(&model);
                let normalise = self.normalise;
                let beam = self.beam.map(|width| width as usize);
                let classifier = Classifier::from(model.clone()).with_workers(classifier.workers())?;
                let rescale = move |(records, mut predictions): (Records, Vec<Prediction>)| {
                    for prediction in &mut predictions {
                        prediction.rescale(normalise, beam, &model);
                    }
                    (records, predictions)
                };
                let batches = classifier.classify_file(test, &self.learner.reading.options()?, details)?;
                Ok((report, Box::new(batches.map(move |batch| batch.map(&rescale)))))
            }
            Learned::Cnns(_) if details.neighbours.is_some() || self.rescales() => Ok(refuse(
                "cnns gives its votes with --distribution only; `nimbl index` and `nimbl search` show neighbours",
            )?),
            Learned::Cnns(_) if self.method != Method::Auto || self.sharing.instructions.is_some() => Ok(refuse(
                "cnns has one way to search; leave out --method and --instructions",
            )?),
            Learned::Cnns(classifier) => {
                let report = Report::new(classifier.model().classes().map(|(label, _)| label));
                let read = self.learner.reading.for_vectors();
                Ok((
                    report,
                    Box::new(classifier.classify_file(test, &read, details.distribution)?),
                ))
            }
        }
    }
}
