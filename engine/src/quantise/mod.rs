//! Points rounded to bytes, each on a scale of its own, and laid out in tiles for the kernel.

pub(crate) mod buckets;
pub(crate) mod threshold;

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16};
use rayon::prelude::*;

use crate::base::array::Array;
use crate::base::simd::bytes::ByteLine;
use crate::base::simd::floats::{Rounding, quantise};
use crate::base::simd::int8::{Code, PerPoint, QUERIES, Spill, TILE, TileFloats, dots, fit};
use crate::base::simd::{Cpu, prefetch};
use crate::persist::persist_record;
pub(crate) use buckets::{Buckets, ExactScorer};
pub(crate) use threshold::PruneThreshold;

/// The most tiles whose products are held at once.
const TILES_AT_ONCE: usize = 16;
/// More lines than this, asked for at once, hold the multiplications up.
const MOST_FETCHED: usize = 64;
/// Covers the rounding of single precision, in the embedding and in the scores, as a share of a vector's length.
pub(crate) const FLOAT_SLACK: f32 = 2e-3;
/// Under the dot product, the share of a point's length by which the rounding of a query may move its score.
const QUERY_ROUNDING: f32 = QUERY_ROUNDING_PPM as f32 / 1e6;
/// The same in millionths. The saved errors of the points include it, so it is part of the layout.
const QUERY_ROUNDING_PPM: u32 = 10_000;

/// A point to be stored.
#[derive(Clone, Copy)]
pub(crate) struct StoredPoint<'a> {
    /// Padded to a multiple of 16.
    pub point: &'a [f32],
    /// The squared length of what the projection dropped.
    pub dropped: f32,
    /// How far from the point the vectors that it stands for may be.
    pub radius: f32,
}

/// A point's score for a query q is `bias − q·point`, with q doubled for squared distances.
#[derive(Clone, Default)]
pub(crate) struct Codes {
    lines_per_tile: usize,
    tiles: Array<ByteLine>,
    steps: Array<TileFloats>,
    /// How far each point may be from the truth.
    errors: Array<TileFloats>,
    /// The bias for bounds. It is infinite where a tile has no point.
    floors: Array<TileFloats>,
    /// The bias for estimates, which counts half of what was dropped. Empty if nothing was.
    biases: Array<TileFloats>,
}

persist_record! {
    Codes {
        "lines_per_tile" => lines_per_tile,
        "tiles" => tiles,
        "steps" => steps,
        "errors" => errors,
        "floors" => floors,
        "biases" => biases,
    }
    layout { "tile_points" => TILE, "query_rounding_ppm" => QUERY_ROUNDING_PPM }
}

impl Codes {
    /// Stores `len` slots, a multiple of 16. Under the `dot_product` there is no bias.
    pub fn new<'a>(
        dimensions: usize,
        len: usize,
        dot_product: bool,
        source: impl Fn(usize) -> Option<StoredPoint<'a>> + Sync,
    ) -> Codes {
        let lines_per_tile = dimensions.div_ceil(4);
        let mut tiles = vec![ByteLine([0x80; 64]); len / TILE * lines_per_tile];
        let fill = |(tile, lines): (usize, &mut [ByteLine])| {
            let mut bytes = vec![0; dimensions.next_multiple_of(16)];
            let [mut steps, mut errors] = [TileFloats::zeroed(); 2];
            let [mut floors, mut biases] = [TileFloats([f32::INFINITY; TILE]); 2];
            for (lane, source) in (0..TILE).filter_map(|lane| Some((lane, source(tile * TILE + lane)?))) {
                let rounding = dispatch!(Cpu::default().0, simd => quantise(simd, source.point, &mut bytes));
                for (line, word) in lines.iter_mut().zip(bytes.as_chunks::<4>().0) {
                    line.0[4 * lane..][..4].copy_from_slice(&word.map(|byte| byte ^ 0x80));
                }
                let slack = FLOAT_SLACK * (rounding.norm + source.dropped.sqrt())
                    + if dot_product {
                        QUERY_ROUNDING * rounding.norm
                    } else {
                        0.0
                    };
                let error = source.radius + rounding.error + slack;
                let squares = rounding.norm * rounding.norm;
                steps.0[lane] = rounding.step;
                errors.0[lane] = error;
                (floors.0[lane], biases.0[lane]) = if dot_product {
                    (0.0, 0.0)
                } else {
                    (squares - error * error, squares + 0.5 * source.dropped)
                };
            }
            [steps, errors, floors, biases]
        };
        let numbers: Vec<_> = tiles
            .par_chunks_mut(lines_per_tile)
            .enumerate()
            .with_min_len(64)
            .map(fill)
            .collect();
        let [steps, errors, floors, mut biases] =
            [0, 1, 2, 3].map(|kind| numbers.iter().map(|tile| tile[kind]).collect::<Array<_>>());
        if (0..len)
            .filter_map(&source)
            .all(|source| source.dropped == 0.0 && source.radius == 0.0)
        {
            biases = Array::default();
        }
        Codes {
            lines_per_tile,
            tiles: tiles.into(),
            steps,
            errors,
            floors,
            biases,
        }
    }

    /// The number of tiles.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// The coordinates of one stored point.
    pub fn point(&self, slot: usize) -> impl Iterator<Item = f32> {
        let lines = &self.tiles[slot / TILE * self.lines_per_tile..][..self.lines_per_tile];
        let lane = slot % TILE;
        let step = self.steps[slot / TILE].0[lane];
        lines
            .iter()
            .flat_map(move |line| &line.0[4 * lane..][..4])
            .map(move |&byte| f32::from((byte ^ 0x80) as i8) * step)
    }

    /// Multiplies the chosen queries with a run of tiles, and shows `visit` each query's products piece by piece.
    #[inline(always)]
    pub fn multiply<S: Simd>(
        &self,
        simd: S,
        tiles: Range<usize>,
        queries: &QueryCodes,
        chosen: &[u32],
        visit: &mut impl Visit,
    ) {
        let mut products = [PerPoint::default(); QUERIES * TILES_AT_ONCE];
        let biases = if self.biases.is_empty() {
            &self.floors
        } else {
            &self.biases
        };
        for first in tiles.clone().step_by(TILES_AT_ONCE) {
            let piece = first..tiles.end.min(first + TILES_AT_ONCE);
            let lines = &self.tiles[piece.start * self.lines_per_tile..piece.end * self.lines_per_tile];
            let steps = &self.steps[piece.clone()];
            let errors = &self.errors[piece.clone()];
            let floors = &self.floors[piece.clone()];
            let biases = &biases[piece.clone()];
            // When many queries come, the tiles that follow will be wanted next, and each query fetches some.
            let mut ahead = self.tiles[piece.end * self.lines_per_tile..].iter().take(lines.len());
            let each = if chosen.len() < QUERIES {
                0
            } else {
                lines.len().div_ceil(chosen.len()).min(MOST_FETCHED)
            };
            for (index, group) in chosen.chunks(QUERIES).enumerate() {
                let mut codes = [Code::default(); QUERIES];
                codes
                    .iter_mut()
                    .zip(group)
                    .for_each(|(code, &query)| *code = queries.code(query, self.lines_per_tile));
                for &next in chosen.iter().skip((index + 1) * QUERIES).take(QUERIES) {
                    queries.prefetch(next);
                    visit.prefetch(next);
                }
                dots(Cpu(simd.level()), lines, &codes[..group.len()], &mut products);
                for (place, &query) in group.iter().enumerate() {
                    // Slices of one known length need no checks in the loops over them.
                    let len = piece.len();
                    let products = &products[place * piece.len()..][..piece.len()];
                    let steps = &steps[..len];
                    let errors = &errors[..len];
                    let floors = &floors[..len];
                    let biases = &biases[..len];
                    let factor = queries.roundings[query as usize].step * queries.factor;
                    let offset = (first - tiles.start) * TILE;
                    ahead.by_ref().take(each).for_each(prefetch);
                    visit.visit(
                        simd,
                        query,
                        Products {
                            offset,
                            factor,
                            products,
                            steps,
                            errors,
                            floors,
                            biases,
                        },
                    );
                }
            }
        }
    }
}

/// What is done with the products of one query.
pub(crate) trait Visit {
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>);

    /// Says that a query's turn is about to come.
    #[inline(always)]
    fn prefetch(&self, _query: u32) {}
}

/// One query against some tiles.
#[derive(Clone, Copy)]
pub(crate) struct Products<'a> {
    /// The slot of the first point, counted from the start of the run.
    pub offset: usize,
    factor: f32,
    products: &'a [PerPoint<i32>],
    steps: &'a [TileFloats],
    errors: &'a [TileFloats],
    floors: &'a [TileFloats],
    biases: &'a [TileFloats],
}

impl Products<'_> {
    #[inline(always)]
    pub fn tiles(&self) -> usize {
        self.products.len()
    }

    #[inline(always)]
    pub fn scaled<S: Simd>(&self, simd: S, tile: usize) -> f32x16<S> {
        let products: f32x16<S> = i32x16::load_array_ref(simd, &self.products[tile].0).to_float();
        products * f32x16::load_array_ref(simd, &self.steps[tile].0) * self.factor
    }

    /// Estimates of the scores, but for a term that depends on the query alone.
    #[inline(always)]
    pub fn estimates<S: Simd>(&self, simd: S, tile: usize) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.biases[tile].0) - self.scaled(simd, tile)
    }

    /// The scores with each point given the benefit of its error, which weighs `slack`.
    #[inline(always)]
    pub fn bounds<S: Simd>(&self, simd: S, tile: usize, slack: f32) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.floors[tile].0)
            - self.scaled(simd, tile)
            - f32x16::load_array_ref(simd, &self.errors[tile].0) * slack
    }
}

/// Queries rounded to bytes. They must be multiplied with the instructions with which they were added.
#[derive(Default)]
pub(crate) struct QueryCodes {
    words: Vec<i32>,
    words_per_query: usize,
    spills: Vec<Spill>,
    /// Each query's run of them.
    spans: Vec<Range<usize>>,
    pub roundings: Vec<Rounding>,
    /// 2 for squared distances, and 1 for plain products.
    factor: f32,
}

impl QueryCodes {
    pub fn reset(&mut self, dimensions: usize, factor: f32) {
        self.roundings.clear();
        self.spills.clear();
        self.spans.clear();
        self.words_per_query = dimensions.next_multiple_of(16) / 4;
        self.factor = factor;
    }

    pub fn len(&self) -> usize {
        self.roundings.len()
    }

    /// Adds a point that is padded to a multiple of 16.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, point: &[f32]) -> &mut Rounding {
        let query = self.len();
        let width = self.words_per_query;
        if self.words.len() < (query + 1) * width {
            self.words.resize((query + 1) * width, 0);
        }
        let words = &mut self.words[query * width..][..width];
        let first_spill = self.spills.len();
        self.roundings
            .push(quantise(simd, point, bytemuck::cast_slice_mut(words)));
        fit(simd, words, &mut self.spills);
        self.spans.push(first_spill..self.spills.len());
        &mut self.roundings[query]
    }

    /// Takes the last point back.
    pub fn pop(&mut self) {
        self.roundings.pop();
        self.spans.pop();
    }

    #[inline(always)]
    fn code(&self, query: u32, words: usize) -> Code<'_> {
        Code {
            words: &self.words[query as usize * self.words_per_query..][..words],
            spills: &self.spills[self.spans[query as usize].clone()],
            sum: self.roundings[query as usize].sum,
        }
    }

    #[inline(always)]
    fn prefetch(&self, query: u32) {
        self.code(query, self.words_per_query)
            .words
            .iter()
            .step_by(16)
            .for_each(prefetch);
    }
}
