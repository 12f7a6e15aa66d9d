//! Points rounded to bytes, so that one query can be compared with thousands of them cheaply.
//!
//! The vector index and the classifier's numeric search share this. Each point is rounded on a scale of its own and
//! keeps the size of its rounding error. Its *score* for a query is the squared distance less the query's squared
//! length, or else the negated dot product; lower is nearer. From one integer product come an *estimate* of the score,
//! by which approximate search ranks, and a lower *bound*, by which exact search skips points. A *tile* is 16 points,
//! interleaved as the kernel in `simd::int8` reads them.
//!
//! Read this file first: [`Codes`] holds the points, [`QueryCodes`] the queries, and [`Codes::multiply`] hands their
//! [`Products`] to a [`Visit`]. Then `threshold` derives the test on the bounds, and `buckets` searches with it.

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
/// The most cache lines that are prefetched in one go. More would hold the multiplications up.
const MAX_PREFETCHED_LINES: usize = 64;

/// The share of a vector's length that is added to its error, to cover the rounding of `f32` arithmetic.
///
/// A bound is a difference of terms as large as (|q| + |p|)², made with about ten roundings of 2⁻²⁴ each. For a point
/// that equals the query, all that offsets them is the square of the added errors, (`FLOAT_SLACK` × (|q| + |p|))².
/// So the slack must exceed √(10 × 2⁻²⁴) = 8e-4. This value allows for 67 roundings.
///
/// It also covers projecting a point from n dimensions onto k axes. That moves it by at most √k × n × 2⁻²⁴ of its
/// length, which is 1.7e-3 for 768 axes of 1,024. Above that size the margin relies on rounding errors having mixed
/// signs, so that they grow with √n rather than n.
pub(crate) const FLOAT_SLACK: f32 = 2e-3;

/// Under the dot product, the share of a point's length that is added to its error, to cover the query's rounding.
///
/// That rounding moves a product in proportion to the point's length, which the scan does not have at hand. Any
/// positive share is sound, because [`PruneThreshold::of_products`] divides by it. The bound is tightest if it equals
/// the query's relative error, and for normally distributed coordinates in 255 steps that is a little under 1%.
const QUERY_ROUNDING: f32 = QUERY_ROUNDING_PPM as f32 / 1e6;
/// The same in millionths. The saved errors of the points include it, so it is part of the layout.
const QUERY_ROUNDING_PPM: u32 = 10_000;

/// Flipping this bit of a signed byte adds 128 to it. Tiles hold their coordinates so, since x86 wants them unsigned.
const SIGN_BIT: u8 = 0x80;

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

impl<'a> StoredPoint<'a> {
    /// A point that has lost nothing to a projection, and stands only for itself.
    pub fn plain(point: &'a [f32]) -> Self {
        StoredPoint {
            point,
            dropped: 0.0,
            radius: 0.0,
        }
    }

    /// How far the vectors that it stands for may be from its rounded form, with the margins added.
    fn error(self, rounding: Rounding, dot_product: bool) -> f32 {
        let mut margin = FLOAT_SLACK * (rounding.norm + self.dropped.sqrt());
        if dot_product {
            margin += QUERY_ROUNDING * rounding.norm;
        }
        self.radius + rounding.error + margin
    }
}

/// What [`Codes`] keeps for the points of one tile, besides their bytes.
struct TileNumbers {
    steps: TileFloats,
    errors: TileFloats,
    floors: TileFloats,
    biases: TileFloats,
}

/// Rounds the points of one tile into its `lines`. `source` gives the point of each lane, if it has one.
fn fill_tile<'a>(
    lines: &mut [ByteLine],
    dimensions: usize,
    dot_product: bool,
    source: impl Fn(usize) -> Option<StoredPoint<'a>>,
) -> TileNumbers {
    let mut bytes = vec![0; dimensions.next_multiple_of(16)];
    let mut numbers = TileNumbers {
        steps: TileFloats::zeroed(),
        errors: TileFloats::zeroed(),
        floors: TileFloats([f32::INFINITY; TILE]),
        biases: TileFloats([f32::INFINITY; TILE]),
    };
    for lane in 0..TILE {
        let Some(stored) = source(lane) else { continue };
        let rounding = dispatch!(Cpu::default().0, simd => quantise(simd, stored.point, &mut bytes));
        for (line, word) in lines.iter_mut().zip(bytes.as_chunks::<4>().0) {
            line.0[4 * lane..][..4].copy_from_slice(&word.map(|byte| byte ^ SIGN_BIT));
        }
        let error = stored.error(rounding, dot_product);
        numbers.steps.0[lane] = rounding.step;
        numbers.errors.0[lane] = error;
        if dot_product {
            numbers.floors.0[lane] = 0.0;
            numbers.biases.0[lane] = 0.0;
        } else {
            let squared_length = rounding.norm * rounding.norm;
            numbers.floors.0[lane] = squared_length - error * error;
            numbers.biases.0[lane] = squared_length + 0.5 * stored.dropped;
        }
    }
    numbers
}

/// Rounded points, in tiles. A *slot* is a place for one point.
///
/// A point's score for a query q is `bias − q·point`. For squared distances, q is doubled and the bias is the point's
/// squared length. For dot products the bias is 0.
#[derive(Clone, Default)]
pub(crate) struct Codes {
    /// A line holds four coordinates of each of a tile's points.
    lines_per_tile: usize,
    tiles: Array<ByteLine>,
    /// What one unit of each point's bytes is worth.
    steps: Array<TileFloats>,
    /// How far each rounded point may be from the vectors that it stands for.
    errors: Array<TileFloats>,
    /// The bias for bounds, which has the squared error taken off. It is infinite where a tile has no point.
    floors: Array<TileFloats>,
    /// The bias for estimates, which counts half of what a projection dropped. Empty if the floors serve as well.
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
        let mut tiles = vec![ByteLine([SIGN_BIT; 64]); len / TILE * lines_per_tile];
        let numbers: Vec<TileNumbers> = tiles
            .par_chunks_mut(lines_per_tile)
            .enumerate()
            .with_min_len(64)
            .map(|(tile, lines)| fill_tile(lines, dimensions, dot_product, |lane| source(tile * TILE + lane)))
            .collect();
        let all_plain = (0..len)
            .filter_map(&source)
            .all(|stored| stored.dropped == 0.0 && stored.radius == 0.0);
        let biases = if all_plain {
            Array::default()
        } else {
            numbers.iter().map(|tile| tile.biases).collect()
        };
        Codes {
            lines_per_tile,
            tiles: tiles.into(),
            steps: numbers.iter().map(|tile| tile.steps).collect(),
            errors: numbers.iter().map(|tile| tile.errors).collect(),
            floors: numbers.iter().map(|tile| tile.floors).collect(),
            biases,
        }
    }

    /// Stores a single point, without the help of other threads.
    fn one_tile(dimensions: usize, dot_product: bool, point: StoredPoint<'_>) -> Codes {
        let mut lines = vec![ByteLine([SIGN_BIT; 64]); dimensions.div_ceil(4)];
        let numbers = fill_tile(&mut lines, dimensions, dot_product, |lane| (lane == 0).then_some(point));
        Codes {
            lines_per_tile: lines.len(),
            tiles: lines.into(),
            steps: vec![numbers.steps].into(),
            errors: vec![numbers.errors].into(),
            floors: vec![numbers.floors].into(),
            biases: vec![numbers.biases].into(),
        }
    }

    /// A copy of some slots, in a new order. The list has a multiple of 16 places, and `None` leaves one empty.
    pub fn select(&self, slots: &[Option<u32>]) -> Codes {
        let lines_per_tile = self.lines_per_tile;
        let (groups, _) = slots.as_chunks::<TILE>();
        let old_tiles: &[[[u8; 4]; TILE]] = bytemuck::cast_slice(&self.tiles);
        let mut tiles = vec![ByteLine([SIGN_BIT; 64]); groups.len() * lines_per_tile];
        for (group, lines) in groups.iter().zip(tiles.chunks_exact_mut(lines_per_tile)) {
            let lines: &mut [[[u8; 4]; TILE]] = bytemuck::cast_slice_mut(lines);
            for (lane, slot) in group.iter().enumerate() {
                let Some(slot) = slot.map(|slot| slot as usize) else {
                    continue;
                };
                for (line, old) in lines.iter_mut().zip(&old_tiles[slot / TILE * lines_per_tile..]) {
                    line[lane] = old[slot % TILE];
                }
            }
        }
        let select = |numbers: &[TileFloats], vacant: f32| -> Array<TileFloats> {
            let number =
                |slot: Option<u32>| slot.map_or(vacant, |slot| numbers[slot as usize / TILE].0[slot as usize % TILE]);
            let groups = if numbers.is_empty() { &[] } else { groups };
            groups.iter().map(|group| TileFloats(group.map(number))).collect()
        };
        Codes {
            lines_per_tile,
            tiles: tiles.into(),
            steps: select(&self.steps, 0.0),
            errors: select(&self.errors, 0.0),
            floors: select(&self.floors, f32::INFINITY),
            biases: select(&self.biases, f32::INFINITY),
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
            .map(move |&byte| f32::from((byte ^ SIGN_BIT) as i8) * step)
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
            // With many queries there is time to prefetch the next piece, so each query asks for a share of its lines.
            let mut next_lines = self.tiles[piece.end * self.lines_per_tile..].iter().take(lines.len());
            let lines_per_query = if chosen.len() < QUERIES {
                0
            } else {
                lines.len().div_ceil(chosen.len()).min(MAX_PREFETCHED_LINES)
            };
            for (index, group) in chosen.chunks(QUERIES).enumerate() {
                let mut codes = [Code::default(); QUERIES];
                for (code, &query) in codes.iter_mut().zip(group) {
                    *code = queries.code(query, self.lines_per_tile);
                }
                // The next group's data arrives while this group is multiplied.
                for &next in chosen.iter().skip((index + 1) * QUERIES).take(QUERIES) {
                    queries.prefetch(next);
                    visit.prefetch(next);
                }
                dots(Cpu(simd.level()), lines, &codes[..group.len()], &mut products);
                for (place, &query) in group.iter().enumerate() {
                    // Cutting all slices to one length lets the compiler drop the bounds checks in the visitor.
                    let len = piece.len();
                    let products = &products[place * piece.len()..][..piece.len()];
                    let steps = &steps[..len];
                    let errors = &errors[..len];
                    let floors = &floors[..len];
                    let biases = &biases[..len];
                    let factor = queries.roundings[query as usize].step * queries.factor;
                    let offset = (first - tiles.start) * TILE;
                    next_lines.by_ref().take(lines_per_query).for_each(prefetch);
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

    /// Called shortly before a query is visited, so that its state can be prefetched.
    #[inline(always)]
    fn prefetch(&self, _query: u32) {}
}

/// The integer products of one query with some tiles, and what turns them into scores.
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

    /// The products with one tile in their true units, doubled if the scores are squared distances.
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

    /// Lower bounds on the scores: each is lowered by the point's error times `error_weight`.
    /// [`PruneThreshold`] derives the weight, and the cutoff to compare them with.
    #[inline(always)]
    pub fn bounds<S: Simd>(&self, simd: S, tile: usize, error_weight: f32) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.floors[tile].0)
            - self.scaled(simd, tile)
            - f32x16::load_array_ref(simd, &self.errors[tile].0) * error_weight
    }
}

/// Queries rounded to bytes. Their layout depends on the CPU, so add and multiply them with the same instructions.
#[derive(Default)]
pub(crate) struct QueryCodes {
    words: Vec<i32>,
    words_per_query: usize,
    spills: Vec<Spill>,
    /// Which of the spills belong to each query.
    spans: Vec<Range<usize>>,
    pub roundings: Vec<Rounding>,
    /// 2 for squared distances, and 1 for plain products.
    factor: f32,
}

impl QueryCodes {
    /// Empties the batch, and keeps its buffers. `factor` is 2 for squared distances, and 1 for plain products.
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

    /// Adds a point that is padded to a multiple of 16. The caller may raise the error of the rounding returned.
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
        let words = self.code(query, self.words_per_query).words;
        // A cache line holds 16 words.
        words.iter().step_by(16).for_each(prefetch);
    }
}
