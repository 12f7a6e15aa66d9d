//! The options that tuning chooses, as TiMBL's flags.

use nimbl::{Algorithm, Decay, Options, Weighting};

use super::values::METRICS;

/// The flags for the algorithm, k, the weighting, the metrics of `width` features and the decay.
pub fn spell(options: &Options, width: usize) -> String {
    let letters = |metric| METRICS.iter().find(|(.., other)| *other == metric).map_or("", |(letters, ..)| letters);
    let mut metrics = letters(options.metric).to_string();
    for (letters, _, metric) in METRICS.iter().filter(|(.., metric)| *metric != options.metric) {
        let features = (0..width).filter(|&feature| options.metric_of(feature) == *metric);
        let numbers: Vec<_> = features.map(|feature| (feature + 1).to_string()).collect();
        if !numbers.is_empty() {
            metrics += &format!(":{letters}{}", numbers.join(","));
        }
    }
    let algorithm = match options.algorithm {
        Algorithm::Ib1 => "0".to_string(),
        Algorithm::IgTree => "1".to_string(),
        Algorithm::Tribl => format!("2 -q{}", options.tribl_depth),
        Algorithm::Ib2 => format!("3 -b{}", options.bootstrap),
        Algorithm::Tribl2 => "4".to_string(),
    };
    let weighting = match options.weighting {
        Weighting::None => "0",
        Weighting::GainRatio => "1",
        Weighting::InfoGain => "2",
        Weighting::ChiSquared => "3",
        Weighting::SharedVariance => "4",
        Weighting::StandardDeviation => "5",
        Weighting::Given(_) => " WEIGHTS_FILE",
    };
    let decay = match options.decay {
        Decay::None => "Z".to_string(),
        Decay::Inverse => "ID".to_string(),
        Decay::Linear => "IL".to_string(),
        Decay::Exponential { alpha, beta } => format!("ED:{alpha}:{beta}"),
    };
    let exact = if options.exact_match { " +x" } else { "" };
    format!("-a{algorithm} -k{} -w{weighting} -m{metrics} -L{} -d{decay}{exact}", options.k, options.min_frequency)
}
