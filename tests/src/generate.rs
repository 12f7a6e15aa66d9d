//! Seeded data and options. Alphabets are small, because ties are where search methods differ.

use nimbl::{Algorithm, Dataset, Decay, Examples, Metric, Options, Rows, Weighting};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The generator of every test. Its stream is the same on all platforms.
pub type Random = ChaCha8Rng;

/// A generator for one case.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// One of the choices.
pub fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices.choose(random).expect("there is a choice").clone()
}

/// A row of features and its class.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The feature values.
    pub values: Vec<String>,
    /// The class.
    pub class: String,
    /// How often it occurs.
    pub count: u32,
    /// Its exemplar weight.
    pub weight: Option<f64>,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    /// Words from an alphabet of this size, the first ones much more often.
    Words(u32),
    /// This many numbers in steps of 0.1, whose sums tie on paper but not in binary.
    Steps(u32),
    /// Numbers that rarely repeat.
    Reals,
    /// As `Steps`, with some missing.
    Gappy(u32),
}

/// The shape of a data set.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The features.
    pub columns: Vec<Column>,
    /// The number of classes.
    pub classes: u32,
}

impl Shape {
    /// A shape that is all symbolic, all numeric or mixed.
    pub fn random(random: &mut Random) -> Shape {
        let numeric_share = pick(random, &[0.0, 0.0, 0.0, 0.4, 1.0]);
        let columns = (0..pick(random, &[1, 2, 3, 4, 5, 7, 12]))
            .map(|_| match random.random_bool(numeric_share) {
                true => pick(
                    random,
                    &[
                        Column::Steps(1),
                        Column::Steps(4),
                        Column::Steps(30),
                        Column::Reals,
                        Column::Gappy(8),
                    ],
                ),
                false => Column::Words(pick(random, &[1, 2, 2, 3, 5, 12, 600])),
            })
            .collect();
        Shape {
            columns,
            classes: pick(random, &[1, 2, 2, 3, 6, 70]),
        }
    }

    /// Instances whose class depends on some features. `reach` above 1 brings values that training has not seen.
    pub fn instances(&self, random: &mut Random, len: usize, reach: f64) -> Vec<Instance> {
        let instance = |_| {
            let mut values = Vec::new();
            let mut signal = 0;
            for (index, &column) in self.columns.iter().enumerate() {
                let position = random.random::<f64>() * reach;
                let (id, value) = match column {
                    Column::Words(size) => {
                        let id = (position.powi(3) * f64::from(size)) as u32;
                        (id, word(id))
                    }
                    Column::Gappy(_) if random.random_bool(0.1) => (0, pick(random, &["NA", "?"]).to_string()),
                    Column::Steps(size) | Column::Gappy(size) => {
                        let id = (position * f64::from(size)) as u32;
                        (id, format!("{:.1}", f64::from(id) / 10.0 - 0.2))
                    }
                    Column::Reals => (
                        (position * 5.0) as u32,
                        format!("{:.5}", position.powi(4) * 300.0 - 7.0),
                    ),
                };
                signal += if index % 2 == 0 { id } else { 0 };
                values.push(value);
            }
            let class = if random.random_bool(0.3) {
                random.random_range(0..self.classes)
            } else {
                signal % self.classes
            };
            Instance {
                values,
                class: format!("C{class}"),
                count: 1,
                weight: None,
            }
        };
        (0..len).map(instance).collect()
    }

    /// IB1 options that suit this shape.
    pub fn options(&self, random: &mut Random) -> Options {
        let symbolic = [
            Metric::Overlap,
            Metric::Overlap,
            Metric::Mvdm,
            Metric::Jeffrey,
            Metric::JensenShannon,
        ];
        let given = (0..self.columns.len())
            .map(|_| pick(random, &[0.0, 0.1, 0.2, 0.3, 1.0, 250.0]))
            .collect();
        let mut options = Options {
            k: pick(random, &[1, 1, 1, 2, 3, 7, 25]),
            metric: pick(random, &symbolic),
            weighting: pick(
                random,
                &[
                    Weighting::None,
                    Weighting::GainRatio,
                    Weighting::GainRatio,
                    Weighting::InfoGain,
                    Weighting::ChiSquared,
                    Weighting::SharedVariance,
                    Weighting::Given(given),
                ],
            ),
            decay: pick(
                random,
                &[
                    Decay::None,
                    Decay::None,
                    Decay::Inverse,
                    Decay::Linear,
                    Decay::Exponential { alpha: 2.0, beta: 1.5 },
                ],
            ),
            min_frequency: pick(random, &[1, 1, 2, 5]),
            exact_match: random.random_bool(0.15),
            bins: pick(random, &[2, 5, 20]),
            segments: pick(random, &[1, 1, 2, 3, 7]),
            ..Options::default()
        };
        for (feature, column) in self.columns.iter().enumerate() {
            if !matches!(column, Column::Words(_)) {
                options.feature_metrics.insert(feature, Metric::Numeric);
            } else if feature > 0 && random.random_bool(0.1) {
                options
                    .feature_metrics
                    .insert(feature, pick(random, &[Metric::Ignore, Metric::Overlap, Metric::Mvdm]));
            }
        }
        options
    }

    /// As [`Shape::options`], with any algorithm, metric and rarely used option.
    pub fn any_options(&self, random: &mut Random) -> Options {
        let mut options = Options {
            algorithm: pick(
                random,
                &[
                    Algorithm::Ib1,
                    Algorithm::Ib1,
                    Algorithm::IgTree,
                    Algorithm::Tribl,
                    Algorithm::Tribl2,
                    Algorithm::Ib2,
                ],
            ),
            tribl_depth: random.random_range(1..=3),
            bootstrap: pick(random, &[1, 20]),
            diversify: random.random_bool(0.1),
            ..self.options(random)
        };
        let all_numeric = self.columns.iter().all(|column| !matches!(column, Column::Words(_)));
        if options.algorithm == Algorithm::IgTree {
            options.k = 1;
            options.decay = Decay::None;
            options.metric = Metric::Overlap;
        } else if all_numeric && random.random_bool(0.7) {
            options.metric = pick(random, &[Metric::Euclidean, Metric::Cosine, Metric::DotProduct]);
            options.feature_metrics.clear();
            if random.random_bool(0.3) {
                options.weighting = Weighting::StandardDeviation;
            }
        } else if random.random_bool(0.3) {
            options.metric = pick(random, &[Metric::Edit, Metric::Dice]);
        } else if random.random_bool(0.5) {
            options
                .feature_metrics
                .values_mut()
                .filter(|metric| **metric == Metric::Numeric)
                .for_each(|metric| *metric = Metric::Euclidean);
        }
        options
    }
}

/// Words of several lengths over few letters, some longer than a dictionary keeps inline.
fn word(id: u32) -> String {
    let digits = format!("{id:o}")
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect::<String>();
    if id % 5 == 4 {
        format!("{digits}-and-more")
    } else {
        digits
    }
}

/// The instances as a training set.
pub fn dataset(instances: &[Instance]) -> Dataset {
    let mut dataset = Dataset::default();
    dataset
        .add(&examples(instances))
        .expect("generated instances are acceptable");
    dataset
}

/// The instances as one batch.
pub fn examples(instances: &[Instance]) -> Examples {
    Examples {
        features: rows(instances),
        classes: Rows::collect(instances.iter().map(|instance| [&instance.class])).expect("rows of one cell"),
        occurrences: instances.iter().map(|instance| instance.count).collect(),
        exemplar_weights: instances.iter().filter_map(|instance| instance.weight).collect(),
    }
}

/// The features of the instances.
pub fn rows(instances: &[Instance]) -> Rows {
    Rows::collect(instances.iter().map(|instance| &instance.values)).expect("rows of one width")
}

/// The instances as a data file.
pub fn file_text(instances: &[Instance], separator: &str) -> String {
    instances
        .iter()
        .map(|instance| format!("{}{separator}{}\n", instance.values.join(separator), instance.class))
        .collect()
}
