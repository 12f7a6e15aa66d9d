//! The linear embedding: centre, scale, and project if fewer dimensions will do.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use nalgebra::{DMatrix, DMatrixView};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::components::{STEP, eigen, principal_axes, rotation, sufficient_axes};
use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::base::simd::floats::shift;
use crate::base::simd::int8::TILE;
use crate::persist::persist_record;
use crate::quantise::{Codes, FLOAT_SLACK, Products, QueryCodes, StoredPoint, Visit};
use crate::vector::cluster::points::{Points, Random, squared_distance};
use crate::vector::data::vectors::{LARGEST_COORDINATE, Row, Vectors};

/// The most rows that are analysed, and the most numbers.
const SAMPLE: (usize, usize) = (20_000, 1 << 25);
/// Rows this many times farther out than usual are left out of the analysis, which they would dominate.
const OUTLYING: f32 = 30.0;
/// The greatest coordinate after scaling. Squares of lengths then fit in single precision.
const LARGEST_SCALED: f32 = 1e15;
/// Queries are projected this many at a time, which keeps them in the cache.
const QUERIES_AT_ONCE: usize = 64;

#[derive(Clone)]
pub(crate) struct Projection {
    /// Padded with zeros to a multiple of 16, as all points here are.
    mean: Array<f32>,
    largest_mean: f32,
    /// A power of two that brings usual vectors to a length near 1.
    pub scale: f32,
    /// The dimensions after projection, without padding.
    pub dimensions: usize,
    /// The axes, rounded to bytes so that queries can be projected exactly. None if all dimensions are kept.
    axes: Option<Codes>,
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

#[inline(always)]
fn shift_row<S: Simd>(simd: S, row: Row<'_>, origin: &[f32], scale: f32, out: &mut [f32]) {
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

impl Projection {
    /// Centres and scales only. Returns a sample of the rows so treated, in columns, without its outliers.
    fn centring(
        vectors: &Vectors,
        training: &[u32],
        dot_product: bool,
        random: &mut Random,
    ) -> (Projection, DMatrix<f32>) {
        let dimensions = vectors.dimensions();
        let padded = vectors.dimensions().next_multiple_of(16);
        let drawn: Vec<usize> = training
            .sample(random, SAMPLE.0.min(SAMPLE.1 / padded))
            .map(|&row| row as usize)
            .collect();
        let sample = shifted(vectors, drawn.iter().copied(), &vec![0.0; padded], 1.0);
        let middle: Vec<f32> = (0..padded)
            .map(|axis| median(sample.iter().take(101).map(|point| point[axis]).collect()))
            .collect();
        let reach = |point: &[f32]| {
            point
                .iter()
                .zip(&middle)
                .fold(0.0, |most: f32, (value, middle)| most.max((value - middle).abs()))
        };
        let reaches: Vec<f32> = sample.iter().map(reach).collect();
        let usual = median(reaches.clone());
        let inliers: Vec<u32> = (0..drawn.len() as u32)
            .filter(|&row| usual == 0.0 || reaches[row as usize] <= OUTLYING * usual)
            .collect();
        let mean = sample.mean(&inliers);

        let largest_mean = mean.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        let largest = |row| match vectors.row(row) {
            Row::Floats(values) => f32::from_bits(values.iter().fold(0, |most, value| most.max(value.abs().to_bits()))),
            _ => 255.0,
        };
        let farthest = (0..vectors.len()).into_par_iter().map(largest).reduce(|| 0.0, f32::max) + largest_mean;
        let unit = (if usual > 0.0 { usual } else { farthest })
            .max(farthest / LARGEST_SCALED)
            .max(1e-35);
        let scale = (-unit.log2().ceil()).exp2();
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

    pub fn fit(
        vectors: &Vectors,
        training: &[u32],
        dot_product: bool,
        random: &mut Random,
    ) -> Result<Projection, Error> {
        let (mut projection, sample) = Projection::centring(vectors, training, dot_product, random);
        // Saving less than a quarter does not pay for projecting. What a product loses by it has no useful bound.
        let most = vectors.dimensions() * 3 / 4;
        if dot_product || most < STEP || sample.ncols() < 1000 {
            return Ok(projection);
        }
        let axes = principal_axes(&sample, random)?;
        let Some(kept) = sufficient_axes(&sample, &axes, most) else {
            return Ok(projection);
        };
        let axes = (rotation(kept, random) * axes.rows(0, kept)).transpose();
        let axis = |index: usize| {
            Some(StoredPoint {
                point: &axes.as_slice()[index * axes.nrows()..][..axes.nrows()],
                dropped: 0.0,
                radius: 0.0,
            })
        };
        projection.dimensions = kept;
        projection.axes = Some(Codes::new(axes.nrows(), kept, true, axis));
        if let Some(rounded) = projection.matrix() {
            projection.stretch = eigen((&rounded * rounded.transpose()).cast())?.0[0].sqrt() as f32 * (1.0 + 1e-4);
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
        values
            .par_chunks_mut(ROWS * width)
            .zip(dropped.par_chunks_mut(ROWS))
            .enumerate()
            .for_each(|(chunk, (values, dropped))| {
                let centred = shifted(
                    vectors,
                    chunk * ROWS..chunk * ROWS + dropped.len(),
                    &self.mean,
                    self.scale,
                );
                let Some(matrix) = &matrix else {
                    return values.copy_from_slice(&centred.values);
                };
                values.copy_from_slice(
                    (matrix * DMatrixView::from_slice(&centred.values, centred.dimensions, dropped.len())).as_slice(),
                );
                let zeros = vec![0.0; centred.dimensions];
                for ((dropped, whole), kept) in dropped.iter_mut().zip(centred.iter()).zip(values.chunks_exact(width)) {
                    let whole = squared_distance(whole, &zeros);
                    *dropped = (whole - squared_distance(kept, &zeros[..width])).max(1e-6 * whole);
                }
            });
        (
            Points {
                dimensions: width,
                values,
            },
            dropped,
        )
    }

    /// The dot product of a vector with the mean, which the scores of the dot product leave out.
    pub fn product_with_mean(&self, row: Row<'_>) -> (f64, f64) {
        let mut product = 0.0;
        let mut magnitude = 0.0;
        row.for_each(|axis, value| {
            product += value * f64::from(self.mean[axis]);
            magnitude += (value * f64::from(self.mean[axis])).abs();
        });
        (product, magnitude)
    }

    /// Embeds and rounds queries, in integer arithmetic that is the same everywhere.
    /// Each rounding's error covers the whole way; it is infinite for a query too far out to be scored.
    pub fn encode(
        &self,
        queries: &Vectors,
        cpu: Cpu,
        buffers: &mut Buffers,
        codes: &mut QueryCodes,
    ) -> Result<(), Error> {
        codes.reset(self.dimensions, if self.dot_product { 1.0 } else { 2.0 });
        buffers.zeros.resize(self.mean.len(), 0.0);
        buffers.centred.clear();
        buffers.centred.resize(self.mean.len(), 0.0);
        dispatch!(cpu.0, simd => encode(simd, self, queries, buffers, codes))
    }
}

#[derive(Default)]
pub(crate) struct Buffers {
    zeros: Vec<f32>,
    centred: Vec<f32>,
    unprojected: QueryCodes,
    projected: Projected,
}

#[derive(Default)]
struct Projected(Points);

impl Visit for Projected {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        use fearless_simd::SimdBase;
        let point = &mut self.0.values[query as usize * self.0.dimensions + products.offset..];
        for (tile, out) in point
            .as_chunks_mut::<TILE>()
            .0
            .iter_mut()
            .enumerate()
            .take(products.tiles())
        {
            products.scaled(simd, tile).store_array(out);
        }
    }
}

#[simd]
fn encode<S: Simd>(
    simd: S,
    projection: &Projection,
    queries: &Vectors,
    buffers: &mut Buffers,
    codes: &mut QueryCodes,
) -> Result<(), Error> {
    let Buffers {
        zeros,
        centred,
        unprojected,
        projected,
    } = buffers;
    let origin = if projection.dot_product {
        &zeros[..]
    } else {
        &projection.mean
    };
    let everyone: [u32; QUERIES_AT_ONCE] = std::array::from_fn(|query| query as u32);
    // Rounding finds each query's largest coordinate anyway, so only a suspicious one needs checking.
    let trusted = ((LARGEST_COORDINATE - projection.largest_mean) * projection.scale).min(LARGEST_SCALED) / 128.0;
    for first in (0..queries.len()).step_by(QUERIES_AT_ONCE) {
        let count = QUERIES_AT_ONCE.min(queries.len() - first);
        unprojected.reset(centred.len(), 1.0);
        let target = if projection.axes.is_some() {
            &mut *unprojected
        } else {
            &mut *codes
        };
        for query in first..first + count {
            shift_row(simd, queries.row(query), origin, projection.scale, centred);
            let rounding = target.push(simd, centred);
            rounding.error += FLOAT_SLACK * rounding.norm;
            if rounding.step.is_nan() || rounding.step > trusted {
                queries.slice(query..query + 1).check(false)?;
                if rounding.step > LARGEST_SCALED / 64.0 {
                    target.pop();
                    target.push(simd, zeros).error = f32::INFINITY;
                }
            }
        }
        let Some(axes) = &projection.axes else { continue };
        projected.0.dimensions = projection.dimensions;
        projected.0.values.resize(count * projection.dimensions, 0.0);
        axes.multiply(simd, 0..axes.len(), unprojected, &everyone[..count], projected);
        for (point, before) in projected.0.iter().zip(&unprojected.roundings) {
            codes.push(simd, point).error += projection.stretch * before.error;
        }
    }
    Ok(())
}

/// The two leading principal components of each of these dense vectors.
pub(crate) fn principal_plane(vectors: &Vectors) -> Result<Vec<[f32; 2]>, Error> {
    let random = &mut Random::seed_from_u64(0);
    let rows = (0..vectors.len() as u32).collect::<Vec<_>>();
    let (projection, sample) = Projection::centring(vectors, &rows, false, random);
    let axes = principal_axes(&sample, random)?.rows(0, 2) / projection.scale;
    let centred = shifted(vectors, 0..vectors.len(), &projection.mean, projection.scale);
    Ok(
        (axes * DMatrix::from_vec(centred.dimensions, vectors.len(), centred.values))
            .as_slice()
            .as_chunks()
            .0
            .to_vec(),
    )
}
