//! What the scan of points reads: the leaves as bytes, in buckets of near ones.

use rayon::prelude::*;

use super::space::{PointSpace, numbers_of};
use super::trie::Trie;
use crate::base::array::Array;
use crate::base::simd::floats::compare_floats;
use crate::persist::persist_record;
use crate::quantise::Buckets;
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::feature::Feature;

/// The leaves in every bucket but the last.
const BUCKET: usize = 256;
/// The points from which the direction of a cut is judged.
const SAMPLE: usize = 64;

/// The leaves of a trie as points, in buckets of near ones.
#[derive(Clone)]
pub(crate) struct Tiles {
    pub space: PointSpace,
    pub buckets: Buckets,
    /// The members of the buckets.
    pub leaves: Array<u32>,
    /// The [`BUCKET`] that it was built with.
    pub bucket_leaves: usize,
}

persist_record! {
    Tiles {
        "space" => space,
        "buckets" => buckets,
        "leaves" => leaves,
        "bucket_leaves" => bucket_leaves,
    }
}

impl Tiles {
    pub fn build(metric: Metric, features: &[Feature], trie: &Trie) -> Tiles {
        let space = PointSpace::new(metric, features, trie);
        let width = features.len().next_multiple_of(16);
        let mut points = vec![0.0; trie.len() * width];
        let place = |buffer: &mut Vec<f64>, (leaf, out)| {
            space.weigh(metric, numbers_of(features, trie, leaf), buffer);
            space.round(buffer, space.scale, out);
        };
        points
            .par_chunks_mut(width)
            .enumerate()
            .with_min_len(BUCKET)
            .for_each_init(Vec::new, place);
        let point = |leaf: u32| &points[leaf as usize * width..][..width];

        let mut leaves: Vec<_> = (0..trie.len() as u32).map(|leaf| (0.0, leaf)).collect();
        halve(&mut leaves, &point);
        let leaves: Vec<u32> = leaves.into_iter().map(|(_, leaf)| leaf).collect();
        let members: Vec<_> = leaves.chunks(BUCKET).map(<[u32]>::to_vec).collect();
        let mean = |members: &Vec<u32>| {
            let mut mean = vec![0.0; width];
            for &leaf in members {
                for (mean, x) in mean.iter_mut().zip(point(leaf)) {
                    *mean += x / members.len() as f32;
                }
            }
            mean
        };
        let centres: Vec<_> = members.par_iter().map(mean).collect();
        let is_product = metric == Metric::DotProduct;
        let buckets = Buckets::new(
            features.len(),
            is_product,
            &members,
            |leaf| (point(leaf), 0.0),
            |bucket| &centres[bucket],
        );
        Tiles {
            space,
            buckets,
            leaves: leaves.into(),
            bucket_leaves: BUCKET,
        }
    }
}

/// Orders leaves so that each run of [`BUCKET`] lies close together, by cutting across the line between two far points.
/// Each leaf comes with room for its place along that line.
fn halve<'a>(leaves: &mut [(f32, u32)], point: &(impl Fn(u32) -> &'a [f32] + Sync)) {
    if leaves.len() <= BUCKET {
        return;
    }
    let farthest_from = |from: &[f32]| {
        let sample = leaves
            .iter()
            .step_by(leaves.len() / SAMPLE)
            .map(|&(_, leaf)| point(leaf));
        let far = sample
            .map(|other| (compare_floats::<false>(from, other), other))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        far.map_or(point(leaves[0].1), |(_, other)| other)
    };
    let one_end = farthest_from(point(leaves[0].1));
    let line: Vec<f32> = one_end.iter().zip(farthest_from(one_end)).map(|(a, b)| a - b).collect();
    for (place, leaf) in leaves.iter_mut() {
        *place = compare_floats::<true>(point(*leaf), &line) as f32;
    }
    let middle = leaves.len().div_ceil(2 * BUCKET) * BUCKET;
    leaves.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (low, high) = leaves.split_at_mut(middle);
    rayon::join(|| halve(low, point), || halve(high, point));
}
