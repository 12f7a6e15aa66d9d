//! TiMBL's spellings of the library's options. Case does not matter in any of them.

use std::ops::RangeInclusive;

use crate::{Algorithm, Decay, FeatureOrder, Metric, Normalisation, Weighting};
use nimbl_storage::timbl::General;

/// What follows the global metric in `-m`: other metrics for runs of features, counted from 1.
pub type MetricExceptions = Vec<(RangeInclusive<usize>, Metric)>;

/// TiMBL numbers these from 0.
pub const ALGORITHMS: [Algorithm; 5] = [
    Algorithm::Ib1,
    Algorithm::IgTree,
    Algorithm::Tribl,
    Algorithm::Ib2,
    Algorithm::Tribl2,
];
/// And these, which also have a short name and a letter for the order.
pub const WEIGHTINGS: [(&str, &str, Weighting); 6] = [
    ("nw", "d", Weighting::None),
    ("gr", "g", Weighting::GainRatio),
    ("ig", "i", Weighting::InfoGain),
    ("x2", "x", Weighting::ChiSquared),
    ("sv", "s", Weighting::SharedVariance),
    ("sd", "sd", Weighting::StandardDeviation),
];

pub fn algorithm(text: &str) -> Option<Algorithm> {
    let numbered = text
        .parse()
        .ok()
        .and_then(|number: usize| ALGORITHMS.get(number).copied());
    numbered
        .or(text.eq_ignore_ascii_case("ig").then_some(Algorithm::IgTree))
        .or(text.parse().ok())
}

pub fn weighting(text: &str) -> Option<Weighting> {
    let mut numbered = WEIGHTINGS.into_iter().zip(0..);
    numbered
        .find(|((name, ..), number)| text.eq_ignore_ascii_case(name) || text == number.to_string())
        .map(|((.., weighting), _)| weighting)
}

/// Each metric's letters, and its long name.
pub const METRICS: [(&str, &str, Metric); 11] = [
    ("O", "overlap", Metric::Overlap),
    ("M", "valuediff", Metric::Mvdm),
    ("J", "jeffreydiv", Metric::Jeffrey),
    ("S", "jsdiv", Metric::JensenShannon),
    ("N", "numeric", Metric::Numeric),
    ("E", "euclidean", Metric::Euclidean),
    ("L", "levenshtein", Metric::Edit),
    ("DC", "dice", Metric::Dice),
    ("C", "cosine", Metric::Cosine),
    ("D", "dotproduct", Metric::DotProduct),
    ("I", "ignore", Metric::Ignore),
];

fn metric(name: &str) -> Option<Metric> {
    let named = |(letters, long, _): &&(&str, &str, Metric)| {
        name.eq_ignore_ascii_case(letters) || name.eq_ignore_ascii_case(long)
    };
    METRICS.iter().find(named).map(|&(.., metric)| metric)
}

pub fn metrics(text: &str) -> Option<(Metric, MetricExceptions)> {
    let mut groups = text.split(':');
    let global = metric(groups.next()?)?;
    let mut exceptions = Vec::new();
    for group in groups.filter(|group| !group.is_empty()) {
        let (name, list) = group.split_at(group.find(|letter: char| letter.is_ascii_digit())?);
        for run in list.split(',') {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let run = first.parse().ok()?..=last.parse().ok()?;
            exceptions.push((
                Some(run).filter(|run| *run.start() >= 1 && !run.is_empty())?,
                metric(name)?,
            ));
        }
    }
    Some((global, exceptions))
}

pub fn decay(text: &str) -> Option<Decay> {
    match text.to_ascii_lowercase().as_str() {
        "z" | "zero" => Some(Decay::None),
        "id" | "invdist" => Some(Decay::Inverse),
        "il" | "invlinear" => Some(Decay::Linear),
        other => {
            let numbers = other
                .strip_prefix("expdecay")
                .or(other.strip_prefix("ed"))?
                .trim_start_matches(':');
            let (alpha, beta) = if numbers.is_empty() {
                ("1", "1")
            } else {
                numbers.split_once(':').unwrap_or((numbers, "1"))
            };
            // TiMBL keeps six digits of each.
            let rounded = |number: &str| General::short(number.parse().ok()?, 6).to_string().parse().ok();
            Some(Decay::Exponential {
                alpha: rounded(alpha)?,
                beta: rounded(beta)?,
            })
        }
    }
}

pub fn order(text: &str) -> Option<FeatureOrder> {
    let by = |letters: &str| {
        let lettered = WEIGHTINGS
            .into_iter()
            .find(|(_, letter, _)| *letter == letters)
            .map(|(.., weighting)| weighting);
        if letters == "1" {
            Some(Weighting::None)
        } else {
            lettered.or_else(|| weighting(letters))
        }
    };
    let text = text.to_ascii_lowercase();
    match (text.strip_suffix('o'), text.strip_suffix("/v"), text.strip_suffix("xe")) {
        (Some(name), ..) => by(name).map(FeatureOrder::By),
        (_, Some(name), _) => by(name).map(FeatureOrder::PerValue),
        (.., Some(name)) => by(name).map(FeatureOrder::TimesSplitInfo),
        _ => (text == "1/s").then_some(FeatureOrder::InverseSplitInfo),
    }
}

pub fn normalisation(text: &str) -> Option<Normalisation> {
    let text = text.to_ascii_lowercase();
    match text.split_once(':').unwrap_or((&text, "1")) {
        ("" | "0" | "probability", _) => Some(Normalisation::Probability),
        ("1" | "addfactor", added) => format!("smoothed:{added}").parse().ok(),
        ("2" | "logprobability", _) => Some(Normalisation::Logarithmic),
        _ => None,
    }
}

pub fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "" | "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}
