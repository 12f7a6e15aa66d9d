//! A query's place in a [`Space`], and how its limit becomes a test on the bytes there.

use crate::base::simd::floats::Rounding;
use crate::quantise::Gate;
use crate::symbolic::model::Model;
use crate::symbolic::options::Metric;
use crate::symbolic::search::query::Probe;
use crate::symbolic::store::space::{Space, shrink};

/// What turns one query's limit into a gate.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    rounding: Rounding,
    /// The length in space of a unit of the model's distance, at most.
    scale: f64,
}

impl Lens {
    /// Writes the point of a query, has it `encode`d, and returns its lens.
    pub(crate) fn of(
        space: &Space,
        probe: Probe<'_>,
        buffer: &mut Vec<f64>,
        out: &mut [f32],
        encode: impl FnOnce(&[f32]) -> Rounding,
    ) -> Lens {
        let model = probe.model;
        space.weigh(model.options.metric, probe.numbers.iter().copied(), buffer);
        let (least, greatest) = reweighting(probe);
        let (own_scale, scale) = match model.options.metric {
            Metric::Cosine => (space.scale, space.scale * greatest / least),
            // A query that is held out has weights of its own, which it can carry alone.
            Metric::DotProduct => {
                for (level, (x, factor)) in buffer.iter_mut().zip(space.factors()).enumerate() {
                    *x *= if factor > 0.0 {
                        probe.weight(level) / (factor * factor)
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
        Lens {
            rounding: encode(out),
            scale,
        }
    }

    /// The gate for the leaves within `limit`. A scale that is not finite opens it.
    #[inline]
    pub fn gate(self, model: &Model, limit: f64) -> Gate {
        match model.options.metric {
            // No cosine distance is below both 1 and half the squared distance of the points.
            Metric::Cosine if limit >= 1.0 - 1e-9 => Gate::OPEN,
            Metric::Cosine => Gate::within(self.rounding, (2.0 * limit + 1e-9).sqrt() * self.scale),
            Metric::DotProduct if model.has_exemplar_weights() => Gate::OPEN,
            Metric::DotProduct => Gate::of_products(self.rounding, limit * self.scale + 1e-30),
            _ => Gate::within(self.rounding, limit * self.scale + 1e-12),
        }
    }
}

/// The least and the greatest factor by which holding a query out stretches an axis. A narrower range only adds distance.
fn reweighting(probe: Probe<'_>) -> (f64, f64) {
    let Some(held) = probe.held_out else { return (1.0, 1.0) };
    let changed = held
        .weights
        .iter()
        .zip(&probe.model.features)
        .filter(|(own, feature)| **own != feature.weight);
    let factors = changed.map(|(own, feature)| (own / feature.weight).sqrt());
    factors.fold((1.0, 1.0), |(least, greatest), factor| {
        (factor.min(least), factor.max(greatest))
    })
}
