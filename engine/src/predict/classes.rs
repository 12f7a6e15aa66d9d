//! The classes of a model that finds its neighbours some other way, with the vote that all models share.

use super::prediction::{Distribution, Prediction};
use crate::Text;
use crate::base::array::Array;
use crate::base::class_sums::ClassSums;
use crate::base::persist::persist_fields;
use crate::data::dictionary::{Dictionary, Interner};
use crate::symbolic::answer::vote::{predict_among, winner};

#[derive(Clone)]
pub(crate) struct Classes {
    labels: Dictionary,
    counts: Array<u32>,
}
persist_fields!(Classes { labels, counts } where |classes: &Classes| classes.labels.len() == classes.counts.len());

impl Classes {
    /// The distinct labels, and the id of each one given.
    pub fn of<'a>(labels: impl Iterator<Item = &'a [u8]>) -> (Classes, Vec<u32>) {
        let mut interner = Interner::default();
        let ids: Vec<u32> = labels
            .zip(0..)
            .map(|(label, row)| interner.intern(label.into(), row))
            .collect();
        let mut counts = vec![0; interner.len()];
        ids.iter().for_each(|&id| counts[id as usize] += 1);
        (
            Classes {
                labels: interner.freeze(),
                counts: counts.into(),
            },
            ids,
        )
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        self.labels.iter().map(Text::from).zip(self.counts.iter().copied())
    }

    pub fn decide(&self, votes: impl Iterator<Item = (u32, f64)>, distribution: Distribution) -> Prediction {
        let mut counter = ClassSums::default();
        votes.for_each(|(class, vote)| counter.add(class, vote));
        let mut scores: Vec<_> = counter.drain().collect();
        predict_among(
            &self.labels,
            winner(&scores, |class| self.counts[class as usize], || None),
            &mut scores,
            distribution,
        )
    }
}
