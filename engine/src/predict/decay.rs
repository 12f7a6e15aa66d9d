//! How a neighbour's vote falls with its distance.

use serde::{Deserialize, Serialize};

use crate::Error;

/// How a neighbour's vote falls with its distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Decay {
    /// Every neighbour votes 1.
    #[default]
    None,
    /// 1 / distance.
    Inverse,
    /// From 1 at the nearest distance to 0 at the k-th.
    Linear,
    /// exp(−alpha · distance^beta).
    Exponential {
        /// The rate of the fall.
        alpha: f64,
        /// The power of the distance.
        beta: f64,
    },
}

impl std::str::FromStr for Decay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decay, Error> {
        let lower = text.to_ascii_lowercase();
        let mut pieces = lower.split(':');
        let name = pieces.next().unwrap_or_default();
        let numbers: Option<Vec<f64>> = pieces.map(|number| number.parse().ok()).collect();
        match (name, numbers.as_deref()) {
            ("none", Some([])) => Ok(Decay::None),
            ("inverse", Some([])) => Ok(Decay::Inverse),
            ("linear", Some([])) => Ok(Decay::Linear),
            ("exponential", Some([])) => Ok(Decay::Exponential { alpha: 1.0, beta: 1.0 }),
            ("exponential", Some(&[alpha])) => Ok(Decay::Exponential { alpha, beta: 1.0 }),
            ("exponential", Some(&[alpha, beta])) => Ok(Decay::Exponential { alpha, beta }),
            _ => Err(Error::options(format!(
                "{text:?} is no decay; use none, inverse, linear or exponential[:ALPHA[:BETA]]"
            ))),
        }
    }
}

impl std::fmt::Display for Decay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Decay::None => formatter.write_str("none"),
            Decay::Inverse => formatter.write_str("inverse"),
            Decay::Linear => formatter.write_str("linear"),
            Decay::Exponential { alpha, beta: 1.0 } => write!(formatter, "exponential:{alpha}"),
            Decay::Exponential { alpha, beta } => write!(formatter, "exponential:{alpha}:{beta}"),
        }
    }
}
