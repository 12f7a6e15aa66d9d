//! Turns a limit on the true distance into a test on the rounded points.
//!
//! Write q and p for a query and a point after rounding, and e for the point's stored error. The scan computes a
//! *bound* for each point, and skips the point if that exceeds a *cutoff*. Everything that depends on the query's limit
//! is gathered in two numbers, so that the scan spends one multiplication and one comparison on it.

use super::QUERY_ROUNDING;
use crate::base::simd::floats::Rounding;

/// The share by which a limit on the distance is raised, because the measured distance is itself rounded.
///
/// A squared distance is summed in 16 lanes of `f32`. Each addition errs by at most 2⁻²⁴ of the sum, and the root
/// halves that share, so n dimensions give at most n/16 × 2⁻²⁵. That is below this margin up to 53,000 dimensions. At
/// the greatest number, 65,536, it is 1.3e-4, and [`FLOAT_SLACK`](super::FLOAT_SLACK) covers the rest many times over.
const DISTANCE_MARGIN: f64 = 1e-4;

/// From this error weight on, nothing is pruned, since a bound might overflow.
///
/// Points are scaled so that their coordinates stay within about 1e15. With 2¹⁶ dimensions, their lengths and errors
/// are then below 1e18, and an error times a lesser weight than this is below 1e36. An `f32` holds 3.4e38.
const MAX_ERROR_WEIGHT: f64 = 1e18;

/// From this cutoff on, nothing is pruned. It is the square of [`MAX_ERROR_WEIGHT`], and so about the greatest bound.
/// A cutoff must stay finite in an `f32`, or the padding of a tile, whose bound is infinite, would pass it.
const MAX_CUTOFF: f64 = 1e36;

/// A test that every point within a query's limit passes: its bound under `error_weight` is at most `cutoff`.
#[derive(Clone, Copy)]
pub(crate) struct PruneThreshold {
    /// How much a point's score may fall for each unit of its error.
    pub(super) error_weight: f32,
    pub(super) cutoff: f32,
}

impl PruneThreshold {
    /// Everything passes but the padding of a tile.
    pub const OPEN: PruneThreshold = PruneThreshold {
        error_weight: 0.0,
        cutoff: f32::MAX,
    };

    /// The threshold for the points within `distance` of the query.
    ///
    /// Let the reach r be that distance plus the query's error. By the triangle inequality, such a point has
    /// |q − p| ≤ r + e. Squaring, and moving all that depends on the point to the left, gives
    ///
    /// ```text
    /// (|p|² − e²) − 2 q·p − 2r × e  ≤  r² − |q|²
    /// ```
    ///
    /// The left side is the bound with the error weight 2r, and the right side is the cutoff.
    #[inline]
    pub fn within(query: Rounding, distance: f64) -> PruneThreshold {
        let reach = distance * (1.0 + DISTANCE_MARGIN) + f64::from(query.error);
        let norm = f64::from(query.norm);
        PruneThreshold::new(2.0 * reach, reach * reach - norm * norm)
    }

    /// The threshold for the points whose dot product with the query, negated, is at most `score`.
    ///
    /// Let d be the query's error, and δ the point's own. The true product exceeds q·p by at most (|q| + d) δ + d |p|.
    /// The stored error e is at least δ + `QUERY_ROUNDING` × |p|, so e times the greater of |q| + d and
    /// d / `QUERY_ROUNDING` covers both terms.
    #[inline]
    pub fn of_products(query: Rounding, score: f64) -> PruneThreshold {
        let norm = f64::from(query.norm);
        let error = f64::from(query.error);
        let error_weight = (norm + error).max(error / f64::from(QUERY_ROUNDING));
        PruneThreshold::new(error_weight, score)
    }

    #[inline]
    fn new(error_weight: f64, cutoff: f64) -> PruneThreshold {
        // NaN fails these comparisons too, and so opens the threshold.
        if error_weight < MAX_ERROR_WEIGHT && cutoff < MAX_CUTOFF {
            PruneThreshold {
                error_weight: error_weight as f32,
                // The cast may round down, which `next_up` undoes. The last term covers bounds that underflow.
                cutoff: (cutoff as f32).next_up() + f32::MIN_POSITIVE,
            }
        } else {
            PruneThreshold::OPEN
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use fearless_simd::prelude::*;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::{Codes, Products, QueryCodes, StoredPoint, Visit};
    use super::*;
    use crate::base::simd::Cpu;
    use crate::base::simd::int8::TILE;

    /// The last tile is partly padding.
    const POINTS: usize = 3 * TILE - 5;

    /// Notes which slots pass a threshold.
    struct Passing {
        threshold: PruneThreshold,
        slots: Vec<bool>,
    }

    impl Visit for Passing {
        fn visit<S: Simd>(&mut self, simd: S, _: u32, products: Products<'_>) {
            for tile in 0..products.tiles() {
                let bounds = products.bounds(simd, tile, self.threshold.error_weight);
                self.slots
                    .extend(bounds.as_slice().iter().map(|&bound| bound <= self.threshold.cutoff));
            }
        }
    }

    /// A query and stored points, of one seeded size and scale.
    struct Scene {
        dimensions: usize,
        query: Vec<f32>,
        points: Vec<Vec<f32>>,
        codes: Codes,
        dot_product: bool,
    }

    impl Scene {
        fn new(seed: u64, dot_product: bool) -> Scene {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let dimensions: usize = random.random_range(1..70);
            let scale = 10f32.powi(random.random_range(-6..7));
            let mut near = |centre: &[f32], spread: f32| {
                let mut point = centre.to_vec();
                for value in &mut point[..dimensions] {
                    *value += spread * random.random_range(-1.0..1.0);
                }
                point
            };
            let query = near(&vec![0.0; dimensions.next_multiple_of(16)], scale);
            // Some points equal the query, and some are nearer to it than a byte can tell.
            let spreads = [0.0, 1e-4, 1e-2, 0.3, 1.0, 5.0].into_iter().cycle().take(POINTS);
            let points: Vec<_> = spreads.map(|spread| near(&query, spread * scale)).collect();
            let source = |slot: usize| points.get(slot).map(|point| StoredPoint::plain(point));
            let codes = Codes::new(dimensions, POINTS.next_multiple_of(TILE), dot_product, source);
            Scene {
                dimensions,
                query,
                points,
                codes,
                dot_product,
            }
        }

        /// Whether each slot passes the threshold that is made for the rounded query.
        fn passing(&self, threshold: impl Fn(Rounding) -> PruneThreshold) -> Vec<bool> {
            let mut queries = QueryCodes::default();
            queries.reset(self.dimensions, if self.dot_product { 1.0 } else { 2.0 });
            dispatch!(Cpu::default().0, simd => {
                let rounding = *queries.push(simd, &self.query);
                let mut passing = Passing { threshold: threshold(rounding), slots: Vec::new() };
                self.codes.multiply(simd, 0..self.codes.len(), &queries, &[0], &mut passing);
                passing.slots
            })
        }

        /// Takes each point's score as the limit in turn. All points within it must pass, and none that is beyond it
        /// by more than its `margin`.
        fn check(
            &self,
            score: impl Fn(&[f32]) -> f64,
            margin: impl Fn(&[f32]) -> f64,
            threshold: fn(Rounding, f64) -> PruneThreshold,
        ) {
            let mut far_points = 0;
            for limit in self.points.iter().map(|point| score(point)) {
                let passing = self.passing(|query| threshold(query, limit));
                for (point, passes) in self.points.iter().zip(passing) {
                    if score(point) <= limit {
                        assert!(passes, "{} is within {limit}", score(point));
                    } else if score(point) > limit + margin(point) {
                        assert!(!passes, "{} is far beyond {limit}", score(point));
                        far_points += 1;
                    }
                }
            }
            assert!(far_points > 0);
        }
    }

    fn sum_over(a: &[f32], b: &[f32], term: fn(f64, f64) -> f64) -> f64 {
        a.iter().zip(b).map(|(&a, &b)| term(a.into(), b.into())).sum()
    }

    fn length(point: &[f32]) -> f64 {
        sum_over(point, point, |a, b| a * b).sqrt()
    }

    #[test]
    fn points_within_a_distance_pass_and_far_ones_do_not() {
        for seed in 0..200 {
            let scene = Scene::new(seed, false);
            let distance = |point: &[f32]| sum_over(&scene.query, point, |a, b| (a - b) * (a - b)).sqrt();
            scene.check(
                distance,
                |point| 0.03 * (length(&scene.query) + length(point)),
                PruneThreshold::within,
            );
        }
    }

    #[test]
    fn points_within_a_product_pass_and_far_ones_do_not() {
        for seed in 0..200 {
            let scene = Scene::new(seed, true);
            let score = |point: &[f32]| -sum_over(&scene.query, point, |a, b| a * b);
            scene.check(
                score,
                |point| 0.05 * length(&scene.query) * length(point),
                PruneThreshold::of_products,
            );
        }
    }

    #[test]
    fn without_a_usable_limit_all_but_the_padding_passes() {
        let points: Vec<bool> = (0..3 * TILE).map(|slot| slot < POINTS).collect();
        assert_eq!(Scene::new(0, false).passing(|_| PruneThreshold::OPEN), points);
        for limit in [1e40, f64::INFINITY] {
            assert_eq!(
                Scene::new(0, false).passing(|query| PruneThreshold::within(query, limit)),
                points
            );
            assert_eq!(
                Scene::new(0, true).passing(|query| PruneThreshold::of_products(query, limit)),
                points
            );
        }
    }
}
