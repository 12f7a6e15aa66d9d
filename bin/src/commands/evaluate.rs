//! `nimbl evaluate`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::ProgressBar;
use nimbl::evaluation::{Folds, LeaveOneOut, Report};
use nimbl::files::{Output, VectorOptions};
use nimbl::{Dataset, EngineError, Error, Options, Pattern};

use crate::arguments::{Indexing, Learning, Parallel, Purpose, Reading, outputs_apart_from};
use crate::learn::read_whole;
use crate::report::{self, Reporting};
use crate::terminal::{count, progress, refuse, say_done};

const USUAL_FOLDS: usize = 10;

/// Measure how well the options do on unseen rows, by cross-validation or leave-one-out
#[derive(Args)]
#[command(after_help = "Example:\n  nimbl evaluate train.txt --leave-one-out -k 5 --metric mvdm --report report.json")]
// The options for vectors bring --seed, which here deals the folds too.
#[command(mut_arg("seed", |seed| {
    seed.help("Another seed deals other folds [default: 0]").help_heading(None).conflicts_with("leave_one_out")
}))]
pub struct Arguments {
    /// The data; or several files, each of which is one fold
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Deal the rows into this many folds, each with the same share of every class [default: 10]
    #[arg(long, value_name = "N", conflicts_with = "leave_one_out")]
    folds: Option<usize>,
    /// Classify each row by all the others (ib1 only)
    #[arg(long)]
    leave_one_out: bool,
    /// Keep the statistics of the whole file for every row: faster, but it flatters mvdm and its kin
    #[arg(long, requires = "leave_one_out")]
    sloppy: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    indexing: Indexing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.learning.check()?;
    arguments
        .indexing
        .without_seed()
        .check_unused(arguments.learning.wants_cnns)?;
    if arguments.data.len() > 1
        && (arguments.leave_one_out || arguments.folds.is_some() || arguments.indexing.seed().is_some())
    {
        refuse(
            "several files are the folds themselves; give one file, or leave out --folds, --seed and --leave-one-out",
        )?;
    }
    arguments.parallel.start(Pattern::Mumbl)?;
    let mut outputs = outputs_apart_from(&arguments.data)?;
    let mut json = arguments.reporting.open(&mut outputs)?;

    let started = Instant::now();
    let spinner = progress("evaluating", None);
    let (whole, folds) = if arguments.learning.wants_cnns {
        arguments.evaluate_cnns(&spinner)?
    } else {
        let (dataset, origin, options) =
            read_whole(&arguments.data, &arguments.reading, &arguments.learning, &spinner)?;
        arguments
            .evaluate(dataset, &origin.sizes(), &options)
            .map_err(|error| origin.locate(error))?
    };
    drop(spinner);

    let method = if folds.is_empty() {
        "leave-one-out".into()
    } else {
        format!("{}-fold cross-validation", folds.len())
    };
    say_done(
        format_args!("{method} of {}", count(whole.total as usize, "row", "rows")),
        started,
    );
    if !arguments.reporting.takes_standard_output() {
        outputs.write("-", |output| report::describe(&whole, &folds, output))?;
    }
    report::write_json(json.as_mut(), &whole, &folds)?;
    Ok(Output::commit_all(json)?)
}

impl Arguments {
    /// The report of all rows, and that of each fold.
    fn evaluate(
        &self,
        dataset: Dataset,
        sizes: &[usize],
        options: &Options,
    ) -> Result<(Report, Vec<Report>), EngineError> {
        if self.leave_one_out {
            return Ok((
                LeaveOneOut::new(dataset, options, self.sloppy)?.evaluate(|_| ())?,
                Vec::new(),
            ));
        }
        let folds = match sizes {
            [_] => Folds::stratified(&dataset, self.fold_count(dataset.len()), self.seed())?,
            _ => Folds::consecutive(sizes)?,
        };
        let reports = folds.evaluate(&dataset, options)?;
        Ok(with_total(Report::new(dataset.class_labels()), reports))
    }

    /// The same for CNNSk, which reads vectors.
    fn evaluate_cnns(&self, spinner: &ProgressBar) -> Result<(Report, Vec<Report>), Error> {
        if self.leave_one_out || self.data.len() > 1 {
            refuse("cnns is evaluated by dealing one file into --folds; give one file, and no --leave-one-out")?;
        }
        let (k, ignore) = self.learning.for_cnns()?;
        let read = VectorOptions {
            ignore,
            ..self.reading.for_vectors()
        };
        let (data, options) = self.indexing.read(&self.data[0], read, Purpose::Classifying, spinner)?;
        let classes = &data.classes;
        let reports = Folds::stratified_by(classes, self.fold_count(classes.len()), self.seed())
            .and_then(|folds| folds.evaluate_cnns(&data.vectors, classes, k, &options))
            .map_err(|error| data.locate(error))?;
        let empty = Report::new((0..classes.len()).map(|row| classes.cell(row, 0)));
        Ok(with_total(empty, reports))
    }

    fn seed(&self) -> u64 {
        self.indexing.seed().unwrap_or(0)
    }

    fn fold_count(&self, rows: usize) -> usize {
        self.folds.unwrap_or(USUAL_FOLDS.min(rows))
    }
}

/// Adds up the reports of the folds in an empty one, and returns both.
fn with_total(mut total: Report, folds: Vec<Report>) -> (Report, Vec<Report>) {
    for fold in &folds {
        total.absorb(fold);
    }
    (total, folds)
}
