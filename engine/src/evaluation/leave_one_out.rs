//! Leave-one-out: each instance is classified by all the others, without retraining.

use std::ops::Range;

use super::held_out::HeldOutEffects;
use crate::Error;
use crate::data::dataset::Dataset;
use crate::data::instances::Instances;
use crate::error::{require, require_data};
use crate::predict::prediction::{ClassId, Details, Prediction};
use crate::predict::report::Report;
use crate::symbolic::answer::batch::classify;
use crate::symbolic::model::{BATCH_SIZES, Model, in_parallel_batches};
use crate::symbolic::options::{Algorithm, Options};
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::store::instance_model::InstanceModel;

/// A model that can classify each of its own instances as if it had not seen it.
///
/// The answers are those of a model trained without the instance, in the feature, class and value orders of the whole
/// data set. Of an instance that occurs several times, one occurrence is left out.
pub struct LeaveOneOut {
    model: Model,
    /// The same, as the search takes it. The two share their arrays.
    searched: InstanceModel,
    instances: Instances,
    effects: HeldOutEffects,
}

impl LeaveOneOut {
    /// Trains on the data set. If `sloppy`, weights, ranges and class distributions stay those of the whole data set,
    /// which flatters the metrics that use them.
    pub fn new(dataset: Dataset, options: &Options, sloppy: bool) -> Result<LeaveOneOut, Error> {
        require!(
            options.algorithm == Algorithm::Ib1,
            "leave-one-out works with IB1 only; use cross-validation for {}",
            options.algorithm
        );
        require_data!(dataset.len() >= 2, "leave-one-out needs at least 2 rows");
        let (schema, vocabulary, instances) = dataset.into_parts();
        require!(
            instances.weights.is_empty(),
            "leave-one-out does not work with exemplar weights; use cross-validation"
        );
        let one_segment = Options {
            segments: 1,
            ..options.clone()
        };
        let (basis, counts) = Basis::of_instances(schema, vocabulary, &instances, one_segment)?;
        let searched = InstanceModel::holding(basis, &instances, Some(counts.value_counts.clone()));
        Ok(LeaveOneOut {
            effects: HeldOutEffects::new(&searched, &counts.value_counts, sloppy),
            model: searched.clone().into(),
            searched,
            instances,
        })
    }

    /// The model of the whole data set.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.instances.len()
    }

    /// The true class of a row, if there is such a row.
    pub fn class_of(&self, row: usize) -> Option<ClassId> {
        self.instances.classes.get(row).copied().map(ClassId)
    }

    /// Classifies some of the rows, on all cores.
    pub fn predict(&self, rows: Range<usize>, details: Details) -> Result<Vec<Prediction>, Error> {
        let rows: Vec<usize> = (rows.start..rows.end.min(self.rows())).collect();
        in_parallel_batches(&rows, |rows, scratch| {
            let batch = EncodedBatch::of_instances(&self.searched, &self.instances, rows.iter().copied());
            let held_out: Vec<_> = rows
                .iter()
                .enumerate()
                .map(|(query_index, &row)| self.effects.of(batch.get(query_index), self.instances.classes[row]))
                .collect();
            Ok(classify(&batch.holding_out(&held_out), details, scratch))
        })
    }

    /// Classifies every row, and scores the predictions. `observe` is shown each batch of them, in order.
    pub fn evaluate(&self, mut observe: impl FnMut(&[Prediction])) -> Result<Report, Error> {
        let labels = &self.searched.basis.vocabulary.classes;
        let mut report = Report::of(&self.model);
        let at_once = BATCH_SIZES.1 * 2 * rayon::current_num_threads();
        for first in (0..self.rows()).step_by(at_once) {
            let predictions = self.predict(first..first + at_once, Details::default())?;
            for (prediction, &class) in predictions.iter().zip(&self.instances.classes[first..]) {
                report.add(labels.get(class), prediction);
            }
            observe(&predictions);
        }
        Ok(report)
    }
}
