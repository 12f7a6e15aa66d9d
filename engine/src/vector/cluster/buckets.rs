//! PK-means: cutting clusters into buckets of bounded size, so that none spans two clusters.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::points::{Points, Random, groups, plain_lloyd};

/// The most rounds of 2-means for one split.
const ROUNDS: usize = 25;
/// How far the two first centres lie from the mean, as a share of the way to a random member.
const NUDGE: f32 = 0.01;
/// Past this depth the splits are peeling off outliers one by one, so buckets are halved instead.
const MAX_DEPTH: usize = 64;

/// Splits each cluster by 2-means until no bucket has more than `limit` members. Empty clusters are dropped.
pub(crate) fn cut(points: &Points, clusters: Vec<Vec<u32>>, limit: usize, seed: u64) -> Vec<Vec<u32>> {
    let clusters = clusters.into_par_iter().filter(|members| !members.is_empty());
    clusters
        .flat_map_iter(|members| split(points, members, limit, seed, 0))
        .collect()
}

fn split(points: &Points, members: Vec<u32>, limit: usize, seed: u64, depth: usize) -> Vec<Vec<u32>> {
    if members.len() <= limit {
        return vec![members];
    }
    // A stream for each bucket makes the result independent of which thread gets to it first.
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(u64::from(members[0]) << 32 | members.len() as u64);
    let mean = points.mean(&members);
    let member = points.get(members.choose(&mut random).copied().unwrap_or_default());
    let nudged = |by: f32| {
        mean.iter()
            .zip(member)
            .map(move |(mean, member)| mean + by * (member - mean))
    };
    let mut centres = Points {
        dimensions: points.dimensions,
        values: nudged(NUDGE).chain(nudged(-NUDGE)).collect(),
    };
    let labels = plain_lloyd(points, &members, &mut centres, ROUNDS);
    let mut sides = groups(&members, &labels, 2);
    if sides.iter().any(Vec::is_empty) || depth >= MAX_DEPTH {
        sides = members.chunks(members.len().div_ceil(2)).map(<[u32]>::to_vec).collect();
    }
    sides
        .into_par_iter()
        .flat_map_iter(|side| split(points, side, limit, seed, depth + 1))
        .collect()
}

/// The mean of each bucket.
pub(crate) fn centres(points: &Points, buckets: &[Vec<u32>]) -> Points {
    Points {
        dimensions: points.dimensions,
        values: buckets
            .par_iter()
            .flat_map_iter(|members| points.mean(members))
            .collect(),
    }
}
