//! The exact distance from a query to a stored vector. Every search method ends here.

use super::dictionary::UNSEEN;
use super::model::Model;
use super::options::Metric;
use super::probe::Probe;
use super::profiles::{NO_PROFILE, divergence};
use super::segment::Segment;
use super::strings::{dice_distance, edit_distance};
use super::trie::Trie;
use crate::simd::prefetch;

/// TiMBL reports a dot product s as the distance (this − s) / this.
const DOT_PRODUCT_BASE: f64 = i32::MAX as f64;

/// A distance over the features so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    linear: f64,
    squares: f64,
}

impl Sum {
    #[inline]
    pub fn total(self) -> f64 {
        if self.squares > 0.0 { self.linear + self.squares.sqrt() } else { self.linear }
    }
}

impl Probe<'_> {
    /// The distance between the query's value and another that is stored, before weighting.
    #[inline(always)]
    fn delta(&self, level: usize, value: u32, numbers: &[f64]) -> f64 {
        let (own, feature) = (self.values[level], &self.model.features[level]);
        match feature.metric {
            Metric::Numeric | Metric::Euclidean => {
                let delta = ((self.numbers[level] - self.stored(level, value, numbers)) / self.range(level)).abs();
                if delta.is_finite() { delta } else { 1.0 }
            }
            Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon => {
                let profiles = &feature.profiles;
                match (self.profile(level), profiles.of_value(value)) {
                    (NO_PROFILE, _) | (_, NO_PROFILE) => 1.0,
                    (a, b) if a == b => 0.0,
                    (a, b) => self.model.memo().get(feature, a, b, || {
                        let own = self.held_out.map_or_else(|| profiles.shares(a), |held| &held.levels[level].shares);
                        divergence(feature.metric, own, profiles.shares(b))
                    }),
                }
            }
            Metric::Edit | Metric::Dice => {
                let compare = if feature.metric == Metric::Edit { edit_distance } else { dice_distance };
                let compute = || compare(self.text(level), self.model.vocabulary.features[feature.column].get(value));
                if own == UNSEEN { compute() } else { self.model.memo().get(feature, own, value, compute) }
            }
            _ => 1.0,
        }
    }

    /// The number behind a stored value: from the `numbers` of its leaf if there are any, or else from its feature.
    #[inline(always)]
    fn stored(&self, level: usize, value: u32, numbers: &[f64]) -> f64 {
        numbers.get(level).copied().unwrap_or_else(|| self.model.features[level].numbers.get(value))
    }

    #[inline(always)]
    pub fn add(&self, mut sum: Sum, level: usize, value: u32, numbers: &[f64]) -> Sum {
        if value == self.values[level] {
            return sum;
        }
        let (delta, weight) = (self.delta(level, value, numbers), self.weight(level));
        if self.model.features[level].metric == Metric::Euclidean {
            sum.squares += weight * (delta * delta);
        } else {
            sum.linear += delta * weight;
        }
        sum
    }

    /// The distance to a leaf that is likely to be near, or `None` as soon as it passes `limit`.
    #[inline]
    pub fn measure(&self, segment: &Segment, leaf: usize, limit: f64) -> Option<f64> {
        // Each number lies in another array, and summing would wait for them in turn.
        if segment.numbers_of(leaf).is_empty() {
            for (value, feature) in segment.trie.leaves.row(leaf, 0).zip(&self.model.features).take(self.numbers.len())
            {
                feature.numbers.of_value.get(value as usize).inspect(|&number| prefetch(number));
            }
        }
        self.finish(Sum::default(), segment, leaf, 0, limit)
    }

    /// The distance to a leaf, given the sum over the levels before `from`; `None` as soon as it passes `limit`.
    #[inline]
    pub fn finish(&self, mut sum: Sum, segment: &Segment, leaf: usize, from: usize, limit: f64) -> Option<f64> {
        let (cells, numbers) = (segment.trie.leaves.row(leaf, from).zip(from..), segment.numbers_of(leaf));
        if self.model.options.metric.spans_row() {
            return Some(self.whole_row(cells, numbers));
        }
        for (value, level) in cells {
            sum = self.add(sum, level, value, numbers);
            if sum.linear > limit {
                return None;
            }
        }
        Some(sum.total())
    }

    /// The cosine distance, or what the dot product is ranked by. A missing value counts as 0.
    fn whole_row(&self, cells: impl Iterator<Item = (u32, usize)>, numbers: &[f64]) -> f64 {
        let (model, or_zero) = (self.model, |number: f64| if number.is_nan() { 0.0 } else { number });
        let (mut product, mut own_norm, mut stored_norm) = (0.0, 0.0, 0.0);
        for (value, level) in cells {
            let (x, y) = (or_zero(self.numbers[level]), or_zero(self.stored(level, value, numbers)));
            let weight = self.weight(level);
            product += x * y * weight;
            own_norm += x * x * weight;
            stored_norm += y * y * weight;
        }
        match model.options.metric {
            Metric::Cosine => (1.0 - product / ((own_norm * stored_norm).sqrt() + f64::EPSILON)).max(0.0),
            _ if model.has_exemplar_weights() => (DOT_PRODUCT_BASE - product) / DOT_PRODUCT_BASE,
            _ => 0.0 - product,
        }
    }
}

/// The distance to a leaf when every feature uses overlap: the same sum as [`Probe::finish`] makes, without a branch.
#[inline(always)]
pub(crate) fn overlap_distance(probe: &Probe<'_>, trie: &Trie, leaf: usize) -> f64 {
    let cells = trie.leaves.row(leaf, 0).zip(probe.values).enumerate();
    cells.fold(0.0, |sum, (level, (value, &own))| {
        sum + f64::from_bits(probe.weight(level).to_bits() & u64::from(value == own).wrapping_sub(1))
    })
}

/// When two distances count as one, and how they are shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scale {
    /// With numeric features, sums that are equal on paper differ by more than ε.
    relative_tolerance: f64,
    /// Dot products are ranked by their negation, which keeps their precision.
    negated_products: bool,
}

impl Scale {
    pub fn of(model: &Model) -> Scale {
        Scale::of_weighted(model, model.has_exemplar_weights())
    }

    pub fn of_weighted(model: &Model, exemplar_weights: bool) -> Scale {
        let numeric = model.features.iter().any(|feature| feature.metric.is_numeric());
        Scale {
            relative_tolerance: if numeric { 1e-12 } else { 0.0 },
            negated_products: model.options.metric == Metric::DotProduct && !exemplar_weights,
        }
    }

    /// Whether `distance` belongs in the slot whose smallest distance is `anchor`.
    #[inline]
    pub fn joins(self, anchor: f64, distance: f64) -> bool {
        distance - anchor < self.tolerance(anchor)
    }

    /// A distance beyond which nothing joins the slot at `anchor`.
    #[inline]
    pub fn end_of(self, anchor: f64) -> f64 {
        anchor + 2.0 * self.tolerance(anchor)
    }

    #[inline]
    fn tolerance(self, anchor: f64) -> f64 {
        (self.relative_tolerance * anchor.abs()).max(f64::EPSILON)
    }

    pub fn shown(self, distance: f64) -> f64 {
        if self.negated_products { (DOT_PRODUCT_BASE + distance) / DOT_PRODUCT_BASE } else { distance }
    }

    /// Cuts things sorted by distance into slots.
    pub fn slots<T>(self, mut sorted: &[T], distance: impl Fn(&T) -> f64) -> impl Iterator<Item = &[T]> {
        std::iter::from_fn(move || {
            let anchor = distance(sorted.first()?);
            let len = 1 + sorted[1..].iter().take_while(|item| self.joins(anchor, distance(item))).count();
            sorted.split_off(..len)
        })
    }
}
