//! Counting the classes of what a search has found.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::found::Found;
use super::listing::first_vectors;
use super::nearest::Ties;
use super::query::EncodedQuery;
use super::scope::Scope;
use crate::base::class_sums::ClassSums;
use crate::base::identity::Identity;
use crate::predict::neighbourhood::Tally;
use crate::symbolic::store::instance_model::InstanceModel;

/// The class counts of nodes with more leaves than this are kept, since many queries reach the same few.
const LARGE_NODE: usize = 64;

/// Pairs of class and count.
type ClassCounts = Vec<(u32, u32)>;

#[derive(Default)]
pub(super) struct Tallier {
    sums: ClassSums<u32>,
    differences: ClassSums<i64>,
    /// By trie and run of leaves.
    large_nodes: FxHashMap<(Identity, Range<usize>), ClassCounts>,
}

impl Tallier {
    pub fn forget_nodes(&mut self) {
        self.large_nodes.clear();
    }

    /// Appends the class counts at each distance of the sorted hits, and up to `listed` of the vectors there.
    #[inline]
    pub fn tally_hits(&mut self, query: EncodedQuery<'_>, sorted: &[Ties], listed: usize, found: &mut Found) {
        for equally_far in sorted.chunk_by(|a, b| a.first.distance == b.first.distance) {
            let distance = equally_far[0].first.distance;
            for ties in equally_far {
                ties.count(query, &mut self.sums);
            }
            found
                .tallies
                .extend(self.sums.drain().map(|(class, count)| Tally { distance, class, count }));
            if listed > 0 {
                let mut hits: Vec<_> = equally_far.iter().flat_map(|ties| ties.hits()).collect();
                found.hits.extend(first_vectors(query, &mut hits, listed).flatten());
            }
        }
    }

    /// Appends all instances in the scopes, at one distance. This is TRIBL's answer from a node.
    pub fn tally_nodes(&mut self, model: &InstanceModel, scopes: &[Scope], distance: f64, tallies: &mut Vec<Tally>) {
        for scope in scopes {
            let counts = class_counts(model, scope, &mut self.sums, &mut self.large_nodes);
            tallies.extend(counts.iter().map(|&(class, count)| Tally { distance, class, count }));
        }
    }

    /// Appends, at one distance, those instances in the scopes that the tallies from `first_own` on do not count.
    pub fn tally_remainder(
        &mut self,
        query: EncodedQuery<'_>,
        scopes: &[Scope],
        distance: f64,
        first_own: usize,
        tallies: &mut Vec<Tally>,
    ) {
        for scope in scopes {
            for &(class, count) in class_counts(query.model, scope, &mut self.sums, &mut self.large_nodes).iter() {
                self.differences.add(class, count.into());
            }
        }
        for nearer in &tallies[first_own..] {
            self.differences.add(nearer.class, -i64::from(nearer.count));
        }
        if let Some(held_out) = query.held_out {
            self.differences.add(held_out.class, -1);
        }
        for (class, count) in self.differences.drain() {
            if count > 0 {
                tallies.push(Tally {
                    distance,
                    class,
                    count: count as u32,
                });
            }
        }
    }
}

/// The classes of all leaves in a scope.
fn class_counts<'a>(
    model: &InstanceModel,
    scope: &Scope,
    sums: &mut ClassSums<u32>,
    large_nodes: &'a mut FxHashMap<(Identity, Range<usize>), ClassCounts>,
) -> Cow<'a, [(u32, u32)]> {
    let trie = &model.segments[scope.segment].trie;
    let mut count = || {
        for stored in trie.classes(scope.leaves.clone()) {
            sums.add(stored.class, stored.count);
        }
        sums.drain().collect::<Vec<_>>()
    };
    if scope.leaves.len() > LARGE_NODE {
        Cow::Borrowed(
            large_nodes
                .entry((trie.identity, scope.leaves.clone()))
                .or_insert_with(count),
        )
    } else {
        Cow::Owned(count())
    }
}
