//! Telling when two queries must find the same, so that they can share a search and a vote.

use std::hash::{Hash, Hasher};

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
enum Trait<'a> {
    /// It is equally far from all stored values.
    Alien,
    Id(u32),
    Profile(u32),
    Number(u64),
    Spelling(&'a [u8]),
}

impl<'a> Likeness<'a> {
    fn traits(self) -> impl Iterator<Item = (Trait<'a>, u64)> {
        let query = self.query;
        let is_searched = !query.model.basis.options.stops_at(self.depth, query.values.len());
        let levels = query.model.basis.features.iter().zip(query.values).enumerate();
        levels
            .take(if is_searched { usize::MAX } else { self.depth })
            .map(move |(level, (feature, &value))| {
                let weight = query.weight(level);
                let own = match feature.metric {
                    _ if level < self.depth => Trait::Id(value),
                    metric if weight == 0.0 && !metric.spans_row() => Trait::Alien,
                    Metric::Edit | Metric::Dice => Trait::Spelling(query.text(level)),
                    metric if metric.compares_classes() && query.profile(level) != NO_PROFILE => {
                        Trait::Profile(query.profile(level))
                    }
                    _ if query.is_stored(level) => Trait::Id(value),
                    metric if metric.is_numeric() => Trait::Number(query.numbers[level].to_bits()),
                    _ => Trait::Alien,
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
        self.context() == other.context() && self.traits().eq(other.traits())
    }
}

impl Eq for Likeness<'_> {}

impl Hash for Likeness<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.context().hash(state);
        self.traits().for_each(|own| own.hash(state));
    }
}
