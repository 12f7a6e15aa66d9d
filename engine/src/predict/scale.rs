//! When two distances from one query count as one, and how they are shown and weighed.

use super::decay::Decay;

/// TiMBL reports a dot product s as the distance (this − s) / this.
const DOT_PRODUCT_BASE: f64 = i32::MAX as f64;
/// Sums of decayed votes that agree to this share are tied. It leaves the distances' own tolerance a factor of 100 to
/// grow by, which the linear decay needs when it subtracts two of them.
const VOTE_TOLERANCE: f64 = 1e-10;
/// A decay sees distances and products of these magnitudes as they are. Others are scaled to the nearer end, so that
/// their votes neither vanish nor all come out the same.
const USUAL_MAGNITUDES: (f64, f64) = (1.0 / 16.0, 1e6);

/// The distance that TiMBL reports for a product of numbers that were each multiplied by `factor`.
pub(crate) fn product_as_distance(product: f64, factor: f64) -> f64 {
    (DOT_PRODUCT_BASE - product / factor / factor) / DOT_PRODUCT_BASE
}

/// What a vote must know about the distances of one query.
#[derive(Clone, Copy, Default)]
pub(crate) struct DistanceScale {
    /// Two distances are one if they differ by less than this share of the smaller, or by less than `least_tolerance`.
    pub relative_tolerance: f64,
    pub least_tolerance: f64,
    /// The size of a usual distance.
    pub unit: f64,
    /// What the inverse decay adds to a distance, so that it can divide by one of 0.
    pub inverse_guard: f64,
    /// Set if distances are negated dot products, which keeps their precision: what the numbers were multiplied by.
    pub product_factor: Option<f64>,
    /// Whether numbers that tie on paper must tie. TiMBL leaves that to rounding.
    pub on_paper: bool,
}

impl DistanceScale {
    /// TiMBL's scale, for distances of about this size.
    #[inline]
    pub fn in_unit(unit: f64) -> DistanceScale {
        DistanceScale {
            relative_tolerance: 0.0,
            least_tolerance: f64::EPSILON * unit,
            unit,
            inverse_guard: f64::EPSILON * unit.clamp(USUAL_MAGNITUDES.0, USUAL_MAGNITUDES.1),
            product_factor: None,
            on_paper: false,
        }
    }

    /// Whether `distance` belongs in the slot whose smallest distance is `anchor`.
    #[inline]
    pub fn joins(self, anchor: f64, distance: f64) -> bool {
        distance - anchor < self.tolerance(anchor)
    }

    /// A distance beyond which nothing joins the slot at `anchor`.
    #[inline]
    pub fn end_of(self, anchor: f64) -> f64 {
        anchor + 2.0 * self.tolerance(anchor)
    }

    #[inline]
    fn tolerance(self, anchor: f64) -> f64 {
        (self.relative_tolerance * anchor.abs()).max(self.least_tolerance)
    }

    /// The distance as it is reported.
    pub fn shown(self, distance: f64) -> f64 {
        self.product_factor
            .map_or(distance, |factor| product_as_distance(-distance, factor))
    }

    /// Cuts things sorted by distance into slots.
    pub fn slots<T>(self, mut sorted: &[T], distance: impl Fn(&T) -> f64) -> impl Iterator<Item = &[T]> {
        std::iter::from_fn(move || {
            let anchor = distance(sorted.first()?);
            let len = 1 + sorted[1..]
                .iter()
                .take_while(|item| self.joins(anchor, distance(item)))
                .count();
            sorted.split_off(..len)
        })
    }

    /// What a decay takes a distance for, among voters that lie from `nearest` to `farthest`.
    #[inline]
    pub fn for_decay(self, decay: Decay, distance: f64, nearest: f64, farthest: f64) -> f64 {
        match self.product_factor {
            Some(_) if !self.on_paper => self.shown(distance),
            Some(_) if decay == Decay::Linear => distance,
            Some(_) => product_as_distance(-into_usual(distance, nearest.abs().max(farthest.abs())), 1.0),
            None if self.on_paper && self.joins(0.0, distance) => 0.0,
            None if self.unit == 1.0 => distance,
            None => into_usual(distance, self.unit),
        }
    }

    /// The share by which votes that tie on paper may differ under this decay.
    #[inline]
    pub fn vote_tolerance(self, decay: Decay) -> f64 {
        match decay {
            Decay::Linear if self.on_paper => VOTE_TOLERANCE,
            // The inverse of a product's distance is 1 to nine digits, and the later digits are all that it has to say.
            Decay::Inverse if self.on_paper && self.product_factor.is_none() => VOTE_TOLERANCE,
            _ => 0.0,
        }
    }
}

/// `value`, scaled so that `magnitude` becomes a usual one.
fn into_usual(value: f64, magnitude: f64) -> f64 {
    let usual = magnitude.clamp(USUAL_MAGNITUDES.0, USUAL_MAGNITUDES.1);
    if usual == magnitude || magnitude == 0.0 {
        value
    } else {
        value / magnitude * usual
    }
}
