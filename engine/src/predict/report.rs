//! Predictions against the true classes.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::prediction::Prediction;
use crate::data::dictionary::{Dictionary, Interner, UNSEEN};
use crate::symbolic::model::Model;
use crate::{Error, Rows, Text};

/// The counts behind accuracy, precision, recall and the confusion matrix. Only cells that occur take room.
#[derive(Clone, Default)]
pub struct Report {
    /// The classes of the model, if it is known, and after them those that were met.
    known: Dictionary,
    others: Interner,
    cells: FxHashMap<(u32, u32), u64>,
    /// The rows scored.
    pub total: u64,
    /// Those predicted correctly.
    pub correct: u64,
    /// Those at distance 0 from their nearest neighbour.
    pub exact_matches: u64,
    /// Those whose first vote was tied.
    pub ties: u64,
    /// The ties that ended in the right class.
    pub ties_resolved: u64,
}

/// How one class fared. A share whose denominator is 0 counts as 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassReport {
    /// The class.
    pub label: Text,
    /// The rows that belong to it.
    pub support: u64,
    /// The rows for which it was predicted.
    pub predicted: u64,
    /// The rows for which both hold.
    pub correct: u64,
    /// `correct` over `predicted`.
    pub precision: f64,
    /// `correct` over `support`.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f_score: f64,
}

fn share(part: f64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part / whole as f64 }
}

impl Report {
    /// An empty report that lists these classes first, and any others as it meets them.
    pub fn new(labels: impl IntoIterator<Item: AsRef<[u8]>>) -> Report {
        let mut report = Report::default();
        for label in labels {
            _ = report.id_of(label.as_ref());
        }
        report
    }

    /// An empty report that lists the classes of a model first.
    pub fn of(model: &Model) -> Report {
        Report {
            known: model.basis().vocabulary.classes.clone(),
            ..Report::default()
        }
    }

    #[inline]
    fn id_of(&mut self, label: &[u8]) -> u32 {
        match self.known.find(label.into()) {
            UNSEEN => self.known.len() as u32 + self.others.intern(label.into(), 0),
            id => id,
        }
    }

    fn label(&self, id: u32) -> &[u8] {
        id.checked_sub(self.known.len() as u32)
            .map_or_else(|| self.known.get(id), |id| self.others.get(id))
    }

    fn labels(&self) -> impl Iterator<Item = &[u8]> {
        self.known.iter().chain(self.others.iter())
    }

    /// Scores one prediction.
    pub fn add(&mut self, expected: &[u8], prediction: &Prediction) {
        let class = prediction.class.0;
        let label = prediction.label.as_bytes();
        let is_own = (class as usize) < self.known.len() && self.known.get(class) == label;
        let cell = (self.id_of(expected), if is_own { class } else { self.id_of(label) });
        *self.cells.entry(cell).or_default() += 1;
        self.total += 1;
        self.correct += u64::from(cell.0 == cell.1);
        self.exact_matches += u64::from(prediction.distance < f64::EPSILON);
        self.ties += u64::from(prediction.tie);
        self.ties_resolved += u64::from(prediction.tie && cell.0 == cell.1);
    }

    /// Scores a batch against its true classes, which are rows of one cell.
    /// A row whose class is empty is passed over.
    pub fn add_known(&mut self, expected: &Rows, predictions: &[Prediction]) -> Result<(), Error> {
        expected.check_classes(predictions.len())?;
        for (row, prediction) in predictions.iter().enumerate() {
            let class = expected.cell(row, 0);
            if !class.is_empty() {
                self.add(class, prediction);
            }
        }
        Ok(())
    }

    /// Adds the rows of another report.
    pub fn absorb(&mut self, other: &Report) {
        let ids: Vec<_> = other.labels().map(|label| self.id_of(label)).collect();
        for (&(expected, predicted), count) in &other.cells {
            *self
                .cells
                .entry((ids[expected as usize], ids[predicted as usize]))
                .or_default() += count;
        }
        self.total += other.total;
        self.correct += other.correct;
        self.exact_matches += other.exact_matches;
        self.ties += other.ties;
        self.ties_resolved += other.ties_resolved;
    }

    /// The share of rows predicted correctly.
    pub fn accuracy(&self) -> f64 {
        share(self.correct as f64, self.total)
    }

    /// Every class, in the report's order.
    pub fn classes(&self) -> Vec<ClassReport> {
        let mut classes: Vec<_> = self
            .labels()
            .map(|label| ClassReport {
                label: label.into(),
                ..ClassReport::default()
            })
            .collect();
        for (&(expected, predicted), &count) in &self.cells {
            classes[expected as usize].support += count;
            classes[predicted as usize].predicted += count;
            classes[expected as usize].correct += if expected == predicted { count } else { 0 };
        }
        for class in &mut classes {
            let correct = class.correct as f64;
            class.precision = share(correct, class.predicted);
            class.recall = share(correct, class.support);
            class.f_score = share(2.0 * correct, class.predicted + class.support);
        }
        classes
    }

    /// The same report without the classes that neither occur nor were predicted.
    pub fn without_unmet(&self) -> Report {
        let mut ids: Vec<u32> = self
            .cells
            .keys()
            .flat_map(|&(expected, predicted)| [expected, predicted])
            .collect();
        ids.sort_unstable();
        ids.dedup();
        let place = |id: u32| ids.partition_point(|&other| other < id) as u32;
        let cells = self
            .cells
            .iter()
            .map(|(&(expected, predicted), &count)| ((place(expected), place(predicted)), count));
        let Report { known, others, .. } = Report::new(ids.iter().map(|&id| self.label(id)));
        Report {
            known,
            others,
            cells: cells.collect(),
            ..*self
        }
    }

    /// The mean F-score of the classes that occur or were predicted.
    pub fn macro_f_score(&self) -> f64 {
        let classes = self.without_unmet().classes();
        share(classes.iter().map(|class| class.f_score).sum(), classes.len() as u64)
    }

    /// The cells of the confusion matrix that are not 0, row by row: the true class and the predicted one, as places
    /// in [`Report::classes`], and the count.
    pub fn confusion(&self) -> Vec<(usize, usize, u64)> {
        let mut cells: Vec<_> = self
            .cells
            .iter()
            .map(|(&(expected, predicted), &count)| (expected as usize, predicted as usize, count))
            .collect();
        cells.sort_unstable();
        cells
    }
}

impl<'a> std::iter::Sum<&'a Report> for Report {
    fn sum<I: Iterator<Item = &'a Report>>(reports: I) -> Report {
        let mut whole = Report::default();
        for report in reports {
            whole.absorb(report);
        }
        whole
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Report")
            .field("total", &self.total)
            .field("correct", &self.correct)
            .finish_non_exhaustive()
    }
}
