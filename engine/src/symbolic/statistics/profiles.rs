//! The metrics that compare two values by their class distributions: MVDM, Jeffrey and Jensen-Shannon.
//!
//! Such a distance depends only on the two distributions, so values with equal ones share a *profile*.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::contingency::{Contingency, lg};
use crate::base::array::Array;
use crate::base::simd::lanes::RoughShare;
use crate::persist::persist_record;
use crate::symbolic::options::Metric;

/// The profile of a value that is too rare to have one.
pub(crate) const NO_PROFILE: u32 = u32::MAX;

/// One class of a profile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Share {
    pub probability: f64,
    pub class: u32,
    /// Spells out the padding, so that the bytes of a share are defined.
    unused: u32,
}

/// One value's class counts, which equal those of any value with the same shares.
#[derive(Clone, Copy)]
struct ValueDistribution<'a> {
    counts: &'a [(u32, u32)],
    frequency: u32,
}

impl ValueDistribution<'_> {
    fn shares(self) -> impl Iterator<Item = Share> {
        shares_of(self.counts.iter().copied(), self.frequency)
    }

    fn bits(self) -> impl Iterator<Item = (u32, u64)> {
        self.shares().map(|share| (share.class, share.probability.to_bits()))
    }
}

impl PartialEq for ValueDistribution<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bits().eq(other.bits())
    }
}

impl Eq for ValueDistribution<'_> {}

impl Hash for ValueDistribution<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for bits in self.bits() {
            bits.hash(state);
        }
    }
}

/// The distinct class distributions of one feature's values.
#[derive(Clone, Default)]
pub(crate) struct Profiles {
    of_value: Array<u32>,
    starts: Array<u32>,
    shares: Array<Share>,
    /// The same in single precision, for the table scan.
    rough: Array<RoughShare>,
}

persist_record! {
    Profiles {
        "of_value" => of_value,
        "starts" => starts,
        "shares" => shares,
        "rough" => rough,
    }
}

impl Profiles {
    pub fn new(counts: &Contingency, min_frequency: u32) -> Profiles {
        let frequencies = counts.frequencies();
        let mut values: Vec<_> = (0..frequencies.len())
            .filter(|&value| frequencies[value] >= min_frequency)
            .collect();
        // Profiles of one length stand together, which makes the loops over them predictable.
        values.sort_by_key(|&value| counts.classes_of(value).len());
        let mut of_value = vec![NO_PROFILE; frequencies.len()];
        let mut starts = vec![0];
        let mut shares = Vec::with_capacity(counts.cells());
        let mut known = FxHashMap::default();
        for value in values {
            let distribution = ValueDistribution {
                counts: counts.classes_of(value),
                frequency: frequencies[value],
            };
            of_value[value] = *known.entry(distribution).or_insert_with(|| {
                shares.extend(distribution.shares());
                starts.push(shares.len() as u32);
                starts.len() as u32 - 2
            });
        }
        let rough = shares.iter().map(|share| share.rough()).collect();
        Profiles {
            of_value: of_value.into(),
            starts: starts.into(),
            shares: shares.into(),
            rough,
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// The number of classes, summed over the profiles.
    pub fn size(&self) -> usize {
        self.shares.len()
    }

    /// Whether some value is too rare to have a profile.
    pub fn has_rare_values(&self) -> bool {
        self.of_value.contains(&NO_PROFILE)
    }

    /// The profile of a value, which may be an unseen one.
    #[inline]
    pub fn of_value(&self, value: u32) -> u32 {
        self.of_value.get(value as usize).copied().unwrap_or(NO_PROFILE)
    }

    #[inline]
    fn span(&self, profile: u32) -> std::ops::Range<usize> {
        self.starts[profile as usize] as usize..self.starts[profile as usize + 1] as usize
    }

    #[inline]
    pub fn shares(&self, profile: u32) -> &[Share] {
        &self.shares[self.span(profile)]
    }

    #[inline]
    pub fn rough(&self, profile: u32) -> &[RoughShare] {
        &self.rough[self.span(profile)]
    }

    /// Every profile in single precision, shortest first.
    #[inline(always)]
    pub fn all_rough(&self) -> impl DoubleEndedIterator<Item = &[RoughShare]> {
        let rough = &self.rough[..];
        self.starts
            .windows(2)
            .map(move |ends| &rough[ends[0] as usize..ends[1] as usize])
    }
}

impl Share {
    pub fn rough(self) -> RoughShare {
        RoughShare {
            class: self.class,
            probability: self.probability as f32,
            log: self.probability.log2() as f32,
        }
    }
}

/// The profile of a value with these class counts.
pub(crate) fn shares_of(counts: impl Iterator<Item = (u32, u32)>, frequency: u32) -> impl Iterator<Item = Share> {
    let share = move |(class, count)| Share {
        probability: f64::from(count) / f64::from(frequency),
        class,
        unused: 0,
    };
    counts.filter(|&(_, count)| count > 0).map(share)
}

/// The exact distance between two profiles, with every sum in class order. It is symmetric to the last bit.
pub(crate) fn divergence(metric: Metric, a: &[Share], b: &[Share]) -> f64 {
    let (short, mut long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    // MVDM keeps one sum, in `long_sum`. The others keep one for each side.
    let mut short_sum = 0.0;
    let mut long_sum = 0.0;
    for share in short {
        while let [first, rest @ ..] = long
            && first.class < share.class
        {
            long_sum += first.probability;
            long = rest;
        }
        let p = share.probability;
        let q = long
            .split_first()
            .filter(|(first, _)| first.class == share.class)
            .map(|(first, rest)| {
                long = rest;
                first.probability
            });
        match (metric, q) {
            (Metric::Jeffrey, Some(q)) => {
                short_sum += p * lg(p / q);
                long_sum += q * lg(q / p);
            }
            (Metric::JensenShannon, Some(q)) => {
                short_sum += p * lg(2.0 * p / (p + q));
                long_sum += q * lg(2.0 * q / (p + q));
            }
            (Metric::Jeffrey | Metric::JensenShannon, None) => short_sum += p,
            _ => long_sum += (p - q.unwrap_or(0.0)).abs(),
        }
    }
    // Rounding can leave a divergence just under 0, and pruning relies on terms that are not negative.
    ((short_sum + long.iter().fold(long_sum, |sum, share| sum + share.probability)) / 2.0).max(0.0)
}
