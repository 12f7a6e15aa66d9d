//! What a fitted spectral embedding says about the data: its clusters, and how large a bucket should be.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::representatives::Choice;
use super::{FEW_ROWS, Spectral, unit};
use crate::vector::cluster::points::{Points, Random, k_means, squared_distance};

/// The most clusters that are found when no number is asked for.
const MAX_FOUND_CLUSTERS: usize = 20;
/// Singular values are compared by how far they lie below this. It is above 1, so that no such distance is 0.
const ABOVE_SINGULAR_VALUES: f64 = 1.001;
/// The ranks among which the bucket limit looks for a gap.
const GAP_RANKS: RangeInclusive<usize> = 8..=256;

/// What the analysis of the training rows gave.
pub(crate) struct Analysis {
    pub embedding: Spectral,
    pub representatives: Choice,
    /// Falling from 1.
    pub(super) singular_values: Vec<f64>,
}

impl Analysis {
    /// Each cluster gives a singular value near 1, so their number is where the values fall away most steeply.
    fn cluster_count(&self) -> usize {
        let fall = |place: usize| ABOVE_SINGULAR_VALUES - self.singular_values[place];
        let gap = |count: usize| fall(count) / fall(count - 1);
        let counts = 2..self.singular_values.len().min(MAX_FOUND_CLUSTERS + 1);
        // Of equal gaps, `max_by` takes the last, which in reverse is the lowest count.
        counts
            .rev()
            .max_by(|&a, &b| gap(a).total_cmp(&gap(b)))
            .unwrap_or(self.singular_values.len())
    }

    /// TSK: k-means on the representatives, after which each point takes the label of the nearest of them.
    /// Returns the number of clusters, and the labels.
    pub fn cluster(&self, points: &Points, clusters: Option<usize>, random: &mut Random) -> (usize, Vec<u32>) {
        let rows = &self.representatives.rows;
        let count = clusters.unwrap_or_else(|| self.cluster_count()).min(rows.len());
        // As many coordinates as there are clusters tell them apart. The later ones vary within clusters.
        let dimensions = count.min(points.dimensions);
        let leading = |point: &[f32]| -> Vec<f32> {
            let coordinates = point[..dimensions].iter().map(|&value| f64::from(value));
            unit(coordinates).collect()
        };
        let representatives = Points {
            dimensions,
            values: rows.iter().flat_map(|&row| leading(points.get(row))).collect(),
        };
        let representative_labels = k_means(&representatives, count, random);
        let label = |point: &[f32]| representative_labels[representatives.nearest(&leading(point)) as usize];
        let labels = points.values.par_chunks(points.dimensions).map(label).collect();
        (count, labels)
    }

    /// Twice the mean size of the natural neighbourhoods of the representatives.
    pub fn bucket_limit(&self, points: &Points) -> usize {
        let rows = &self.representatives.rows;
        let total: usize = rows.par_iter().map(|&row| gap_rank(points, row)).sum();
        (2.0 * total as f64 / rows.len() as f64).round() as usize
    }

    /// Whether there are too few distinct rows for buckets to mean anything.
    pub fn is_tiny(&self) -> bool {
        self.representatives.rows.len() < FEW_ROWS
    }
}

/// The size of a row's natural neighbourhood: the rank at which the distances from it make their largest relative jump.
fn gap_rank(points: &Points, row: u32) -> usize {
    let last_rank = *GAP_RANKS.end();
    let mut distances: Vec<f32> = points
        .iter()
        .map(|point| squared_distance(point, points.get(row)))
        .filter(|&distance| distance > 0.0)
        .collect();
    if distances.len() > last_rank {
        distances.select_nth_unstable_by(last_rank, f32::total_cmp);
        distances.truncate(last_rank + 1);
    }
    distances.sort_unstable_by(f32::total_cmp);
    let ratio = |rank: usize| distances[rank - 1] / distances[rank];
    GAP_RANKS
        .filter(|&rank| rank < distances.len())
        .min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)))
        .unwrap_or(*GAP_RANKS.start())
}
