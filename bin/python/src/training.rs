//! A training set with its options, from which one model, tuning or evaluation is made.

use nimbl::columns::{Doubt, Typing};
use nimbl::evaluation::{LeaveOneOut, Tuner};
use nimbl::{Classifier, Dataset, Options, Schema, Workers};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::options::{Parameters, describe};
use crate::convert::table::{Table, notation_of};
use crate::model::Model;
use crate::waiting;

type Scores<'py> = Vec<(Bound<'py, PyDict>, f64)>;

#[pyclass(module = "nimbl._native")]
pub struct Training {
    dataset: Dataset,
    options: Options,
    workers: Workers,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Training {
    #[new]
    fn new(py: Python<'_>, table: Table<'_>, classes: Table<'_>, parameters: Parameters<'_>) -> PyResult<Training> {
        let options = parameters.options()?;
        let workers = parameters.workers()?;
        let mut dataset = Dataset::default();
        dataset.schema = Schema {
            feature_names: parameters.get("feature_names")?,
            class_name: parameters.get("class_name")?,
            class_type: parameters.get("class_type")?,
            fold_case: parameters.flag("fold_case")?,
            ..Schema::default()
        };
        let typing = Typing {
            numeric: parameters.get("types")?,
            notation: notation_of(&parameters)?,
        };
        let tables = table.with_classes(py, &classes)?;
        waiting::run(py, workers, move |cancellation| {
            for (features, classes) in tables {
                cancellation.check();
                let added = dataset.add_table(&features, &classes);
                added.map_err(|error| error.after(dataset.len()))?;
            }
            let doubts = dataset.recognise(&typing)?;
            let options = Options {
                numeric_features: dataset.schema.numeric_features(),
                ..options
            };
            let mut warnings = Vec::new();
            for (feature, doubt) in doubts {
                let column = dataset.schema.describe(feature);
                match doubt {
                    // A caller who chose the column's metric has looked at it already.
                    _ if options.feature_metrics.contains_key(&feature) => {}
                    Doubt::MostlyNumbers { row, word } => {
                        let row = row + 1;
                        warnings.push(format!(
                            "{column} holds mostly numbers, but is symbolic since row {row} has {word:?}"
                        ));
                    }
                    Doubt::Twins(twins) => warnings.push(format!("{column} {twins}")),
                    Doubt::Identifier => warnings.push(format!(
                        "{column} has another value in nearly every row; leave it out if it only names the rows"
                    )),
                }
            }
            Ok(Training {
                dataset,
                options,
                workers,
                warnings,
            })
        })
    }

    /// Uses the data up.
    fn train(&mut self, py: Python<'_>) -> PyResult<Model> {
        let dataset = std::mem::take(&mut self.dataset);
        let options = self.options.clone();
        waiting::run(py, self.workers, move |_| {
            Ok(Classifier::train(dataset, &options)?.into())
        })
    }

    /// Takes on the best options, and returns each round's training rows, test rows and scores.
    fn tune<'py>(
        &mut self,
        py: Python<'py>,
        grid: Parameters<'_>,
        aim: Parameters<'_>,
    ) -> PyResult<Vec<(usize, usize, Scores<'py>)>> {
        let base = self.options.clone();
        let dataset = std::mem::take(&mut self.dataset);
        let tuner = Tuner {
            base,
            grid: grid.grid()?,
            objective: aim.named("objective")?,
            seed: aim.get("seed")?,
        };
        let (rounds, dataset) = waiting::run(py, self.workers, move |cancellation| {
            Ok((tuner.run(&dataset, |_| cancellation.check())?, dataset))
        })?;
        self.dataset = dataset;
        let mut described = Vec::new();
        for round in rounds {
            self.options = round.best().0.clone();
            let scores = round
                .scores
                .iter()
                .map(|(options, score)| Ok((describe(py, options)?, *score)));
            described.push((round.training_rows, round.test_rows, scores.collect::<PyResult<_>>()?));
        }
        Ok(described)
    }

    /// Uses the data up. Returns the model of all rows, each row's predicted class, the accuracy and the macro F-score.
    fn leave_one_out<'py>(&mut self, py: Python<'py>) -> PyResult<(Model, Bound<'py, PyArray1<u32>>, f64, f64)> {
        let dataset = std::mem::take(&mut self.dataset);
        let options = self.options.clone();
        let (model, winners, report) = waiting::run(py, self.workers, move |cancellation| {
            let evaluation = LeaveOneOut::new(dataset, &options, false)?;
            let mut winners = Vec::new();
            let report = evaluation.evaluate(|predictions| {
                cancellation.check();
                winners.extend(predictions.iter().map(|prediction| prediction.class.index() as u32));
            })?;
            Ok((Classifier::from(evaluation.model().clone()), winners, report))
        })?;
        Ok((
            model.into(),
            winners.into_pyarray(py),
            report.accuracy(),
            report.macro_f_score(),
        ))
    }
}
