//! What an index learns about each column, and multiplies it by.

use super::vectors::{Data, Row, Vectors};
use crate::base::array::Array;
use crate::data::spelling::numerals::power_of_two_below;
use crate::persist::persist_tags;
use crate::vector::options::{Distance, IndexOptions};

/// A column whose mean is this many deviations from 0 would waste too much of single precision.
const LARGE_OFFSET: f64 = 16.0;
/// Single precision ends at 1e-38. Doubles whose largest is below this would lose their smaller differences to that.
const SMALLEST_UNSCALED: f64 = 1e-20;

#[derive(Clone)]
pub(crate) enum Scaling {
    /// The coordinates stay as they are.
    None,
    /// Doubles are brought within single precision: less an `origin`, which may be empty, and times a power of two.
    Shifted { origin: Array<f64>, factor: f64 },
    /// Each column less its mean, and times one over its deviation. A missing value becomes the mean.
    Standardised { means: Array<f64>, factors: Array<f64> },
    /// Each word's count times its weight. The words rise, and any other has a weight of 0.
    TfIdf { words: Array<u32>, weights: Array<f32> },
}

persist_tags! {
    Scaling {
        "none" => None,
        "shifted" => Shifted { "origin" => origin, "factor" => factor },
        "standardised" => Standardised { "means" => means, "factors" => factors },
        "tf-idf" => TfIdf { "words" => words, "weights" => weights },
    }
}

impl Scaling {
    pub fn fit(vectors: &Vectors, options: &IndexOptions) -> Scaling {
        match &vectors.data {
            _ if options.tf_idf => Scaling::tf_idf(vectors),
            _ if options.standardise => Scaling::standardised(vectors),
            Data::Doubles(values) => Scaling::shifted(vectors, values, options.distance),
            _ => Scaling::None,
        }
    }

    fn tf_idf(vectors: &Vectors) -> Scaling {
        let mut occurrences = Vec::new();
        for row in 0..vectors.len() {
            vectors.row(row).for_each(|word, _| occurrences.push(word as u32));
        }
        occurrences.sort_unstable();
        let by_word = || occurrences.chunk_by(|a, b| a == b);
        let rarity = |rows_with: &[u32]| libm::log(vectors.len() as f64 / rows_with.len() as f64) as f32;
        Scaling::TfIdf {
            words: by_word().map(|rows_with| rows_with[0]).collect(),
            weights: by_word().map(rarity).collect(),
        }
    }

    fn standardised(vectors: &Vectors) -> Scaling {
        let moments = moments(vectors);
        // A factor has the digits of single precision, in which the vectors are kept, but the range of double precision.
        let factor = |&Moments { deviation, .. }: &Moments| {
            let unit = power_of_two_below(deviation);
            if deviation.is_normal() {
                f64::from((unit / deviation) as f32) / unit
            } else {
                0.0
            }
        };
        Scaling::Standardised {
            means: moments.iter().map(|column| column.mean).collect(),
            factors: moments.iter().map(factor).collect(),
        }
    }

    fn shifted(vectors: &Vectors, values: &[f64], distance: Distance) -> Scaling {
        // Whole numbers that will be stored as bytes must stay whole.
        if values.iter().all(|&value| f64::from(value as f32) == value) {
            return Scaling::None;
        }
        // The mean is rounded to about the deviation, since the exact one would give a removed vector away.
        let offset = |Moments { mean, deviation }| {
            let step = power_of_two_below(deviation);
            match deviation {
                _ if mean.abs() <= LARGE_OFFSET * deviation => 0.0,
                0.0 => mean,
                _ => (mean / step).round() * step,
            }
        };
        // Only Euclidean distances stay the same when the origin moves.
        // A single vector would itself become the origin, and so outlast its removal.
        let origin = match distance {
            Distance::Euclidean if vectors.len() > 1 => moments(vectors).into_iter().map(offset).collect(),
            _ => Array::default(),
        };
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let factor = if largest < SMALLEST_UNSCALED {
            1.0 / power_of_two_below(largest)
        } else {
            1.0
        };
        if origin.is_empty() && factor == 1.0 {
            return Scaling::None;
        }
        Scaling::Shifted { origin, factor }
    }

    /// Whether it sums up the vectors so closely that a removed one could be worked out from it.
    pub fn has_statistics(&self) -> bool {
        matches!(self, Scaling::Standardised { .. } | Scaling::TfIdf { .. })
    }

    /// Whether a coordinate of 0 becomes something else, so that a sparse row must be written out first.
    pub fn moves_zero(&self) -> bool {
        match self {
            Scaling::Shifted { origin, .. } => !origin.is_empty(),
            Scaling::Standardised { .. } => true,
            Scaling::None | Scaling::TfIdf { .. } => false,
        }
    }

    /// What every distance is multiplied by, without being meant to.
    pub fn common_factor(&self) -> f64 {
        if let Scaling::Shifted { factor, .. } = self {
            *factor
        } else {
            1.0
        }
    }

    /// Appends the scaled entries of a row, each an index and a value.
    pub fn apply(&self, row: Row<'_>, entries: &mut Vec<(usize, f64)>) {
        match self {
            Scaling::None => row.for_each(|index, value| entries.push((index, value))),
            Scaling::Shifted { origin, factor } => row.for_each(|index, value| {
                entries.push((index, (value - origin.get(index).unwrap_or(&0.0)) * factor));
            }),
            Scaling::Standardised { means, factors } => row.for_each(|index, value| {
                entries.push((
                    index,
                    if value.is_nan() {
                        0.0
                    } else {
                        (value - means[index]) * factors[index]
                    },
                ));
            }),
            Scaling::TfIdf { words, weights } => row.for_each(|index, count| {
                if let Ok(place) = words.binary_search(&(index as u32)) {
                    entries.push((index, count * f64::from(weights[place])));
                }
            }),
        }
    }

    /// The coordinate that was scaled to this value. The weight of a word stays, since its row's length is lost.
    pub fn undo(&self, index: usize, value: f64) -> f64 {
        match self {
            Scaling::None | Scaling::TfIdf { .. } => value,
            Scaling::Shifted { origin, factor } => value / factor + origin.get(index).unwrap_or(&0.0),
            Scaling::Standardised { means, factors } if factors[index] == 0.0 => means[index],
            Scaling::Standardised { means, factors } => value / factors[index] + means[index],
        }
    }

    pub fn fits(&self, dimensions: usize) -> bool {
        match self {
            Scaling::None | Scaling::Shifted { .. } => true,
            Scaling::Standardised { means, factors } => means.len() == dimensions && factors.len() == dimensions,
            Scaling::TfIdf { words, weights } => words.len() == weights.len(),
        }
    }
}

/// A column's mean, and its deviation once any NaN is replaced by that mean.
struct Moments {
    mean: f64,
    deviation: f64,
}

fn moments(vectors: &Vectors) -> Vec<Moments> {
    // Each column is summed in a unit of its own size, so that the squares of tiny numbers do not vanish.
    let mut units = vec![0.0; vectors.dimensions()];
    for row in 0..vectors.len() {
        vectors
            .row(row)
            .for_each(|index, value| units[index] = value.abs().max(units[index]));
    }
    let per_unit: Vec<f64> = units
        .into_iter()
        .map(|largest| 1.0 / power_of_two_below(largest))
        .collect();

    // Welford's update, under which a constant column has no deviation at all.
    let mut columns = vec![(0.0, 0.0, 0.0); vectors.dimensions()];
    for row in 0..vectors.len() {
        vectors.row(row).for_each(|index, value| {
            let (count, mean, squares) = &mut columns[index];
            if !value.is_nan() {
                let value = value * per_unit[index];
                let gap = value - *mean;
                *count += 1.0;
                *mean += gap / *count;
                *squares += gap * (value - *mean);
            }
        });
    }
    let finish = |((_, mean, squares), per_unit): ((f64, f64, f64), f64)| Moments {
        mean: mean / per_unit,
        deviation: (squares / vectors.len() as f64).sqrt() / per_unit,
    };
    columns.into_iter().zip(per_unit).map(finish).collect()
}
