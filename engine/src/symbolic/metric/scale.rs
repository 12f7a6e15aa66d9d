//! When two distances from one query count as one, and how they are shown and weighed.
//!
//! Every margin here is a share of the data's own magnitude, so no label depends on the unit of the numbers.

use crate::symbolic::model::Model;
use crate::symbolic::options::{Decay, Metric, Weighting};
use crate::symbolic::search::query::EncodedQuery;

/// TiMBL reports a dot product s as the distance (this − s) / this.
const DOT_PRODUCT_BASE: f64 = i32::MAX as f64;
/// With numeric features, distances this close are one. A sum of n terms is off by at most n·ε of itself, so this covers
/// some thousands of features.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// A number this many ranges from zero is taken to be exact, as a serial number is, and adds no more to the tolerance.
const FARTHEST_ROUNDED: f64 = 1e3;
/// Sums of decayed votes that agree to this share are tied. It leaves the distances' own tolerance a factor of 100 to
/// grow by, which the linear decay needs when it subtracts two of them.
const VOTE_TOLERANCE: f64 = 1e-10;
/// A decay sees distances and products of these magnitudes as they are. Others are scaled to the nearer end.
const USUAL_MAGNITUDES: (f64, f64) = (1.0 / 16.0, 1e6);

/// The most by which rounding moves a sum of so many products, as a share of the sum of their magnitudes: ε/2 for each
/// addition, and for each of the inputs and multiplications of a term, with a factor of 2 to spare.
pub(crate) fn sum_rounding(terms: usize) -> f64 {
    (terms + 5) as f64 * f64::EPSILON
}

/// The distance that TiMBL reports for a product of the model's numbers.
pub(crate) fn product_as_distance(model: &Model, product: f64) -> f64 {
    as_distance(product, model.features[0].numbers.origin.factor())
}

fn as_distance(product: f64, factor: f64) -> f64 {
    (DOT_PRODUCT_BASE - product / factor / factor) / DOT_PRODUCT_BASE
}

#[derive(Clone, Copy, Default)]
pub(crate) struct DistanceScale {
    relative_tolerance: f64,
    least_tolerance: f64,
    /// The size of a usual distance: 1, unless the weights are in the unit of the data.
    unit: f64,
    /// Set if distances are negated dot products, which keeps their precision: what the numbers were scaled by.
    product_factor: Option<f64>,
    /// Whether numbers that tie on paper must tie. TiMBL leaves that to rounding.
    on_paper: bool,
}

impl DistanceScale {
    #[inline]
    pub fn of(query: EncodedQuery<'_>) -> DistanceScale {
        let model = query.model;
        let is_numeric = !query.numbers.is_empty();
        let unit = unit(query);
        let mut scale = DistanceScale {
            relative_tolerance: if is_numeric { RELATIVE_TOLERANCE } else { 0.0 },
            least_tolerance: (f64::EPSILON * unit).max(f64::MIN_POSITIVE * f64::EPSILON),
            unit,
            product_factor: None,
            on_paper: is_numeric && !model.options.lenient_numbers,
        };
        match model.options.metric {
            Metric::DotProduct if model.has_exemplar_weights() => {}
            Metric::DotProduct => {
                scale.product_factor = Some(model.features[0].numbers.origin.factor());
                scale.least_tolerance = f64::MIN_POSITIVE * f64::EPSILON;
            }
            _ if !scale.on_paper => {}
            Metric::Cosine => scale.least_tolerance = 2.0 * sum_rounding(query.values.len()),
            _ => scale.least_tolerance = scale.least_tolerance.max(difference_rounding(query)),
        }
        scale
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
        (self.relative_tolerance * anchor.abs()).max(self.least_tolerance)
    }

    /// The distance as it is reported.
    pub fn shown(self, distance: f64) -> f64 {
        self.product_factor
            .map_or(distance, |factor| as_distance(-distance, factor))
    }

    /// Cuts things sorted by distance into slots.
    pub fn slots<T>(self, mut sorted: &[T], distance: impl Fn(&T) -> f64) -> impl Iterator<Item = &[T]> {
        std::iter::from_fn(move || {
            let anchor = distance(sorted.first()?);
            let len = 1 + sorted[1..]
                .iter()
                .take_while(|item| self.joins(anchor, distance(item)))
                .count();
            sorted.split_off(..len)
        })
    }

    /// What a decay takes a distance for, among voters that lie from `nearest` to `farthest`.
    #[inline]
    pub fn for_decay(self, decay: Decay, distance: f64, nearest: f64, farthest: f64) -> f64 {
        match self.product_factor {
            Some(_) if !self.on_paper => self.shown(distance),
            Some(_) if decay == Decay::Linear => distance,
            Some(_) => as_distance(-into_usual(distance, nearest.abs().max(farthest.abs())), 1.0),
            None if self.on_paper && self.joins(0.0, distance) => 0.0,
            None if self.unit == 1.0 => distance,
            None => into_usual(distance, self.unit),
        }
    }

    /// What the inverse decay adds to a distance from [`DistanceScale::for_decay`], so that it can divide by one of 0.
    #[inline]
    pub fn inverse_guard(self) -> f64 {
        f64::EPSILON * self.unit.clamp(USUAL_MAGNITUDES.0, USUAL_MAGNITUDES.1)
    }

    /// The share by which votes that tie on paper may differ under this decay.
    #[inline]
    pub fn vote_tolerance(self, decay: Decay) -> f64 {
        match decay {
            Decay::Linear if self.on_paper => VOTE_TOLERANCE,
            // The inverse of a product's distance is 1 to nine digits, and the later digits are all that it has to say.
            Decay::Inverse if self.on_paper && self.product_factor.is_none() => VOTE_TOLERANCE,
            _ => 0.0,
        }
    }
}

/// `value`, scaled so that `magnitude` becomes a usual one.
fn into_usual(value: f64, magnitude: f64) -> f64 {
    let usual = magnitude.clamp(USUAL_MAGNITUDES.0, USUAL_MAGNITUDES.1);
    if usual == magnitude || magnitude == 0.0 {
        value
    } else {
        value / magnitude * usual
    }
}

#[inline]
fn unit(query: EncodedQuery<'_>) -> f64 {
    let options = &query.model.options;
    if !matches!(options.weighting, Weighting::StandardDeviation) || options.metric.spans_row() {
        return 1.0;
    }
    let at_full_difference = query
        .model
        .features
        .iter()
        .enumerate()
        .map(|(level, feature)| match feature.metric {
            Metric::Euclidean => query.weight(level).sqrt(),
            _ => query.weight(level),
        });
    options.weighting.unit(at_full_difference)
}

/// How far apart two distances may come out that are equal on paper, however small they are.
///
/// A difference inherits the rounding of its two numbers, ε/2 of each, and a near neighbour's number is about the
/// query's. That makes 2ε of the query's number for two distances, and twice that for data that was multiplied once.
fn difference_rounding(query: EncodedQuery<'_>) -> f64 {
    let mut linear = 0.0;
    let mut squares = 0.0;
    for (level, feature) in query.model.features.iter().enumerate() {
        let ranges = (query.numbers[level] / query.range(level)).abs();
        let ranges = if ranges.is_nan() {
            0.0
        } else {
            ranges.min(FARTHEST_ROUNDED)
        };
        match feature.metric {
            Metric::Euclidean => squares += query.weight(level) * (ranges * ranges),
            _ => linear += ranges * query.weight(level),
        }
    }
    4.0 * f64::EPSILON * (linear + f64::sqrt(squares))
}
