//! TSVC, self-tuning support vector clustering: a few rows that outline the data.
//!
//! It finds the smallest sphere around a sample of the rows, in the space of the kernel. Each row gets a multiplier,
//! and those with a positive one, the *support vectors*, lie on the sphere or outside it.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{WIDTH_RANK, affinity, width};
use crate::base::simd::Cpu;
use crate::vector::cluster::points::Random;
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::scorer::{Scorer, SparseLookup};
use crate::vector::options::{Distance, Representatives};

/// The most rows among which the choice is made. Time and memory grow with the square of this.
const SAMPLE_ROWS: usize = 2048;
const MAX_REPRESENTATIVES: usize = 512;
/// The bound C on each multiplier.
const MAX_MULTIPLIER: f64 = 0.8;
/// The solver stops when no two rows that could trade weight differ by more than this share in their gradients.
const TOLERANCE: f64 = 0.001;
/// It also stops after this many steps for each row.
const STEPS_PER_ROW: usize = 50;
/// The curvature between two rows is divided by, and is 0 if the kernel cannot tell them apart.
const LEAST_CURVATURE: f64 = 1e-12;

/// The rows that were chosen as representatives.
pub(crate) struct Choice {
    /// Distinct rows, the most outlying first.
    pub rows: Vec<u32>,
    /// How many of the first are support vectors.
    pub support_vectors: usize,
}

/// Chooses among the `candidates`, at least `fewest` if the sample has that many distinct ones.
pub(crate) fn choose(
    vectors: &Vectors,
    candidates: &[u32],
    kind: Representatives,
    fewest: usize,
    random: &mut Random,
) -> Choice {
    let sample = distinct_sample(vectors, candidates, random);
    let multipliers = match kind {
        Representatives::SupportVectors if sample.len() > 1 => solve(&kernel_matrix(&vectors.copy_rows(&sample))),
        _ => vec![0.0; sample.len()],
    };
    let support_vectors = multipliers
        .iter()
        .filter(|&&multiplier| multiplier > 0.0)
        .count()
        .min(MAX_REPRESENTATIVES);
    // The support vectors are topped up with other rows, to a quarter of the sample. A random choice takes half, which
    // is about as many as there would have been support vectors.
    let divisor = if kind == Representatives::Random { 2 } else { 4 };
    let wanted = support_vectors.max(sample.len() / divisor).max(fewest);
    let mut order: Vec<usize> = (0..sample.len()).collect();
    order.sort_by(|&a, &b| multipliers[b].total_cmp(&multipliers[a]));
    order.truncate(wanted.min(MAX_REPRESENTATIVES));
    Choice {
        rows: order.into_iter().map(|place| sample[place]).collect(),
        support_vectors,
    }
}

/// A random sample of the candidates, less those that equal an earlier one.
fn distinct_sample(vectors: &Vectors, candidates: &[u32], random: &mut Random) -> Vec<u32> {
    let mut sample: Vec<u32> = Vec::new();
    for &row in candidates.sample(random, SAMPLE_ROWS) {
        let equals_row = |&other: &u32| vectors.row(other as usize) == vectors.row(row as usize);
        if !sample.iter().any(equals_row) {
            sample.push(row);
        }
    }
    sample
}

/// The squared distances between all pairs.
pub(crate) fn distance_matrix(vectors: &Vectors) -> Vec<Vec<f64>> {
    let from = |lookup: &mut SparseLookup, row| {
        Scorer::new(vectors.row(row), Distance::Euclidean, lookup).scores(Cpu::default(), vectors)
    };
    (0..vectors.len())
        .into_par_iter()
        .map_init(SparseLookup::default, from)
        .collect()
}

/// The affinities between all pairs.
fn kernel_matrix(sample: &Vectors) -> Vec<Vec<f64>> {
    let mut matrix = distance_matrix(sample);
    let widths: Vec<f64> = matrix
        .par_iter()
        .map(|distances| width(distances, WIDTH_RANK))
        .collect();
    matrix.par_iter_mut().zip(&widths).for_each(|(row, &own)| {
        for (cell, &other) in row.iter_mut().zip(&widths) {
            *cell = affinity(*cell, own, other);
        }
    });
    matrix
}

/// Minimises γ'Aγ over 0 ≤ γ ≤ C with Σγ = 1, by moving weight between two rows at a time.
/// The kernel need not be positive semidefinite, so nothing here factorises it.
fn solve(kernel: &[Vec<f64>]) -> Vec<f64> {
    let size = kernel.len();
    let mut multipliers = vec![1.0 / size as f64; size];
    let mut gradient: Vec<f64> = kernel.iter().map(|row| row.iter().sum::<f64>() / size as f64).collect();
    for _ in 0..STEPS_PER_ROW * size {
        let by_gradient = |a: &usize, b: &usize| gradient[*a].total_cmp(&gradient[*b]);
        let gaining = (0..size)
            .filter(|&row| multipliers[row] < MAX_MULTIPLIER)
            .min_by(by_gradient);
        let losing = (0..size).filter(|&row| multipliers[row] > 0.0).max_by(by_gradient);
        let (Some(gaining), Some(losing)) = (gaining, losing) else {
            break;
        };
        let gap = gradient[losing] - gradient[gaining];
        let is_worth_a_step = gap > TOLERANCE * gradient[losing];
        if !is_worth_a_step {
            break;
        }
        // The step goes to the minimum along this pair, or until one of the two multipliers reaches its bound.
        let curvature = (2.0 - 2.0 * kernel[gaining][losing]).max(LEAST_CURVATURE);
        let step = (gap / curvature)
            .min(multipliers[losing])
            .min(MAX_MULTIPLIER - multipliers[gaining]);
        multipliers[gaining] += step;
        multipliers[losing] -= step;
        for (slope, (gain, loss)) in gradient.iter_mut().zip(kernel[gaining].iter().zip(&kernel[losing])) {
            *slope += step * (gain - loss);
        }
    }
    multipliers
}
