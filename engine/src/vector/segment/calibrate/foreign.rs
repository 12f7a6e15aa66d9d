//! Calibrating for queries that lie away from the stored vectors: how to know one, and what it needs.

use rayon::prelude::*;

use super::Tier;
use super::needs::{Hiding, Trial, Tried};
use crate::Error;
use crate::vector::data::vectors::{Data, LARGEST_COORDINATE, Vectors};
use crate::vector::options::Distance;
use crate::vector::request::Effort;
use crate::vector::segment::Segment;
use crate::vector::segment::adaptive::Outlook;
use crate::vector::segment::calibration::{Calibration, Frontier, UsualOutlook};

/// The most queries of each kind that are made up.
const MADE_UP: usize = 256;
/// A central query lies this share as far from the mean as its original.
pub(super) const CENTRAL: f64 = 0.3;
/// The budget of a central query goes to the queries with the farthest neighbours, as many as add this share to the time
/// that the held-out vectors take. Among separate clusters, where it matters most, that is most or all of them, since a
/// higher budget takes an ordinary query to no other cluster.
const COST_OF_CAUTION: f64 = 0.2;
/// The share of the held-out vectors whose gap is taken as it is.
const USUAL_GAPS: f64 = 0.8;

impl Calibration {
    /// Notes what the held-out vectors' first buckets showed, for a k whose frontiers are known. `probes` gives the
    /// mean number of buckets that a reach probes for them.
    pub(super) fn note_outlooks(&mut self, k: usize, tried: &Tried, probes: impl Fn(u32) -> f64) {
        let quantile = |value: fn(&Outlook) -> f32, share: f64| {
            let mut values: Vec<f32> = tried.outlooks.iter().map(value).collect();
            values.sort_unstable_by(f32::total_cmp);
            values[(share * (values.len() - 1) as f64).ceil() as usize]
        };
        let usual = self
            .adaptive
            .cheapest(k, Effort::RECALL)
            .map_or(0, |setting| setting.reach);
        let usual = usual.max(self.mirrored.budget(k, Effort::RECALL).0);
        let extra_cost = probes(self.central.budget(k, Effort::RECALL).0) / probes(usual) - 1.0;
        let far = if extra_cost <= COST_OF_CAUTION {
            f32::MIN
        } else {
            quantile(|outlook| outlook.distance, 1.0 - COST_OF_CAUTION / extra_cost)
        };
        let gap = quantile(Outlook::gap, USUAL_GAPS);
        self.outlooks.push(UsualOutlook { k, far, gap });
    }
}

impl Segment {
    /// For each k of a tier, the reaches that the held-out vectors need once they are [`mirrored`].
    pub(super) fn mirrored_frontiers(
        &self,
        tier: &Tier,
        held_out: &Vectors,
        share: f64,
    ) -> Result<Vec<Frontier>, Error> {
        let queries = mirrored(&held_out.slice(0..MADE_UP), share, self.options.distance);
        let pieces = tier.try_queries(&queries, |queries| {
            Ok(Trial::rough(self, queries, tier.greatest_k())?.adaptive_needs(tier.ks, Hiding::Nothing))
        })?;
        let by_k = pieces.into_iter().reduce(Tried::join).unwrap_or_default();
        let frontier = |(&k, tried): (&usize, Tried)| Frontier::of_reaches(k, &tried.needs);
        Ok(tier.ks.par_iter().zip(by_k).map(frontier).collect())
    }
}

/// Dense vectors mirrored in their mean, at a `share` of their distance from it. They spread as the originals do, but
/// belong to none of their clusters.
fn mirrored(vectors: &Vectors, share: f64, distance: Distance) -> Vectors {
    let mut mean = vec![0.0; vectors.dimensions()];
    for row in 0..vectors.len() {
        vectors
            .row(row)
            .for_each(|axis, value| mean[axis] += value / vectors.len() as f64);
    }
    let mut values = Vec::new();
    for row in 0..vectors.len() {
        let mirror = |(value, mean): (f64, &f64)| mean - share * (value - mean);
        let point: Vec<f64> = vectors.coordinates(row).into_iter().zip(&mean).map(mirror).collect();
        let length = match distance {
            Distance::Cosine => point
                .iter()
                .map(|value| value * value)
                .sum::<f64>()
                .sqrt()
                .max(f64::MIN_POSITIVE),
            _ => 1.0,
        };
        values.extend(
            point
                .iter()
                .map(|value| ((value / length) as f32).clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE)),
        );
    }
    vectors.with_data(Data::Floats(values.into()), vectors.dimensions())
}
