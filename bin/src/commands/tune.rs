//! `nimbl tune`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use nimbl::evaluation::{Grid, Objective, Round, Tuner};
use nimbl::files::Output;
use nimbl::files::write_scores;
use nimbl::{Classifier, Decay, Error, Metric, Pattern, Weighting};

use crate::arguments::{Learning, Parallel, Reading, named, outputs_apart_from};
use crate::describe::{flags_for, tuned_flags};
use crate::learn::read_whole;
use crate::terminal::{count, progress, say};
use nimbl::timbl;

/// Find the best weighting, metric, k and decay for a data file, and print them
#[derive(Args)]
#[command(
    after_help = "A learning option that you give is held fixed.\n\nExample:\n  nimbl tune train.txt -o tuned.model"
)]
pub struct Arguments {
    /// The training file. Part of it is held out in each round; keep your test file apart
    data: PathBuf,
    /// Where to save a model with the best setting, trained on all the data
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// What to maximise
    #[arg(long, value_parser = named::<Objective>(), ignore_case = true, default_value_t)]
    objective: Objective,
    /// The seed of the sampling
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where to write the score of every setting in every round
    #[arg(long, value_name = "FILE.csv")]
    scores: Option<PathBuf>,
    /// The values of k to try, as in `1,5,15`
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "k")]
    try_k: Vec<usize>,
    /// The metrics to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = named::<Metric>(), ignore_case = true, conflicts_with = "metric", hide_possible_values = true)]
    try_metric: Vec<Metric>,
    /// The weightings to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = named::<Weighting>(), ignore_case = true, conflicts_with_all = ["weighting", "weights"], hide_possible_values = true)]
    try_weighting: Vec<Weighting>,
    /// The decays to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "decay")]
    try_decay: Vec<Decay>,
    /// The minimum frequencies to try
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "min_frequency")]
    try_min_frequency: Vec<u32>,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    parallel: Parallel,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    arguments.learning.check()?;
    arguments.parallel.start(Pattern::Mumbl)?;
    let mut outputs = outputs_apart_from([&arguments.data])?;
    let mut create = |path: &Option<PathBuf>| path.as_ref().map(|path| outputs.create(path)).transpose();
    let mut model_file = create(&arguments.output)?;
    let mut score_file = create(&arguments.scores)?;
    let mut output = outputs.create("-")?;
    let started = Instant::now();
    let spinner = progress("tuning", None);
    let (dataset, origin, base) = read_whole(
        std::slice::from_ref(&arguments.data),
        &arguments.reading,
        &arguments.learning,
        &spinner,
    )?;

    let tuner = Tuner {
        base,
        grid: arguments.grid(),
        objective: arguments.objective,
        seed: arguments.seed,
    };
    let mut number = 0;
    let show = |round: &Round| {
        number += 1;
        spinner.suspend(|| {
            say(format_args!(
                "round {number}, {:.1} s: {}",
                started.elapsed().as_secs_f64(),
                describe(round, arguments.objective)
            ))
        });
    };
    let rounds = tuner.run(&dataset, show).map_err(|error| origin.locate(error))?;
    let best = &rounds[rounds.len() - 1].best().0;
    let own = flags_for(best, &dataset.schema);
    let theirs = timbl::flags_for(best, dataset.width());
    if let Some(file) = &mut score_file {
        write_scores(&rounds, file)?;
    }
    if let Some(file) = &mut model_file {
        Classifier::train(dataset, best)?.write_to(file)?;
    }
    drop(spinner);
    output.write_with(|output| writeln!(output, "nimbl: {own}\nTiMBL: {theirs}"))?;
    Ok(Output::commit_all(
        [score_file, model_file, Some(output)].into_iter().flatten(),
    )?)
}

impl Arguments {
    fn grid(&self) -> Grid {
        let fixed = self.learning.grid();
        Grid {
            weightings: [fixed.weightings, self.try_weighting.clone()].concat(),
            metrics: [fixed.metrics, self.try_metric.clone()].concat(),
            min_frequencies: [fixed.min_frequencies, self.try_min_frequency.clone()].concat(),
            ks: [fixed.ks, self.try_k.clone()].concat(),
            decays: [fixed.decays, self.try_decay.clone()].concat(),
        }
    }
}

fn describe(round: &Round, objective: Objective) -> String {
    let (best, score) = round.best();
    format!(
        "{} in {}, trained on {} and tested on {}; best {objective} {:.2}% with {}",
        count(round.scores.len(), "setting", "settings"),
        count(round.searches, "search", "searches"),
        count(round.training_rows, "row", "rows"),
        indicatif::HumanCount(round.test_rows as u64),
        100.0 * score,
        tuned_flags(best)
    )
}
