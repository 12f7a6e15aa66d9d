//! From vectors to a segment: embed, cluster, cut into buckets, lay out, calibrate.
//!
//! Some vectors are held out of the first three steps, and are only then put into their nearest buckets. They resemble
//! future queries in that the buckets were not shaped around them, which the calibration needs.

use std::sync::{Arc, OnceLock};

use rand::SeedableRng;
use rayon::prelude::*;

use super::calibrate::Sample;
use super::calibration::{Calibration, ERASED};
use super::catalogue::Catalogued;
use super::{BucketSpace, Segment};
use crate::Error;
use crate::base::array::Array;
use crate::base::simd::Cpu;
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
/// Unless the options give a limit, a bucket of the linear embedding may hold twice the mean of a cluster, or this
/// many.
const LEAST_BUCKET_LIMIT: usize = 256;

pub(crate) fn check_size(vectors: usize) -> Result<(), Error> {
    Error::check_limit("vectors", vectors, MAX_VECTORS)
}

/// An embedding, with every vector embedded.
struct Embedded {
    points: Points,
    map: Map,
}

/// The function that embeds a vector.
enum Map {
    Linear {
        projection: Projection,
        /// The squared length that each vector lost.
        dropped: Vec<f32>,
    },
    Spectral(Spectral),
}

/// The training rows, embedded and clustered.
struct Clustered {
    embedded: Embedded,
    /// The training rows of each cluster.
    clusters: Vec<Vec<u32>>,
    /// The most rows that a bucket may hold.
    bucket_limit: usize,
}

impl Embedded {
    fn linear(projection: Projection, vectors: &Vectors) -> Embedded {
        let (points, dropped) = projection.embed_all(vectors);
        Embedded {
            points,
            map: Map::Linear { projection, dropped },
        }
    }

    /// The nearest centre of each of the rows.
    fn assign(&self, rows: &[u32], centres: &Points) -> Vec<u32> {
        match self.map {
            Map::Linear { .. } => linear::assign(&self.points, rows, centres),
            Map::Spectral(_) => rows
                .par_iter()
                .map(|&row| centres.nearest(self.points.get(row)))
                .collect(),
        }
    }
}

impl Segment {
    /// Indexes one or more vectors. At most `held_out` distinct ones are kept for the calibration.
    pub fn train(asked: &IndexOptions, source: Catalogued, held_out: usize) -> Result<Segment, Error> {
        let vectors = &source.vectors;
        let random = &mut Random::seed_from_u64(asked.seed);
        let sample = Sample::draw(vectors, held_out, asked.seed);
        let Clustered {
            embedded,
            clusters,
            bucket_limit,
        } = match asked.embedding {
            Some(Embedding::Spectral) => cluster_spectrally(vectors, &sample.training, asked, random)?,
            _ => cluster_linearly(vectors, &sample.training, asked, random)?,
        };
        let options = IndexOptions {
            clusters: Some(clusters.len()),
            bucket_limit: Some(bucket_limit),
            ..asked.clone()
        };

        let mut buckets = cut(&embedded.points, clusters, bucket_limit, options.seed);
        let mut centres = centres(&embedded.points, &buckets);
        admit(&embedded, &sample.held_out, &mut buckets, &mut centres, &options);

        let mut segment = Segment::lay_out(options, embedded, &buckets, centres, &source);
        if !sample.held_out.is_empty() {
            segment.postings = Postings::of(&segment.vectors);
        }
        segment.calibrated(&vectors.copy_rows(&sample.queries))
    }

    /// The segment with its hidden rows erased, and the others, of which there must be some, in the same buckets.
    ///
    /// All means are taken again, so that a removed vector cannot be worked out from them. A spectral embedding stores
    /// some of the vectors themselves, so only a `linear` one can be thinned.
    pub fn thinned(&self, linear: &Linear) -> Segment {
        let source = Catalogued::of([self].into_iter(), None);
        let mut buckets = vec![Vec::new(); self.buckets()];
        let mut new_places = vec![ERASED; self.rows.len()];
        let visible = self.rows.iter().filter(|&&row| !self.mask.hides(row as usize));
        for (&row, place) in visible.zip(0..) {
            buckets[self.bucket_of(row)].push(place);
            new_places[self.places[row as usize] as usize] = place;
        }
        let renumbered = |&place: &u32| new_places.get(place as usize).copied().unwrap_or(ERASED);
        let calibration = Calibration {
            neighbours: self.calibration.neighbours.iter().map(renumbered).collect(),
            ..Calibration::clone(&self.calibration)
        };
        buckets.retain(|members| !members.is_empty());
        let random = &mut Random::seed_from_u64(self.options.seed);
        let projection = linear.projection.recentred(&source.vectors, &buckets.concat(), random);
        let embedded = Embedded::linear(projection, &source.vectors);
        let centres = centres(&embedded.points, &buckets);
        Segment {
            calibration: Arc::new(calibration),
            removed: self.removed + self.mask.hidden(),
            ..Segment::lay_out(self.options.clone(), embedded, &buckets, centres, &source)
        }
    }

    /// A segment of the places in the buckets, with no calibration yet.
    fn lay_out(
        options: IndexOptions,
        Embedded { points, map }: Embedded,
        buckets: &[Vec<u32>],
        centres: Points,
        source: &Catalogued,
    ) -> Segment {
        let space = match map {
            Map::Linear { projection, dropped } => {
                BucketSpace::Linear(Arc::new(Linear::new(projection, &points, &dropped, buckets, &centres)))
            }
            Map::Spectral(embedding) => BucketSpace::Spectral {
                embedding: Arc::new(embedding),
                centres: centres.values.into(),
            },
        };
        // The embedded points are freed before the vectors are copied, which lowers the peak of memory.
        drop(points);
        let places = buckets.concat();
        let mut rows = vec![0; places.len()];
        for (&place, row) in places.iter().zip(0..) {
            rows[place as usize] = row;
        }
        let mut segment = Segment {
            options,
            vectors: source.vectors.copy_rows(&places),
            places: places.into(),
            rows: rows.into(),
            catalogue: source.catalogue.clone(),
            starts: starts_of(buckets),
            space,
            longest: Array::default(),
            postings: None,
            calibration: Arc::default(),
            removed: 0,
            mask: Arc::default(),
            sizes: OnceLock::new(),
            depth: OnceLock::new(),
            packed_from: None,
            cpu: Cpu::default(),
        };
        segment.longest = segment.longest_vectors();
        segment
    }

    /// What [`Segment::longest`] should hold.
    pub(super) fn longest_vectors(&self) -> Array<f32> {
        let scale = match &self.space {
            BucketSpace::Linear(linear) if linear.projection.dot_product => f64::from(linear.projection.scale),
            _ => return Array::default(),
        };
        let longest = |bucket| {
            let lengths = self.rows_of(bucket).map(|row| self.vector(row).length_times(scale));
            lengths.fold(0.0, f64::max) as f32
        };
        Vec::from_par_iter((0..self.buckets() as u32).into_par_iter().map(longest)).into()
    }
}

/// Where each bucket starts when they lie end to end, and where the last ends.
pub(super) fn starts_of(buckets: &[Vec<u32>]) -> Array<u32> {
    let mut starts = vec![0];
    let mut end = 0;
    for members in buckets {
        end += members.len() as u32;
        starts.push(end);
    }
    starts.into()
}

/// Puts rows in their nearest buckets. Only a bucket that they overfill is cut again and gets new centres.
fn admit(
    embedded: &Embedded,
    rows: &[u32],
    buckets: &mut Vec<Vec<u32>>,
    all_centres: &mut Points,
    options: &IndexOptions,
) {
    for (&row, bucket) in rows.iter().zip(embedded.assign(rows, all_centres)) {
        buckets[bucket as usize].push(row);
    }
    let limit = options.bucket_limit.unwrap_or(usize::MAX);
    let fits = |members: &Vec<u32>| (1..=limit).contains(&members.len());
    let kept: Vec<u32> = (0..buckets.len() as u32)
        .filter(|&bucket| fits(&buckets[bucket as usize]))
        .collect();
    let misfits = buckets.extract_if(.., |members| !fits(members)).collect();
    let pieces = cut(&embedded.points, misfits, limit, options.seed);

    *all_centres = all_centres.select(&kept);
    all_centres.values.extend(centres(&embedded.points, &pieces).values);
    buckets.extend(pieces);
    for members in buckets {
        members.sort_unstable();
    }
}

fn cluster_spectrally(
    vectors: &Vectors,
    training: &[u32],
    options: &IndexOptions,
    random: &mut Random,
) -> Result<Clustered, Error> {
    let analysis = Spectral::fit(vectors, training, options, random)?;
    let points = analysis.embedding.embed_all(vectors);
    let clusters = if analysis.is_tiny() {
        vec![training.to_vec()]
    } else {
        let (count, labels) = analysis.cluster(&points, options.clusters, random);
        let labels: Vec<u32> = training.iter().map(|&row| labels[row as usize]).collect();
        groups(training, &labels, count)
    };
    let bucket_limit = match options.bucket_limit {
        Some(limit) => limit,
        None if analysis.is_tiny() => MAX_VECTORS,
        None => analysis.bucket_limit(&points),
    };
    let map = Map::Spectral(analysis.embedding);
    Ok(Clustered {
        embedded: Embedded { points, map },
        clusters,
        bucket_limit,
    })
}

fn cluster_linearly(
    vectors: &Vectors,
    training: &[u32],
    options: &IndexOptions,
    random: &mut Random,
) -> Result<Clustered, Error> {
    let projection = Projection::fit(vectors, training, options.distance == Distance::DotProduct, random)?;
    let embedded = Embedded::linear(projection, vectors);
    let count = options
        .clusters
        .unwrap_or_else(|| linear::cluster_count(vectors.len()))
        .min(training.len());
    let labels = linear::cluster(&embedded.points, training, count, random);
    let usual_limit = (2 * vectors.len() / count).max(LEAST_BUCKET_LIMIT);
    Ok(Clustered {
        embedded,
        clusters: groups(training, &labels, count),
        bucket_limit: options.bucket_limit.unwrap_or(usual_limit),
    })
}
