//! From a limit on the true distance to a test on the bytes.

use super::QUERY_ROUNDING;
use crate::base::simd::floats::Rounding;

/// A point can be within a query's limit only if its bound, with this slack, is at most this threshold.
#[derive(Clone, Copy)]
pub(crate) struct PruneThreshold {
    pub(crate) slack: f32,
    pub(crate) threshold: f32,
}

impl PruneThreshold {
    /// Everything passes but the padding of a tile.
    pub const OPEN: PruneThreshold = PruneThreshold {
        slack: 0.0,
        threshold: f32::MAX,
    };

    /// For the points within `distance` of the query.
    #[inline]
    pub fn within(query: Rounding, distance: f64) -> PruneThreshold {
        // The rounded query and point are at most `reach` plus the point's error apart. Squared, that is the bound.
        let reach = distance * (1.0 + 1e-4) + f64::from(query.error);
        let norm = f64::from(query.norm);
        PruneThreshold::new(2.0 * reach, reach * reach - norm * norm)
    }

    /// For the points whose product with the query, negated, is at most `score`.
    #[inline]
    pub fn of_products(query: Rounding, score: f64) -> PruneThreshold {
        let norm = f64::from(query.norm);
        let error = f64::from(query.error);
        PruneThreshold::new((norm + error).max(error / f64::from(QUERY_ROUNDING)), score)
    }

    #[inline]
    fn new(slack: f64, threshold: f64) -> PruneThreshold {
        match slack < 1e18 && threshold < 1e36 {
            true => PruneThreshold {
                slack: slack as f32,
                threshold: (threshold as f32).next_up() + f32::MIN_POSITIVE,
            },
            false => PruneThreshold::OPEN,
        }
    }
}
