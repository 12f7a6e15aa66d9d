//! From vectors to a segment: embed, cluster, cut into buckets, lay out, calibrate.

use rand::SeedableRng;
use rayon::prelude::*;

use super::calibrate::Sample;
use super::calibration::Calibration;
use super::{BucketSpace, Segment};
use crate::Error;
use crate::base::simd::Cpu;
use crate::error::require_data;
use crate::vector::cluster::buckets::{centres, cut};
use crate::vector::cluster::points::{Points, Random, groups};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear;
use crate::vector::embed::linear::{Linear, Projection};
use crate::vector::embed::spectral::Spectral;
use crate::vector::options::{Distance, Embedding, IndexOptions};

/// The most vectors in an index.
const MAX_VECTORS: usize = 2_000_000_000;

pub(crate) fn check_size(vectors: usize) -> Result<(), Error> {
    require_data!(vectors > 0, "there are no vectors; give at least one");
    Error::check_limit("vectors", vectors, MAX_VECTORS)
}

/// An embedding, with every vector embedded.
struct Embedded {
    points: Points,
    map: Map,
}

enum Map {
    /// With the squared length that each vector lost.
    Linear(Projection, Vec<f32>),
    Spectral(Spectral),
}

impl Embedded {
    /// The nearest centre of each of the rows.
    fn assign(&self, rows: &[u32], centres: &Points) -> Vec<u32> {
        match self.map {
            Map::Linear(..) => linear::assign(&self.points, rows, centres),
            Map::Spectral(_) => rows
                .par_iter()
                .map(|&row| centres.nearest(self.points.get(row)).0)
                .collect(),
        }
    }
}

impl Segment {
    /// Indexes prepared vectors under the given ids.
    pub fn train(asked: &IndexOptions, vectors: &Vectors, ids: &[u32], held_out: usize) -> Result<Segment, Error> {
        let mut options = asked.clone();
        let random = &mut Random::seed_from_u64(asked.seed);
        let Sample {
            training,
            held_out,
            queries,
        } = Sample::draw(vectors, held_out, options.seed);
        let training = &training;
        let held_out = &held_out;

        let (embedded, clusters, limit) = match options.embedding {
            Some(Embedding::Spectral) => embed_spectrally(vectors, training, &options, random)?,
            _ => embed_linearly(vectors, training, &options, random)?,
        };
        options.clusters = Some(clusters.len());
        options.bucket_limit = Some(limit);
        let mut buckets = cut(&embedded.points, clusters, limit, options.seed);
        let mut centres = centres(&embedded.points, &buckets);
        admit(&embedded, held_out, &mut buckets, &mut centres, &options);
        let segment = Segment::lay_out(options, embedded, &buckets, centres, vectors, ids);
        let postings = if held_out.is_empty() {
            None
        } else {
            Postings::of(&segment.vectors)
        };
        Segment { postings, ..segment }.calibrated(&vectors.copy_rows(&queries))
    }

    /// The segment with only the ids that `stay`, of which there must be some, in the same buckets. All means are
    /// taken again, so that none gives a removed vector away. A spectral embedding would, and so cannot be thinned.
    pub fn thinned(&self, linear: &Linear, stay: impl Fn(u32) -> bool) -> Segment {
        let members = |bucket| {
            self.rows_of(bucket)
                .filter(|&row| stay(self.ids[row]))
                .map(|row| row as u32)
                .collect()
        };
        let mut buckets: Vec<Vec<u32>> = (0..self.buckets() as u32).map(members).collect();
        buckets.retain(|members| !members.is_empty());
        let random = &mut Random::seed_from_u64(self.options.seed);
        let projection = linear.projection.recentred(&self.vectors, &buckets.concat(), random);
        let (points, dropped) = projection.embed_all(&self.vectors);
        let centres = centres(&points, &buckets);
        let embedded = Embedded {
            points,
            map: Map::Linear(projection, dropped),
        };
        let thinned = Segment::lay_out(
            self.options.clone(),
            embedded,
            &buckets,
            centres,
            &self.vectors,
            &self.ids,
        );
        let removed = self.removed + self.len() - thinned.len();
        Segment {
            calibration: self.calibration.clone(),
            removed,
            ..thinned
        }
    }

    /// A segment of the rows in the buckets, with no calibration yet.
    fn lay_out(
        options: IndexOptions,
        Embedded { points, map }: Embedded,
        buckets: &[Vec<u32>],
        centres: Points,
        vectors: &Vectors,
        ids: &[u32],
    ) -> Segment {
        let space = match map {
            Map::Linear(projection, dropped) => {
                BucketSpace::Linear(Box::new(Linear::new(projection, &points, &dropped, buckets, &centres)))
            }
            Map::Spectral(embedding) => BucketSpace::Spectral {
                embedding: Box::new(embedding),
                centres: centres.values.into(),
            },
        };
        drop(points);
        let order = buckets.concat();
        let mut starts = vec![0];
        buckets
            .iter()
            .for_each(|members| starts.push(starts[starts.len() - 1] + members.len() as u32));
        Segment {
            options,
            vectors: vectors.copy_rows(&order),
            ids: order.iter().map(|&row| ids[row as usize]).collect(),
            starts: starts.into(),
            space,
            postings: None,
            calibration: Calibration::default(),
            removed: 0,
            cpu: Cpu::default(),
        }
    }
}

/// Puts rows in their nearest buckets. Only a bucket that they overfill is cut again and gets new centres.
fn admit(
    embedded: &Embedded,
    rows: &[u32],
    buckets: &mut Vec<Vec<u32>>,
    all_centres: &mut Points,
    options: &IndexOptions,
) {
    rows.iter()
        .zip(embedded.assign(rows, all_centres))
        .for_each(|(&row, bucket)| buckets[bucket as usize].push(row));
    let limit = options.bucket_limit.unwrap_or(usize::MAX);
    let fits = |members: &Vec<u32>| (1..=limit).contains(&members.len());
    let kept: Vec<u32> = (0..buckets.len() as u32)
        .filter(|&bucket| fits(&buckets[bucket as usize]))
        .collect();
    let pieces = cut(
        &embedded.points,
        buckets.extract_if(.., |members| !fits(members)).collect(),
        limit,
        options.seed,
    );
    *all_centres = all_centres.select(&kept);
    all_centres.values.extend(centres(&embedded.points, &pieces).values);
    buckets.extend(pieces);
    buckets.iter_mut().for_each(|members| members.sort_unstable());
}

/// The embedding, the training rows of each cluster, and the bucket limit.
type Clustered = (Embedded, Vec<Vec<u32>>, usize);

fn embed_spectrally(
    vectors: &Vectors,
    training: &[u32],
    options: &IndexOptions,
    random: &mut Random,
) -> Result<Clustered, Error> {
    let analysis = Spectral::fit(vectors, training, options, random)?;
    let points = analysis.embedding.embed_all(vectors);
    let (clusters, limit) = if analysis.is_tiny() {
        (vec![training.to_vec()], MAX_VECTORS)
    } else {
        let (count, labels) = analysis.cluster(&points, options.clusters, random);
        let labels: Vec<u32> = training.iter().map(|&row| labels[row as usize]).collect();
        (
            groups(training, &labels, count),
            options.bucket_limit.unwrap_or_else(|| analysis.bucket_limit(&points)),
        )
    };
    Ok((
        Embedded {
            points,
            map: Map::Spectral(analysis.embedding),
        },
        clusters,
        options.bucket_limit.unwrap_or(limit),
    ))
}

fn embed_linearly(
    vectors: &Vectors,
    training: &[u32],
    options: &IndexOptions,
    random: &mut Random,
) -> Result<Clustered, Error> {
    let projection = Projection::fit(vectors, training, options.distance == Distance::DotProduct, random)?;
    let (points, dropped) = projection.embed_all(vectors);
    let count = options
        .clusters
        .unwrap_or_else(|| linear::cluster_count(vectors.len()))
        .min(training.len());
    let clusters = groups(training, &linear::cluster(&points, training, count, random), count);
    let limit = options.bucket_limit.unwrap_or((2 * vectors.len() / count).max(256));
    Ok((
        Embedded {
            points,
            map: Map::Linear(projection, dropped),
        },
        clusters,
        limit,
    ))
}
