//! Exact search: bytes or postings bound the rows, and every survivor is measured.

use fearless_simd::{Simd, dispatch};

use super::Segment;
use super::plan::Plan;
use crate::Part;
use crate::quantise::{ExactScorer, PruneThreshold, QueryCodes};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::{Row, Vectors};
use crate::vector::embed::linear::{Linear, MeanProduct, Projection};
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::scorer::{Scorer, SparseLookup};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::TopK;

/// Under the dot product, the share of [`MeanProduct::magnitude`] by which a limit is raised.
///
/// The bytes bound the product with a centred row, but the limit was measured on a whole one, so it has a rounding
/// error in proportion to the mean's terms, which no point's error covers. A product of n dimensions is summed in 16
/// lanes of `f32`, and so errs by at most n/16 × 2⁻²⁴ of its terms' magnitudes. That is 2.5e-4 at the limit of 65,536
/// dimensions.
const MEAN_PRODUCT_MARGIN: f64 = 3e-4;

/// The buckets that are searched exactly.
pub(crate) enum Among<'a> {
    /// All that a part owns.
    Part(Part),
    /// Those that have been chosen for each query.
    Routes(&'a Routes),
}

/// Measures the rows that pass a query's threshold, and keeps the best.
struct RowScorer<'a> {
    segment: &'a Segment,
    projection: &'a Projection,
    queries: &'a Vectors,
    codes: &'a QueryCodes,
    /// One for each query under the dot product, and otherwise empty.
    mean_products: Vec<MeanProduct>,
    best: Vec<TopK>,
    measured: u64,
}

impl RowScorer<'_> {
    /// The query's limit, carried over into the embedded space.
    #[inline]
    fn threshold(&self, query: usize) -> PruneThreshold {
        let rounding = self.codes.roundings[query];
        let limit = self.best[query].limit;
        let scale = f64::from(self.projection.scale);
        if let Some(mean) = self.mean_products.get(query) {
            // The codes are of centred rows, and both they and the query have been scaled.
            let centred_limit = limit + mean.product + MEAN_PRODUCT_MARGIN * mean.magnitude;
            PruneThreshold::of_products(rounding, centred_limit * scale * scale)
        } else {
            PruneThreshold::within(rounding, limit.sqrt() * scale * f64::from(self.projection.stretch))
        }
    }
}

impl ExactScorer for RowScorer<'_> {
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, query: usize, bucket: usize, member: usize) -> Option<PruneThreshold> {
        let segment = self.segment;
        let best = &mut self.best[query];
        // The rows of a linear embedding are dense, and need no lookup.
        let unused = &mut SparseLookup::default();
        let row = segment.rows_of(bucket as u32).start + member;
        if segment.mask.hides(row) {
            return None;
        }
        let limit = best.limit;
        let scorer = Scorer::new(self.queries.row(query), segment.options.distance, unused);
        best.offer(scorer.score(simd, segment.vector(row)), || segment.places[row]);
        self.measured += 1;
        (best.limit < limit).then(|| self.threshold(query))
    }
}

impl Segment {
    /// The nearest to a sparse query, in the part's run of the rows.
    pub(crate) fn search_postings(
        &self,
        postings: &Postings,
        query: Row<'_>,
        plan: Plan,
        part: Part,
        scratch: &mut Scratch,
    ) -> TopK {
        let rows = part.of(self.places.len());
        let mut best = TopK::new(plan.k, plan.limit);
        postings.lower_bounds(query, rows.clone(), &mut scratch.lower_bounds);
        scratch.counters.scanned += rows.len() as u64;
        let scorer = Scorer::new(query, self.options.distance, &mut scratch.lookup);
        dispatch!(self.cpu.0, simd => for (row, &bound) in rows.zip(&scratch.lower_bounds) {
            if bound <= best.limit && !self.mask.hides(row) {
                scratch.counters.measured += 1;
                best.offer(scorer.score(simd, self.vector(row)), || self.places[row]);
            }
        });
        best
    }

    /// Offers each embedded query every row that may lie within the limit of its `best`, and appends what it keeps.
    pub(crate) fn search_exactly(
        &self,
        linear: &Linear,
        queries: &Vectors,
        best: Vec<TopK>,
        among: Among<'_>,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        let projection = &linear.projection;
        let codes = &scratch.linear.queries;
        let mut mean_products = Vec::new();
        if projection.dot_product {
            mean_products.extend((0..queries.len()).map(|query| projection.product_with_mean(queries.row(query))));
        }
        let mut row_scorer = RowScorer {
            segment: self,
            projection,
            queries,
            codes,
            mean_products,
            best,
            measured: 0,
        };
        let mut thresholds: Vec<_> = (0..queries.len()).map(|query| row_scorer.threshold(query)).collect();
        let visitors = match among {
            Among::Part(part) => {
                let mut visitors = linear.buckets.visitors(self.cpu, codes, &thresholds);
                for (_, visitors) in visitors
                    .iter_mut()
                    .enumerate()
                    .filter(|&(bucket, _)| !part.owns(bucket))
                {
                    visitors.clear();
                }
                visitors
            }
            Among::Routes(routes) => routes.visitors(self.buckets()),
        };
        for (bucket, visitors) in visitors.iter().enumerate() {
            scratch.counters.scanned += (visitors.len() * self.rows_of(bucket as u32).len()) as u64;
        }
        linear
            .buckets
            .scan(self.cpu, codes, &visitors, &mut thresholds, &mut row_scorer);
        scratch.counters.measured += row_scorer.measured;
        for best in &mut row_scorer.best {
            found.push(best.finish());
        }
    }
}
