//! The linear embedding: centre, scale, and project if fewer dimensions will do.

use fearless_simd::{Simd, dispatch};
use nalgebra::{DMatrix, DMatrixView};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::components::{STEP, eigen, principal_axes, rotation, sufficient_axes};
use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::base::simd::floats::shift;
use crate::persist::persist_record;
use crate::quantise::{Codes, StoredPoint};
use crate::vector::cluster::points::{Points, Random, squared_distance};
use crate::vector::data::vectors::{Row, Vectors};

/// The most rows that are analysed.
const SAMPLE_ROWS: usize = 20_000;
/// The most coordinates that they may have together, which bounds the memory for long vectors.
const SAMPLE_COORDINATES: usize = 1 << 25;
/// With fewer rows in the sample, its principal axes are not trusted, and all dimensions are kept.
const FEWEST_ROWS_TO_PROJECT: usize = 1000;
/// The middle of the data, from which outliers are judged, is the median of this many rows.
const MEDIAN_ROWS: usize = 101;
/// Rows this many times farther out than usual are left out of the analysis, which they would dominate.
const OUTLYING: f32 = 30.0;
/// The greatest coordinate after scaling. The squared length of 2¹⁶ such is 7e34, which fits in single precision.
pub(super) const LARGEST_SCALED: f32 = 1e15;
/// The least size that is scaled up to 1. The scale is its reciprocal, and so stays finite.
const LEAST_UNIT: f32 = 1e-35;

/// The share by which [`Projection::stretch`] is raised, because it comes from products summed in `f32`.
///
/// The axes have unit length, so their products with each other are off by about √n × 2⁻²⁴ in n dimensions, which is
/// 1.5e-5 at the most dimensions. The greatest eigenvalue is near 1, and its root is off by less than that. Should the
/// roundings add up worse, `FLOAT_SLACK` allows for 20 times this margin.
const STRETCH_MARGIN: f32 = 1e-4;

/// The least share of its squared length that a projected vector is taken to have lost.
///
/// The loss is the difference of two sums in `f32`, so below some 16 × 2⁻²⁴ of them it is noise, and may be negative.
/// Its root goes into the point's error, where too high a value only loosens a bound.
const LEAST_DROPPED_SHARE: f32 = 1e-6;

/// The map from a vector x to the point `axes × (x − mean) × scale`.
#[derive(Clone)]
pub(crate) struct Projection {
    /// Padded with zeros to a multiple of 16, as all points here are.
    pub(super) mean: Array<f32>,
    /// The greatest magnitude among the mean's coordinates.
    pub(super) largest_mean: f32,
    /// A power of two that brings usual vectors to a length near 1.
    pub scale: f32,
    /// The dimensions after projection, without padding.
    pub dimensions: usize,
    /// The axes, rounded to bytes so that queries can be projected exactly. None if all dimensions are kept.
    pub(super) axes: Option<Codes>,
    /// The most by which the rounded axes lengthen a vector.
    pub stretch: f32,
    pub dot_product: bool,
}

persist_record! {
    Projection {
        "mean" => mean,
        "largest_mean" => largest_mean,
        "scale" => scale,
        "dimensions" => dimensions,
        "axes" => axes,
        "stretch" => stretch,
        "dot_product" => dot_product,
    }
}

/// A query's dot product with the mean. The stored points are centred, so their scores leave it out.
pub(crate) struct MeanProduct {
    pub product: f64,
    /// The sum of the magnitudes of its terms, with which the rounding of a measured product grows.
    pub magnitude: f64,
}

/// Writes `(row − origin) × scale`.
#[inline(always)]
pub(super) fn shift_row<S: Simd>(simd: S, row: Row<'_>, origin: &[f32], scale: f32, out: &mut [f32]) {
    match row {
        Row::Bytes(values) => shift(simd, values, origin, scale, out),
        Row::Floats(values) => shift(simd, values, origin, scale, out),
        _ => unreachable!("the linear embedding gets its vectors prepared and dense"),
    }
}

/// The given rows, less `origin` and times `scale`.
fn shifted(vectors: &Vectors, rows: impl ExactSizeIterator<Item = usize>, origin: &[f32], scale: f32) -> Points {
    let mut points = Points {
        dimensions: origin.len(),
        values: vec![0.0; rows.len() * origin.len()],
    };
    for (row, out) in rows.zip(points.values.chunks_exact_mut(origin.len())) {
        dispatch!(Cpu::default().0, simd => shift_row(simd, vectors.row(row), origin, scale, out));
    }
    points
}

fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

/// The greatest magnitude among some numbers.
fn largest_magnitude(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(0.0, |largest, value| largest.max(value.abs()))
}

/// How far each point lies from the middle of the sample, along the axis on which it lies farthest.
fn deviations(sample: &Points) -> Vec<f32> {
    let median_of = |axis: usize| median(sample.iter().take(MEDIAN_ROWS).map(|point| point[axis]).collect());
    let middle: Vec<f32> = (0..sample.dimensions).map(median_of).collect();
    let deviation = |point: &[f32]| largest_magnitude(point.iter().zip(&middle).map(|(value, middle)| value - middle));
    sample.iter().map(deviation).collect()
}

/// The greatest magnitude that a coordinate of these vectors has or, if they are bytes, could have.
fn largest_coordinate(vectors: &Vectors) -> f32 {
    let largest = |row| match vectors.row(row) {
        // The bits of magnitudes are ordered as they are, and a maximum of integers is vectorised.
        Row::Floats(values) => f32::from_bits(values.iter().fold(0, |most, value| most.max(value.abs().to_bits()))),
        _ => 255.0,
    };
    (0..vectors.len()).into_par_iter().map(largest).reduce(|| 0.0, f32::max)
}

/// The power of two that brings the `usual` deviation near 1, or as near as keeps the `farthest` within range.
fn scale_for(usual: f32, farthest: f32) -> f32 {
    let wanted = if usual > 0.0 { usual } else { farthest };
    let unit = wanted.max(farthest / LARGEST_SCALED).max(LEAST_UNIT);
    (-unit.log2().ceil()).exp2()
}

/// The most by which these axes, as rows, lengthen a vector: their greatest singular value.
fn stretch_of(axes: &DMatrix<f32>) -> Result<f32, Error> {
    let eigen = eigen((axes * axes.transpose()).cast())?;
    Ok(eigen.values[0].sqrt() as f32 * (1.0 + STRETCH_MARGIN))
}

/// Projects centred points onto the `axes`, and writes the squared length that each one loses.
fn project(axes: &DMatrix<f32>, centred: &Points, projected: &mut [f32], dropped: &mut [f32]) {
    let columns = DMatrixView::from_slice(&centred.values, centred.dimensions, centred.len());
    projected.copy_from_slice((axes * columns).as_slice());
    let zeros = vec![0.0; centred.dimensions];
    let squared_length = |point: &[f32]| squared_distance(point, &zeros[..point.len()]);
    let pairs = centred.iter().zip(projected.chunks_exact(axes.nrows()));
    for (dropped, (whole, kept)) in dropped.iter_mut().zip(pairs) {
        let whole = squared_length(whole);
        *dropped = (whole - squared_length(kept)).max(LEAST_DROPPED_SHARE * whole);
    }
}

impl Projection {
    /// A projection that only centres and scales. With it comes a sample of the rows so treated, in columns, without
    /// its outliers.
    fn centring(
        vectors: &Vectors,
        training: &[u32],
        dot_product: bool,
        random: &mut Random,
    ) -> (Projection, DMatrix<f32>) {
        let dimensions = vectors.dimensions();
        let padded = dimensions.next_multiple_of(16);
        let drawn: Vec<usize> = training
            .sample(random, SAMPLE_ROWS.min(SAMPLE_COORDINATES / padded))
            .map(|&row| row as usize)
            .collect();
        let sample = shifted(vectors, drawn.iter().copied(), &vec![0.0; padded], 1.0);
        let deviations = deviations(&sample);
        let usual = median(deviations.clone());
        let inliers: Vec<u32> = (0..drawn.len() as u32)
            .filter(|&row| usual == 0.0 || deviations[row as usize] <= OUTLYING * usual)
            .collect();

        let mean = sample.mean(&inliers);
        let largest_mean = largest_magnitude(mean.iter().copied());
        let scale = scale_for(usual, largest_coordinate(vectors) + largest_mean);
        let centred = shifted(vectors, inliers.iter().map(|&row| drawn[row as usize]), &mean, scale);
        let projection = Projection {
            mean: mean.into(),
            largest_mean,
            scale,
            dimensions,
            axes: None,
            stretch: 1.0,
            dot_product,
        };
        (projection, DMatrix::from_vec(padded, inliers.len(), centred.values))
    }

    /// Learns the mean, the scale and the axes from the `training` rows.
    pub fn fit(
        vectors: &Vectors,
        training: &[u32],
        dot_product: bool,
        random: &mut Random,
    ) -> Result<Projection, Error> {
        let (mut projection, sample) = Projection::centring(vectors, training, dot_product, random);
        // Projecting pays only if it saves a quarter. Dot products are never projected: what they lose has no useful
        // bound.
        let most = vectors.dimensions() * 3 / 4;
        if dot_product || most < STEP || sample.ncols() < FEWEST_ROWS_TO_PROJECT {
            return Ok(projection);
        }
        let axes = principal_axes(&sample, random)?;
        let Some(kept) = sufficient_axes(&sample, &axes, most) else {
            return Ok(projection);
        };
        let axes = (rotation(kept, random) * axes.rows(0, kept)).transpose();
        let axis = |index: usize| {
            let column = &axes.as_slice()[index * axes.nrows()..][..axes.nrows()];
            Some(StoredPoint::plain(column))
        };
        projection.dimensions = kept;
        projection.axes = Some(Codes::new(axes.nrows(), kept, true, axis));
        if let Some(rounded) = projection.matrix() {
            projection.stretch = stretch_of(&rounded)?;
        }
        Ok(projection)
    }

    /// The same axes, with the origin at the mean of these rows.
    pub fn recentred(&self, vectors: &Vectors, rows: &[u32], random: &mut Random) -> Projection {
        let Projection {
            mean,
            largest_mean,
            scale,
            ..
        } = Projection::centring(vectors, rows, self.dot_product, random).0;
        Projection {
            mean,
            largest_mean,
            scale,
            ..self.clone()
        }
    }

    /// The rounded axes, as rows.
    fn matrix(&self) -> Option<DMatrix<f32>> {
        let axes = self.axes.as_ref()?;
        Some(DMatrix::from_row_iterator(
            self.dimensions,
            self.mean.len(),
            (0..self.dimensions).flat_map(|axis| axes.point(axis)),
        ))
    }

    /// Embeds stored vectors in full precision. Returns them padded, with the squared length that each one lost.
    pub fn embed_all(&self, vectors: &Vectors) -> (Points, Vec<f32>) {
        const ROWS: usize = 1024;
        let matrix = self.matrix();
        let width = self.dimensions.next_multiple_of(16);
        let mut values = vec![0.0; vectors.len() * width];
        let mut dropped = vec![0.0; vectors.len()];
        let chunks = values.par_chunks_mut(ROWS * width).zip(dropped.par_chunks_mut(ROWS));
        chunks.enumerate().for_each(|(chunk, (values, dropped))| {
            let first = chunk * ROWS;
            let centred = shifted(vectors, first..first + dropped.len(), &self.mean, self.scale);
            match &matrix {
                Some(axes) => project(axes, &centred, values, dropped),
                None => values.copy_from_slice(&centred.values),
            }
        });
        let points = Points {
            dimensions: width,
            values,
        };
        (points, dropped)
    }

    pub fn product_with_mean(&self, row: Row<'_>) -> MeanProduct {
        let mut product = 0.0;
        let mut magnitude = 0.0;
        row.for_each(|axis, value| {
            let term = value * f64::from(self.mean[axis]);
            product += term;
            magnitude += term.abs();
        });
        MeanProduct { product, magnitude }
    }
}

/// The two leading principal components of each of these dense vectors.
pub(crate) fn principal_plane(vectors: &Vectors) -> Result<Vec<[f32; 2]>, Error> {
    let random = &mut Random::seed_from_u64(0);
    let rows = (0..vectors.len() as u32).collect::<Vec<_>>();
    let (projection, sample) = Projection::centring(vectors, &rows, false, random);
    let axes = principal_axes(&sample, random)?.rows(0, 2) / projection.scale;
    let centred = shifted(vectors, 0..vectors.len(), &projection.mean, projection.scale);
    let places = axes * DMatrix::from_vec(centred.dimensions, vectors.len(), centred.values);
    Ok(places.as_slice().as_chunks().0.to_vec())
}
