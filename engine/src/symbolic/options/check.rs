//! Which options go together, and with which data.

use super::{Algorithm, Decay, FeatureOrder, Metric, Options, Weighting};
use crate::Error;
use crate::data::schema::Schema;
use crate::error::{require, require_data};

/// The greatest `k`.
const MAX_K: usize = 10_000;
/// The greatest number of features.
pub const MAX_FEATURES: usize = 100_000;
/// The greatest number of segments that training makes.
const MAX_SEGMENTS: usize = 4096;
/// Larger weights could make a distance overflow.
const MAX_WEIGHT: f64 = 1e30;

pub(crate) fn check_k(k: usize) -> Result<(), Error> {
    require!((1..=MAX_K).contains(&k), "k is {k}; choose it from 1 to {MAX_K}");
    Ok(())
}

pub(super) fn check_segments(&segments: &usize) -> Result<(), Error> {
    require!(
        (1..=MAX_SEGMENTS).contains(&segments),
        "{segments} segments were asked for; choose from 1 to {MAX_SEGMENTS}"
    );
    Ok(())
}

pub(super) fn check_decay(decay: &Decay) -> Result<(), Error> {
    if let Decay::Exponential { alpha, beta } = *decay {
        let sound = |number: f64| number.is_finite() && number >= 0.0;
        require!(
            sound(alpha) && sound(beta),
            "exponential decay needs an alpha and a beta of 0 or more"
        );
    }
    Ok(())
}

pub(super) fn check_weighting(weighting: &Weighting) -> Result<(), Error> {
    if let Weighting::Given(weights) = weighting {
        for (weight, number) in weights.iter().zip(1..) {
            require!(
                (0.0..=MAX_WEIGHT).contains(weight),
                "weight number {number} must lie from 0 to {MAX_WEIGHT:e}"
            );
        }
    }
    Ok(())
}

impl Options {
    /// Checks what can be checked before any data is read.
    pub fn check(&self) -> Result<(), Error> {
        self.check_each()?;
        if self.algorithm == Algorithm::IgTree {
            require!(
                self.k == 1 && self.decay == Decay::None && matches!(self.metric, Metric::Overlap | Metric::Ignore),
                "IGTree has no neighbours, so it takes no k, decay or metric; leave them out, or use TRIBL2"
            );
        }
        Ok(())
    }

    /// Checks that a model with the `trained` options still holds what these need.
    pub(crate) fn check_after(&self, trained: &Options, schema: &Schema, features: usize) -> Result<(), Error> {
        let revived = |&feature: &usize| {
            trained.metric_of(feature) == Metric::Ignore && self.metric_of(feature) != Metric::Ignore
        };
        if let Some(column) = (0..features).find(revived).map(|feature| schema.describe(feature)) {
            return Err(Error::options(format!(
                "{column} was ignored in training, so the model cannot use it; train again with it"
            )));
        }
        let ranking = |options: &Options| {
            let kind = |metric: Metric| (metric.is_numeric(), metric == Metric::Ignore);
            let kinds: Vec<_> = (0..features).map(|feature| kind(options.metric_of(feature))).collect();
            (
                options.feature_limit,
                options.algorithm,
                options.weighting.clone(),
                options.feature_order.clone(),
                options.bins,
                kinds,
            )
        };
        require!(
            trained.feature_limit.is_none() || ranking(self) == ranking(trained),
            "the model kept only its best features, and these options could choose others; train it again with them"
        );
        Ok(())
    }

    /// Checks the options against the number of features.
    pub(crate) fn check_for(&self, schema: &Schema, features: usize) -> Result<(), Error> {
        self.check()?;
        Error::check_limit("features", features, MAX_FEATURES)?;
        let names = schema.feature_names.len();
        require_data!(
            [0, features].contains(&names),
            "{names} names are given for {features} features; give one for each"
        );
        if let Some((last, _)) = self.feature_metrics.last_key_value() {
            require!(
                *last < features,
                "a metric is given for feature {}, but there are only {features}",
                last.saturating_add(1)
            );
        }
        for (&feature, &metric) in &self.feature_metrics {
            let column = || schema.describe(feature);
            require!(
                !metric.spans_row(),
                "{metric} compares whole rows, so {} cannot have it alone",
                column()
            );
            require!(
                !self.metric.spans_row() || metric == Metric::Ignore,
                "{} compares whole rows, so {} can be ignored but cannot use {metric}",
                self.metric,
                column()
            );
        }
        if let FeatureOrder::Given(order) = &self.feature_order {
            self.check_order(order, schema, features)?;
        }
        for weighting in self.weightings() {
            if let Weighting::Given(weights) = weighting {
                require!(
                    weights.len() == features,
                    "{} weights are given for {features} features; give one for each",
                    weights.len()
                );
            }
        }
        require!(
            (0..features).any(|feature| self.metric_of(feature) != Metric::Ignore),
            "no feature is left to learn from; a row needs at least one that is not ignored, and a class"
        );
        Ok(())
    }

    /// Only training checks this, so that a saved model with such a stray number still opens.
    pub(crate) fn check_numeric_features(&self, features: usize) -> Result<(), Error> {
        if let Some(last) = self.numeric_features.last() {
            let number = last.saturating_add(1);
            require!(
                *last < features,
                "feature {number} is said to be numeric, but there are only {features}"
            );
        }
        Ok(())
    }

    fn check_order(&self, order: &[usize], schema: &Schema, features: usize) -> Result<(), Error> {
        let mut named = vec![false; features];
        for &feature in order {
            require!(
                feature < features,
                "the feature order names a feature past the last, which is number {features}"
            );
            let twice = std::mem::replace(&mut named[feature], true);
            require!(
                !twice,
                "the feature order names {} twice; name it once",
                schema.describe(feature)
            );
        }
        for feature in (0..features).filter(|&feature| self.metric_of(feature) != Metric::Ignore) {
            require!(
                named[feature],
                "the feature order leaves out {}; name it, or ignore it",
                schema.describe(feature)
            );
        }
        Ok(())
    }
}
