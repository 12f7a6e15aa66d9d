//! Options as TiMBL's flags.

use crate::{Algorithm, Decay, FeatureOrder, Hint, Options, Weighting};

use super::values::{ALGORITHMS, METRICS, WEIGHTINGS};

/// The flags for a model of `width` features. Given weights and a given order have none.
pub fn flags_for(options: &Options, width: usize) -> String {
    let letters = |metric| {
        METRICS
            .iter()
            .find(|(.., other)| *other == metric)
            .map_or("", |(letters, ..)| letters)
    };
    let mut metrics = letters(options.metric).to_string();
    for (letters, _, metric) in METRICS.iter().filter(|(.., metric)| *metric != options.metric) {
        let features = (0..width).filter(|&feature| options.metric_of(feature) == *metric);
        let numbers: Vec<_> = features.map(|feature| (feature + 1).to_string()).collect();
        if !numbers.is_empty() {
            metrics += &format!(":{letters}{}", numbers.join(","));
        }
    }
    let algorithm = ALGORITHMS
        .iter()
        .position(|&other| other == options.algorithm)
        .unwrap_or(0);
    let number_of = |weighting: &Weighting| WEIGHTINGS.iter().position(|(.., other)| other == weighting);
    let weighting = number_of(&options.weighting).map_or(" WEIGHTS_FILE".into(), |number| number.to_string());
    let ordered = |by: &Weighting, suffix| {
        let (short, letter, _) = WEIGHTINGS[number_of(by)?];
        let name = match (suffix, letter) {
            ("O", "g" | "i" | "x" | "s") => short,
            ("/V" | "xE", "d") => "1",
            _ => letter,
        };
        Some(format!("--Treeorder={}{suffix}", name.to_uppercase()))
    };
    let decay = match options.decay {
        Decay::None => "Z".to_string(),
        Decay::Inverse => "ID".to_string(),
        Decay::Linear => "IL".to_string(),
        Decay::Exponential { alpha, beta } => format!("ED:{alpha}:{beta}"),
        unknown_to_timbl => unknown_to_timbl.to_string(),
    };
    let usual = format!(
        "-a{algorithm} -k{} -w{weighting} -m{metrics} -L{} -d{decay}",
        options.k, options.min_frequency
    );
    let others = [
        (options.algorithm == Algorithm::Tribl).then(|| format!("-q{}", options.tribl_depth)),
        (options.algorithm == Algorithm::Ib2).then(|| format!("-b{}", options.bootstrap)),
        (options.algorithm == Algorithm::IgTree && options.node_counts).then(|| "+D".into()),
        options.exact_match.then(|| "+x".into()),
        (options.bins != Options::default().bins).then(|| format!("-B{}", options.bins)),
        options.tie_seed.map(|seed| format!("-R{seed}")),
        options.diversify.then(|| "--Diversify".into()),
        options.feature_limit.map(|limit| format!("--limit={limit}")),
        match &options.feature_order {
            FeatureOrder::By(by) => ordered(by, "O"),
            FeatureOrder::PerValue(by) => ordered(by, "/V"),
            FeatureOrder::TimesSplitInfo(by) => ordered(by, "xE"),
            FeatureOrder::InverseSplitInfo => Some("--Treeorder=1/S".into()),
            _ => None,
        },
    ];
    others
        .into_iter()
        .flatten()
        .fold(usual, |flags, flag| flags + " " + &flag)
}

/// The flag of TiMBL that a hint stands for, if it is about one of TiMBL's files.
pub fn flag_of(hint: &Hint) -> Option<&'static str> {
    match hint {
        Hint::DataFormat => Some("-F"),
        Hint::FieldLength => Some("-l"),
        Hint::DeclaredFeatures => Some("-N"),
        Hint::ClassField => Some("-T"),
        Hint::ExemplarWeights => Some("-s"),
        Hint::Hashed => Some("+H"),
        Hint::Occurrences => Some("--occurrences"),
        _ => None,
    }
}
