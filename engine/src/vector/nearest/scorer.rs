//! The true distance between two prepared vectors. Every search ends here.

use fearless_simd::{Simd, dispatch};
use rustc_hash::FxHashMap;

use crate::base::simd::floats::{Element, compare, squared_distance_of_bytes};
use crate::base::simd::{Cpu, prefetch};
use crate::vector::data::vectors::{Row, Vectors};
use crate::vector::options::Distance;

/// The indices that a [`SparseLookup`] writes out in full. They take 256 KiB, and cover most vocabularies.
const LOW_INDICES: usize = 1 << 16;

/// How far from 1 a cosine score may be if one of the two vectors is 0.
///
/// That score is the other vector's squared length, summed in 16 lanes of `f32`, which in n dimensions is off by at
/// most n/16 × 2⁻²⁴. That is 2.5e-4 at the limit of 65,536 dimensions.
const UNIT_LENGTH_MARGIN: f64 = 3e-4;

/// A sparse score below this share of the query's squared length is computed again, without a subtraction.
///
/// The two sums that are subtracted are each off by at most n × 2⁻⁵³ of that length, for n entries. At this share, that
/// is n × 2e-10 of the score, about as much as the `f32` in which it is reported for rows of hundreds of entries.
const LEAST_TRUSTED_SHARE: f64 = 1e-6;

/// One sparse row, laid out so that any coordinate is found at once. Its size follows the values, not the dimensions.
#[derive(Default)]
pub(crate) struct SparseLookup {
    low: Vec<f32>,
    high: FxHashMap<u32, f32>,
}

impl SparseLookup {
    #[inline]
    fn set(&mut self, index: usize, value: f32) {
        if index >= LOW_INDICES {
            self.high.insert(index as u32, value);
            return;
        }
        if index >= self.low.len() {
            self.low.resize(index + 1, 0.0);
        }
        self.low[index] = value;
    }

    #[inline]
    fn get(&self, index: u32) -> f32 {
        self.low
            .get(index as usize)
            .or_else(|| self.high.get(&index))
            .copied()
            .unwrap_or(0.0)
    }

    /// Forgets the row, which has these rising indices.
    #[inline]
    fn clear(&mut self, indices: &[u32]) {
        for &index in indices.iter().take_while(|&&index| (index as usize) < LOW_INDICES) {
            self.low[index as usize] = 0.0;
        }
        self.high.clear();
    }
}

/// Measures from one vector to many. What it returns is a *score*: the squared distance, or the negated dot product.
pub(crate) struct Scorer<'a> {
    from: Row<'a>,
    distance: Distance,
    lookup: &'a mut SparseLookup,
    /// The squared length of `from`, if it is sparse.
    squares: f64,
}

impl<'a> Scorer<'a> {
    /// `lookup` is a buffer that all scorers leave as they found it.
    #[inline]
    pub fn new(from: Row<'a>, distance: Distance, lookup: &'a mut SparseLookup) -> Scorer<'a> {
        let mut squares = 0.0;
        if let Row::Sparse(..) = from {
            from.for_each(|index, value| {
                lookup.set(index, value as f32);
                squares += value * value;
            });
        }
        Scorer {
            from,
            distance,
            lookup,
            squares,
        }
    }

    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, to: Row<'_>) -> f64 {
        let score = match (self.from, to) {
            (Row::Bytes(a), Row::Bytes(b)) if self.distance != Distance::DotProduct => {
                squared_distance_of_bytes(simd, a, b)
            }
            (Row::Bytes(a), Row::Bytes(b)) => self.dense(simd, a, b),
            (Row::Floats(a), Row::Floats(b)) => self.dense(simd, a, b),
            (Row::Floats(a), Row::Bytes(b)) | (Row::Bytes(b), Row::Floats(a)) => self.dense(simd, a, b),
            (_, Row::Sparse(indices, values)) => self.sparse(indices, values),
            _ => unreachable!("prepared vectors are all dense or all sparse, and never doubles"),
        };
        // Between unit vectors, the score is twice the cosine distance. A vector of zeros should score 2, like one at a
        // right angle, but gives 1, or 0 with another such. Only those scores are worth the test for zeros.
        let may_be_zero =
            self.distance == Distance::Cosine && (score == 0.0 || (score - 1.0).abs() < UNIT_LENGTH_MARGIN);
        if may_be_zero && (self.from.is_zero() || to.is_zero()) {
            2.0
        } else {
            score
        }
    }

    #[inline(always)]
    fn dense<S: Simd, A: Element, B: Element>(&self, simd: S, a: &[A], b: &[B]) -> f64 {
        match self.distance {
            // Subtracting from 0, unlike negating, never gives −0.
            Distance::DotProduct => 0.0 - compare::<S, A, B, true>(simd, a, b),
            _ => compare::<S, A, B, false>(simd, a, b),
        }
    }

    /// The squared gaps where the other row has entries, plus the squares of `from` elsewhere. Equal rows give exactly
    /// 0.
    #[inline]
    fn sparse(&self, indices: &[u32], values: &[f32]) -> f64 {
        let mut gaps = 0.0;
        let mut shared_squares = 0.0;
        for (&index, &value) in indices.iter().zip(values) {
            let own = f64::from(self.lookup.get(index));
            gaps += (own - f64::from(value)) * (own - f64::from(value));
            shared_squares += own * own;
        }
        let score = gaps + (self.squares - shared_squares);
        if score >= LEAST_TRUSTED_SHARE * self.squares {
            score
        } else {
            gaps + self.squares_outside(indices)
        }
    }

    /// The squares of `from` outside these indices, for when a subtraction would lose them beside a huge coordinate.
    #[cold]
    fn squares_outside(&self, indices: &[u32]) -> f64 {
        let mut squares = 0.0;
        self.from.for_each(|index, value| {
            if indices.binary_search(&(index as u32)).is_err() {
                squares += value * value;
            }
        });
        squares
    }

    /// The scores to all of `vectors`.
    pub fn scores(&self, cpu: Cpu, vectors: &Vectors) -> Vec<f64> {
        let mut scores = vec![0.0; vectors.len()];
        dispatch!(cpu.0, simd => for (row, score) in scores.iter_mut().enumerate() {
            *score = self.score(simd, vectors.row(row));
        });
        scores
    }
}

impl Drop for Scorer<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Row::Sparse(indices, _) = self.from {
            self.lookup.clear(indices);
        }
    }
}

impl Distance {
    /// The distance behind a score.
    pub(crate) fn shown(self, score: f64) -> f32 {
        (match self {
            Distance::Euclidean => score.sqrt(),
            Distance::Cosine => score / 2.0,
            Distance::DotProduct => 0.0 - score,
        }) as f32
    }

    /// The score behind a distance.
    pub(crate) fn score_of(self, distance: f64) -> f64 {
        match self {
            Distance::Euclidean => distance * distance,
            Distance::Cosine => 2.0 * distance,
            Distance::DotProduct => -distance,
        }
    }

    /// Whether one distance is at least as near as another.
    pub(crate) fn is_within(self, distance: f32, other: f32) -> bool {
        match self {
            Distance::DotProduct => distance >= other,
            _ => distance <= other,
        }
    }
}

/// Starts to fetch every cache line of a row. The last byte is added because a row may begin in the middle of a line.
#[inline(always)]
pub(crate) fn prefetch_row(row: Row<'_>) {
    let bytes = row.bytes();
    bytes.iter().step_by(64).chain(bytes.last()).for_each(prefetch);
}
