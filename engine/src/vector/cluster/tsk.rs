//! TSK, the clusterer: representatives, their spectral embedding, and k-means.

use rand::SeedableRng;

use super::points::Random;
use crate::Error;
use crate::base::simd::Cpu;
use crate::error::require;
use crate::vector::data::preparation::Preparation;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear::principal_plane;
use crate::vector::embed::spectral::Spectral;
use crate::vector::options::{Embedding, IndexOptions};
use crate::vector::segment::build::check_size;

/// Renumbers labels below `count` in order of first appearance. Returns how many different ones there are.
fn renumber(labels: &mut [u32], count: usize) -> usize {
    let mut new_labels = vec![None; count];
    let mut used = 0;
    for label in labels {
        let new_label = *new_labels[*label as usize].get_or_insert(used);
        if new_label == used {
            used += 1;
        }
        *label = new_label;
    }
    used as usize
}

/// The clusters of some vectors.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Clustering {
    /// The cluster of each vector. Clusters are numbered from 0 in order of first appearance.
    pub labels: Vec<u32>,
    /// The number of clusters.
    pub clusters: usize,
    /// The rows that represent the data. The first `support_vectors` of them outline it.
    pub representatives: Vec<u32>,
    /// How many of the representatives are support vectors.
    pub support_vectors: usize,
    #[serde(skip)]
    prepared: Vectors,
    /// The two leading coordinates of the embedding that are not constant.
    #[serde(skip)]
    embedded: Vec<[f32; 2]>,
}

impl Clustering {
    /// Clusters the vectors. Unless `options` gives the number of clusters, it is found, from 2 to 20.
    pub fn new(vectors: &Vectors, options: &IndexOptions) -> Result<Clustering, Error> {
        require!(
            options.embedding != Some(Embedding::Linear),
            "clustering uses the spectral embedding; leave the embedding out"
        );
        IndexOptions {
            embedding: Some(Embedding::Spectral),
            ..options.clone()
        }
        .check()?;
        check_size(vectors.len())?;
        let prepared = Preparation::fit(vectors, options, false)?.apply(vectors, false, Cpu::default())?;
        let random = &mut Random::seed_from_u64(options.seed);
        let rows = (0..vectors.len() as u32).collect::<Vec<_>>();
        let analysis = Spectral::fit(&prepared, &rows, options, random)?;
        let distinct = analysis.representatives.rows.len();
        let asked = options.clusters.unwrap_or(1);
        require!(
            asked <= distinct,
            "{asked} clusters were asked for, but only {distinct} distinct rows were found; ask for fewer"
        );

        let points = analysis.embedding.embed_all(&prepared);
        let (count, mut labels) = analysis.cluster(&points, options.clusters, random);
        let clusters = renumber(&mut labels, count);
        let embedded = points
            .iter()
            .map(|point| [1, 2].map(|axis| point.get(axis).copied().unwrap_or(0.0)))
            .collect();
        let choice = analysis.representatives;
        Ok(Clustering {
            labels,
            clusters,
            representatives: choice.rows,
            support_vectors: choice.support_vectors,
            prepared,
            embedded,
        })
    }

    /// A place in the plane for each vector, and what the two axes are: its own coordinates if it has no more than two,
    /// else its principal components, and for sparse rows the spectral embedding.
    pub fn layout(&self) -> Result<(Vec<[f32; 2]>, &'static str), Error> {
        let own = |row| {
            let mut place = [0.0; 2];
            self.prepared
                .row(row)
                .for_each(|axis, value| place[axis] = value as f32);
            place
        };
        Ok(match self.prepared.dimensions() {
            ..=2 => ((0..self.prepared.len()).map(own).collect(), "dimension"),
            _ if self.prepared.is_sparse() => (self.embedded.clone(), "spectral coordinate"),
            _ => (principal_plane(&self.prepared)?, "principal component"),
        })
    }
}
