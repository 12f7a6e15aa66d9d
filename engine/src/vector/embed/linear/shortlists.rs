//! The lowest estimates of each query of a batch: its nearest buckets, or its candidates for re-ranking.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::base::simd::int8::TILE;
use crate::base::simd::select::Scored;
use crate::base::simd::{prefetch, set_bits};
use crate::quantise::{Products, Visit};
use crate::vector::segment::mask::RowMask;

/// The state of one query's list.
#[derive(Clone, Copy)]
struct Head {
    len: u32,
    /// No higher score can be among the lowest.
    limit: f32,
}

/// Whatever the order in which scores come, each list ends as the `wanted` lowest by score and then by row.
#[derive(Default)]
pub(crate) struct Shortlists {
    wanted: usize,
    /// A list is thinned when it reaches this length.
    full: usize,
    /// The room for each list in `scores` and `rows`. A full list may still get a tile, and needs 16 cells beyond that.
    stride: usize,
    heads: Vec<Head>,
    scores: Vec<f32>,
    rows: Vec<u32>,
    /// The row of the first point of the run that is being multiplied.
    pub first_row: u32,
    /// The query of the first list.
    pub first_query: u32,
}

impl Shortlists {
    pub fn reset(&mut self, queries: usize, wanted: usize) {
        self.wanted = wanted;
        self.full = (2 * wanted + TILE).next_multiple_of(TILE);
        self.stride = self.full + 2 * TILE;
        self.heads.clear();
        self.heads.resize(
            queries,
            Head {
                len: 0,
                limit: f32::MAX,
            },
        );
        self.scores.resize(self.scores.len().max(queries * self.stride), 0.0);
        self.rows.resize(self.scores.len(), 0);
    }

    #[inline(always)]
    fn list(&mut self, query: usize) -> Scored<'_> {
        let cells = query * self.stride..(query + 1) * self.stride;
        Scored {
            scores: &mut self.scores[cells.clone()],
            rows: &mut self.rows[cells],
            len: self.heads[query].len as usize,
        }
    }

    /// The scores and rows of a query's list, in no order.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, query: usize) -> (&[f32], &[u32]) {
        let wanted = self.wanted;
        let mut list = self.list(query);
        if list.len > wanted {
            let limit = list.keep_lowest(simd, wanted, 0);
            self.heads[query] = Head {
                len: wanted as u32,
                limit,
            };
        }
        let list = self.list(query);
        (&list.scores[..list.len], &list.rows[..list.len])
    }
}

/// Visits points, and offers those that the mask does not hide to the lists.
pub(crate) struct Masked<'a> {
    pub lists: &'a mut Shortlists,
    pub mask: &'a RowMask,
}

/// The estimates for one tile of a run of points that starts at `first_row`. Those of hidden rows are infinite.
#[inline(always)]
fn visible<S: Simd>(simd: S, products: Products<'_>, tile: usize, first_row: u32, mask: &RowMask) -> f32x16<S> {
    let estimates = products.estimates(simd, tile);
    if mask.hidden() == 0 {
        return estimates;
    }
    let hidden = mask.bits_from(first_row as usize + tile * TILE) as u32;
    let lane_bits = u32x16::load_array(simd, std::array::from_fn(|lane| 1 << lane));
    let is_visible = (lane_bits & hidden).simd_eq(0);
    is_visible.select(estimates, f32x16::splat(simd, f32::INFINITY))
}

/// A limit that at least `wanted` of these estimates meet, for a list of at most a tile's length that has none yet.
/// The lowest estimates of the 16 lanes belong to different points, so it is enough to look among those.
#[inline(always)]
fn first_limit<S: Simd>(simd: S, products: Products<'_>, first_row: u32, mask: &RowMask, wanted: usize) -> f32 {
    let mut least = f32x16::splat(simd, f32::MAX);
    for tile in 0..products.tiles() {
        least = least.min(visible(simd, products, tile, first_row, mask));
    }
    let mut scores = [0.0; 2 * TILE];
    let mut rows = [0; 2 * TILE];
    least.store_slice(&mut scores[..TILE]);
    let mut lowest = Scored {
        scores: &mut scores,
        rows: &mut rows,
        len: TILE,
    };
    lowest.keep_lowest(simd, wanted, 1)
}

impl Visit for Masked<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let lists = &mut *self.lists;
        let query = query - lists.first_query;
        let first_row = lists.first_row + products.offset as u32;
        let wanted = lists.wanted;
        let full = lists.full;
        let mut limit = lists.heads[query as usize].limit;
        if limit == f32::MAX && wanted <= TILE {
            limit = first_limit(simd, products, first_row, self.mask, wanted);
        }
        // Most tiles have no estimate within the limit, and checking one costs a third of what appending it does.
        let mut promising = 0;
        for tile in 0..products.tiles() {
            promising |= u64::from(products.estimates(simd, tile).simd_le(limit).any_true()) << tile;
        }
        if promising == 0 {
            return;
        }
        let lanes = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32));
        let rows = lanes + first_row;
        let mut list = lists.list(query as usize);
        for tile in set_bits(promising) {
            let estimates = visible(simd, products, tile, first_row, self.mask);
            list.append(estimates, rows + (tile * TILE) as u32, limit);
            if list.len >= full {
                // Allowing a few spare entries ends the search for a limit sooner.
                limit = list.keep_lowest(simd, wanted, wanted / 4 + 2);
            }
        }
        lists.heads[query as usize] = Head {
            len: list.len as u32,
            limit,
        };
    }

    #[inline(always)]
    fn prefetch(&self, query: u32) {
        let lists = &*self.lists;
        let query = query - lists.first_query;
        let end = query as usize * lists.stride + lists.heads[query as usize].len as usize;
        for cell in [end, end + TILE - 1] {
            prefetch(&lists.scores[cell]);
            prefetch(&lists.rows[cell]);
        }
    }
}
