//! What a search of one part found for a batch: exact distances with their class counts, and no vote yet.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::nearest::Hit;
use crate::predict::neighbourhood::Tally;
use crate::symbolic::store::instance_model::InstanceModel;

/// One query's share of the lists of a [`Found`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// How many features a tree algorithm matched. Only the deepest parts count.
    pub depth: usize,
    /// The leaves equal to the query, if the exact-match shortcut applies.
    pub identical: Range<usize>,
    pub tallies: Range<usize>,
    /// The leaves behind the tallies, if neighbours were asked for.
    pub members: Range<usize>,
    /// Whether the query was left unsearched, since the batch's tallies had filled their room.
    pub postponed: bool,
}

/// The nearest distances of each query of a batch, within one part of a model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub(crate) findings: Vec<Finding>,
    /// Nearest first for each query.
    pub(crate) tallies: Vec<Tally>,
    pub(crate) hits: Vec<Hit>,
}

impl Found {
    /// The number of tallies that a vote on one query would add up, those of identical vectors included.
    #[inline]
    pub(crate) fn tallies_of(&self, query_index: usize, model: &InstanceModel) -> usize {
        let finding = &self.findings[query_index];
        let at_leaf = |hit: &Hit| {
            let leaf = hit.leaf as usize;
            model.segments[hit.segment as usize]
                .trie
                .tallies_of(leaf..leaf + 1)
                .len()
        };
        finding.tallies.len() + self.hits[finding.identical.clone()].iter().map(at_leaf).sum::<usize>()
    }
}

/// One query's findings in all parts together.
#[derive(Default)]
pub(crate) struct MergedFinding {
    pub depth: usize,
    pub identical: Vec<Hit>,
    /// Nearest first.
    pub tallies: Vec<Tally>,
    pub members: Vec<Hit>,
}

impl MergedFinding {
    /// Merges the parts, each given with the query's place in it.
    /// Their order makes no difference, since only counts at equal distances change places.
    pub fn merge<'a>(&mut self, parts: impl ExactSizeIterator<Item = (&'a Found, usize)> + Clone) {
        let several = parts.len() > 1;
        self.depth = parts
            .clone()
            .map(|(part, query_index)| part.findings[query_index].depth)
            .max()
            .unwrap_or(0);
        self.identical.clear();
        self.tallies.clear();
        self.members.clear();
        for (part, query_index) in parts {
            let finding = &part.findings[query_index];
            self.identical.extend_from_slice(&part.hits[finding.identical.clone()]);
            if finding.depth == self.depth {
                self.tallies.extend_from_slice(&part.tallies[finding.tallies.clone()]);
                self.members.extend_from_slice(&part.hits[finding.members.clone()]);
            }
        }
        if several {
            self.tallies.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        }
    }
}
