//! How far apart one query's distances may come out and still be equal on paper.
//!
//! Every margin here is a share of the data's own magnitude, so no label depends on the unit of the numbers.

use crate::predict::scale::DistanceScale;
use crate::symbolic::options::{Metric, Weighting};
use crate::symbolic::search::query::EncodedQuery;

/// With numeric features, distances this close are one. A sum of n terms is off by at most n·ε of itself, so this covers
/// some thousands of features.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// A number this many ranges from zero is taken to be exact, as a serial number is, and adds no more to the tolerance.
const FARTHEST_ROUNDED: f64 = 1e3;
/// From this product of two lengths on, adding ε to it moves a cosine no more than rounding does. So there it is added
/// in any case, which gives TiMBL's last digits.
pub(super) const SHORTEST_GUARDED: f64 = 1.0 / 16.0;
/// The least positive number. As a tolerance, it lets only equal distances share a slot.
const LEAST_POSITIVE: f64 = f64::from_bits(1);

/// The most by which rounding moves a sum of so many products, as a share of the sum of their magnitudes: ε/2 for each
/// addition, and for each of the inputs and multiplications of a term, with a factor of 2 to spare.
pub(super) fn sum_rounding(terms: usize) -> f64 {
    (terms + 5) as f64 * f64::EPSILON
}

/// The scale on which the distances from a query lie.
#[inline]
pub(crate) fn scale_of(query: EncodedQuery<'_>) -> DistanceScale {
    let basis = &query.model.basis;
    let is_numeric = !query.numbers.is_empty();
    let mut scale = DistanceScale::in_unit(unit(query));
    scale.on_paper = is_numeric && !basis.options.lenient_numbers;
    if is_numeric {
        scale.relative_tolerance = RELATIVE_TOLERANCE;
    }
    let least_tolerance = match basis.options.metric {
        Metric::DotProduct if query.model.has_exemplar_weights() => scale.least_tolerance,
        Metric::DotProduct => {
            scale.product_factor = Some(basis.number_factor());
            0.0
        }
        _ if !scale.on_paper => scale.least_tolerance,
        // Both cosines may be off, each by the rounding of sums whose terms come to at most 1, and one by TiMBL's ε.
        Metric::Cosine => 2.0 * sum_rounding(query.values.len()) + f64::EPSILON / SHORTEST_GUARDED,
        _ => scale.least_tolerance.max(difference_rounding(query)),
    };
    scale.least_tolerance = least_tolerance.max(LEAST_POSITIVE);
    scale
}

/// The size of a usual distance: 1, unless the weights are in the unit of the data.
#[inline]
fn unit(query: EncodedQuery<'_>) -> f64 {
    let options = &query.model.basis.options;
    if !matches!(options.weighting, Weighting::StandardDeviation) || options.metric.spans_row() {
        return 1.0;
    }
    let at_full_difference =
        query
            .model
            .basis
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
    for (level, feature) in query.model.basis.features.iter().enumerate() {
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
