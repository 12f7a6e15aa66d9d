//! Predictions as flat arrays.

use nimbl::{ClassScore, Details, Distribution, Model, Prediction, Queries, Rows, Slot};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::convert::cells::decode;

/// A `nimbl._answers.Wanted`.
#[derive(Clone, Copy, FromPyObject)]
pub struct Wanted {
    /// How many classes to give with their probabilities; `None` for all that got a vote.
    top: Option<usize>,
    neighbours: Option<usize>,
}

impl Wanted {
    /// These rows, with what is wanted about them.
    pub fn of(self, rows: Rows) -> Queries {
        let details = Details {
            distribution: distribution(self.top),
            neighbours: self.neighbours,
        };
        Queries { rows, details }
    }
}

pub fn distribution(top: Option<usize>) -> Distribution {
    match top {
        None => Distribution::All,
        Some(0) => Distribution::None,
        Some(count) => Distribution::Top(count),
    }
}

/// Each listed class with its share of the votes. The predicted one is the greatest, by one ulp if a tie rule chose.
pub fn probabilities(prediction: &Prediction) -> impl Iterator<Item = (u32, f64)> {
    let winner = prediction.class;
    let total = prediction.total_score.max(f64::MIN_POSITIVE);
    let others = prediction
        .distribution
        .iter()
        .filter(move |own| own.class != winner && own.score > 0.0);
    let others = others.map(move |own| (own.class.index() as u32, own.score / total));
    let rival = others.clone().map(|(_, share)| share).fold(0.0, f64::max);
    // A tree that keeps no counts has only its answer.
    let own = if prediction.distribution.is_empty() {
        1.0
    } else {
        prediction.confidence().max(rival.next_up())
    };
    [(winner.index() as u32, own)].into_iter().chain(others)
}

/// Collects the fields of a `nimbl._answers.Answers`.
pub struct Answers<'py> {
    wanted: Wanted,
    /// The most frequent classes, which fill up a top n with too few votes.
    fillers: Vec<u32>,
    winners: Vec<u32>,
    sizes: Vec<u32>,
    classes: Vec<u32>,
    shares: Vec<f64>,
    slots: Bound<'py, PyList>,
}

impl<'py> Answers<'py> {
    pub fn new(py: Python<'py>, model: &Model, wanted: Wanted) -> Self {
        let mut fillers = Vec::new();
        if let Some(top @ 2..) = wanted.top {
            let counts: Vec<u32> = model.classes().map(|(_, count)| count).collect();
            fillers.extend(0..counts.len() as u32);
            fillers.sort_by_key(|&class| std::cmp::Reverse(counts[class as usize]));
            fillers.truncate(top);
        }

        Answers {
            wanted,
            fillers,
            winners: Vec::new(),
            sizes: Vec::new(),
            classes: Vec::new(),
            shares: Vec::new(),
            slots: PyList::empty(py),
        }
    }

    pub fn extend(&mut self, predictions: Vec<Prediction>) -> PyResult<()> {
        for prediction in predictions {
            self.winners.push(prediction.class.index() as u32);
            if self.wanted.top != Some(0) {
                self.push_probabilities(&prediction);
            }
            if self.wanted.neighbours.is_some() {
                let slots = prediction.neighbours.iter().map(|slot| describe(self.slots.py(), slot));
                self.slots.append(slots.collect::<PyResult<Vec<_>>>()?)?;
            }
        }
        Ok(())
    }

    fn push_probabilities(&mut self, prediction: &Prediction) {
        let start = self.classes.len();
        for (class, share) in probabilities(prediction) {
            self.classes.push(class);
            self.shares.push(share);
        }
        let lacking = self.fillers.len().saturating_sub(self.classes.len() - start);
        if lacking > 0 {
            let mut voted = self.classes[start..].to_vec();
            voted.sort_unstable();
            self.classes.extend(
                self.fillers
                    .iter()
                    .filter(|class| voted.binary_search(class).is_err())
                    .take(lacking),
            );
            self.shares.resize(self.classes.len(), 0.0);
        }
        self.sizes.push((self.classes.len() - start) as u32);
    }

    pub fn finish(self) -> PyResult<Bound<'py, PyTuple>> {
        let py = self.slots.py();
        let [winners, sizes, classes] = [self.winners, self.sizes, self.classes].map(|list| list.into_pyarray(py));
        (winners, sizes, classes, self.shares.into_pyarray(py), self.slots).into_pyobject(py)
    }
}

fn describe<'py>(py: Python<'py>, slot: &Slot) -> PyResult<Bound<'py, PyTuple>> {
    let counts =
        |counts: &[ClassScore]| -> Vec<_> { counts.iter().map(|own| (own.class.index(), own.score as u64)).collect() };
    let mut vectors = Vec::new();
    for vector in &slot.vectors {
        let values = vector
            .values
            .iter()
            .map(|value| value.as_ref().map(|text| decode(py, text.as_bytes(), "utf-8")));
        vectors.push((
            values.map(Option::transpose).collect::<PyResult<Vec<_>>>()?,
            counts(&vector.counts),
        ));
    }
    (slot.distance, counts(&slot.counts), vectors).into_pyobject(py)
}
