//! Cross-validation: each fold is classified by a fresh model of the other folds.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::data::dataset::{Dataset, MAX_INSTANCES};
use crate::error::{require, require_data};
use crate::predict::classes::Classes;
use crate::predict::prediction::{Details, Distribution, Prediction};
use crate::predict::report::Report;
use crate::symbolic::model::Queries;
use crate::symbolic::model::{Model, in_parallel_batches};
use crate::symbolic::options::Options;
use crate::vector::{CnnsModel, IndexOptions, Vectors};
use crate::{Error, Rows, Workload};

/// A division of the rows of a data set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    of_row: Vec<u32>,
    count: usize,
}

impl Folds {
    /// Deals out the rows at random, so that every fold has nearly the same size and the same share of each class.
    pub fn stratified(dataset: &Dataset, count: usize, seed: u64) -> Result<Folds, Error> {
        Folds::deal(&dataset.instances().classes, count, seed)
    }

    /// As [`Folds::stratified`], for any data whose classes are given as rows of one cell.
    pub fn stratified_by(classes: &Rows, count: usize, seed: u64) -> Result<Folds, Error> {
        classes.check_classes(classes.len())?;
        let (_, ids) = Classes::of((0..classes.len()).map(|row| classes.cell(row, 0)));
        Folds::deal(&ids, count, seed)
    }

    fn deal(classes: &[u32], count: usize, seed: u64) -> Result<Folds, Error> {
        let len = classes.len();
        require!(
            (2..=len).contains(&count),
            "{len} rows cannot be divided into {count} folds; use at least 2, and no more than there are rows"
        );
        let mut rows: Vec<usize> = (0..len).collect();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        rows.sort_by_key(|&row| classes[row]);
        let mut of_row = vec![0; len];
        for (place, &row) in rows.iter().enumerate() {
            of_row[row] = (place % count) as u32;
        }
        Ok(Folds { of_row, count })
    }

    /// Consecutive runs of rows of these sizes, as when each fold came from a file of its own.
    pub fn consecutive(sizes: &[usize]) -> Result<Folds, Error> {
        require_data!(
            sizes.len() >= 2 && !sizes.contains(&0),
            "cross-validation needs at least 2 folds, and rows in each"
        );
        Error::check_limit(
            "instances",
            sizes.iter().copied().fold(0, usize::saturating_add),
            MAX_INSTANCES,
        )?;
        let of_row = sizes
            .iter()
            .zip(0..)
            .flat_map(|(&size, fold)| std::iter::repeat_n(fold, size))
            .collect();
        Ok(Folds {
            of_row,
            count: sizes.len(),
        })
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows outside a fold and those inside it, each in their order.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.of_row.len()).partition(|&row| self.of_row[row] as usize != fold)
    }

    /// Trains on all folds but one. Returns the model, the rows of that fold and its predictions for them.
    pub fn test(
        &self,
        fold: usize,
        dataset: &Dataset,
        options: &Options,
        details: Details,
    ) -> Result<(Model, Vec<usize>, Vec<Prediction>), Error> {
        self.check_rows(dataset.len())?;
        require_data!(
            fold < self.count,
            "there is no fold {fold} among {}; count the folds from 0",
            self.count
        );
        let (training, test) = self.split(fold);
        let model = Model::train(dataset.select(&training)?, options).map_err(|error| error.among(&training))?;
        let predictions = in_parallel_batches(&test, |rows, scratch| {
            model
                .answer(
                    &Queries {
                        rows: dataset.features_of(rows)?,
                        details,
                    },
                    scratch,
                )
                .map_err(|error| error.among(rows))
        })?;
        Ok((model, test, predictions))
    }

    /// Tests every fold, on all cores, and returns a report for each.
    pub fn evaluate(&self, dataset: &Dataset, options: &Options) -> Result<Vec<Report>, Error> {
        let report = |fold| {
            let (_, rows, predictions) = self.test(fold, dataset, options, Details::default())?;
            let mut report = Report::new(dataset.class_labels());
            for (&row, prediction) in rows.iter().zip(&predictions) {
                report.add(dataset.class_of(row), prediction);
            }
            Ok(report)
        };
        let together = if dataset.is_small() { 1 } else { self.count };
        (0..self.count)
            .into_par_iter()
            .with_min_len(together)
            .map(report)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    /// As [`Folds::evaluate`], for CNNSk. Unless `k` is given, each fold's model chooses its own.
    pub fn evaluate_cnns(
        &self,
        vectors: &Vectors,
        classes: &Rows,
        k: Option<usize>,
        options: &IndexOptions,
    ) -> Result<Vec<Report>, Error> {
        classes.check_classes(vectors.len())?;
        self.check_rows(vectors.len())?;
        // Checked as a whole, so that an error names the row among all and not within a fold.
        vectors.check(options.standardise)?;
        let class_of = |row: usize| classes.cell(row, 0);
        let select = |rows: &[usize]| vectors.copy_rows(&rows.iter().map(|&row| row as u32).collect::<Vec<_>>());
        let report = |fold| {
            let (training, test) = self.split(fold);
            let training_classes = Rows::collect(training.iter().map(|&row| [class_of(row)]))?;
            let model = CnnsModel::train(&select(&training), &training_classes, k, options)?;
            let predictions = model.answer(&(select(&test), Distribution::None), &mut Default::default())?;
            let mut report = Report::new((0..classes.len()).map(class_of));
            for (&row, prediction) in test.iter().zip(&predictions) {
                report.add(class_of(row), prediction);
            }
            Ok(report)
        };
        let reports: Vec<_> = (0..self.count).into_par_iter().map(report).collect();
        reports.into_iter().collect()
    }

    fn check_rows(&self, rows: usize) -> Result<(), Error> {
        if self.of_row.len() == rows {
            return Ok(());
        }
        Err(Error::Length {
            what: "fold numbers",
            rows,
            found: self.of_row.len(),
        })
    }
}
