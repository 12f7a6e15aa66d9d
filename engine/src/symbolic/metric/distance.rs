//! The exact distance from a query to a stored row. Every search method ends here.

use super::tolerance::{SHORTEST_GUARDED, sum_rounding};
use crate::base::simd::prefetch;
use crate::data::dictionary::UNSEEN;
use crate::predict::scale::product_as_distance;
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::statistics::profiles::{NO_PROFILE, divergence};
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

/// A query with no number this large is beyond the magnitudes on which TiMBL's cosine is worth imitating.
const SMALLEST_FOR_TIMBL: f64 = 1e-4;

/// A distance over the features so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    linear: f64,
    squares: f64,
}

impl Sum {
    #[inline]
    pub fn total(self) -> f64 {
        if self.squares > 0.0 {
            self.linear + self.squares.sqrt()
        } else {
            self.linear
        }
    }
}

impl EncodedQuery<'_> {
    /// The distance between the query's value and another that is stored, before weighting.
    #[inline(always)]
    fn delta(&self, level: usize, value: u32, numbers: &[f64]) -> f64 {
        let own = self.values[level];
        let feature = &self.model.basis.features[level];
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
                    (a, b) => self.model.distance_cache().get(feature, a, b, || {
                        let own = self
                            .held_out
                            .map_or_else(|| profiles.shares(a), |held| &held.levels[level].shares);
                        divergence(feature.metric, own, profiles.shares(b))
                    }),
                }
            }
            Metric::Edit | Metric::Dice => {
                let compute = || self.string_distance(level, value);
                if own == UNSEEN {
                    compute()
                } else {
                    self.model.distance_cache().get(feature, own, value, compute)
                }
            }
            Metric::Overlap | Metric::Cosine | Metric::DotProduct | Metric::Ignore => 1.0,
        }
    }

    /// The number behind a stored value: from the `numbers` of its leaf if there are any, or else from its feature.
    #[inline(always)]
    fn stored(&self, level: usize, value: u32, numbers: &[f64]) -> f64 {
        numbers
            .get(level)
            .copied()
            .unwrap_or_else(|| self.model.basis.features[level].numbers.get(value))
    }

    #[inline(always)]
    pub fn add(&self, mut sum: Sum, level: usize, value: u32, numbers: &[f64]) -> Sum {
        if value == self.values[level] {
            return sum;
        }
        let delta = self.delta(level, value, numbers);
        let weight = self.weight(level);
        if self.model.basis.features[level].metric == Metric::Euclidean {
            sum.squares += weight * (delta * delta);
        } else {
            sum.linear += delta * weight;
        }
        sum
    }

    /// The distance to a leaf that is likely to be near, or `None` as soon as it passes `limit`.
    #[inline]
    pub fn measure(&self, segment: &Segment, leaf: usize, limit: f64) -> Option<f64> {
        // Each number lies in another array, and summing would wait for them in turn, so all are fetched first.
        if !self.numbers.is_empty() && segment.numbers_of(leaf).is_empty() {
            for (value, feature) in segment.trie.leaves.row(leaf, 0).zip(&self.model.basis.features) {
                if let Some(number) = feature.numbers.of_value.get(value as usize) {
                    prefetch(number);
                }
            }
        }
        self.finish(Sum::default(), segment, leaf, 0, limit)
    }

    /// The distance to a leaf, given the sum over the levels before `from`; `None` as soon as it passes `limit`.
    #[inline]
    pub fn finish(&self, mut sum: Sum, segment: &Segment, leaf: usize, from: usize, limit: f64) -> Option<f64> {
        let cells = segment.trie.leaves.row(leaf, from).zip(from..);
        let numbers = segment.numbers_of(leaf);
        if self.model.basis.options.metric.spans_row() {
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
        let or_zero = |number: f64| if number.is_nan() { 0.0 } else { number };
        let pairs = cells.map(|(value, level)| {
            (
                or_zero(self.numbers[level]),
                or_zero(self.stored(level, value, numbers)),
                self.weight(level),
            )
        });
        match self.model.basis.options.metric {
            Metric::Cosine => self.cosine_distance(pairs),
            _ if self.model.has_exemplar_weights() => {
                product_as_distance(self.dot_product(pairs), self.model.basis.number_factor())
            }
            _ => 0.0 - self.dot_product(pairs),
        }
    }

    /// From each feature's two numbers and its weight. A row of zeros is at 1 from everything.
    fn cosine_distance(&self, pairs: impl Iterator<Item = (f64, f64, f64)>) -> f64 {
        let mut product = 0.0;
        let mut own_squares = 0.0;
        let mut stored_squares = 0.0f64;
        for (x, y, weight) in pairs {
            product += x * y * weight;
            own_squares += x * x * weight;
            stored_squares += y * y * weight;
        }
        let squares = own_squares * stored_squares;
        let mut lengths = if squares.is_normal() {
            squares.sqrt()
        } else {
            own_squares.sqrt() * stored_squares.sqrt()
        };
        let imitates_timbl =
            || self.model.basis.options.lenient_numbers && self.numbers.iter().any(|x| x.abs() >= SMALLEST_FOR_TIMBL);
        // TiMBL adds ε here, which would swamp the angle between two short rows. Beside numbers so large or so small
        // that they were rescaled, ε has no meaning.
        let is_ordinary = lengths >= SHORTEST_GUARDED && self.model.basis.number_factor() == 1.0;
        if is_ordinary || imitates_timbl() {
            lengths += f64::EPSILON;
        }
        if lengths > 0.0 {
            (1.0 - product / lengths).max(0.0)
        } else {
            1.0
        }
    }

    /// Terms that cancel on paper give exactly 0, so that such rows tie in any unit.
    fn dot_product(&self, pairs: impl Iterator<Item = (f64, f64, f64)>) -> f64 {
        let mut product = 0.0;
        let mut magnitude = 0.0;
        for (x, y, weight) in pairs {
            product += x * y * weight;
            magnitude += (x * y * weight).abs();
        }
        if product.abs() <= sum_rounding(self.values.len()) * magnitude {
            0.0
        } else {
            product
        }
    }
}

/// The distance to a leaf when every feature uses overlap: the same sum as [`EncodedQuery::finish`] makes, without a branch.
#[inline(always)]
pub(crate) fn overlap_distance(query: &EncodedQuery<'_>, trie: &Trie, leaf: usize) -> f64 {
    let cells = trie.leaves.row(leaf, 0).zip(query.values).enumerate();
    let mut sum = 0.0;
    for (level, (value, &own)) in cells {
        // A product, since the compiler turns a choice or a mask into a branch, which would go either way.
        sum += query.weight(level) * f64::from(u8::from(value != own));
    }
    sum
}
