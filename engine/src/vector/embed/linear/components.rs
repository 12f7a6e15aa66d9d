//! Principal components, and how many of them keep near vectors in their order.

use nalgebra::{DMatrix, SymmetricEigen};
use rand::RngExt;

use crate::Error;
use crate::vector::cluster::points::Random;

/// Up to this many dimensions the covariance is decomposed whole. Above it, only the leading subspace is.
const WHOLE_UP_TO: usize = 1024;
const SUBSPACE: usize = 512;
const SUBSPACE_ROUNDS: usize = 3;
/// Dimensions are kept in steps of this many.
pub(crate) const STEP: usize = 32;

// A projection is good enough if, for this many sample rows, this share of the 10 nearest stays within the first 20.
const TRIALS: usize = 200;
const FIDELITY: f64 = 0.99;
const NEIGHBOURS: usize = 10;
/// Only this many of the nearest are ranked again, since the rest hardly ever get into the first 20.
const RIVALS: usize = 300;

/// The eigenvalues of a symmetric matrix, falling, with their eigenvectors as columns.
pub(crate) fn eigen(matrix: DMatrix<f64>) -> Result<(Vec<f64>, DMatrix<f64>), Error> {
    let size = matrix.nrows();
    // The shift leaves the eigenvectors as they are, and keeps the iteration from chasing eigenvalues that are all noise.
    let shift = matrix.trace().abs().max(f64::MIN_POSITIVE) * 1e-3 / size as f64;
    let shifted = matrix + DMatrix::identity(size, size) * shift;
    let failure = || Error::data("the analysis of these vectors did not converge; try another seed");
    let eigen = SymmetricEigen::try_new(shifted, f64::EPSILON, 100 * size + 100).ok_or_else(failure)?;
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    Ok((
        order
            .iter()
            .map(|&index| (eigen.eigenvalues[index] - shift).max(0.0))
            .collect(),
        eigen.eigenvectors.select_columns(&order),
    ))
}

/// The principal axes, as rows, of centred vectors that stand in the columns of `sample`.
pub(crate) fn principal_axes(sample: &DMatrix<f32>, random: &mut Random) -> Result<DMatrix<f32>, Error> {
    // Multiplying by a transposed copy is ten times as fast as nalgebra's `tr_mul`.
    let axes_of = |sample: &DMatrix<f32>| Ok(eigen((sample * sample.transpose()).cast())?.1.cast::<f32>().transpose());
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
/// The share of the variance is no guide to this: far-apart clusters hold nearly all of it and say nothing of neighbours.
pub(crate) fn sufficient_axes(sample: &DMatrix<f32>, axes: &DMatrix<f32>, most: usize) -> Option<usize> {
    let most = most.min(axes.nrows());
    let rotated = axes.rows(0, most) * sample;
    let trials = TRIALS.min(sample.ncols());
    let squares: Vec<f32> = sample.column_iter().map(|column| column.norm_squared()).collect();
    let products = sample.transpose() * sample.columns(0, trials);
    let mut kept = vec![0; most / STEP];
    let mut asked = 0;
    for trial in 0..trials {
        let mut rivals: Vec<_> = (0..sample.ncols())
            .filter(|&row| row != trial)
            .map(|row| (squares[row] - 2.0 * products[(row, trial)], row))
            .collect();
        if rivals.len() > RIVALS {
            rivals.select_nth_unstable_by(RIVALS, |a, b| a.0.total_cmp(&b.0));
            rivals.truncate(RIVALS);
        }
        rivals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        asked += NEIGHBOURS.min(rivals.len());
        // As the scan will: the distance within the kept axes, plus half of the rival's squared length outside them.
        let mut scores: Vec<f32> = rivals.iter().map(|&(_, row)| 0.5 * squares[row]).collect();
        for (step, kept) in kept.iter_mut().enumerate() {
            let piece = |row: usize| &rotated.as_slice()[row * most + step * STEP..][..STEP];
            for (score, &(_, row)) in scores.iter_mut().zip(&rivals) {
                *score += piece(row)
                    .iter()
                    .zip(piece(trial))
                    .map(|(x, q)| (x - q) * (x - q) - 0.5 * x * x)
                    .sum::<f32>();
            }
            *kept += scores
                .iter()
                .take(NEIGHBOURS)
                .filter(|&own| scores.iter().filter(|&other| other < own).count() < 2 * NEIGHBOURS)
                .count();
        }
    }
    kept.iter()
        .position(|&kept| kept as f64 >= FIDELITY * asked as f64)
        .map(|step| (step + 1) * STEP)
}
