//! The rows of an all-numeric model as points, placed so that their geometry bounds the model's distance.

use bytemuck::{Pod, Zeroable};

use crate::array::Array;
use crate::codes::Gate;
use crate::persist::persist_fields;
use crate::simd::floats::Rounding;
use crate::symbolic::feature::Feature;
use crate::symbolic::model::Model;
use crate::symbolic::options::Metric;
use crate::symbolic::probe::Probe;
use crate::symbolic::trie::Trie;

/// The mean is taken over about this many leaves. Any centre is correct, and a good one only makes the bounds tighter.
const SAMPLE: usize = 1024;
/// A query is drawn in to this many times the size of the data, which keeps its squares within single precision.
const FARTHEST: f64 = 1e12;

/// How one feature's numbers become coordinates.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Axis {
    factor: f64,
    /// The number at 0, where missing ones go too.
    origin: f64,
    /// Numbers are drawn in to this far from it, so that none is farther from a missing one than the metric says.
    reach: f64,
    mean: f64,
}

impl Axis {
    fn new(feature: &Feature) -> Axis {
        let (numbers, root) = (&feature.numbers, feature.weight.sqrt());
        let plain = Axis { factor: root, reach: f64::MAX, ..Axis::zeroed() };
        if feature.metric.spans_row() {
            plain
        } else if feature.metric == Metric::Euclidean {
            let (middle, range) = (0.5 * (numbers.min + numbers.max), numbers.range());
            let reach = if numbers.of_value.iter().any(|number| number.is_nan()) { range } else { FARTHEST * range };
            Axis { factor: root / range, origin: middle, reach, ..plain }
        } else {
            Axis::zeroed()
        }
    }
}

/// Under the Euclidean metric a point is the weighted row. The cosine scales that to length 1, where it follows from the
/// Euclidean distance too. The dot product keeps the origin.
#[derive(Clone)]
pub(crate) struct Space {
    axes: Array<Axis>,
    /// Brings coordinates to about 1 at most.
    scale: f64,
}
persist_fields!(Space { axes, scale });

/// What turns one query's limit into a gate.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    rounding: Rounding,
    /// The length in space of a unit of the model's distance, at most.
    scale: f64,
}

impl Space {
    /// Whether the model's distance is one that a space can bound. A constant feature makes no difference.
    pub fn suits(model: &Model) -> bool {
        let is_euclidean = |feature: &Feature| feature.metric == Metric::Euclidean;
        model.options.metric.spans_row()
            || model.features.iter().any(is_euclidean)
                && model.features.iter().all(|feature| is_euclidean(feature) || feature.values == 1)
    }

    pub(super) fn new(model: &Model, trie: &Trie) -> Space {
        let mut axes: Vec<_> = model.features.iter().map(Axis::new).collect();
        let extent = |(axis, feature): (&Axis, &Feature)| match model.options.metric {
            Metric::Cosine => 1.0,
            Metric::DotProduct => axis.factor * feature.numbers.min.abs().max(feature.numbers.max.abs()),
            _ => axis.factor * feature.numbers.range(),
        };
        let scale = 1.0 / axes.iter().zip(&model.features).map(extent).fold(1e-150, f64::max);
        if model.options.metric != Metric::DotProduct {
            let (uncentred, mut point) = (Space { axes: axes.clone().into(), scale }, Vec::new());
            let sample = (0..trie.len()).step_by(trie.len().div_ceil(SAMPLE).max(1));
            for leaf in sample.clone() {
                uncentred.weigh(model, numbers_of(model, trie, leaf), &mut point);
                axes.iter_mut().zip(&point).for_each(|(axis, x)| axis.mean += x / sample.len() as f64);
            }
        }
        Space { axes: axes.into(), scale }
    }

    fn weigh(&self, model: &Model, numbers: impl Iterator<Item = f64>, point: &mut Vec<f64>) {
        let coordinate = |(number, axis): (f64, &Axis)| {
            axis.factor * if number.is_nan() { 0.0 } else { (number - axis.origin).max(-axis.reach).min(axis.reach) }
        };
        point.clear();
        point.extend(numbers.zip(self.axes.iter()).map(coordinate));
        if model.options.metric == Metric::Cosine {
            shrink(point);
            let length = point.iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            point.iter_mut().for_each(|x| *x /= length);
        }
    }

    fn round(&self, point: &[f64], scale: f64, out: &mut [f32]) {
        for ((out, x), axis) in out.iter_mut().zip(point).zip(self.axes.iter()) {
            *out = ((x - axis.mean) * scale) as f32;
        }
    }

    /// Writes the point of a leaf. `buffer` is only room to work in.
    pub(super) fn place_leaf(&self, model: &Model, trie: &Trie, leaf: usize, buffer: &mut Vec<f64>, out: &mut [f32]) {
        self.weigh(model, numbers_of(model, trie, leaf), buffer);
        self.round(buffer, self.scale, out);
    }

    /// Writes the point of a query, has it `encode`d, and returns its lens.
    pub(super) fn place_query(
        &self,
        probe: Probe<'_>,
        buffer: &mut Vec<f64>,
        out: &mut [f32],
        encode: impl FnOnce(&[f32]) -> Rounding,
    ) -> Lens {
        let model = probe.model;
        self.weigh(model, probe.numbers.iter().copied(), buffer);
        let (least, greatest) = reweighting(probe);
        let (own_scale, scale) = match model.options.metric {
            Metric::Cosine => (self.scale, self.scale * greatest / least),
            // A query that is held out has weights of its own, which it can carry alone.
            Metric::DotProduct => {
                for (level, (x, axis)) in buffer.iter_mut().zip(self.axes.iter()).enumerate() {
                    *x *= if axis.factor > 0.0 { probe.weight(level) / (axis.factor * axis.factor) } else { 0.0 };
                }
                (1.0, if greatest.is_finite() { self.scale * shrink(buffer) } else { f64::NAN })
            }
            _ => (self.scale, self.scale / least),
        };
        self.round(buffer, own_scale, out);
        Lens { rounding: encode(out), scale }
    }
}

impl Lens {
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

fn numbers_of(model: &Model, trie: &Trie, leaf: usize) -> impl Iterator<Item = f64> {
    trie.leaves.row(leaf, 0).zip(&model.features).map(|(value, feature)| feature.numbers.get(value))
}

/// Scales a point so that its largest coordinate is 1, and returns the factor.
fn shrink(point: &mut [f64]) -> f64 {
    let factor = 1.0 / point.iter().fold(1e-300, |largest, x| x.abs().max(largest));
    point.iter_mut().for_each(|x| *x *= factor);
    factor
}

/// The least and the greatest factor by which holding a query out stretches an axis. A narrower range only adds distance.
fn reweighting(probe: Probe<'_>) -> (f64, f64) {
    let Some(held) = probe.held_out else { return (1.0, 1.0) };
    let changed = held.weights.iter().zip(&probe.model.features).filter(|(own, feature)| **own != feature.weight);
    let factors = changed.map(|(own, feature)| (own / feature.weight).sqrt());
    factors.fold((1.0, 1.0), |(least, greatest), factor| (factor.min(least), factor.max(greatest)))
}
