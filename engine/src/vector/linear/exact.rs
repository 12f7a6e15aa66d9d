//! Exact search: the same scan, with estimates turned into bounds, and every survivor measured.

use fearless_simd::Simd;

use super::{Linear, Projection, Scratch};
use crate::Part;
use crate::codes::{Gate, Judge, QueryCodes};
use crate::vector::best::Best;
use crate::vector::index::IndexModel;
use crate::vector::measure::Ruler;
use crate::vector::search::Counters;
use crate::vector::vectors::Vectors;

struct Refiner<'a> {
    index: &'a IndexModel,
    projection: &'a Projection,
    queries: &'a Vectors,
    codes: &'a QueryCodes,
    /// Under the dot product, each query's product with the mean, and the size of that sum's terms.
    offsets: Vec<(f64, f64)>,
    best: &'a mut [Best],
    measured: u64,
}

impl Refiner<'_> {
    #[inline]
    fn gate(&self, query: usize) -> Gate {
        let (rounding, limit) = (self.codes.roundings[query], self.best[query].limit);
        let scale = f64::from(self.projection.scale);
        match self.offsets.get(query) {
            Some((offset, size)) => Gate::of_products(rounding, (limit + offset + 1e-4 * size) * scale * scale),
            None => Gate::within(rounding, limit.sqrt() * scale * f64::from(self.projection.stretch)),
        }
    }
}

impl Judge for Refiner<'_> {
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, query: usize, bucket: usize, member: usize) -> Option<Gate> {
        let (index, best, unused) = (self.index, &mut self.best[query], &mut Vec::new());
        let (row, limit) = (index.rows_of(bucket as u32).start + member, best.limit);
        let ruler = Ruler::new(self.queries.row(query), index.options.distance, unused);
        best.offer(ruler.score(simd, index.vectors.row(row)), || index.ids[row]);
        self.measured += 1;
        (best.limit < limit).then(|| self.gate(query))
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
        let with_offsets = if projection.dot_product { queries.len() } else { 0 };
        let offsets = (0..with_offsets).map(|query| projection.product_with_mean(queries.row(query))).collect();
        let mut refiner = Refiner { index, projection, queries, codes, offsets, best, measured: 0 };
        let mut gates: Vec<_> = (0..queries.len()).map(|query| refiner.gate(query)).collect();
        let (mut visitors, mut scanned) = (self.buckets.visitors(index.cpu, codes, &gates), 0);
        for (bucket, visitors) in visitors.iter_mut().enumerate() {
            if !part.owns(bucket) {
                visitors.clear();
            }
            scanned += (visitors.len() * index.rows_of(bucket as u32).len()) as u64;
        }
        self.buckets.sift(index.cpu, codes, &visitors, &mut gates, &mut refiner);
        Counters { scanned, measured: refiner.measured }
    }
}
