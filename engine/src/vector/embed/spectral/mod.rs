//! CNNS's embedding (SVDSA), its clusterer (TSK) and its rule for the size of a bucket.

pub(crate) mod representatives;

use fearless_simd::dispatch;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
use crate::persist::persist_record;
use crate::vector::cluster::points::{Points, Random, k_means, squared_distance};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::{Row, Vectors};
use crate::vector::nearest::scorer::{ScatteredRow, Scorer};
use crate::vector::options::{Distance, IndexOptions};
pub(crate) use representatives::Choice;

/// The most clusters that the spectral embedding can be asked for.
pub(crate) const MAX_CLUSTERS: usize = 256;
/// The most that it finds by itself.
const MAX_FOUND_CLUSTERS: usize = 20;
/// A row's kernel width is the distance to this neighbour.
const WIDTH_RANK: usize = 7;
/// A row keeps its affinities to this many representatives. With all of them, text gives an almost flat matrix.
const KEPT_AFFINITIES: usize = 64;
const USUAL_DIMENSIONS: usize = 32;
/// With fewer distinct rows than this, all are representatives.
const FEW_ROWS: usize = 32;
/// The ranks among which the bucket limit looks for a gap.
const GAP_RANKS: std::ops::RangeInclusive<usize> = 8..=256;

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
    libm::exp(-(squared_distance / (width * other_width)).min(600.0))
}

/// One function embeds stored rows and queries alike, which is the Nyström extension.
#[derive(Clone)]
pub(crate) struct Spectral {
    representatives: Vectors,
    /// The same by column, if they are sparse.
    postings: Option<Postings>,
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

/// What the analysis of the training rows gave.
pub(crate) struct Analysis {
    pub embedding: Spectral,
    pub representatives: Choice,
    /// Falling from 1.
    singular_values: Vec<f64>,
}

impl Spectral {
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
        let count = choice.rows.len();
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

        // H* H*' is summed row by row, so the matrix H, as long as the data, is never held.
        let mut gram = DMatrix::<f64>::zeros(count, count);
        let mut sums = vec![0.0; count];
        for rows in training.chunks(4096) {
            let affinities = |scattered: &mut ScatteredRow, &row: &u32| {
                embedding.affinities(vectors.row(row as usize), Cpu::default(), scattered)
            };
            for affinities in rows
                .par_iter()
                .map_init(ScatteredRow::default, affinities)
                .collect::<Vec<_>>()
            {
                let total: f64 = affinities.iter().map(|&(_, affinity)| affinity).sum();
                for &(i, affinity) in &affinities {
                    sums[i] += affinity;
                    let share = affinity / total;
                    let column = &mut gram.as_mut_slice()[i * count..][..count];
                    affinities.iter().for_each(|&(j, other)| column[j] += share * other);
                }
            }
        }
        let scales: Vec<f64> = sums.iter().map(|sum: &f64| 1.0 / sum.max(1e-100).sqrt()).collect();
        let (values, axes) = crate::vector::embed::linear::eigen(DMatrix::from_fn(count, count, |i, j| {
            gram[(i, j)] * scales[i] * scales[j]
        }))?;
        let singular_values: Vec<f64> = values
            .iter()
            .map(|value| value.sqrt())
            .take_while(|&value| value >= 1e-6)
            .collect();
        // Each isolated group has a singular value of 1, and needs a coordinate to itself.
        let isolated = singular_values.iter().filter(|&&value| value > 0.999).count();
        embedding.dimensions = USUAL_DIMENSIONS
            .max(2 * isolated)
            .max(clusters)
            .min(singular_values.len());
        let cells = (0..count).flat_map(|i| (0..embedding.dimensions).map(move |axis| (i, axis)));
        embedding.weights = cells
            .map(|(i, axis)| scales[i] * axes[(i, axis)] / singular_values[axis].sqrt())
            .collect();
        Ok(Analysis {
            embedding,
            representatives: choice,
            singular_values,
        })
    }

    /// The squared distance to each representative. Between sparse rows the floor is near enough, where it is trusted.
    fn distances(&self, row: Row<'_>, cpu: Cpu, scattered: &mut ScatteredRow) -> Vec<f64> {
        let scorer = Scorer::new(row, Distance::Euclidean, scattered);
        let mut distances = Vec::new();
        let Some(postings) = &self.postings else {
            return scorer.scores(cpu, &self.representatives);
        };
        postings.floors(row, 0..self.representatives.len(), &mut distances);
        dispatch!(cpu.0, simd => for (other, distance) in distances.iter_mut().enumerate() {
            if *distance == 0.0 {
                *distance = scorer.score(simd, self.representatives.row(other));
            }
        });
        distances
    }

    /// h(x): the largest affinities, each less nearly all of the smallest of them, so that h fades out smoothly.
    fn affinities(&self, row: Row<'_>, cpu: Cpu, scattered: &mut ScatteredRow) -> Vec<(usize, f64)> {
        let distances = self.distances(row, cpu, scattered);
        let own_width = width(&distances, self.width_rank);
        let mut nearest: Vec<_> = distances
            .iter()
            .zip(self.widths.iter())
            .map(|(distance, width)| distance / width)
            .enumerate()
            .collect();
        let last = nearest.len().min(self.kept_affinities) - 1;
        let farthest = nearest
            .select_nth_unstable_by(last, |a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))
            .1
            .1;
        nearest.truncate(last + 1);
        nearest.sort_unstable_by_key(|&(representative, _)| representative);
        let floor = 0.999 * affinity(farthest, own_width, 1.0);
        nearest
            .iter_mut()
            .for_each(|(_, value)| *value = affinity(*value, own_width, 1.0) - floor);
        nearest
    }

    /// s(x), a unit vector.
    pub fn embed(&self, row: Row<'_>, cpu: Cpu, scattered: &mut ScatteredRow) -> Vec<f32> {
        let affinities = self.affinities(row, cpu, scattered);
        // Far from everything, the affinities are so small that their squares would vanish.
        let largest = affinities
            .iter()
            .fold(f64::MIN_POSITIVE, |largest, &(_, affinity)| largest.max(affinity));
        let mut point = vec![0.0; self.dimensions];
        for (representative, affinity) in affinities {
            let weights = &self.weights[representative * self.dimensions..];
            point
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += affinity / largest * weight);
        }
        unit(point.into_iter()).collect()
    }

    pub fn embed_all(&self, vectors: &Vectors) -> Points {
        let points = (0..vectors.len())
            .into_par_iter()
            .map_init(ScatteredRow::default, |scattered, row| {
                self.embed(vectors.row(row), Cpu::default(), scattered)
            });
        Points {
            dimensions: self.dimensions,
            values: points.flatten_iter().collect(),
        }
    }
}

fn unit(values: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f32> {
    let length = values
        .clone()
        .fold(0.0, |sum, value| sum + value * value)
        .sqrt()
        .max(f64::MIN_POSITIVE);
    values.map(move |value| (value / length) as f32)
}

impl Analysis {
    /// The number after which the singular values fall away most, measured from just above 1.
    fn cluster_count(&self) -> usize {
        let gap = |count: usize| (1.001 - self.singular_values[count]) / (1.001 - self.singular_values[count - 1]);
        let counts = 2..self.singular_values.len().min(MAX_FOUND_CLUSTERS + 1);
        counts
            .rev()
            .max_by(|&a, &b| gap(a).total_cmp(&gap(b)))
            .unwrap_or(self.singular_values.len())
    }

    /// TSK: k-means on the representatives, and for every point the label of the nearest. Returns their number too.
    pub fn cluster(&self, points: &Points, clusters: Option<usize>, random: &mut Random) -> (usize, Vec<u32>) {
        let count = clusters
            .unwrap_or_else(|| self.cluster_count())
            .min(self.representatives.rows.len());
        let dimensions = count.min(points.dimensions);
        let leading =
            |point: &[f32]| unit(point[..dimensions].iter().map(|&value| f64::from(value))).collect::<Vec<_>>();
        let values = self
            .representatives
            .rows
            .iter()
            .flat_map(|&row| leading(points.get(row)))
            .collect();
        let representatives = Points { dimensions, values };
        let labels = k_means(&representatives, count, random);
        (
            count,
            points
                .values
                .par_chunks(points.dimensions)
                .map(|point| labels[representatives.nearest(&leading(point)).0 as usize])
                .collect(),
        )
    }

    /// Twice the mean rank at which the distances from a representative make their largest relative jump.
    pub fn bucket_limit(&self, points: &Points) -> usize {
        let gap_rank = |&row: &u32| {
            let mut distances: Vec<f32> = points
                .iter()
                .map(|point| squared_distance(point, points.get(row)))
                .filter(|&distance| distance > 0.0)
                .collect();
            if distances.len() > *GAP_RANKS.end() {
                distances.select_nth_unstable_by(*GAP_RANKS.end(), f32::total_cmp);
                distances.truncate(GAP_RANKS.end() + 1);
            }
            distances.sort_unstable_by(f32::total_cmp);
            let ratio = |rank: usize| distances[rank - 1] / distances[rank];
            GAP_RANKS
                .filter(|&rank| rank < distances.len())
                .min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)))
                .unwrap_or(*GAP_RANKS.start())
        };
        let rows = &self.representatives.rows;
        (2.0 * rows.par_iter().map(gap_rank).sum::<usize>() as f64 / rows.len() as f64).round() as usize
    }

    /// Whether there are too few distinct rows for buckets to mean anything.
    pub fn is_tiny(&self) -> bool {
        self.representatives.rows.len() < FEW_ROWS
    }
}
