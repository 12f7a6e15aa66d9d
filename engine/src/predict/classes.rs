//! The labels of a model that finds its neighbours among vectors, and their vote.

use super::neighbourhood::Neighbourhood;
use super::prediction::{Distribution, Prediction};
use super::vote::{Scores, VoteRule, Voter, predict, winner};
use crate::Text;
use crate::base::array::Array;
use crate::data::dictionary::{Dictionary, Interner};
use crate::persist::persist_record;

#[derive(Clone)]
pub(crate) struct Classes {
    pub labels: Dictionary,
    counts: Array<u32>,
}

persist_record! {
    Classes {
        "labels" => labels,
        "counts" => counts,
    }
    sound |classes: &Classes| classes.labels.len() == classes.counts.len()
}

impl Classes {
    /// The distinct labels, and the id of each one given.
    pub fn of<'a>(labels: impl Iterator<Item = &'a [u8]>) -> (Classes, Vec<u32>) {
        let mut interner = Interner::default();
        let ids: Vec<u32> = labels
            .zip(0..)
            .map(|(label, row)| interner.intern(label.into(), row))
            .collect();
        let mut counts = vec![0; interner.len()];
        for &id in &ids {
            counts[id as usize] += 1;
        }
        (
            Classes {
                labels: interner.freeze(),
                counts: counts.into(),
            },
            ids,
        )
    }

    /// Each label with its number of rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        self.labels.iter().map(Text::from).zip(self.counts.iter().copied())
    }

    /// Holds one vote. The more frequent class wins a tie.
    pub fn decide(
        &self,
        nearest: Neighbourhood<'_>,
        rule: VoteRule,
        distribution: Distribution,
        voter: &mut Voter,
    ) -> Prediction {
        let mut scores = Scores::new();
        voter.score(nearest, rule, &mut scores);
        let winner = winner(&scores, |class| self.counts[class as usize], || None);
        Prediction {
            distance: nearest.nearest_distance(),
            ..predict(&self.labels, winner, &mut scores, distribution)
        }
    }
}
