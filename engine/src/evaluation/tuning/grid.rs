//! The settings that tuning chooses from.

use crate::Error;
use crate::data::dataset::Dataset;
use crate::error::require;
use crate::symbolic::options::{Algorithm, Decay, Metric, Options, Weighting};

/// The values to try for each option. An empty list stands for the usual ones, and a list of one fixes the option.
///
/// The usual grid is paramsearch's: 555 settings for symbolic or mixed data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// Usually none, gain ratio and information gain; for all-numeric data also chi-squared and shared variance.
    pub weightings: Vec<Weighting>,
    /// Usually overlap, MVDM and Jeffrey; for all-numeric data numeric, Euclidean and the dot product.
    pub metrics: Vec<Metric>,
    /// Usually 1 and 2, or only 1 if no value occurs just once. They matter to the metrics that compare classes.
    pub min_frequencies: Vec<u32>,
    /// Usually 1, 3, 5, 7, 9, 11, 15, 19, 25 and 35.
    pub ks: Vec<usize>,
    /// Usually all four. They matter only if k is above 1.
    pub decays: Vec<Decay>,
}

fn or_usual<T: Clone + PartialEq>(given: &[T], usual: &[T]) -> Vec<T> {
    let values = if given.is_empty() { usual } else { given };
    values
        .iter()
        .enumerate()
        .filter(|(place, value)| !values[..*place].contains(value))
        .map(|(_, value)| value.clone())
        .collect()
}

impl Grid {
    /// Every setting, as `base` with those options changed. Those that share a search stand together, and the simpler
    /// come first, so that they win a tie.
    pub(crate) fn settings(&self, base: &Options, dataset: &Dataset) -> Result<Vec<Vec<Options>>, Error> {
        require!(
            base.algorithm != Algorithm::Ib2,
            "IB2 stores other instances for each setting, so it cannot be tuned; tune IB1, and train IB2 with the winner"
        );
        let used = || (0..dataset.width()).filter(|&feature| base.metric_of(feature) != Metric::Ignore);
        let numeric = used().all(|feature| base.metric_of(feature).is_numeric());
        let tree = base.algorithm == Algorithm::IgTree;
        let usual_metrics: &[Metric] = match numeric {
            _ if tree => &[Metric::Overlap],
            // A feature with a metric of its own keeps it, whatever the others have.
            _ if used().all(|feature| base.feature_metrics.contains_key(&feature)) => &[base.metric],
            true if used().any(|feature| base.feature_metrics.contains_key(&feature)) => {
                &[Metric::Numeric, Metric::Euclidean]
            }
            true => &[Metric::Numeric, Metric::Euclidean, Metric::DotProduct],
            false => &[Metric::Overlap, Metric::Mvdm, Metric::Jeffrey],
        };
        let weightings = [
            Weighting::GainRatio,
            Weighting::InfoGain,
            Weighting::None,
            Weighting::ChiSquared,
            Weighting::SharedVariance,
        ];
        let frequencies = if used().any(|feature| dataset.has_unique_value(feature)) {
            &[1, 2][..]
        } else {
            &[1]
        };
        let ks = or_usual(
            &self.ks,
            if tree {
                &[1]
            } else {
                &[1, 3, 5, 7, 9, 11, 15, 19, 25, 35]
            },
        );
        let decays = or_usual(
            &self.decays,
            &[
                Decay::None,
                Decay::Linear,
                Decay::Inverse,
                Decay::Exponential { alpha: 1.0, beta: 1.0 },
            ],
        );

        let mut searches = Vec::new();
        for metric in or_usual(&self.metrics, usual_metrics) {
            let frequencies = or_usual(&self.min_frequencies, frequencies);
            let matters =
                metric.compares_classes() || base.feature_metrics.values().any(|metric| metric.compares_classes());
            for &min_frequency in &frequencies[..if matters { frequencies.len() } else { 1 }] {
                for weighting in or_usual(&self.weightings, &weightings[..if numeric { 5 } else { 3 }]) {
                    let search = Options {
                        metric,
                        min_frequency,
                        weighting,
                        ..base.clone()
                    };
                    let votes = ks.iter().flat_map(|&k| {
                        decays[..if k == 1 { 1 } else { decays.len() }]
                            .iter()
                            .map(move |&decay| (k, decay))
                    });
                    let settings: Vec<_> = votes
                        .map(|(k, decay)| Options {
                            k,
                            decay,
                            ..search.clone()
                        })
                        .collect();
                    settings
                        .iter()
                        .try_for_each(|setting| setting.check_for(&dataset.schema, dataset.width()))?;
                    searches.push(settings);
                }
            }
        }
        Ok(searches)
    }
}
