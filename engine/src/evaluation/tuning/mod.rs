//! Wrapped progressive sampling: all settings on a small sample, and the best of them on ever larger ones.
//!
//! `grid` lists the settings, this file runs the rounds, and `trial` scores many settings with one search.

mod grid;
mod trial;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use strum::{Display, EnumString, VariantNames};

use super::folds::Folds;
use crate::Error;
use crate::data::dataset::Dataset;
use crate::error::require_data;
use crate::predict::report::Report;
use crate::symbolic::options::Options;
pub use grid::Grid;

/// The smallest sample that a round takes. Votes are cheap here, so it can be far above paramsearch's 500.
const FIRST_SAMPLE: usize = 4000;
/// Each sample is this many times the one before.
const GROWTH: usize = 4;
/// A round cross-validates until it has tested this many rows.
const TEST_ROWS: usize = 8000;
/// The last round tests more, since it picks the winner.
const LAST_TEST_ROWS: usize = 5 * TEST_ROWS;
/// A sample is cut into at least this many folds, and no more than this many are tested.
const FOLDS: usize = 5;
/// A data set too small to sample is cross-validated whole, in this many folds.
const SMALL_DATA_FOLDS: usize = 10;
/// A setting survives if it is within this many standard errors of the best...
const STANDARD_ERRORS: f64 = 2.0;
/// ...or among this share of the best with its metric, since the metrics gain unequally from more data.
const BEST_SHARE: usize = 5;
/// Larger data sets are shuffled in this many runs of rows.
const RUNS: usize = 200;

/// The training rows and the test rows of one fold.
type Split = (Vec<usize>, Vec<usize>);

/// What tuning maximises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Objective {
    /// The share of rows predicted correctly.
    #[default]
    Accuracy,
    /// The mean F-score of the classes, which gives rare ones the same weight as common ones.
    MacroF,
}

/// A search for the best options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuner {
    /// The options that are not tuned.
    pub base: Options,
    /// The values to try for those that are.
    pub grid: Grid,
    /// What to maximise.
    pub objective: Objective,
    /// Drives the sampling.
    pub seed: u64,
}

/// One round of tuning.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Round {
    /// The rows that each model was trained on.
    pub training_rows: usize,
    /// The rows that each setting was tested on, over all folds.
    pub test_rows: usize,
    /// The searches of those rows. Each served all settings that differ only in k and decay.
    pub searches: usize,
    /// Each setting with its score, the best first.
    pub scores: Vec<(Options, f64)>,
}

impl Round {
    /// The best setting, and its score.
    pub fn best(&self) -> &(Options, f64) {
        &self.scores[0]
    }

    fn survives(&self, setting: &Options) -> bool {
        let best = self.best().1;
        let near = best - STANDARD_ERRORS * (best * (1.0 - best) / self.test_rows as f64).sqrt();
        let peers: Vec<_> = self
            .scores
            .iter()
            .filter(|(other, _)| other.metric == setting.metric)
            .collect();
        let place = peers.iter().position(|(other, _)| other == setting);
        place.is_some_and(|place| place < peers.len().div_ceil(BEST_SHARE) || peers[place].1 >= near)
    }
}

impl Tuner {
    /// Tunes on all cores, and shows each round to `observe` as it ends. The best of the last round is the winner.
    pub fn run(&self, dataset: &Dataset, mut observe: impl FnMut(&Round)) -> Result<Vec<Round>, Error> {
        require_data!(dataset.len() >= 2, "tuning needs at least 2 rows");
        let mut searches = self.grid.settings(&self.base, dataset)?;
        let order = self.shuffled(dataset.len());
        let mut sizes = vec![dataset.len()];
        while let Some(smaller) = sizes.last().map(|size| size / GROWTH)
            && smaller >= FIRST_SAMPLE
        {
            sizes.push(smaller);
        }
        let mut rounds = Vec::new();
        while let Some(size) = sizes.pop() {
            let test_rows = if sizes.is_empty() { LAST_TEST_ROWS } else { TEST_ROWS };
            let round = self.round(dataset, &order[..size], test_rows, &searches)?;
            observe(&round);
            for settings in &mut searches {
                settings.retain(|setting| round.survives(setting));
            }
            searches.retain(|settings| !settings.is_empty());
            rounds.push(round);
        }
        Ok(rounds)
    }

    /// Neighbouring rows often come from one text and resemble each other more than new rows will. Kept together, they
    /// fall on the same side of a split.
    fn shuffled(&self, rows: usize) -> Vec<usize> {
        let all: Vec<usize> = (0..rows).collect();
        let mut runs: Vec<_> = all.chunks((rows / RUNS).clamp(1, FIRST_SAMPLE / 8)).collect();
        runs.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
        runs.concat()
    }

    /// The folds that are tested.
    fn splits(&self, dataset: &Dataset, sample: &[usize], test_rows: usize) -> Result<Vec<Split>, Error> {
        if dataset.len() < FIRST_SAMPLE {
            let folds = Folds::stratified(dataset, dataset.len().min(SMALL_DATA_FOLDS), self.seed)?;
            return Ok((0..folds.count()).map(|fold| folds.split(fold)).collect());
        }
        let size = (sample.len() / FOLDS).min(test_rows);
        let split = |fold: usize| {
            let test = fold * size..(fold + 1) * size;
            let training = [&sample[..test.start], &sample[test.end..]].concat();
            (training, sample[test].to_vec())
        };
        Ok((0..(test_rows / size).min(FOLDS)).map(split).collect())
    }

    fn round(
        &self,
        dataset: &Dataset,
        sample: &[usize],
        test_rows: usize,
        searches: &[Vec<Options>],
    ) -> Result<Round, Error> {
        let mut reports: Vec<Vec<Report>> = searches
            .iter()
            .map(|settings| vec![Report::default(); settings.len()])
            .collect();
        let splits = self.splits(dataset, sample, test_rows)?;
        for (training, test) in &splits {
            let learned = dataset.select(training)?;
            let together = if learned.is_small() { 1 } else { searches.len() };
            let trials = searches.par_iter().zip(&mut reports).with_min_len(together);
            let outcomes: Vec<_> = trials
                .map(|(settings, reports)| trial::score(learned.clone(), dataset, test, settings, reports))
                .collect();
            outcomes
                .into_iter()
                .collect::<Result<(), _>>()
                .map_err(|error| error.among(training))?;
        }
        let score = |report: &Report| {
            if self.objective == Objective::MacroF {
                report.macro_f_score()
            } else {
                report.accuracy()
            }
        };
        let mut scores: Vec<_> = searches
            .iter()
            .flatten()
            .cloned()
            .zip(reports.iter().flatten().map(score))
            .collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let test_rows = splits.iter().map(|(_, test)| test.len()).sum();
        Ok(Round {
            training_rows: splits[0].0.len(),
            test_rows,
            searches: searches.len(),
            scores,
        })
    }
}
