//! A report as it is serialised: its figures, rather than the counts that they come from.

use serde::{Serialize, Serializer};

use super::report::{ClassReport, Report};
use crate::Text;

#[derive(Serialize)]
struct Summary {
    accuracy: f64,
    correct: u64,
    total: u64,
    macro_f_score: f64,
    exact_matches: u64,
    ties: u64,
    ties_resolved: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folds: Vec<Fold>,
    classes: Vec<ClassReport>,
    /// Only the cells that are not 0, so there are never more than rows.
    confusion: Vec<Cell>,
}

#[derive(Serialize)]
struct Fold {
    accuracy: f64,
    correct: u64,
    total: u64,
}

#[derive(Serialize)]
struct Cell {
    expected: Text,
    predicted: Text,
    count: u64,
}

impl Report {
    /// What the report serialises as, with the accuracy of each of its folds added.
    pub fn with_folds(&self, folds: &[Report]) -> impl Serialize + use<> {
        let classes = self.classes();
        let folds = folds.iter().map(|fold| Fold {
            accuracy: fold.accuracy(),
            correct: fold.correct,
            total: fold.total,
        });
        let cells = self.confusion().into_iter().map(|(expected, predicted, count)| Cell {
            expected: classes[expected].label.clone(),
            predicted: classes[predicted].label.clone(),
            count,
        });
        Summary {
            accuracy: self.accuracy(),
            correct: self.correct,
            total: self.total,
            macro_f_score: self.macro_f_score(),
            exact_matches: self.exact_matches,
            ties: self.ties,
            ties_resolved: self.ties_resolved,
            folds: folds.collect(),
            confusion: cells.collect(),
            classes,
        }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_folds(&[]).serialize(serializer)
    }
}
