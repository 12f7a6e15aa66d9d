//! Reading and writing the options whose names carry numbers or other options.

use super::{FeatureOrder, Weighting};
use crate::Error;

impl std::str::FromStr for FeatureOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<FeatureOrder, Error> {
        let lower = text.to_ascii_lowercase();
        let by = |name: &str| name.parse().ok().filter(|by| !matches!(by, Weighting::Given(_)));
        let feature = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
        let order = match (
            lower.as_str(),
            lower.strip_suffix("/values"),
            lower.strip_suffix("*split-info"),
        ) {
            ("automatic", ..) => Some(FeatureOrder::Automatic),
            ("columns", ..) => Some(FeatureOrder::By(Weighting::None)),
            ("1/values", ..) => Some(FeatureOrder::PerValue(Weighting::None)),
            ("1/split-info", ..) => Some(FeatureOrder::InverseSplitInfo),
            (_, Some(name), _) => by(name).map(FeatureOrder::PerValue),
            (.., Some(name)) => by(name).map(FeatureOrder::TimesSplitInfo),
            (other, ..) => (by(other).map(FeatureOrder::By)).or_else(|| {
                other
                    .split(',')
                    .map(feature)
                    .collect::<Option<_>>()
                    .map(FeatureOrder::Given)
            }),
        };
        order.ok_or_else(|| {
            Error::options(format!(
                "{text:?} is no feature order; use automatic, columns, WEIGHTING, WEIGHTING/values, \
                 WEIGHTING*split-info, 1/values, 1/split-info, or feature numbers as in 3,1,2"
            ))
        })
    }
}

impl std::fmt::Display for FeatureOrder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            FeatureOrder::Automatic => formatter.write_str("automatic"),
            FeatureOrder::By(Weighting::None) => formatter.write_str("columns"),
            FeatureOrder::By(by) => write!(formatter, "{by}"),
            FeatureOrder::PerValue(Weighting::None) => formatter.write_str("1/values"),
            FeatureOrder::PerValue(by) => write!(formatter, "{by}/values"),
            FeatureOrder::TimesSplitInfo(by) => write!(formatter, "{by}*split-info"),
            FeatureOrder::InverseSplitInfo => formatter.write_str("1/split-info"),
            FeatureOrder::Given(features) => {
                let numbers: Vec<_> = features
                    .iter()
                    .map(|feature| feature.saturating_add(1).to_string())
                    .collect();
                formatter.write_str(&numbers.join(","))
            }
        }
    }
}
