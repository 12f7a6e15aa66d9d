//! Exact search: the same scan, with estimates turned into bounds, and every survivor measured.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::codes::{Products, QUERY_ROUNDING, QueryCodes, Visit};
use super::{Linear, Projection, Scratch};
use crate::Part;
use crate::simd::floats::Rounding;
use crate::simd::int8::TILE;
use crate::simd::set_bits;
use crate::vector::best::Best;
use crate::vector::index::IndexModel;
use crate::vector::measure::Ruler;
use crate::vector::search::Counters;
use crate::vector::vectors::Vectors;

/// A point can be within a query's limit only if its bound, with this slack, is at most this threshold.
#[derive(Clone, Copy)]
struct Gate {
    slack: f32,
    threshold: f32,
}

impl Gate {
    /// `offset` is the query's product with the mean and the size of that sum's terms; only the inner product needs it.
    #[inline]
    fn new(projection: &Projection, query: Rounding, offset: (f64, f64), limit: f64) -> Gate {
        let (scale, norm, error) = (f64::from(projection.scale), f64::from(query.norm), f64::from(query.error));
        let (slack, threshold) = if projection.inner_product {
            (
                (norm + error).max(error / f64::from(QUERY_ROUNDING)),
                (limit + offset.0 + 1e-4 * offset.1) * scale * scale,
            )
        } else {
            // The rounded query and point are at most `reach` plus the point's error apart. Squared, that is the bound.
            let reach = limit.sqrt() * scale * f64::from(projection.stretch) * (1.0 + 1e-4) + error;
            (2.0 * reach, reach * reach - norm * norm)
        };
        match slack < 1e18 && threshold < 1e36 {
            true => Gate { slack: slack as f32, threshold: (threshold as f32).next_up() + f32::MIN_POSITIVE },
            // Everything passes but the padding of a tile.
            false => Gate { slack: 0.0, threshold: f32::MAX },
        }
    }

    #[inline(always)]
    fn passing<S: Simd>(self, simd: S, products: &Products<'_>, tile: usize) -> u64 {
        products.bounds(simd, tile, self.slack).simd_le(self.threshold).to_bitmask()
    }
}

/// Notes the queries that each bucket may hold something for.
struct Visitors<'a> {
    gates: &'a [Gate],
    of_bucket: Vec<Vec<u32>>,
}

impl Visit for Visitors<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        for tile in 0..products.tiles() {
            for lane in set_bits(self.gates[query as usize].passing(simd, &products, tile)) {
                self.of_bucket[products.offset + tile * TILE + lane].push(query);
            }
        }
    }
}

/// Measures the points that pass, while the bucket is in the cache.
struct Refiner<'a> {
    index: &'a IndexModel,
    projection: &'a Projection,
    queries: &'a Vectors,
    codes: &'a QueryCodes,
    offsets: Vec<(f64, f64)>,
    gates: Vec<Gate>,
    best: &'a mut [Best],
    first_row: usize,
    measured: u64,
}

impl Visit for Refiner<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let (query, index) = (query as usize, self.index);
        for tile in 0..products.tiles() {
            let passing = self.gates[query].passing(simd, &products, tile);
            if passing == 0 {
                continue;
            }
            let (best, unused) = (&mut self.best[query], &mut Vec::new());
            let (ruler, limit) = (Ruler::new(self.queries.row(query), index.options.distance, unused), best.limit);
            for lane in set_bits(passing) {
                let row = self.first_row + products.offset + tile * TILE + lane;
                best.offer(ruler.score(simd, index.vectors.row(row)), || index.ids[row]);
            }
            self.measured += u64::from(passing.count_ones());
            if best.limit < limit {
                self.gates[query] =
                    Gate::new(self.projection, self.codes.roundings[query], self.offsets[query], best.limit);
            }
        }
    }
}

impl Linear {
    /// Offers each embedded query every row of the part that may lie within the limit of its `best`.
    pub fn search_exactly(
        &self,
        index: &IndexModel,
        queries: &Vectors,
        part: Part,
        scratch: &Scratch,
        best: &mut [Best],
    ) -> Counters {
        let (projection, codes) = (&self.projection, &scratch.queries);
        let offset = |query| {
            if projection.inner_product { projection.product_with_mean(queries.row(query)) } else { (0.0, 0.0) }
        };
        let offsets: Vec<_> = (0..queries.len()).map(offset).collect();
        let gates = (0..queries.len())
            .map(|query| Gate::new(projection, codes.roundings[query], offsets[query], best[query].limit))
            .collect();
        let mut refiner =
            Refiner { index, projection, queries, codes, offsets, gates, best, first_row: 0, measured: 0 };
        dispatch!(index.cpu.0, simd => search(simd, self, part, &mut refiner))
    }
}

#[simd]
fn search<S: Simd>(simd: S, linear: &Linear, part: Part, refiner: &mut Refiner<'_>) -> Counters {
    let (index, codes, mut scanned) = (refiner.index, refiner.codes, 0);
    let mut visitors = Visitors { gates: &refiner.gates, of_bucket: vec![Vec::new(); index.buckets()] };
    linear.centres.multiply(
        simd,
        0..linear.centres.len(),
        codes,
        &(0..codes.len() as u32).collect::<Vec<_>>(),
        &mut visitors,
    );
    for (bucket, queries) in visitors.of_bucket.into_iter().enumerate() {
        if part.owns(bucket) && !queries.is_empty() {
            refiner.first_row = index.rows_of(bucket as u32).start;
            linear.points.multiply(simd, linear.tiles(bucket), codes, &queries, refiner);
            scanned += (queries.len() * index.rows_of(bucket as u32).len()) as u64;
        }
    }
    Counters { scanned, measured: refiner.measured }
}
