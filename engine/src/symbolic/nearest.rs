//! The nearest distances that one query has met so far, and everything that lies at them.

use serde::{Deserialize, Serialize};

use super::distance::Scale;
use super::probe::Probe;
use super::trie::{LeafClass, Trie};

/// The `class` of a hit that stands for all classes of its leaf.
const ALL_CLASSES: u32 = u32::MAX;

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
        Hit { distance, segment: segment as u32, leaf: leaf as u32, class: ALL_CLASSES }
    }

    /// The instances here, less the query itself if it is held out.
    #[inline]
    pub fn classes<'a>(self, probe: Probe<'a>) -> impl Iterator<Item = LeafClass> + use<'a> {
        let all = probe.model.segments[self.segment as usize].trie.classes(self.leaf as usize..self.leaf as usize + 1);
        let absent = probe.held_out.filter(|held| held.leaf == self.leaf as usize).map(|held| held.class);
        all.map(move |stored| LeafClass { count: stored.count - u32::from(absent == Some(stored.class)), ..stored })
            .filter(move |stored| stored.count > 0 && (self.class == ALL_CLASSES || self.class == stored.class))
    }
}

#[derive(Default)]
pub(crate) struct Nearest {
    scale: Scale,
    /// The number of slots wanted.
    slots: usize,
    /// The distinct distances up to the limit, rising.
    distances: Vec<f64>,
    /// Every hit within the limit, and some that have since fallen out.
    hits: Vec<Hit>,
    sweep_at: usize,
    limit: f64,
    /// The most by which an exemplar weight can divide a distance.
    stretch: f64,
    /// A leaf that holds nothing but the query, which is held out.
    emptied: Option<usize>,
}

impl Nearest {
    pub fn reset(&mut self, scale: Scale, slots: usize, stretch: f64, emptied: Option<usize>) {
        self.distances.clear();
        self.hits.clear();
        (self.scale, self.slots, self.stretch, self.emptied) = (scale, slots, stretch, emptied);
        (self.limit, self.sweep_at) = (f64::INFINITY, 1024);
    }

    /// Takes over distances at which another search has hits.
    pub fn start_from(&mut self, distances: &[f64]) {
        distances.clone_into(&mut self.distances);
        self.tighten();
    }

    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// Forgets the hits but keeps the limit, for a search that will meet them again.
    pub fn forget_hits(&mut self) {
        self.hits.clear();
    }

    /// A leaf farther than this cannot matter. It is infinite until all slots are filled.
    #[inline]
    pub fn limit(&self) -> f64 {
        self.limit * self.stretch
    }

    #[inline]
    pub fn offer(&mut self, distance: f64, segment: usize, trie: &Trie, leaf: usize) {
        if self.emptied == Some(leaf) || trie.is_emptied(leaf..leaf + 1) {
            return;
        }
        let hit = Hit::whole_leaf(distance, segment, leaf);
        if trie.max_weight == 0.0 {
            return self.admit(hit);
        }
        for stored in trie.classes(leaf..leaf + 1) {
            self.admit(Hit {
                distance: distance / (stored.weight.unwrap_or(1.0) + f64::EPSILON),
                class: stored.class,
                ..hit
            });
        }
    }

    #[inline]
    fn admit(&mut self, hit: Hit) {
        if hit.distance > self.limit {
            return;
        }
        self.hits.push(hit);
        let place = self.distances.partition_point(|&held| held < hit.distance);
        if self.distances.get(place) != Some(&hit.distance) {
            self.distances.insert(place, hit.distance);
            if self.distances.len() >= self.slots {
                self.tighten();
            }
        }
        if self.hits.len() >= self.sweep_at {
            self.sweep();
            self.sweep_at = self.sweep_at.max(2 * self.hits.len());
        }
    }

    /// More distances can only bring a slot nearer, so the limit never cuts off what a later merge would need.
    fn tighten(&mut self) {
        let (mut filled, mut anchor) = (0, f64::NEG_INFINITY);
        for &distance in &self.distances {
            if filled < self.slots && (filled == 0 || !self.scale.joins(anchor, distance)) {
                (filled, anchor) = (filled + 1, distance);
            }
        }
        if filled == self.slots {
            self.limit = self.scale.end_of(anchor);
            while self.distances.pop_if(|distance| *distance > self.limit).is_some() {}
        }
    }

    fn sweep(&mut self) {
        self.hits.retain(|hit| hit.distance <= self.limit);
    }

    /// The hits within the limit, nearest first.
    pub fn sorted(&mut self) -> &mut [Hit] {
        self.sweep();
        self.hits.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        &mut self.hits
    }
}
