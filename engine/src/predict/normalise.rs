//! Rescaling and trimming the scores of a prediction. Neither changes its label.

use super::prediction::{ClassScore, Prediction};
use crate::Error;
use crate::symbolic::model::Model;

/// How votes become shares that sum to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Normalisation {
    /// Each score is divided by the sum.
    Probability,
    /// This much is first added to every class of the model, so that none has probability 0.
    Smoothed(f64),
    /// Each score is first replaced by ln(1 + score), which flattens the distribution.
    Logarithmic,
}

impl std::str::FromStr for Normalisation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Normalisation, Error> {
        let lower = text.to_ascii_lowercase();
        match (
            lower.as_str(),
            lower.strip_prefix("smoothed:").and_then(|added| added.parse().ok()),
        ) {
            ("probability", _) => Ok(Normalisation::Probability),
            ("logarithmic", _) => Ok(Normalisation::Logarithmic),
            ("smoothed", _) => Ok(Normalisation::Smoothed(1.0)),
            (_, Some(added @ 0.0..=1e30)) => Ok(Normalisation::Smoothed(added)),
            _ => Err(Error::options(format!(
                "{text:?} is no normalisation; use probability, logarithmic or smoothed[:ADDED], adding 0 or more"
            ))),
        }
    }
}

impl Prediction {
    /// Normalises the votes, and then keeps the classes with the `beam` highest distinct scores, as far as asked.
    ///
    /// It needs the whole distribution ([`Distribution::All`](crate::symbolic::Distribution::All)) of a prediction by this model.
    /// Classes with equal scores stay or go together.
    pub fn rescale(&mut self, normalisation: Option<Normalisation>, beam: Option<usize>, model: &Model) {
        if let Some(normalisation) = normalisation {
            self.normalise(normalisation, model);
        }
        if let Some(width) = beam {
            self.keep_beam(width);
        }
    }

    /// Rescales the distribution, the score and so the confidence.
    fn normalise(&mut self, normalisation: Normalisation, model: &Model) {
        if self.distribution.is_empty() {
            return;
        }
        match normalisation {
            Normalisation::Probability => {}
            Normalisation::Logarithmic => {
                for own in &mut self.distribution {
                    own.score = own.score.ln_1p();
                }
            }
            Normalisation::Smoothed(added) => {
                let classes = 0..model.classes().len() as u32;
                let mut all: Vec<_> = classes
                    .map(|class| ClassScore::of(&model.basis().vocabulary.classes, class, added))
                    .collect();
                for own in &self.distribution {
                    if let Some(class) = all.get_mut(own.class.index()) {
                        class.score += own.score;
                    }
                }
                self.distribution = all;
            }
        }
        let sum = self.distribution.iter().fold(0.0, |sum, own| sum + own.score);
        if sum > 0.0 {
            for own in self.distribution.iter_mut() {
                own.score /= sum;
            }
            self.score = self
                .distribution
                .iter()
                .find(|own| own.class == self.class)
                .map_or(0.0, |own| own.score);
            self.total_score = 1.0;
        }
    }

    fn keep_beam(&mut self, width: usize) {
        let mut scores: Vec<f64> = self.distribution.iter().map(|own| own.score).collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores.dedup_by(|lower, higher| *higher - *lower <= f64::EPSILON);
        if let Some(&least) = scores.get(width.saturating_sub(1)) {
            self.distribution.retain(|own| own.score >= least);
        }
    }
}
