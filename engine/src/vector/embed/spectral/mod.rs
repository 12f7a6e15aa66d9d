//! CNNS's embedding (SVDSA), its clusterer (TSK) and its rule for the size of a bucket.
//!
//! A few hundred rows are chosen to represent the data. A vector x is described by h(x), its *affinities* to them,
//! which fall from 1 to 0 with distance. The leading singular vectors of the normalised matrix H of all training rows'
//! affinities give the axes, and the point s(x) is h(x) along those axes, scaled to unit length. Vectors that are
//! joined by chains of near neighbours get near points, whatever the shape of their cluster.
//!
//! Read `representatives` first. In this file, [`Spectral::fit`] finds the axes and [`Spectral::embed`] applies them.
//! `analysis` then draws the clusters and the size of a bucket from the result.

mod analysis;
pub(crate) mod representatives;

use fearless_simd::dispatch;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::persist::persist_record;
use crate::vector::cluster::points::{Points, Random};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::{Row, Vectors};
use crate::vector::embed::linear::{Eigen, eigen};
use crate::vector::nearest::scorer::{Scorer, SparseLookup};
use crate::vector::options::{Distance, IndexOptions};
use analysis::Analysis;

/// The most clusters that the spectral embedding can be asked for.
pub(crate) const MAX_CLUSTERS: usize = 256;
/// A row's kernel width is the distance to this neighbour.
const WIDTH_RANK: usize = 7;
/// A row keeps its affinities to this many representatives. With all of them, text gives an almost flat matrix.
const KEPT_AFFINITIES: usize = 64;
/// The dimensions of the embedding, unless the data needs more or has fewer.
const USUAL_DIMENSIONS: usize = 32;
/// With fewer distinct rows than this, all are representatives.
const FEW_ROWS: usize = 32;
/// This share of a row's smallest kept affinity is taken off them all, so that an affinity is near 0 when it drops out
/// of the kept ones, and a small move of the row cannot make its point jump. It is below 1 so that some affinity is
/// left even if all are equal.
const FADE: f64 = 0.999;
/// The greatest exponent of the kernel. e⁻⁶⁰⁰ is still an ordinary `f64`, so no affinity is 0.
const MAX_EXPONENT: f64 = 600.0;
/// The least total affinity of a representative, whose root is divided by.
const LEAST_TOTAL_AFFINITY: f64 = 1e-100;
/// Axes with a lower singular value are dropped. Their eigenvalues, below 1e-12, are mostly rounding error.
const LEAST_SINGULAR_VALUE: f64 = 1e-6;
/// A singular value above this counts as 1, which marks a group of rows with no affinity to the others.
const ISOLATED: f64 = 0.999;

/// The distance to the `rank`-th nearest of those that are not at 0, or to the farthest. `distances` are squared.
fn width(distances: &[f64], rank: usize) -> f64 {
    let mut apart: Vec<f64> = distances.iter().copied().filter(|&distance| distance > 0.0).collect();
    let Some(rank) = apart.len().min(rank).checked_sub(1) else {
        return 1.0;
    };
    apart.select_nth_unstable_by(rank, f64::total_cmp).1.sqrt()
}

/// The self-tuning kernel. Its exponential is not the C library's, which may differ between machines.
fn affinity(squared_distance: f64, width: f64, other_width: f64) -> f64 {
    libm::exp(-(squared_distance / (width * other_width)).min(MAX_EXPONENT))
}

/// One function embeds stored rows and queries alike, which is the Nyström extension.
#[derive(Clone)]
pub(crate) struct Spectral {
    representatives: Vectors,
    /// The same by column, if they are sparse.
    postings: Option<Postings>,
    /// The kernel width of each representative.
    widths: Array<f64>,
    /// For each representative, its share in each coordinate.
    weights: Array<f64>,
    pub dimensions: usize,
    /// The constants that it was fitted under, since queries must be embedded as the stored rows were.
    width_rank: usize,
    kept_affinities: usize,
}

persist_record! {
    Spectral {
        "representatives" => representatives,
        "postings" => postings,
        "widths" => widths,
        "weights" => weights,
        "dimensions" => dimensions,
        "width_rank" => width_rank,
        "kept_affinities" => kept_affinities,
    }
}

/// A row's affinity to one representative.
#[derive(Clone, Copy)]
struct Affinity {
    representative: usize,
    value: f64,
}

/// The singular value decomposition of the normalised affinities, on the side of the representatives.
struct Decomposition {
    /// Falling from 1.
    singular_values: Vec<f64>,
    /// A row for each representative, and a column for each singular value.
    axes: DMatrix<f64>,
    /// What each representative's affinities were multiplied by to normalise them.
    scales: Vec<f64>,
}

impl Decomposition {
    /// How many of the axes to keep, if this many clusters are asked for.
    fn dimensions(&self, clusters: usize) -> usize {
        // Each isolated group needs a coordinate to itself, and as many again are left for what lies within the groups.
        let isolated = self.singular_values.iter().filter(|&&value| value > ISOLATED).count();
        let wanted = USUAL_DIMENSIONS.max(2 * isolated).max(clusters);
        wanted.min(self.singular_values.len())
    }

    /// For each representative, its share in each of so many coordinates.
    fn weights(&self, dimensions: usize) -> Array<f64> {
        let mut weights = Vec::with_capacity(self.scales.len() * dimensions);
        for (representative, scale) in self.scales.iter().enumerate() {
            for axis in 0..dimensions {
                weights.push(scale * self.axes[(representative, axis)] / self.singular_values[axis].sqrt());
            }
        }
        weights.into()
    }
}

impl Spectral {
    /// Learns the embedding from the `training` rows.
    pub fn fit(
        vectors: &Vectors,
        training: &[u32],
        options: &IndexOptions,
        random: &mut Random,
    ) -> Result<Analysis, Error> {
        let clusters = options.clusters.unwrap_or(0);
        Error::check_limit("clusters for the spectral embedding", clusters, MAX_CLUSTERS)?;
        let choice = representatives::choose(
            vectors,
            training,
            options.representatives,
            FEW_ROWS.max(2 * clusters),
            random,
        );
        let representatives = vectors.copy_rows(&choice.rows);
        let widths = representatives::distance_matrix(&representatives)
            .iter()
            .map(|distances| width(distances, WIDTH_RANK))
            .collect();
        let postings = Postings::of(&representatives);
        let mut embedding = Spectral {
            representatives,
            postings,
            widths,
            weights: Array::default(),
            dimensions: 0,
            width_rank: WIDTH_RANK,
            kept_affinities: KEPT_AFFINITIES,
        };

        let decomposition = embedding.decompose(vectors, training)?;
        embedding.dimensions = decomposition.dimensions(clusters);
        embedding.weights = decomposition.weights(embedding.dimensions);
        Ok(Analysis {
            embedding,
            representatives: choice,
            singular_values: decomposition.singular_values,
        })
    }

    /// Decomposes H, with each affinity divided by the roots of its row's total and of its representative's.
    ///
    /// H is as long as the data, so it is never held. Its product with its own transpose is summed row by row instead.
    /// That has the same axes, and its eigenvalues are the squares of the singular values.
    fn decompose(&self, vectors: &Vectors, training: &[u32]) -> Result<Decomposition, Error> {
        let count = self.representatives.len();
        let mut gram = DMatrix::<f64>::zeros(count, count);
        let mut totals = vec![0.0f64; count];
        let affinities_of =
            |lookup: &mut SparseLookup, &row: &u32| self.affinities(vectors.row(row as usize), Cpu::default(), lookup);
        for rows in training.chunks(4096) {
            // Affinities are found in parallel but added in order, so that the sums do not depend on the threads.
            let of_rows: Vec<_> = rows.par_iter().map_init(SparseLookup::default, affinities_of).collect();
            for affinities in of_rows {
                let row_total: f64 = affinities.iter().map(|affinity| affinity.value).sum();
                for affinity in &affinities {
                    totals[affinity.representative] += affinity.value;
                    let share = affinity.value / row_total;
                    let column = &mut gram.as_mut_slice()[affinity.representative * count..][..count];
                    for other in &affinities {
                        column[other.representative] += share * other.value;
                    }
                }
            }
        }
        let scales: Vec<f64> = totals
            .iter()
            .map(|total| 1.0 / total.max(LEAST_TOTAL_AFFINITY).sqrt())
            .collect();
        let normalised = DMatrix::from_fn(count, count, |i, j| gram[(i, j)] * scales[i] * scales[j]);
        let Eigen { values, vectors: axes } = eigen(normalised)?;
        let singular_values = values
            .iter()
            .map(|value| value.sqrt())
            .take_while(|&value| value >= LEAST_SINGULAR_VALUE)
            .collect();
        Ok(Decomposition {
            singular_values,
            axes,
            scales,
        })
    }

    /// The squared distance to each representative.
    fn distances(&self, row: Row<'_>, cpu: Cpu, lookup: &mut SparseLookup) -> Vec<f64> {
        let scorer = Scorer::new(row, Distance::Euclidean, lookup);
        let Some(postings) = &self.postings else {
            return scorer.scores(cpu, &self.representatives);
        };
        // The postings' bounds are near enough to serve as distances. Those that are 0 say nothing, and are measured.
        let mut distances = Vec::new();
        postings.lower_bounds(row, 0..self.representatives.len(), &mut distances);
        dispatch!(cpu.0, simd => for (other, distance) in distances.iter_mut().enumerate() {
            if *distance == 0.0 {
                *distance = scorer.score(simd, self.representatives.row(other));
            }
        });
        distances
    }

    /// h(x): a row's largest affinities, by rising representative.
    fn affinities(&self, row: Row<'_>, cpu: Cpu, lookup: &mut SparseLookup) -> Vec<Affinity> {
        let distances = self.distances(row, cpu, lookup);
        let own_width = width(&distances, self.width_rank);
        // Distances divided by the representatives' widths rank as the affinities do, so only the kept ones need an
        // exponential.
        let mut nearest: Vec<(usize, f64)> = distances
            .iter()
            .zip(self.widths.iter())
            .map(|(distance, width)| distance / width)
            .enumerate()
            .collect();
        let last = nearest.len().min(self.kept_affinities) - 1;
        nearest.select_nth_unstable_by(last, |a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        let (_, farthest) = nearest[last];
        nearest.truncate(last + 1);
        nearest.sort_unstable_by_key(|&(representative, _)| representative);

        let floor = FADE * affinity(farthest, own_width, 1.0);
        let faded = |(representative, distance)| Affinity {
            representative,
            value: affinity(distance, own_width, 1.0) - floor,
        };
        nearest.into_iter().map(faded).collect()
    }

    /// s(x), a unit vector.
    pub fn embed(&self, row: Row<'_>, cpu: Cpu, lookup: &mut SparseLookup) -> Vec<f32> {
        let affinities = self.affinities(row, cpu, lookup);
        // Far from everything, the affinities are so small that their squares would vanish.
        let largest = affinities
            .iter()
            .fold(f64::MIN_POSITIVE, |largest, affinity| largest.max(affinity.value));
        let mut point = vec![0.0; self.dimensions];
        for affinity in affinities {
            let share = affinity.value / largest;
            let weights = &self.weights[affinity.representative * self.dimensions..];
            for (sum, weight) in point.iter_mut().zip(weights) {
                *sum += share * weight;
            }
        }
        unit(point.into_iter()).collect()
    }

    pub fn embed_all(&self, vectors: &Vectors) -> Points {
        let points = (0..vectors.len())
            .into_par_iter()
            .map_init(SparseLookup::default, |lookup, row| {
                self.embed(vectors.row(row), Cpu::default(), lookup)
            });
        Points {
            dimensions: self.dimensions,
            values: points.flatten_iter().collect(),
        }
    }
}

/// The vector scaled to a length of 1, unless it is 0.
fn unit(values: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f32> {
    let squares = values.clone().fold(0.0, |sum, value| sum + value * value);
    let length = squares.sqrt().max(f64::MIN_POSITIVE);
    values.map(move |value| (value / length) as f32)
}
