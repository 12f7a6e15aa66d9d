//! A query's place in a [`PointSpace`], and how its limit becomes a test on the bytes there.

use crate::base::simd::floats::Rounding;
use crate::quantise::PruneThreshold;
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::space::{PointSpace, shrink};

/// What turns one query's limit into a threshold.
#[derive(Clone, Copy)]
pub(crate) struct QueryPoint {
    rounding: Rounding,
    /// The length in space of a unit of the model's distance, at most.
    scale: f64,
}

impl QueryPoint {
    /// Writes the point of a query, has it `encode`d, and returns what makes its thresholds.
    pub(crate) fn of(
        space: &PointSpace,
        query: EncodedQuery<'_>,
        buffer: &mut Vec<f64>,
        out: &mut [f32],
        encode: impl FnOnce(&[f32]) -> Rounding,
    ) -> QueryPoint {
        let model = query.model;
        space.weigh(model.basis.options.metric, query.numbers.iter().copied(), buffer);
        let (least, greatest) = reweighting(query);
        let (own_scale, scale) = match model.basis.options.metric {
            Metric::Cosine => (space.scale, space.scale * greatest / least),
            // A query that is held out has weights of its own, which it can carry alone.
            Metric::DotProduct => {
                for (level, (x, factor)) in buffer.iter_mut().zip(space.factors()).enumerate() {
                    *x *= if factor > 0.0 {
                        query.weight(level) / (factor * factor)
                    } else {
                        0.0
                    };
                }
                (
                    1.0,
                    if greatest.is_finite() {
                        space.scale * shrink(buffer)
                    } else {
                        f64::NAN
                    },
                )
            }
            _ => (space.scale, space.scale / least),
        };
        space.round(buffer, own_scale, out);
        QueryPoint {
            rounding: encode(out),
            scale,
        }
    }

    /// The threshold for the leaves within `limit`. A scale that is not finite opens it.
    #[inline]
    pub fn threshold(self, model: &InstanceModel, limit: f64) -> PruneThreshold {
        match model.basis.options.metric {
            // No cosine distance is below both 1 and half the squared distance of the points.
            Metric::Cosine if limit >= 1.0 - 1e-9 => PruneThreshold::OPEN,
            Metric::Cosine => PruneThreshold::within(self.rounding, (2.0 * limit + 1e-9).sqrt() * self.scale),
            Metric::DotProduct if model.has_exemplar_weights() => PruneThreshold::OPEN,
            Metric::DotProduct => PruneThreshold::of_products(self.rounding, limit * self.scale + 1e-30),
            _ => PruneThreshold::within(self.rounding, limit * self.scale + 1e-12),
        }
    }
}

/// The least and the greatest factor by which holding a query out stretches an axis. A narrower range only adds distance.
fn reweighting(query: EncodedQuery<'_>) -> (f64, f64) {
    let Some(held) = query.held_out else { return (1.0, 1.0) };
    let changed = held
        .weights
        .iter()
        .zip(&query.model.basis.features)
        .filter(|(own, feature)| **own != feature.weight);
    let factors = changed.map(|(own, feature)| (own / feature.weight).sqrt());
    factors.fold((1.0, 1.0), |(least, greatest), factor| {
        (factor.min(least), factor.max(greatest))
    })
}
