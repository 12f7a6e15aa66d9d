//! The nearest distances that one query has met so far, and everything that lies at them.

use serde::{Deserialize, Serialize};

use super::query::EncodedQuery;
use crate::base::class_sums::ClassSums;
use crate::base::simd::set_bits;
use crate::predict::scale::DistanceScale;
use crate::symbolic::metric::tolerance::scale_of;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::trie::{LeafClass, Trie};

/// The `class` of a hit that stands for all classes of its leaf.
const ALL_CLASSES: u32 = u32::MAX;

/// A limit is multiplied by an exemplar weight, and a distance divided by it. The two are off by ε of themselves together,
/// and this share covers that thousands of times over.
const DIVISION_ROUNDING: f64 = 1e-12;
/// Hits that have fallen outside the limit are dropped whenever the number of hits has doubled, from this many on.
const FEWEST_TO_SWEEP: usize = 1024;

/// A stored vector at its exact distance. Under exemplar weights each of its classes is a hit of its own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Hit {
    pub distance: f64,
    pub segment: u32,
    pub leaf: u32,
    pub class: u32,
}

impl Hit {
    pub fn whole_leaf(distance: f64, segment: usize, leaf: usize) -> Hit {
        Hit {
            distance,
            segment: segment as u32,
            leaf: leaf as u32,
            class: ALL_CLASSES,
        }
    }

    /// The vector's values, in feature order.
    #[inline]
    pub fn values(self, model: &InstanceModel) -> impl Iterator<Item = u32> {
        model.segments[self.segment as usize]
            .trie
            .leaves
            .row(self.leaf as usize, 0)
    }

    /// The instances here, less the query itself if it is held out.
    #[inline(always)]
    pub fn classes<'a>(self, query: EncodedQuery<'a>) -> impl Iterator<Item = LeafClass> + use<'a> {
        let all = query.model.segments[self.segment as usize]
            .trie
            .classes(self.leaf as usize..self.leaf as usize + 1);
        let absent = query
            .held_out
            .filter(|held| held.leaf == self.leaf as usize)
            .map(|held| held.class);
        all.map(move |stored| LeafClass {
            count: stored.count - u32::from(absent == Some(stored.class)),
            ..stored
        })
        .filter(move |stored| stored.count > 0 && (self.class == ALL_CLASSES || self.class == stored.class))
    }
}

/// Hits at one distance: of the 64 leaves from that of the `first` on, those that have a bit in `leaves`.
#[derive(Clone, Copy)]
pub(crate) struct Ties {
    pub first: Hit,
    pub leaves: u64,
}

impl Ties {
    pub fn hits(self) -> impl Iterator<Item = Hit> {
        set_bits(self.leaves).map(move |bit| Hit {
            leaf: self.first.leaf + bit as u32,
            ..self.first
        })
    }

    /// Adds up the [`Hit::classes`] of all hits.
    #[inline]
    pub fn count(self, query: EncodedQuery<'_>, counter: &mut ClassSums<u32>) {
        let trie = &query.model.segments[self.first.segment as usize].trie;
        let first = self.first.leaf as usize;
        if trie.is_plain()
            && query
                .held_out
                .is_none_or(|held| !(first..first + 64).contains(&held.leaf))
        {
            trie.count_classes(set_bits(self.leaves).map(|bit| first + bit), counter);
        } else {
            for hit in self.hits() {
                for stored in hit.classes(query) {
                    counter.add(stored.class, stored.count);
                }
            }
        }
    }
}

/// What all queries of a search have in common.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rules {
    /// The number of slots wanted.
    slots: usize,
    /// The most by which an exemplar weight can divide a distance.
    stretch: f64,
}

impl Rules {
    pub fn new(model: &InstanceModel, slots: usize) -> Rules {
        let max_weight = model
            .segments
            .iter()
            .map(|segment| segment.trie.max_weight)
            .fold(0.0, f64::max);
        let stretch = if max_weight > 0.0 {
            (max_weight + f64::EPSILON) * (1.0 + DIVISION_ROUNDING)
        } else {
            1.0
        };
        Rules { slots, stretch }
    }
}

/// One query's nearest distances so far. Its *limit* is the distance beyond which a leaf cannot matter any more.
#[derive(Default)]
pub(crate) struct Nearest {
    rules: Rules,
    scale: DistanceScale,
    /// Whether two of the distances may share a slot.
    crowded: bool,
    /// The distinct distances up to the limit, rising.
    distances: Vec<f64>,
    /// Every hit within the limit, and some that have since fallen out.
    hits: Vec<Ties>,
    /// The leaves offered since this count was last taken.
    pub offered: u64,
    /// The number of hits at which those beyond the limit are next dropped.
    sweep_at: usize,
    limit: f64,
    /// The limit never lies above this.
    ceiling: f64,
    /// A leaf that holds nothing but the query, which is held out.
    emptied: Option<usize>,
}

impl Nearest {
    pub fn reset(&mut self, rules: Rules, query: EncodedQuery<'_>) {
        self.distances.clear();
        self.hits.clear();
        self.rules = rules;
        self.emptied = query.emptied_leaf();
        self.crowded = false;
        self.scale = scale_of(query);
        self.limit = f64::INFINITY;
        self.ceiling = f64::INFINITY;
        self.sweep_at = FEWEST_TO_SWEEP;
    }

    /// Takes over distances at which another search has hits.
    pub fn start_from(&mut self, distances: &[f64]) {
        distances.clone_into(&mut self.distances);
        self.crowded = true;
        self.tighten();
    }

    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// Passes over what lies beyond `distance`, without counting that as a distance found.
    pub fn ignore_beyond(&mut self, distance: f64) {
        self.limit = self.limit.min(distance);
        self.ceiling = distance;
    }

    /// Whether a leaf at this distance would count, if nothing were passed over.
    pub fn would_admit(&self, distance: f64) -> bool {
        self.last_anchor()
            .is_none_or(|anchor| distance <= self.scale.end_of(anchor))
    }

    /// Forgets the hits but keeps the limit, for a search that will meet them again.
    pub fn forget_hits(&mut self) {
        self.hits.clear();
    }

    /// A leaf farther than this cannot matter. It is infinite until all slots are filled.
    #[inline]
    pub fn limit(&self) -> f64 {
        self.limit * self.rules.stretch
    }

    #[inline(always)]
    pub fn offer(&mut self, distance: f64, segment: usize, trie: &Trie, leaf: usize) {
        self.offered += 1;
        if self.emptied == Some(leaf) || trie.is_emptied(leaf..leaf + 1) {
            return;
        }
        let hit = Hit::whole_leaf(distance, segment, leaf);
        if trie.max_weight == 0.0 {
            return self.admit(hit, 1);
        }
        self.offer_weighted(hit, trie);
    }

    /// Offers those of the 64 leaves from `first` on that have a bit, all at one distance.
    #[inline(always)]
    pub fn offer_all(&mut self, distance: f64, segment: usize, trie: &Trie, first: usize, leaves: u64) {
        if trie.is_plain() && self.emptied.is_none_or(|leaf| !(first..first + 64).contains(&leaf)) {
            self.offered += u64::from(leaves.count_ones());
            self.admit(Hit::whole_leaf(distance, segment, first), leaves);
        } else {
            for bit in set_bits(leaves) {
                self.offer(distance, segment, trie, first + bit);
            }
        }
    }

    #[cold]
    fn offer_weighted(&mut self, hit: Hit, trie: &Trie) {
        for stored in trie.classes(hit.leaf as usize..hit.leaf as usize + 1) {
            let distance = hit.distance / (stored.weight.unwrap_or(1.0) + f64::EPSILON);
            self.admit(
                Hit {
                    distance,
                    class: stored.class,
                    ..hit
                },
                1,
            );
        }
    }

    #[inline(always)]
    fn admit(&mut self, first: Hit, leaves: u64) {
        if first.distance > self.limit {
            return;
        }
        // Ties come in runs.
        if self
            .hits
            .last()
            .is_none_or(|last| last.first.distance != first.distance)
        {
            self.note(first.distance);
        }
        self.hits.push(Ties { first, leaves });
        if self.hits.len() >= self.sweep_at {
            self.sweep();
            self.sweep_at = self.sweep_at.max(2 * self.hits.len());
        }
    }

    /// Adds a distance to the list, unless it is there.
    fn note(&mut self, distance: f64) {
        let scale = self.scale;
        let place = self.distances.partition_point(|&held| held < distance);
        let above = self.distances.get(place).copied().unwrap_or(f64::INFINITY);
        if above != distance {
            let below = self.distances[..place].last();
            self.crowded |= scale.joins(distance, above) || below.is_some_and(|&below| scale.joins(below, distance));
            self.distances.insert(place, distance);
            self.tighten();
        }
    }

    /// The smallest distance of the last slot, once all are filled.
    #[inline]
    fn last_anchor(&self) -> Option<f64> {
        let last = self.rules.slots - 1;
        match self.distances.get(last) {
            Some(_) if self.crowded => self
                .scale
                .slots(&self.distances, |&distance| distance)
                .nth(last)
                .map(|slot| slot[0]),
            anchor => anchor.copied(),
        }
    }

    /// More distances can only bring a slot nearer, so the limit never cuts off what a later merge would need.
    #[inline]
    fn tighten(&mut self) {
        if let Some(anchor) = self.last_anchor() {
            let end = self.scale.end_of(anchor);
            self.limit = end.min(self.ceiling);
            while self.distances.pop_if(|distance| *distance > end).is_some() {}
        }
    }

    fn sweep(&mut self) {
        self.hits.retain(|ties| ties.first.distance <= self.limit);
    }

    /// The hits within the limit, nearest first.
    pub fn sorted(&mut self) -> &[Ties] {
        self.sweep();
        self.hits
            .sort_unstable_by(|a, b| a.first.distance.total_cmp(&b.first.distance));
        &self.hits
    }
}
