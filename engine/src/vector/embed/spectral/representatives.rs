//! TSVC, self-tuning support vector clustering: a few rows that outline the data.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{WIDTH_RANK, affinity, width};
use crate::base::simd::Cpu;
use crate::vector::cluster::points::Random;
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::scorer::{ScatteredRow, Scorer};
use crate::vector::options::{Distance, Representatives};

/// The kernel matrix is square in this.
const SAMPLE: usize = 2048;
const MOST: usize = 512;
/// The bound C on each multiplier.
const CAP: f64 = 0.8;
const TOLERANCE: f64 = 0.001;
const STEPS_PER_ROW: usize = 50;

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
    let drawn: Vec<u32> = candidates.sample(random, SAMPLE).copied().collect();
    let mut sample: Vec<u32> = Vec::new();
    for row in drawn {
        if sample
            .iter()
            .all(|&other| vectors.row(other as usize) != vectors.row(row as usize))
        {
            sample.push(row);
        }
    }
    let multipliers = match kind {
        Representatives::SupportVectors if sample.len() > 1 => solve(&kernel_matrix(&vectors.copy_rows(&sample))),
        _ => vec![0.0; sample.len()],
    };
    let support_vectors = multipliers
        .iter()
        .filter(|&&multiplier| multiplier > 0.0)
        .count()
        .min(MOST);
    // With no support vectors to go by, half the sample is about what they would have been.
    let share = if kind == Representatives::Random { 2 } else { 4 };
    let mut order: Vec<usize> = (0..sample.len()).collect();
    order.sort_by(|&a, &b| multipliers[b].total_cmp(&multipliers[a]));
    order.truncate(support_vectors.max(sample.len() / share).max(fewest).min(MOST));
    Choice {
        rows: order.into_iter().map(|place| sample[place]).collect(),
        support_vectors,
    }
}

/// The squared distances between all pairs.
pub(crate) fn distance_matrix(vectors: &Vectors) -> Vec<Vec<f64>> {
    let from = |scattered: &mut ScatteredRow, row| {
        Scorer::new(vectors.row(row), Distance::Euclidean, scattered).scores(Cpu::default(), vectors)
    };
    (0..vectors.len())
        .into_par_iter()
        .map_init(ScatteredRow::default, from)
        .collect()
}

fn kernel_matrix(sample: &Vectors) -> Vec<Vec<f64>> {
    let mut matrix = distance_matrix(sample);
    let widths: Vec<f64> = matrix
        .par_iter()
        .map(|distances| width(distances, WIDTH_RANK))
        .collect();
    matrix.par_iter_mut().zip(&widths).for_each(|(row, &own)| {
        row.iter_mut()
            .zip(&widths)
            .for_each(|(cell, &other)| *cell = affinity(*cell, own, other));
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
        let gaining = (0..size).filter(|&row| multipliers[row] < CAP).min_by(by_gradient);
        let losing = (0..size).filter(|&row| multipliers[row] > 0.0).max_by(by_gradient);
        let Some((i, j)) = gaining
            .zip(losing)
            .filter(|&(i, j)| gradient[j] - gradient[i] > TOLERANCE * gradient[j])
        else {
            break;
        };
        let step = ((gradient[j] - gradient[i]) / (2.0 - 2.0 * kernel[i][j]).max(1e-12))
            .min(multipliers[j])
            .min(CAP - multipliers[i]);
        multipliers[i] += step;
        multipliers[j] -= step;
        gradient
            .iter_mut()
            .zip(kernel[i].iter().zip(&kernel[j]))
            .for_each(|(slope, (gain, loss))| *slope += step * (gain - loss));
    }
    multipliers
}
