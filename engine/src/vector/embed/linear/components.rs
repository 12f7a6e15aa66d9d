//! Principal components, and how many of them keep near vectors in their order.

use nalgebra::{DMatrix, SymmetricEigen};
use rand::RngExt;

use crate::Error;
use crate::vector::cluster::points::Random;

/// Up to this many dimensions the covariance is decomposed whole. Above it, only the leading subspace is.
const WHOLE_UP_TO: usize = 1024;
/// The dimensions of that subspace, and the rounds of power iteration that find it.
const SUBSPACE: usize = 512;
const SUBSPACE_ROUNDS: usize = 3;
/// Dimensions are kept in steps of this many.
pub(crate) const STEP: usize = 32;

/// A projection is tried with this many rows of the sample as queries.
const TRIALS: usize = 200;
/// The nearest rows of each query that it should preserve, by still ranking them among twice as many.
const NEIGHBOURS: usize = 10;
/// It is good enough if it preserves this share of them.
const FIDELITY: f64 = 0.99;
/// Only this many of the nearest rows are ranked again, since the rest hardly ever get to the front.
const RIVALS: usize = 300;

/// The decomposition of a symmetric matrix that has no negative eigenvalue.
pub(crate) struct Eigen {
    /// Falling.
    pub values: Vec<f64>,
    /// A column for each value.
    pub vectors: DMatrix<f64>,
}

pub(crate) fn eigen(matrix: DMatrix<f64>) -> Result<Eigen, Error> {
    let size = matrix.nrows();
    // The shift leaves the eigenvectors as they are, and keeps the iteration from chasing eigenvalues that are all
    // noise.
    let shift = matrix.trace().abs().max(f64::MIN_POSITIVE) * 1e-3 / size as f64;
    let shifted = matrix + DMatrix::identity(size, size) * shift;
    let failure = || Error::data("the analysis of these vectors did not converge; try another seed");
    let eigen = SymmetricEigen::try_new(shifted, f64::EPSILON, 100 * size + 100).ok_or_else(failure)?;
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let unshifted = |&index: &usize| (eigen.eigenvalues[index] - shift).max(0.0);
    Ok(Eigen {
        values: order.iter().map(unshifted).collect(),
        vectors: eigen.eigenvectors.select_columns(&order),
    })
}

/// The principal axes, as rows, of centred vectors that stand in the columns of `sample`.
pub(crate) fn principal_axes(sample: &DMatrix<f32>, random: &mut Random) -> Result<DMatrix<f32>, Error> {
    let axes_of = |sample: &DMatrix<f32>| {
        // Multiplying by a transposed copy is ten times as fast as nalgebra's `tr_mul`.
        let covariance = sample * sample.transpose();
        Ok(eigen(covariance.cast())?.vectors.cast::<f32>().transpose())
    };
    if sample.nrows() <= WHOLE_UP_TO {
        return axes_of(sample);
    }
    let transposed = sample.transpose();
    let mut basis = random_matrix(sample.nrows(), SUBSPACE, random);
    for _ in 0..SUBSPACE_ROUNDS {
        basis = (sample * (&transposed * basis)).qr().q();
    }
    let basis = basis.transpose();
    Ok(axes_of(&(&basis * sample))? * basis)
}

fn random_matrix(rows: usize, columns: usize, random: &mut Random) -> DMatrix<f32> {
    DMatrix::from_fn(rows, columns, |_, _| random.random_range(-1.0..1.0))
}

/// A random rotation. It spreads the variance evenly over the coordinates, so that one step suits them all.
pub(crate) fn rotation(size: usize, random: &mut Random) -> DMatrix<f32> {
    random_matrix(size, size, random).qr().q()
}

/// The fewest of the `axes` that rank each row's neighbours well enough, if `most` of them do.
///
/// The share of the variance is no guide to this: far-apart clusters hold nearly all of it and say nothing of
/// neighbours.
pub(crate) fn sufficient_axes(sample: &DMatrix<f32>, axes: &DMatrix<f32>, most: usize) -> Option<usize> {
    let most = most.min(axes.nrows());
    let rotated = axes.rows(0, most) * sample;
    let trials = TRIALS.min(sample.ncols());
    let squares: Vec<f32> = sample.column_iter().map(|column| column.norm_squared()).collect();
    let products = sample.transpose() * sample.columns(0, trials);
    // For each number of steps, the neighbours that so many axes preserve.
    let mut preserved = vec![0; most / STEP];
    let mut asked = 0;
    for trial in 0..trials {
        let rivals = nearest_rows(sample.ncols(), trial, |row| squares[row] - 2.0 * products[(row, trial)]);
        asked += NEIGHBOURS.min(rivals.len());
        // Rivals are scored as the scan will: by the distance within the kept axes, plus half of their squared length
        // outside them. Each step moves some axes from the outside to the inside.
        let mut scores: Vec<f32> = rivals.iter().map(|&row| 0.5 * squares[row]).collect();
        for (step, preserved) in preserved.iter_mut().enumerate() {
            let coordinates = |row: usize| &rotated.as_slice()[row * most + step * STEP..][..STEP];
            for (score, &row) in scores.iter_mut().zip(&rivals) {
                let pairs = coordinates(row).iter().zip(coordinates(trial));
                *score += pairs.map(|(x, q)| (x - q) * (x - q) - 0.5 * x * x).sum::<f32>();
            }
            *preserved += count_preserved(&scores);
        }
    }
    let is_enough = |&preserved: &usize| preserved as f64 >= FIDELITY * asked as f64;
    preserved.iter().position(is_enough).map(|step| (step + 1) * STEP)
}

/// The [`RIVALS`] rows other than `query` that have the lowest scores, the lowest first.
fn nearest_rows(rows: usize, query: usize, score: impl Fn(usize) -> f32) -> Vec<usize> {
    let by_score = |(a, _): &(f32, usize), (b, _): &(f32, usize)| a.total_cmp(b);
    let others = (0..rows).filter(|&row| row != query);
    let mut scored: Vec<_> = others.map(|row| (score(row), row)).collect();
    if scored.len() > RIVALS {
        scored.select_nth_unstable_by(RIVALS, by_score);
        scored.truncate(RIVALS);
    }
    scored.sort_unstable_by(by_score);
    scored.into_iter().map(|(_, row)| row).collect()
}

/// How many of the first [`NEIGHBOURS`] scores are among twice as many lowest.
fn count_preserved(scores: &[f32]) -> usize {
    let rank = |own: f32| scores.iter().filter(|&&other| other < own).count();
    let neighbours = scores.iter().take(NEIGHBOURS);
    neighbours.filter(|&&own| rank(own) < 2 * NEIGHBOURS).count()
}
