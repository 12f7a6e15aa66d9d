//! Distances, straight from their definitions.

use std::collections::BTreeSet;

use nimbl::{Metric, Options};

use super::EPSILON;
use super::statistics::{Feature, lg};

/// The distance between two rows; under the dot product, its negation.
pub fn distance(features: &[Feature], query: &[String], stored: &[String], options: &Options) -> f64 {
    let terms = |a: &[String], b: &[String]| -> Vec<f64> {
        let number = |text: &String| text.parse().unwrap_or(0.0);
        features
            .iter()
            .map(|feature| number(&a[feature.column]) * number(&b[feature.column]) * feature.weight)
            .collect()
    };
    let product = |a, b| terms(a, b).iter().fold(0.0, |sum, term| sum + term);
    match options.metric {
        Metric::DotProduct => {
            let magnitude: f64 = terms(query, stored).iter().map(|term| term.abs()).sum();
            let cancels = product(query, stored).abs() <= (features.len() + 5) as f64 * EPSILON * magnitude;
            return if cancels { 0.0 } else { 0.0 - product(query, stored) };
        }
        Metric::Cosine => {
            let own = product(query, query);
            let other = product(stored, stored);
            // The squares are first brought near 1 by a power of two, which changes no digit.
            let unit = 2f64.powi(own.max(other).max(f64::MIN_POSITIVE).log2() as i32);
            let mut lengths = ((own / unit) * (other / unit)).sqrt() * unit;
            if options.lenient_numbers || lengths >= 1.0 / 16.0 {
                lengths += EPSILON;
            }
            return if lengths == 0.0 {
                1.0
            } else {
                (1.0 - product(query, stored) / lengths).max(0.0)
            };
        }
        _ => {}
    }
    let mut linear = 0.0;
    let mut squares = 0.0f64;
    for feature in features {
        let delta = delta(feature, &query[feature.column], &stored[feature.column], options);
        match feature.metric {
            Metric::Euclidean => squares += feature.weight * (delta * delta),
            _ => linear += delta * feature.weight,
        }
    }
    linear + squares.sqrt()
}

fn delta(feature: &Feature, a: &str, b: &str, options: &Options) -> f64 {
    let profile = |value| {
        feature
            .profiles
            .get(value)
            .filter(|(frequency, _)| *frequency >= f64::from(options.min_frequency))
    };
    match feature.metric {
        _ if a == b => 0.0,
        Metric::Numeric | Metric::Euclidean => match (a.parse::<f64>(), b.parse::<f64>()) {
            (Ok(a), Ok(b)) => ((a - b) / feature.range).abs(),
            _ => 1.0,
        },
        Metric::Mvdm | Metric::Jeffrey | Metric::JensenShannon => match (profile(a), profile(b)) {
            (Some((_, p)), Some((_, q))) => {
                ((one_side(feature.metric, p, q) + one_side(feature.metric, q, p)) / 2.0).max(0.0)
            }
            _ => 1.0,
        },
        Metric::Edit => edits(&a.chars().collect::<Vec<_>>(), &b.chars().collect::<Vec<_>>()),
        Metric::Dice => {
            let size = if a.chars().count() < 2 || b.chars().count() < 2 {
                1
            } else {
                2
            };
            let grams = |text: &str| {
                text.chars()
                    .collect::<Vec<_>>()
                    .windows(size)
                    .map(<[char]>::to_vec)
                    .collect::<BTreeSet<_>>()
            };
            let a = grams(a);
            let b = grams(b);
            1.0 - (2 * a.intersection(&b).count()) as f64 / (a.len() + b.len()) as f64
        }
        _ => 1.0,
    }
}

fn one_side(metric: Metric, p: &[f64], q: &[f64]) -> f64 {
    p.iter().zip(q).fold(0.0, |sum, (&p, &q)| match metric {
        Metric::Mvdm => sum + (p - q).abs() / 2.0,
        _ if p == 0.0 || q == 0.0 => sum + p,
        Metric::Jeffrey => sum + p * lg(p / q),
        _ => sum + p * lg(2.0 * p / (p + q)),
    })
}

fn edits(a: &[char], b: &[char]) -> f64 {
    let mut costs = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            costs[i][j] = match i.min(j) {
                0 => i.max(j),
                _ => (costs[i - 1][j] + 1)
                    .min(costs[i][j - 1] + 1)
                    .min(costs[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1])),
            };
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                costs[i][j] = costs[i][j].min(costs[i - 2][j - 2] + 1);
            }
        }
    }
    costs[a.len()][b.len()] as f64
}
