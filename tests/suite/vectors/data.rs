//! Seeded vectors, awkward ones too, and their true neighbours by brute force in double precision.

use nimbl::vectors::{Answers, Distance, IndexOptions, Match, SparseRows, Vectors};
use nimbl_tests::generate::{Random, seeded};
use rand::RngExt;

pub type Points = Vec<Vec<f64>>;

pub const DISTANCES: [Distance; 3] = [Distance::Euclidean, Distance::Cosine, Distance::DotProduct];

pub fn under(distance: Distance) -> IndexOptions {
    IndexOptions {
        distance,
        ..IndexOptions::default()
    }
}

/// The matches of each query, with their ids as text.
pub fn listed(answers: &Answers) -> Vec<Vec<(String, f32)>> {
    let pair = |found: Match<nimbl::vectors::Id<'_>>| (found.id.to_string(), found.distance);
    answers.iter().map(|matches| matches.map(pair).collect()).collect()
}

/// Points with no structure at all.
pub fn gaussian(seed: u64, len: usize, dimensions: usize) -> Points {
    let random = &mut seeded(seed);
    let point = |_| (0..dimensions).map(|_| f64::from(normal(random) as f32)).collect();
    (0..len).map(point).collect()
}

pub fn normal(random: &mut Random) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * random.random::<f64>()).cos()
}

/// Loose clusters near a subspace of `rank` dimensions, in single precision.
pub fn clouds(seed: u64, len: usize, dimensions: usize, rank: usize) -> Points {
    let random = &mut seeded(seed);
    let draw = |random: &mut Random, rows: usize, columns: usize| -> Points {
        (0..rows)
            .map(|_| (0..columns).map(|_| normal(random)).collect())
            .collect()
    };
    let centres = draw(random, 12, rank);
    let basis = draw(random, dimensions, rank);
    let point = |_| {
        let centre = &centres[random.random_range(0..centres.len())];
        let latent: Vec<f64> = centre.iter().map(|centre| 1.5 * centre + normal(random)).collect();
        basis
            .iter()
            .map(|axis| axis.iter().zip(&latent).map(|(a, b)| a * b).sum::<f64>() + 0.1 * normal(random))
            .collect()
    };
    map(&(0..len).map(point).collect(), |_, _, value| value)
}

/// Changes each coordinate, given its row and its axis, and rounds it to single precision.
pub fn map(points: &Points, change: impl Fn(usize, usize, f64) -> f64) -> Points {
    let row = |(row, point): (usize, &Vec<f64>)| {
        point
            .iter()
            .enumerate()
            .map(|(axis, &value)| f64::from(change(row, axis, value) as f32))
            .collect()
    };
    points.iter().enumerate().map(row).collect()
}

/// Word counts of documents on four topics, with each one's topic.
pub fn documents(seed: u64, len: usize) -> (Points, Vec<usize>) {
    let random = &mut seeded(seed);
    let document = |row: usize| {
        let mut counts = vec![0.0; 500];
        for _ in 0..random.random_range(20..60) {
            let word = (random.random::<f64>().powi(2) * 100.0) as usize;
            counts[if random.random_bool(0.5) {
                word
            } else {
                word + 100 * (1 + row % 4)
            }] += 1.0;
        }
        (counts, row % 4)
    };
    (0..len).map(document).unzip()
}

pub fn dense(points: &[Vec<f64>]) -> Vectors {
    Vectors::from_f32(
        points.iter().flatten().map(|&value| value as f32).collect::<Vec<_>>(),
        points[0].len(),
    )
    .unwrap()
}

pub fn sparse(points: &[Vec<f64>]) -> Vectors {
    let mut rows = SparseRows::default();
    points.iter().for_each(|point| {
        rows.push(&mut point.iter().map(|&value| value as f32).enumerate().collect::<Vec<_>>())
            .unwrap()
    });
    rows.finish()
}

/// Lower is nearer.
pub fn true_distance(a: &[f64], b: &[f64], distance: Distance) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    match distance {
        Distance::Euclidean => a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt(),
        Distance::Cosine if dot(a, a) == 0.0 || dot(b, b) == 0.0 => 1.0,
        Distance::Cosine => 1.0 - dot(a, b) / dot(a, a).sqrt() / dot(b, b).sqrt(),
        Distance::DotProduct => -dot(a, b),
        other => unimplemented!("the reference lacks {other:?}"),
    }
}

/// Every query's distance to every point.
pub struct Truth {
    distance: Distance,
    by_id: Points,
    sorted: Points,
    /// The size of the rounding errors of single precision, for each query.
    noise: Vec<f64>,
}

impl Truth {
    pub fn new(points: &[Vec<f64>], queries: &[Vec<f64>], distance: Distance) -> Truth {
        let by_id: Points = queries
            .iter()
            .map(|query| {
                points
                    .iter()
                    .map(|point| true_distance(query, point, distance))
                    .collect()
            })
            .collect();
        let mut sorted = by_id.clone();
        sorted
            .iter_mut()
            .for_each(|distances| distances.sort_unstable_by(f64::total_cmp));
        let noise = |sorted: &Vec<f64>| match distance {
            Distance::Euclidean => 0.0,
            Distance::Cosine => 1e-7,
            Distance::DotProduct => 1e-5 * sorted[sorted.len() / 10].abs().max(sorted[sorted.len() * 9 / 10].abs()),
            other => unimplemented!("the reference lacks {other:?}"),
        };
        Truth {
            distance,
            by_id,
            noise: sorted.iter().map(noise).collect(),
            sorted,
        }
    }

    /// Checks that each answer is min(k, n) distinct ids in order, with their true distances. Returns the recall.
    #[track_caller]
    pub fn recall(&self, answers: &[Vec<Match>], k: usize) -> f64 {
        assert_eq!(answers.len(), self.by_id.len());
        let k = k.min(self.by_id[0].len());
        let mut found = 0;
        let signed = |neighbour: &Match| {
            f64::from(neighbour.distance)
                * if self.distance == Distance::DotProduct {
                    -1.0
                } else {
                    1.0
                }
        };
        for (query, answer) in answers.iter().enumerate() {
            let tolerance = |distance: f64| 2e-5 * distance.abs() + self.noise[query];
            assert_eq!(
                answer
                    .iter()
                    .map(|neighbour| neighbour.id)
                    .collect::<std::collections::HashSet<_>>()
                    .len(),
                k,
                "{answer:?}"
            );
            assert!(answer.len() == k && answer.is_sorted_by_key(signed), "{answer:?}");
            for neighbour in answer {
                let truth = self.by_id[query][neighbour.id as usize];
                let last = self.sorted[query][k - 1];
                assert!(
                    (signed(neighbour) - truth).abs() <= tolerance(truth),
                    "{neighbour:?} of query {query} is at {truth}"
                );
                found += usize::from(truth <= last + tolerance(last) / 10.0);
            }
        }
        found as f64 / (k * answers.len()) as f64
    }
}
