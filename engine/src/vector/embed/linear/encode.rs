//! Applying a projection to queries, and rounding them to bytes.
//!
//! Stored rows are projected once, by a matrix library whose last bits depend on the CPU. Queries must give the same
//! answers everywhere, so they are rounded to bytes first, projected in integers, and then rounded again.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::projection::{LARGEST_SCALED, Projection, shift_row};
use crate::Error;
use crate::base::simd::Cpu;
use crate::base::simd::int8::TILE;
use crate::quantise::{FLOAT_SLACK, Products, QueryCodes, Visit};
use crate::vector::cluster::points::Points;
use crate::vector::data::vectors::{LARGEST_COORDINATE, Vectors};

/// Queries are projected this many at a time, which keeps them in the cache.
const QUERIES_AT_ONCE: usize = 64;
/// The greatest step of a query that can be scored. A step is 1/127 of the largest coordinate, so this allows about
/// twice what a stored row may have.
const LARGEST_STEP: f32 = LARGEST_SCALED / 64.0;

#[derive(Default)]
pub(crate) struct Buffers {
    zeros: Vec<f32>,
    /// One query, centred and scaled.
    centred: Vec<f32>,
    /// Some queries as bytes, before they are projected.
    unprojected: QueryCodes,
    projected: Projected,
    /// The length of each query after centring and scaling.
    pub lengths: Vec<f32>,
}

impl Projection {
    /// Checks, embeds and rounds queries. Each rounding's error covers all the steps from the query to its bytes.
    /// It is infinite for a query too far out to be scored, for which nothing is then pruned.
    pub fn encode(
        &self,
        queries: &Vectors,
        cpu: Cpu,
        buffers: &mut Buffers,
        codes: &mut QueryCodes,
    ) -> Result<(), Error> {
        codes.reset(self.dimensions, if self.dot_product { 1.0 } else { 2.0 });
        buffers.zeros.resize(self.mean.len(), 0.0);
        buffers.lengths.clear();
        buffers.centred.clear();
        buffers.centred.resize(self.mean.len(), 0.0);
        dispatch!(cpu.0, simd => encode(simd, self, queries, buffers, codes))
    }

    /// The greatest step that proves a query's coordinates to be in range, both as given and after scaling.
    #[inline]
    fn safe_step(&self) -> f32 {
        let largest_centred = (LARGEST_COORDINATE - self.largest_mean) * self.scale;
        largest_centred.min(LARGEST_SCALED) / 128.0
    }
}

/// Visits the axes. A query's products with them are its projected coordinates.
#[derive(Default)]
struct Projected {
    points: Points,
}

impl Visit for Projected {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let start = query as usize * self.points.dimensions + products.offset;
        let (chunks, _) = self.points.values[start..].as_chunks_mut::<TILE>();
        for (tile, out) in chunks.iter_mut().enumerate().take(products.tiles()) {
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
        lengths,
    } = buffers;
    // Centring the stored rows moves all of a query's dot products alike. Centring the query would change their order.
    let origin = if projection.dot_product {
        &zeros[..]
    } else {
        &projection.mean
    };
    let all_queries: [u32; QUERIES_AT_ONCE] = std::array::from_fn(|query| query as u32);
    let safe_step = projection.safe_step();
    for first in (0..queries.len()).step_by(QUERIES_AT_ONCE) {
        let count = QUERIES_AT_ONCE.min(queries.len() - first);
        unprojected.reset(centred.len(), 1.0);
        // Without axes, the first rounding is already the result.
        let target = if projection.axes.is_some() {
            &mut *unprojected
        } else {
            &mut *codes
        };
        for query in first..first + count {
            shift_row(simd, queries.row(query), origin, projection.scale, centred);
            let rounding = target.push(simd, centred);
            rounding.error += FLOAT_SLACK * rounding.norm;
            lengths.push(rounding.norm);
            // Rounding has found the largest coordinate anyway, so only a query with a large step needs checking.
            if rounding.step.is_nan() || rounding.step > safe_step {
                queries.slice(query..query + 1).check(false)?;
                if rounding.step > LARGEST_STEP {
                    target.pop();
                    let stand_in = target.push(simd, zeros);
                    stand_in.error = f32::INFINITY;
                }
            }
        }

        let Some(axes) = &projection.axes else { continue };
        projected.points.dimensions = projection.dimensions;
        projected.points.values.resize(count * projection.dimensions, 0.0);
        axes.multiply(simd, 0..axes.len(), unprojected, &all_queries[..count], projected);
        for (point, first_rounding) in projected.points.iter().zip(&unprojected.roundings) {
            let rounding = codes.push(simd, point);
            rounding.error += projection.stretch * first_rounding.error;
        }
    }
    Ok(())
}
