//! Embedded vectors, and k-means over them.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// The source of every random choice. Its stream is the same on all platforms.
pub(crate) type Random = ChaCha8Rng;

/// Points of one dimension, one after the other.
#[derive(Clone, Default)]
pub(crate) struct Points {
    pub dimensions: usize,
    pub values: Vec<f32>,
}

impl Points {
    pub fn collect<'a>(dimensions: usize, points: impl IntoIterator<Item = &'a [f32]>) -> Points {
        Points {
            dimensions,
            values: points.into_iter().flatten().copied().collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.dimensions
    }

    #[inline]
    pub fn get(&self, point: u32) -> &[f32] {
        &self.values[point as usize * self.dimensions..][..self.dimensions]
    }

    pub fn iter(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.dimensions)
    }

    pub fn select(&self, points: &[u32]) -> Points {
        Points::collect(self.dimensions, points.iter().map(|&point| self.get(point)))
    }

    /// The mean of some points, of which there must be one.
    pub fn mean(&self, members: &[u32]) -> Vec<f32> {
        let mut sums = vec![0.0; self.dimensions];
        for &member in members {
            for (sum, &value) in sums.iter_mut().zip(self.get(member)) {
                *sum += f64::from(value);
            }
        }
        sums.into_iter()
            .map(|sum| (sum / members.len() as f64) as f32)
            .collect()
    }

    /// The first of the points that are nearest to `other`.
    pub fn nearest(&self, other: &[f32]) -> u32 {
        let mut nearest = 0;
        let mut least = f32::INFINITY;
        for (point, index) in self.iter().zip(0..) {
            let distance = squared_distance(point, other);
            if distance < least {
                nearest = index;
                least = distance;
            }
        }
        nearest
    }
}

/// Summed in eight lanes, which any CPU can vectorise and all round alike.
#[inline]
pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let (a, a_rest) = a.as_chunks::<8>();
    let (b, b_rest) = b.as_chunks::<8>();
    let lanes = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| {
        std::array::from_fn(|lane| sums[lane] + (a[lane] - b[lane]) * (a[lane] - b[lane]))
    });
    lanes
        .into_iter()
        .chain(a_rest.iter().zip(b_rest).map(|(a, b)| (a - b) * (a - b)))
        .sum()
}

/// The members of each of `count` groups, given a label for each member.
pub(crate) fn groups(members: &[u32], labels: &[u32], count: usize) -> Vec<Vec<u32>> {
    let mut groups = vec![Vec::new(); count];
    for (&member, &label) in members.iter().zip(labels) {
        groups[label as usize].push(member);
    }
    groups
}

/// Lloyd's algorithm, until no label changes. `assign` gives each member's nearest centre; the last labels are
/// returned. A centre that loses all its members stays where it is.
pub(crate) fn lloyd(
    points: &Points,
    members: &[u32],
    centres: &mut Points,
    rounds: usize,
    assign: impl Fn(&Points) -> Vec<u32>,
) -> Vec<u32> {
    let mut labels = assign(centres);
    for _ in 1..rounds {
        let groups = groups(members, &labels, centres.len());
        for (centre, group) in centres.values.chunks_exact_mut(points.dimensions).zip(groups) {
            if !group.is_empty() {
                centre.copy_from_slice(&points.mean(&group));
            }
        }
        let previous = labels;
        labels = assign(centres);
        if labels == previous {
            break;
        }
    }
    labels
}

/// [`lloyd`] with exact distances.
pub(crate) fn plain_lloyd(points: &Points, members: &[u32], centres: &mut Points, rounds: usize) -> Vec<u32> {
    lloyd(points, members, centres, rounds, |centres| {
        members
            .iter()
            .map(|&member| centres.nearest(points.get(member)))
            .collect()
    })
}

/// The labels of the best of ten runs of k-means from k-means++ seeds.
pub(crate) fn k_means(points: &Points, count: usize, random: &mut Random) -> Vec<u32> {
    const STARTS: usize = 10;
    const ROUNDS: usize = 300;
    let members: Vec<u32> = (0..points.len() as u32).collect();
    let run = |_| {
        let mut centres = spread_seeds(points, count, random);
        let labels = plain_lloyd(points, &members, &mut centres, ROUNDS);
        let to_centre = |(point, &label)| f64::from(squared_distance(point, centres.get(label)));
        let inertia = points.iter().zip(&labels).map(to_centre).sum();
        Run { labels, inertia }
    };
    let best = (0..STARTS).map(run).min_by(|a, b| a.inertia.total_cmp(&b.inertia));
    best.map(|run| run.labels).unwrap_or_default()
}

/// The outcome of one run of k-means.
struct Run {
    labels: Vec<u32>,
    /// The sum of the squared distances from the points to their centres.
    inertia: f64,
}

/// k-means++: each seed is drawn in proportion to its squared distance from those before it.
fn spread_seeds(points: &Points, count: usize, random: &mut Random) -> Points {
    let mut seeds = vec![random.random_range(0..points.len() as u32)];
    let mut distances = vec![f64::INFINITY; points.len()];
    while seeds.len() < count {
        let last = points.get(seeds[seeds.len() - 1]);
        for (distance, point) in distances.iter_mut().zip(points.iter()) {
            *distance = distance.min(squared_distance(point, last).into());
        }
        seeds.push(draw_weighted(&distances, random) as u32);
    }
    points.select(&seeds)
}

/// A place drawn in proportion to its weight, or the first if all weights are 0.
fn draw_weighted(weights: &[f64], random: &mut Random) -> usize {
    let mut rest = random.random::<f64>() * weights.iter().sum::<f64>();
    for (place, weight) in weights.iter().enumerate() {
        rest -= weight;
        if rest < 0.0 {
            return place;
        }
    }
    0
}
