//! Weights and feature order, from dense tables of counts.

use std::collections::HashMap;

use nimbl::{Algorithm, Metric, Options, Weighting};

use super::EPSILON;
use crate::generate::Instance;

pub struct Feature {
    pub column: usize,
    pub metric: Metric,
    pub weight: f64,
    pub range: f64,
    /// Each value's frequency and the probability of each class.
    pub profiles: HashMap<String, (f64, Vec<f64>)>,
    key: f64,
}

impl Feature {
    pub fn forget(&mut self, value: &str) {
        self.profiles.get_mut(value).expect("a known value").0 -= 1.0;
    }
}

pub fn distinct<'a>(strings: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    strings.filter(|string| seen.insert(*string)).cloned().collect()
}

pub fn lg(x: f64) -> f64 {
    if x.abs() < EPSILON { 0.0 } else { x.log2() }
}

fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

fn negative_entropy(counts: &[f64]) -> f64 {
    let total = sum(counts.iter().copied());
    sum(counts.iter().map(|count| count / total * lg(count / total)))
}

/// The features that are not ignored, in feature order.
pub fn features(
    instances: &[Instance],
    history: &[Instance],
    classes: &[String],
    class_counts: &[f64],
    options: &Options,
    order: Option<&[usize]>,
) -> Vec<Feature> {
    let used = (0..history[0].values.len()).filter(|&column| options.metric_of(column) != Metric::Ignore);
    let measure = |column: usize| {
        let mut counts: HashMap<&String, Vec<f64>> = HashMap::new();
        for instance in instances {
            let class = classes
                .iter()
                .position(|class| *class == instance.class)
                .expect("a known class");
            counts
                .entry(&instance.values[column])
                .or_insert_with(|| vec![0.0; classes.len()])[class] += f64::from(instance.count);
        }
        let values = distinct(history.iter().map(|instance| &instance.values[column]));
        let table: Vec<_> = values
            .into_iter()
            .filter_map(|value| Some((counts.remove(&value)?, value)))
            .collect();
        feature(column, &table, class_counts, options)
    };
    let mut features: Vec<_> = used.map(measure).collect();
    match order {
        Some(order) => features.sort_by_key(|feature| order.iter().position(|&column| column == feature.column)),
        None => features.sort_by(|a, b| b.key.total_cmp(&a.key)),
    }
    if options.diversify {
        let least = features.iter().map(|feature| feature.weight).fold(f64::MAX, f64::min);
        let trace = EPSILON * unit(options, features.iter().map(|feature| feature.weight));
        features
            .iter_mut()
            .for_each(|feature| feature.weight = (feature.weight - least) + trace);
    }
    features
}

/// The greatest of the weights, if they are in the unit of the data.
pub fn unit(options: &Options, weights: impl Iterator<Item = f64>) -> f64 {
    let greatest = weights.fold(0.0, f64::max);
    if options.weighting == Weighting::StandardDeviation && greatest > 0.0 {
        greatest
    } else {
        1.0
    }
}

fn feature(column: usize, table: &[(Vec<f64>, String)], class_counts: &[f64], options: &Options) -> Feature {
    let mut numbers: Vec<(f64, &Vec<f64>)> = table
        .iter()
        .filter_map(|(counts, value)| Some((value.parse().ok()?, counts)))
        .collect();
    numbers.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("numbers"));
    let range = numbers.last().map_or(0.0, |last| last.0 - numbers[0].0);
    let metric = match options.metric_of(column) {
        Metric::Numeric | Metric::Euclidean if range == 0.0 && options.metric.is_numeric() => Metric::Overlap,
        Metric::Numeric | Metric::Euclidean if range == 0.0 => options.metric,
        metric => metric,
    };

    let mut rows: Vec<Vec<f64>> = table.iter().map(|(counts, _)| counts.clone()).collect();
    if metric.is_numeric() {
        let add = |rows: Vec<&Vec<f64>>| {
            (0..class_counts.len())
                .map(|class| sum(rows.iter().map(|row| row[class])))
                .collect()
        };
        let mut sorted = numbers.iter().map(|&(_, counts)| counts);
        let size = |bin| numbers.len() / options.bins + usize::from(bin < numbers.len() % options.bins);
        rows = (0..options.bins)
            .map(|bin| add(sorted.by_ref().take(size(bin)).collect()))
            .collect();
        rows.push(add(table
            .iter()
            .filter(|(_, value)| value.parse::<f64>().is_err())
            .map(|(counts, _)| counts)
            .collect()));
        rows.retain(|row| row.iter().any(|&count| count > 0.0));
    }
    let total = sum(class_counts.iter().copied());
    let frequencies = rows.iter().map(|row| sum(row.iter().copied())).collect::<Vec<_>>();
    let split_info = 0.0 - negative_entropy(&frequencies);
    let remaining = sum(rows
        .iter()
        .zip(&frequencies)
        .map(|(row, frequency)| -negative_entropy(row) * frequency / total));
    let flat = split_info.abs() < EPSILON;
    let info_gain = if flat && metric.is_numeric() {
        0.0
    } else {
        (negative_entropy(class_counts).abs() - remaining.abs()).max(0.0)
    };
    let gain_ratio = if flat { 0.0 } else { info_gain / split_info };
    let chi_squared = sum(rows.iter().zip(&frequencies).flat_map(|(row, frequency)| {
        row.iter().zip(class_counts).map(move |(&count, class_count)| {
            let expected = class_count * frequency / total;
            if count == 0.0 {
                expected
            } else {
                (expected - count) * (expected - count) / expected
            }
        })
    }));
    let freedom = (class_counts
        .iter()
        .filter(|&&count| count > 0.0)
        .count()
        .min(rows.len())
        - 1) as f64;
    let size = numbers.len().max(1) as f64;
    let mean = sum(numbers.iter().map(|number| number.0)) / size;

    let weight = match &options.weighting {
        Weighting::None => 1.0,
        Weighting::GainRatio => gain_ratio,
        Weighting::InfoGain => info_gain,
        Weighting::ChiSquared => chi_squared,
        Weighting::SharedVariance if freedom == 0.0 => 0.0,
        Weighting::SharedVariance => chi_squared / (total * freedom),
        Weighting::StandardDeviation => {
            (sum(numbers.iter().map(|number| (number.0 - mean) * (number.0 - mean))) / size).sqrt()
        }
        Weighting::Given(weights) => weights[column],
        other => unimplemented!("the reference lacks {other:?}"),
    };
    let key = match (options.algorithm, &options.weighting) {
        (Algorithm::Ib1 | Algorithm::Ib2, Weighting::Given(_)) => weight / table.len() as f64,
        (Algorithm::Ib1 | Algorithm::Ib2, _) => gain_ratio / table.len() as f64,
        _ => weight,
    };
    let profile = |(counts, value): &(Vec<f64>, String)| {
        let frequency = sum(counts.iter().copied());
        (
            value.clone(),
            (frequency, counts.iter().map(|count| count / frequency).collect()),
        )
    };
    Feature {
        column,
        metric,
        weight,
        range,
        profiles: table.iter().map(profile).collect(),
        key,
    }
}
