//! The leaves that share nothing with a query. They all lie at one distance, and may be nearly all that there are.
//!
//! So the search passes over them. If their distance turns out to count, their classes are those of the whole node less
//! those that were found nearer, which costs a pass over the classes rather than over the leaves.

use super::query::EncodedQuery;
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::profiles::NO_PROFILE;

/// A weight below this share of the whole distance could be lost in its rounding.
const LEAST_SHARE: f64 = 1e-9;

#[derive(Clone, Copy)]
pub(crate) struct Remainder {
    /// The distance of a leaf that matches no value below the node.
    pub distance: f64,
    /// All other leaves lie within this. None if there can be no others.
    pub others_within: Option<f64>,
}

impl Remainder {
    /// None unless each value of the query, from `depth` on, is either equal to a stored one or at 1 from it.
    #[inline]
    pub fn of(query: EncodedQuery<'_>, depth: usize) -> Option<Remainder> {
        let mut distance = 0.0;
        let mut least_saving = f64::INFINITY;
        for (level, feature) in query.model.basis.features.iter().enumerate().skip(depth) {
            let weight = query.weight(level);
            let is_all_or_nothing = match feature.metric {
                Metric::Overlap => true,
                metric if metric.spans_row() => false,
                _ if weight == 0.0 => true,
                Metric::Numeric => query.numbers[level].is_nan(),
                metric => metric.compares_classes() && query.profile(level) == NO_PROFILE,
            };
            if !is_all_or_nothing {
                return None;
            }
            distance += weight;
            if weight > 0.0 && query.is_stored(level) {
                least_saving = least_saving.min(weight);
            }
        }
        // The hundredth that is held back covers the rounding of the sums.
        let others_within = least_saving.is_finite().then_some(distance - 0.99 * least_saving);
        (least_saving > LEAST_SHARE * distance).then_some(Remainder {
            distance,
            others_within,
        })
    }
}
