//! The rows of an all-numeric model as points, placed so that their geometry bounds the model's distance.

use bytemuck::{Pod, Zeroable};

use super::trie::Trie;
use crate::base::array::Array;
use crate::persist::persist_record;
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::feature::Feature;

/// The mean is taken over about this many leaves. Any centre is correct, and a good one only makes the bounds tighter.
const SAMPLE: usize = 1024;
/// A query is drawn in to this many times the size of the data, which keeps its squares within single precision.
const FARTHEST: f64 = 1e12;
/// An axis divides the root of a weight by its range, which for a narrower one could overflow.
const NARROWEST_RANGE: f64 = 1e-100;

/// Stands in for the extent of data that is all 0. Any scale is correct, and this one's square is still finite.
const LEAST_EXTENT: f64 = 1e-150;
/// Likewise for the largest coordinate of a point that is all 0, so that its inverse is finite.
const LEAST_COORDINATE: f64 = 1e-300;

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
        let numbers = &feature.numbers;
        let root = feature.weight.sqrt();
        let plain = Axis {
            factor: root,
            reach: f64::MAX,
            ..Axis::zeroed()
        };
        if feature.metric.spans_row() {
            plain
        } else if feature.metric == Metric::Euclidean {
            let middle = 0.5 * (numbers.min + numbers.max);
            let range = numbers.range();
            let reach = if numbers.of_value.iter().any(|number| number.is_nan()) {
                range
            } else {
                FARTHEST * range
            };
            Axis {
                factor: root / range,
                origin: middle,
                reach,
                ..plain
            }
        } else {
            Axis::zeroed()
        }
    }
}

/// Under the Euclidean metric a point is the weighted row. The cosine scales that to length 1, where it follows from the
/// Euclidean distance too. The dot product keeps the origin.
#[derive(Clone)]
pub(crate) struct PointSpace {
    axes: Array<Axis>,
    /// Brings coordinates to about 1 at most.
    pub scale: f64,
}

persist_record! {
    PointSpace {
        "axes" => axes,
        "scale" => scale,
    }
}

impl PointSpace {
    /// Whether the model's distance is one that a space can bound. A constant feature makes no difference.
    pub fn suits(metric: Metric, features: &[Feature]) -> bool {
        let is_euclidean =
            |feature: &Feature| feature.metric == Metric::Euclidean && feature.numbers.range() >= NARROWEST_RANGE;
        metric.spans_row()
            || features.iter().any(is_euclidean)
                && features
                    .iter()
                    .all(|feature| is_euclidean(feature) || feature.values == 1)
    }

    pub(crate) fn new(metric: Metric, features: &[Feature], trie: &Trie) -> PointSpace {
        let mut axes: Vec<_> = features.iter().map(Axis::new).collect();
        let extent = |(axis, feature): (&Axis, &Feature)| match metric {
            Metric::Cosine => 1.0,
            Metric::DotProduct => axis.factor * feature.numbers.min.abs().max(feature.numbers.max.abs()),
            _ => axis.factor * feature.numbers.range(),
        };
        let scale = 1.0 / axes.iter().zip(features).map(extent).fold(LEAST_EXTENT, f64::max);
        if metric != Metric::DotProduct {
            let uncentred = PointSpace {
                axes: axes.clone().into(),
                scale,
            };
            let mut point = Vec::new();
            let sample = (0..trie.len()).step_by(trie.len().div_ceil(SAMPLE).max(1));
            for leaf in sample.clone() {
                uncentred.weigh(metric, numbers_of(features, trie, leaf), &mut point);
                for (axis, x) in axes.iter_mut().zip(&point) {
                    axis.mean += x / sample.len() as f64;
                }
            }
        }
        PointSpace {
            axes: axes.into(),
            scale,
        }
    }

    /// Writes the point of a row, before it is centred and scaled.
    pub fn weigh(&self, metric: Metric, numbers: impl Iterator<Item = f64>, point: &mut Vec<f64>) {
        let coordinate = |(number, axis): (f64, &Axis)| {
            axis.factor
                * if number.is_nan() {
                    0.0
                } else {
                    (number - axis.origin).max(-axis.reach).min(axis.reach)
                }
        };
        point.clear();
        point.extend(numbers.zip(self.axes.iter()).map(coordinate));
        if metric == Metric::Cosine {
            shrink(point);
            let length = point.iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            for x in point.iter_mut() {
                *x /= length;
            }
        }
    }

    /// Centres and scales it.
    pub fn round(&self, point: &[f64], scale: f64, out: &mut [f32]) {
        for ((out, x), axis) in out.iter_mut().zip(point).zip(self.axes.iter()) {
            *out = ((x - axis.mean) * scale) as f32;
        }
    }

    /// What each number is multiplied by.
    pub fn factors(&self) -> impl Iterator<Item = f64> {
        self.axes.iter().map(|axis| axis.factor)
    }
}

pub(crate) fn numbers_of(features: &[Feature], trie: &Trie, leaf: usize) -> impl Iterator<Item = f64> {
    trie.leaves
        .row(leaf, 0)
        .zip(features)
        .map(|(value, feature)| feature.numbers.get(value))
}

/// Scales a point so that its largest coordinate is 1, and returns the factor.
pub(crate) fn shrink(point: &mut [f64]) -> f64 {
    let factor = 1.0 / point.iter().fold(LEAST_COORDINATE, |largest, x| x.abs().max(largest));
    for x in point.iter_mut() {
        *x *= factor;
    }
    factor
}
