//! What changes in a model when one instance is taken out of it.
//!
//! A weight then depends only on the instance's value and class, so it is worked out once for each such pair. Only the
//! instance's own values get another class distribution, so the rest of the model stands as it is.

use rayon::prelude::*;

use super::sums::{Sums, with_one_changed};
use crate::data::spelling::numerals::power_of_two_below;
use crate::symbolic::options::Weighting;
use crate::symbolic::search::query::{EncodedQuery, HeldOut, HeldOutValue};
use crate::symbolic::statistics::contingency::{Contingency, chi_squared_terms, plogp};
use crate::symbolic::statistics::feature::Feature;
use crate::symbolic::statistics::numbers::{Numbers, bin_sizes, standard_deviation};
use crate::symbolic::statistics::profiles::{NO_PROFILE, shares_of};
use crate::symbolic::statistics::value_class_counts::ValueClassCounts;
use crate::symbolic::statistics::{FeatureStatistics, diversify};
use crate::symbolic::store::instance_model::InstanceModel;

/// For each level, the effect of removing an instance with each pair of value and class.
pub(crate) struct HeldOutEffects {
    levels: Vec<Level>,
    sloppy: bool,
}

struct Level {
    counts: Contingency,
    /// The weight that remains, for each cell of `counts`.
    weights: Vec<f64>,
    /// The range that remains without each of the two extreme values.
    narrowed: Vec<(u32, f64)>,
}

impl HeldOutEffects {
    pub fn new(model: &InstanceModel, value_counts: &[ValueClassCounts], sloppy: bool) -> HeldOutEffects {
        let class_counts = &model.basis.statistics.class_counts;
        let entropies = entropies_less_one(class_counts.iter().copied(), model.basis.statistics.total - 1);
        let analysis = RemovalAnalysis {
            model,
            entropies: &entropies,
        };
        let level = |feature: &Feature| {
            let counts = value_counts[feature.column].contingency();
            if sloppy {
                Level {
                    counts,
                    weights: Vec::new(),
                    narrowed: Vec::new(),
                }
            } else {
                analysis.level(feature, counts)
            }
        };
        HeldOutEffects {
            levels: model.basis.features.par_iter().map(level).collect(),
            sloppy,
        }
    }

    /// The model as it is without one stored instance, which has the query's values and this class.
    pub fn of(&self, query: EncodedQuery<'_>, class: u32) -> HeldOut {
        let basis = &query.model.basis;
        let trie = &query.model.segments[0].trie;
        let (_, leaf) = trie.descend(trie.root(), query.values, query.values.len());
        let emptied = trie.classes(leaf..leaf + 1).map(|stored| stored.count).eq([1]);
        let mut weights = Vec::with_capacity(query.values.len());
        let mut levels = Vec::with_capacity(query.values.len());
        for ((level, feature), &value) in self.levels.iter().zip(&basis.features).zip(query.values) {
            let cell = level.counts.cell(value, class);
            let frequency = level.counts.frequencies()[value as usize] - 1;
            weights.push(if self.sloppy {
                feature.weight
            } else {
                level.weights[cell]
            });
            let narrowed = level.narrowed.iter().find(|&&(extreme, _)| extreme == value);
            let mut own = HeldOutValue {
                remains: frequency > 0,
                range: narrowed.map_or(feature.numbers.range(), |&(_, range)| range),
                profile: NO_PROFILE,
                ..HeldOutValue::default()
            };
            if feature.metric.compares_classes() && frequency >= basis.options.min_frequency {
                let counts = level.counts.classes_of(value as usize);
                // A value of one class has the same distribution with one instance fewer.
                if self.sloppy || counts.len() == 1 {
                    own.profile = feature.profiles.of_value(value);
                    own.shares.extend_from_slice(feature.profiles.shares(own.profile));
                } else {
                    // The distance cache needs an id for the new distribution. Those past the feature's lines are free.
                    own.profile = (feature.lines + cell) as u32;
                    own.shares.extend(shares_of(less_one(counts, class), frequency));
                }
                own.rough.extend(own.shares.iter().map(|share| share.rough()));
            }
            levels.push(own);
        }
        if basis.options.diversify && !self.sloppy {
            diversify(&mut weights, &basis.options.weighting);
        }
        HeldOut {
            class,
            leaf,
            emptied,
            weights,
            levels,
        }
    }
}

/// Class counts, with one instance of a class taken away.
fn less_one(counts: &[(u32, u32)], lost: u32) -> impl Iterator<Item = (u32, u32)> {
    counts
        .iter()
        .map(move |&(class, count)| (class, count - u32::from(class == lost)))
}

/// Works out the effects for one feature after another.
struct RemovalAnalysis<'a> {
    model: &'a InstanceModel,
    /// Minus the entropy of the classes, less one instance of each.
    entropies: &'a [f64],
}

impl RemovalAnalysis<'_> {
    fn level(&self, feature: &Feature, counts: Contingency) -> Level {
        let by_deviation = self.model.basis.options.weighting == Weighting::StandardDeviation;
        if !feature.metric.is_numeric() && !by_deviation {
            return Level {
                weights: self.weights(feature, &counts),
                counts,
                narrowed: Vec::new(),
            };
        }
        let numbers: Vec<f64> = if feature.metric.is_numeric() {
            // A deviation is in the unit in which the numbers were given.
            let factor = feature.numbers.origin.factor();
            feature.numbers.of_value.iter().map(|number| number / factor).collect()
        } else {
            Numbers::parse(&self.model.basis.vocabulary.features[feature.column], true).unwrap_or_default()
        };
        let sorted = Numbers::sort(&numbers, counts.frequencies());
        let range_of = |ids: &[u32]| match ids {
            [low, .., high] => numbers[*high as usize] - numbers[*low as usize],
            _ => 0.0,
        };
        let mut narrowed = Vec::new();
        for (&extreme, others) in [sorted.split_first(), sorted.split_last()].into_iter().flatten() {
            if counts.frequencies()[extreme as usize] == 1 {
                narrowed.push((extreme, range_of(others)));
            }
        }
        let weights = if by_deviation {
            deviations(&counts, &numbers, &sorted)
        } else {
            self.binned_weights(feature, &counts, &sorted)
        };
        Level {
            counts,
            weights,
            narrowed,
        }
    }

    /// A value that occurs once takes its place in the sorted list with it, which moves the edges of the bins.
    /// The outcome is as if its bin had been one larger, so there is one layout for each bin besides the usual one.
    fn binned_weights(&self, feature: &Feature, counts: &Contingency, sorted: &[u32]) -> Vec<f64> {
        let mut weights = vec![0.0; counts.cells()];
        let mut assign = |sizes: &[usize], values: &mut dyn Iterator<Item = u32>| {
            let mut values = values.peekable();
            if values.peek().is_some() {
                let (bins, bin_of) = counts.binned(sorted, sizes);
                let of_bins = self.weights(feature, &bins);
                for value in values {
                    for &(class, _) in counts.classes_of(value as usize) {
                        weights[counts.cell(value, class)] = of_bins[bins.cell(bin_of[value as usize], class)];
                    }
                }
            }
        };
        let sizes_for = |values| bin_sizes(values, &self.model.basis.options, feature.column);
        assign(&sizes_for(sorted.len()), &mut (0..feature.values as u32));
        let mut sizes = sizes_for(sorted.len().saturating_sub(1));
        let mut start = 0;
        for bin in 0..sizes.len() {
            sizes[bin] += 1;
            let alone = sorted[start..start + sizes[bin]]
                .iter()
                .filter(|&&value| counts.frequencies()[value as usize] == 1);
            assign(&sizes, &mut alone.copied());
            sizes[bin] -= 1;
            start += sizes[bin];
        }
        weights
    }

    /// The weight that remains after one instance leaves each cell.
    fn weights(&self, feature: &Feature, counts: &Contingency) -> Vec<f64> {
        let weighting = &self.model.basis.options.weighting;
        let total = self.model.basis.statistics.total - 1;
        let cells = (0..counts.frequencies().len())
            .flat_map(|value| counts.classes_of(value).iter().map(move |&(class, _)| (value, class)));
        let weight = |statistics: FeatureStatistics| statistics.weight(weighting, feature.column);
        match weighting {
            Weighting::GainRatio | Weighting::InfoGain => {
                let remaining = remaining_entropies(counts, total);
                let split = entropies_less_one(counts.frequencies().iter().copied(), total);
                let gains = cells.zip(remaining).map(|((value, class), remaining)| {
                    FeatureStatistics::default().with_gains(
                        self.entropies[class as usize].abs(),
                        remaining.abs(),
                        0.0 - split[value],
                        feature.metric.is_numeric(),
                    )
                });
                gains.map(weight).collect()
            }
            Weighting::ChiSquared | Weighting::SharedVariance => {
                let class_counts = &self.model.basis.statistics.class_counts;
                let classes = class_counts.iter().filter(|&&count| count > 0).count();
                let values = counts.values_present();
                let without = |((value, class), chi_squared): ((usize, u32), f64)| {
                    let classes_left = classes - usize::from(class_counts[class as usize] == 1);
                    let values_left = values - usize::from(counts.frequencies()[value] == 1);
                    weight(FeatureStatistics::default().with_chi_squared(
                        chi_squared,
                        classes_left.min(values_left),
                        total,
                    ))
                };
                cells
                    .zip(remaining_chi_squared(counts, class_counts, total))
                    .map(without)
                    .collect()
            }
            _ => vec![weight(FeatureStatistics::default()); counts.cells()],
        }
    }
}

/// The conditional entropy, but for its sign, after one instance leaves each cell.
fn remaining_entropies(counts: &Contingency, total: u32) -> Vec<f64> {
    let term = |negative_entropy: f64, frequency: u32| -negative_entropy * f64::from(frequency) / f64::from(total);
    let mut terms = Vec::new();
    let mut changes = Vec::new();
    for (value, &frequency) in counts.frequencies().iter().enumerate() {
        let classes = counts.classes_of(value).iter().map(|&(_, count)| count);
        terms.push(term(
            classes.clone().fold(0.0, |sum, count| sum + plogp(count, frequency)),
            frequency,
        ));
        let rest = frequency.saturating_sub(1);
        changes.extend(
            entropies_less_one(classes, rest)
                .into_iter()
                .map(|entropy| (value, term(entropy, rest))),
        );
    }
    with_one_changed(&terms, &changes)
}

/// Σ p·lg p over the counts' shares of `total`, with each count in turn one less.
fn entropies_less_one(counts: impl Iterator<Item = u32> + Clone, total: u32) -> Vec<f64> {
    let terms: Vec<_> = counts.clone().map(|count| plogp(count, total)).collect();
    let changes: Vec<_> = counts
        .map(|count| plogp(count.saturating_sub(1), total))
        .enumerate()
        .collect();
    with_one_changed(&terms, &changes)
}

/// Chi-squared after one instance leaves each cell.
fn remaining_chi_squared(counts: &Contingency, class_counts: &[u32], total: u32) -> Vec<f64> {
    // Every term depends on the class that loses the instance, so each class has its own pass.
    let of_class = |lost: u32| {
        let mut class_counts = class_counts.to_vec();
        class_counts[lost as usize] -= 1;
        let mut sums = Sums::default();
        for (value, &frequency) in counts.frequencies().iter().enumerate() {
            let classes = counts.classes_of(value);
            let mut changed = sums.unchanged();
            chi_squared_terms(classes.iter().copied(), frequency, &class_counts, total, |term| {
                sums.add(term)
            });
            if classes.iter().any(|&(class, _)| class == lost) {
                chi_squared_terms(less_one(classes, lost), frequency - 1, &class_counts, total, |term| {
                    changed += term
                });
                sums.branch(changed);
            }
        }
        sums.finish().into_iter()
    };
    let mut by_class: Vec<_> = (0..class_counts.len() as u32).into_par_iter().map(of_class).collect();
    let cells = (0..counts.frequencies().len()).flat_map(|value| counts.classes_of(value));
    cells
        .filter_map(|&(class, _)| by_class[class as usize].next())
        .collect()
}

/// The standard deviation of the distinct numbers after one instance leaves each cell.
fn deviations(counts: &Contingency, numbers: &[f64], sorted: &[u32]) -> Vec<f64> {
    let of = |ids: &[u32]| standard_deviation(ids.iter().map(|&id| numbers[id as usize]));
    let whole = of(sorted);
    let size = sorted.len() as f64;
    let mean = sorted.iter().map(|&id| numbers[id as usize]).sum::<f64>() / size;
    let mut weights = vec![whole; counts.cells()];
    for (place, &value) in sorted.iter().enumerate() {
        // A value that occurs again stays among the distinct numbers.
        if counts.frequencies()[value as usize] > 1 {
            continue;
        }
        let offset = numbers[value as usize] - mean;
        weights[counts.cell(value, 0)] = match place {
            // An extreme may hold nearly all of the variance, and then subtracting its share would leave only noise.
            0 => of(&sorted[1..]),
            _ if place + 1 == sorted.len() => of(&sorted[..place]),
            _ => {
                let unit = power_of_two_below(whole);
                let whole = whole / unit;
                let offset = offset / unit;
                ((whole * whole - offset * offset / (size - 1.0)) * size / (size - 1.0)).sqrt() * unit
            }
        };
    }
    weights
}
