//! A query's place in a [`PointSpace`], and how its limit becomes a threshold on the bytes there.
//!
//! A threshold already allows for errors in proportion to the distance and to the points' lengths. The margins here are
//! for those that stay when both are near 0.

use crate::base::simd::floats::Rounding;
use crate::quantise::PruneThreshold;
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::space::{PointSpace, shrink};

/// An exact cosine distance is 1 less a quotient of sums, so it may come out too low by 2·(n + 5)·ε + 16·ε for n features.
/// That is under 5e-11 at the limit of 100,000 features, and the threshold doubles it.
const COSINE_ROUNDING: f64 = 1e-9;
/// A Euclidean coordinate is at most about 1, and is centred in double precision, which moves it by a few ε. For two
/// points of 100,000 coordinates that comes to under 4e-13.
const COORDINATE_ROUNDING: f64 = 1e-12;
/// The coordinates of a product are at most 1. A term that is too small for single precision vanishes, which loses under
/// 1.2e-38, and 100,000 such terms lose under 2e-33.
const PRODUCT_UNDERFLOW: f64 = 1e-30;

/// What turns one query's limit into a threshold.
#[derive(Clone, Copy)]
pub(super) struct QueryPoint {
    /// How the point was rounded to bytes.
    pub rounding: Rounding,
    /// The most that a distance of 1 in the model can come to in space. If it is not finite, nothing is pruned.
    pub scale: f64,
}

impl QueryPoint {
    /// The threshold that every leaf within `limit` passes.
    #[inline]
    pub fn threshold(self, model: &InstanceModel, limit: f64) -> PruneThreshold {
        match model.basis.options.metric {
            // A row of zeros is at 1 from everything, wherever its point lies.
            Metric::Cosine if limit >= 1.0 - COSINE_ROUNDING => PruneThreshold::OPEN,
            // Between points of length 1, the squared distance is twice the cosine distance.
            Metric::Cosine => {
                PruneThreshold::within(self.rounding, (2.0 * limit + COSINE_ROUNDING).sqrt() * self.scale)
            }
            // Exemplar weights divide the reported distance, which no bound on the product can follow.
            Metric::DotProduct if model.has_exemplar_weights() => PruneThreshold::OPEN,
            Metric::DotProduct => PruneThreshold::of_products(self.rounding, limit * self.scale + PRODUCT_UNDERFLOW),
            _ => PruneThreshold::within(self.rounding, limit * self.scale + COORDINATE_ROUNDING),
        }
    }
}

/// Writes the point of a query to `rounded`, and returns its [`QueryPoint::scale`]. `exact` is a buffer.
pub(super) fn place(space: &PointSpace, query: EncodedQuery<'_>, exact: &mut Vec<f64>, rounded: &mut [f32]) -> f64 {
    let metric = query.model.basis.options.metric;
    space.weigh(metric, query.numbers.iter().copied(), exact);
    let (least, greatest) = reweighting(query);
    if metric != Metric::DotProduct {
        space.round(exact, space.scale, rounded);
        return if metric == Metric::Cosine {
            space.scale * greatest / least
        } else {
            space.scale / least
        };
    }
    // Both points have the root of each weight in them. A query that is held out has weights of its own, and can put
    // them in place of the stored ones all by itself.
    for (level, (coordinate, factor)) in exact.iter_mut().zip(space.factors()).enumerate() {
        *coordinate *= if factor > 0.0 {
            query.weight(level) / (factor * factor)
        } else {
            0.0
        };
    }
    // That fails for an axis whose stored weight is 0, and then there is no bound.
    let scale = if greatest.is_finite() {
        space.scale * shrink(exact)
    } else {
        f64::NAN
    };
    space.round(exact, 1.0, rounded);
    scale
}

/// The least and the greatest factor by which holding a query out stretches an axis, through its weight.
/// Holding it out may also narrow a range, but that only adds distance.
fn reweighting(query: EncodedQuery<'_>) -> (f64, f64) {
    let mut least: f64 = 1.0;
    let mut greatest: f64 = 1.0;
    if let Some(held_out) = query.held_out {
        for (&own, feature) in held_out.weights.iter().zip(&query.model.basis.features) {
            if own != feature.weight {
                let factor = (own / feature.weight).sqrt();
                least = least.min(factor);
                greatest = greatest.max(factor);
            }
        }
    }
    (least, greatest)
}
