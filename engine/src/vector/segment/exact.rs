//! Exact search: bytes or postings bound the rows, and every survivor is measured.

use fearless_simd::{Simd, dispatch};

use super::Segment;
use crate::Part;
use crate::quantise::{ExactScorer, PruneThreshold, QueryCodes};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::{Row, Vectors};
use crate::vector::embed::linear::{Linear, Projection};
use crate::vector::nearest::scorer::{ScatteredRow, Scorer};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::TopK;

struct RowScorer<'a> {
    segment: &'a Segment,
    projection: &'a Projection,
    queries: &'a Vectors,
    codes: &'a QueryCodes,
    /// Under the dot product, each query's product with the mean, and the size of that sum's terms.
    offsets: Vec<(f64, f64)>,
    best: &'a mut [TopK],
    measured: u64,
}

impl RowScorer<'_> {
    #[inline]
    fn threshold(&self, query: usize) -> PruneThreshold {
        let rounding = self.codes.roundings[query];
        let limit = self.best[query].limit;
        let scale = f64::from(self.projection.scale);
        match self.offsets.get(query) {
            Some((offset, size)) => {
                PruneThreshold::of_products(rounding, (limit + offset + 1e-4 * size) * scale * scale)
            }
            None => PruneThreshold::within(rounding, limit.sqrt() * scale * f64::from(self.projection.stretch)),
        }
    }
}

impl ExactScorer for RowScorer<'_> {
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, query: usize, bucket: usize, member: usize) -> Option<PruneThreshold> {
        let segment = self.segment;
        let best = &mut self.best[query];
        let unused = &mut ScatteredRow::default();
        let row = segment.rows_of(bucket as u32).start + member;
        let limit = best.limit;
        let scorer = Scorer::new(self.queries.row(query), segment.options.distance, unused);
        best.offer(scorer.score(simd, segment.vectors.row(row)), || segment.ids[row]);
        self.measured += 1;
        (best.limit < limit).then(|| self.threshold(query))
    }
}

impl Segment {
    /// The `k` nearest to a sparse query, in the part's run of the rows.
    pub(crate) fn search_postings(
        &self,
        postings: &Postings,
        query: Row<'_>,
        k: usize,
        part: Part,
        scratch: &mut Scratch,
    ) -> TopK {
        let rows = part.of(self.len());
        let mut best = TopK::default();
        postings.floors(query, rows.clone(), &mut scratch.floors);
        scratch.counters.scanned += rows.len() as u64;
        let scorer = Scorer::new(query, self.options.distance, &mut scratch.scattered);
        best.reset(k, f64::INFINITY);
        dispatch!(self.cpu.0, simd => for (row, &floor) in rows.zip(&scratch.floors) {
            if floor <= best.limit {
                scratch.counters.measured += 1;
                best.offer(scorer.score(simd, self.vectors.row(row)), || self.ids[row]);
            }
        });
        best
    }

    /// Offers each embedded query every row of the part that may lie within the limit of its `best`.
    pub(crate) fn search_exactly(
        &self,
        linear: &Linear,
        queries: &Vectors,
        part: Part,
        scratch: &mut Scratch,
        best: &mut [TopK],
    ) {
        let projection = &linear.projection;
        let codes = &scratch.linear.queries;
        let with_offsets = if projection.dot_product { queries.len() } else { 0 };
        let offsets = (0..with_offsets)
            .map(|query| projection.product_with_mean(queries.row(query)))
            .collect();
        let mut row_scorer = RowScorer {
            segment: self,
            projection,
            queries,
            codes,
            offsets,
            best,
            measured: 0,
        };
        let mut thresholds: Vec<_> = (0..queries.len()).map(|query| row_scorer.threshold(query)).collect();
        let mut visitors = linear.buckets.visitors(self.cpu, codes, &thresholds);
        for (bucket, visitors) in visitors.iter_mut().enumerate() {
            if !part.owns(bucket) {
                visitors.clear();
            }
            scratch.counters.scanned += (visitors.len() * self.rows_of(bucket as u32).len()) as u64;
        }
        linear
            .buckets
            .sift(self.cpu, codes, &visitors, &mut thresholds, &mut row_scorer);
        scratch.counters.measured += row_scorer.measured;
    }
}
