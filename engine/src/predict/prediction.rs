//! An answer, and what can be asked to come with it.

use serde::Serialize;

use crate::Text;
use crate::data::dictionary::Dictionary;

/// A class, numbered from 0 in order of first appearance in the training data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ClassId(pub(crate) u32);

impl ClassId {
    /// The number itself.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which scores come with a prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// None of them.
    #[default]
    None,
    /// Those of all classes among the neighbours, in class order.
    All,
    /// This many at most: the predicted class, then the others by falling score.
    Top(usize),
}

/// What comes with each prediction. Asking for more never changes a label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// Which class scores to give.
    pub distribution: Distribution,
    /// Gives the slots, listing at most this many vectors in each.
    pub neighbours: Option<usize>,
}

impl Details {
    /// The whole distribution, and up to 500 vectors in each slot.
    pub const ALL: Details = Details {
        distribution: Distribution::All,
        neighbours: Some(500),
    };
}

/// The answer to one query.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The predicted class.
    pub label: Text,
    /// Its number.
    pub class: ClassId,
    /// The distance to the nearest neighbour. For an answer from a tree's node, the weight of the unmatched features.
    pub distance: f64,
    /// The votes for the predicted class.
    pub score: f64,
    /// The votes for all classes.
    pub total_score: f64,
    /// Whether the first vote was tied.
    pub tie: bool,
    /// How many features a tree algorithm matched before it answered or searched. 0 for IB1 and IB2.
    pub depth: usize,
    /// Whether the answer came from a node with children, rather than from stored vectors or a leaf.
    #[doc(hidden)]
    #[serde(skip)]
    pub from_inner_node: bool,
    /// The node of an IGTree that answered: see [`Model::node_prediction`](crate::symbolic::Model::node_prediction).
    #[doc(hidden)]
    #[serde(skip)]
    pub node: Option<u32>,
    /// The scores that [`Details::distribution`] asked for.
    pub distribution: Vec<ClassScore>,
    /// The nearest distances, if [`Details::neighbours`] asked for them: k, or one more after a tie.
    pub neighbours: Vec<Slot>,
}

impl Prediction {
    /// The predicted class's share of the votes.
    pub fn confidence(&self) -> f64 {
        if self.total_score > 0.0 {
            self.score / self.total_score
        } else {
            0.0
        }
    }
}

/// A class with its votes or its count.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScore {
    /// The number of the class.
    #[serde(skip)]
    pub class: ClassId,
    /// The class.
    pub label: Text,
    /// The votes in a distribution; the number of instances in a slot or a neighbour.
    pub score: f64,
}

impl ClassScore {
    pub(crate) fn of(labels: &Dictionary, class: u32, score: f64) -> ClassScore {
        ClassScore {
            class: ClassId(class),
            label: labels.get(class).into(),
            score,
        }
    }
}

/// Everything that lies at one of the nearest distances.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Slot {
    /// The distance.
    pub distance: f64,
    /// The instances of each class, in class order.
    pub counts: Vec<ClassScore>,
    /// The vectors, those that share the query's leading values first. There may be more than are listed.
    pub vectors: Vec<Neighbour>,
}

/// A stored vector.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its values, in column order; `None` for an ignored feature.
    pub values: Vec<Option<Text>>,
    /// Its instances of each class, in class order.
    pub counts: Vec<ClassScore>,
}
