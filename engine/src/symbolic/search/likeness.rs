//! Telling when two queries must find the same, so that they can share a search and a vote.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::found::Found;
use super::query::EncodedQuery;
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::profiles::NO_PROFILE;

/// Equal for queries that find the same class counts at the same distances, such as two rows of unseen words.
#[derive(Clone, Copy)]
pub(crate) struct Likeness<'a> {
    pub query: EncodedQuery<'a>,
    /// The levels above this one choose the node that is searched.
    pub depth: usize,
}

/// All that matters about one value of a query.
#[derive(PartialEq, Eq, Hash)]
enum Aspect<'a> {
    /// It is equally far from all stored values.
    Alien,
    Id(u32),
    Profile(u32),
    Number(u64),
    Spelling(&'a [u8]),
}

impl<'a> Likeness<'a> {
    fn aspects(self) -> impl Iterator<Item = (Aspect<'a>, u64)> {
        let query = self.query;
        let is_searched = !query.model.basis.options.stops_at(self.depth, query.values.len());
        let levels = query.model.basis.features.iter().zip(query.values).enumerate();
        levels
            .take(if is_searched { usize::MAX } else { self.depth })
            .map(move |(level, (feature, &value))| {
                let weight = query.weight(level);
                let own = match feature.metric {
                    _ if level < self.depth => Aspect::Id(value),
                    metric if weight == 0.0 && !metric.spans_row() => Aspect::Alien,
                    Metric::Edit | Metric::Dice => Aspect::Spelling(query.text(level)),
                    metric if metric.compares_classes() && query.profile(level) != NO_PROFILE => {
                        Aspect::Profile(query.profile(level))
                    }
                    _ if query.is_stored(level) => Aspect::Id(value),
                    Metric::Numeric | Metric::Euclidean | Metric::Cosine | Metric::DotProduct => {
                        Aspect::Number(query.numbers[level].to_bits())
                    }
                    // These cannot tell one unseen value from another.
                    Metric::Overlap | Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon | Metric::Ignore => {
                        Aspect::Alien
                    }
                };
                (own, weight.to_bits())
            })
    }

    fn context(self) -> (usize, Option<u32>) {
        (self.depth, self.query.held_out.map(|held| held.class))
    }
}

impl PartialEq for Likeness<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.context() == other.context() && self.aspects().eq(other.aspects())
    }
}

impl Eq for Likeness<'_> {}

impl Hash for Likeness<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.context().hash(state);
        for own in self.aspects() {
            own.hash(state);
        }
    }
}

/// The queries of a batch that are spared a search, being like an earlier one whose search is costly.
#[derive(Default)]
pub(super) struct Repeats<'a> {
    /// The queries that are worth repeating, by their place in the batch.
    firsts: FxHashMap<Likeness<'a>, usize>,
    /// Each repeat, with the query that it is like.
    pairs: Vec<(usize, usize)>,
}

impl<'a> Repeats<'a> {
    /// Lets later queries that are like this one take its tallies.
    pub fn remember(&mut self, likeness: Likeness<'a>, query_index: usize) {
        self.firsts.insert(likeness, query_index);
    }

    /// Notes the query if it repeats another, and returns whether it does.
    #[inline]
    pub fn recognises(&mut self, likeness: Likeness<'a>, query_index: usize) -> bool {
        let Some(&first) = self.firsts.get(&likeness) else {
            return false;
        };
        self.pairs.push((query_index, first));
        true
    }

    /// Gives each repeat what was found for its first query.
    pub fn share_findings(self, found: &mut Found) {
        for (repeat, first) in self.pairs {
            found.findings[repeat].tallies = found.findings[first].tallies.clone();
            found.findings[repeat].postponed = found.findings[first].postponed;
        }
    }
}
