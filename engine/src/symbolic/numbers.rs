//! The values of a numeric feature, as numbers.

use super::dictionary::Dictionary;
use super::options::Options;
use crate::array::Array;
use crate::numerals::EXACT_DIGITS;
use crate::persist::persist_fields;
use crate::{is_missing, parse_number};

/// The most intervals that the table scan tells apart.
const INTERVALS: usize = 255;

/// The number behind each value, and the intervals that the table scan bounds them by.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    /// What all the numbers below are measured from.
    pub origin: Zero,
    /// NaN for a missing value.
    pub of_value: Array<f64>,
    pub min: f64,
    pub max: f64,
    /// The ends of each interval, as shares of the range.
    pub intervals: Array<[f32; 2]>,
    /// The interval of each value; missing ones come after the last interval.
    pub interval_of: Array<u8>,
}
persist_fields!(Numbers { origin, of_value, min, max, intervals, interval_of });

/// The zero of a feature. Numbers such as 1000000000.1 are rounded so coarsely that differences which are equal on paper
/// would not tie, so they are measured from the least of them, in whole units of their last exact digit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Zero {
    at: f64,
    /// The units in 1; a power of ten.
    units: f64,
}
persist_fields!(Zero { at, units });

impl Zero {
    fn of(min: f64, max: f64) -> Zero {
        if min.abs().min(max.abs()) <= max - min {
            return Zero::default();
        }
        let (largest, limit) = (min.abs().max(max.abs()), 10u64.pow(EXACT_DIGITS as u32) as f64);
        // Powers of ten are exact up to 1e22.
        let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0)).take(23);
        Zero { at: min, units: powers.take_while(|power| largest * power < limit).last().unwrap_or(1.0) }
    }

    /// How far a number lies from here.
    #[inline]
    pub fn to(self, number: f64) -> f64 {
        if self.at == 0.0 {
            return number;
        }
        let whole = |number: f64| Some((number * self.units).round()).filter(|whole| whole / self.units == number);
        whole(number).zip(whole(self.at)).map_or(number - self.at, |(number, at)| (number - at) / self.units)
    }
}

impl Numbers {
    /// Parses every value, or returns the id of the first that is no number.
    pub fn parse(dictionary: &Dictionary, allow_missing: bool) -> Result<Vec<f64>, u32> {
        let number = |text| parse_number(text).or_else(|| (allow_missing && is_missing(text)).then_some(f64::NAN));
        dictionary.iter().zip(0..).map(|(text, id)| number(text).ok_or(id)).collect()
    }

    /// The ids of the values that occur and are not missing, by rising number.
    pub fn sort(of_value: &[f64], frequencies: &[u32]) -> Vec<u32> {
        let present = (0..of_value.len()).filter(|&id| frequencies[id] > 0 && !of_value[id].is_nan());
        let mut sorted: Vec<(f64, u32)> = present.map(|id| (of_value[id] + 0.0, id as u32)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        sorted.into_iter().map(|(_, id)| id).collect()
    }

    /// If the origin is `movable`, it is put where the numbers are.
    pub fn new(mut of_value: Vec<f64>, sorted: &[u32], movable: bool) -> Numbers {
        let origin = match (sorted.first(), sorted.last()) {
            (Some(&low), Some(&high)) if movable => Zero::of(of_value[low as usize], of_value[high as usize]),
            _ => Zero::default(),
        };
        of_value.iter_mut().for_each(|number| *number = origin.to(*number));
        let number = |id: Option<&u32>| id.map_or(0.0, |&id| of_value[id as usize]);
        let (min, max) = (number(sorted.first()), number(sorted.last()));
        let share = |id: Option<&u32>| ((number(id) - min) / (max - min).max(f64::MIN_POSITIVE)) as f32;
        // An interval is kept both narrow and sparsely filled, so that neither outliers nor clumps blunt the bounds.
        let (most_values, widest) = (sorted.len().div_ceil(INTERVALS / 2), 1.0 / (INTERVALS / 2) as f32);
        let (mut intervals, mut runs, mut rest) = (Vec::new(), Vec::new(), sorted);
        while !rest.is_empty() {
            let low = share(rest.first());
            let len = match sorted.len() {
                ..=INTERVALS => 1,
                _ if intervals.len() + 1 == INTERVALS => rest.len(),
                _ => rest[..most_values.min(rest.len())].partition_point(|id| share(Some(id)) <= low + widest),
            };
            let run = rest.split_off(..len).unwrap_or_default();
            intervals.push([low, share(run.last())]);
            runs.push(run);
        }
        let mut interval_of = vec![intervals.len() as u8; of_value.len()];
        for (interval, run) in runs.iter().enumerate() {
            run.iter().for_each(|&id| interval_of[id as usize] = interval as u8);
        }
        Numbers {
            origin,
            of_value: of_value.into(),
            min,
            max,
            intervals: intervals.into(),
            interval_of: interval_of.into(),
        }
    }

    /// The least and the greatest number, as they were given.
    pub fn ends(&self) -> (f64, f64) {
        let Zero { at, units } = self.origin;
        let given = |number: f64| {
            let rounded = ((number + at) * units).round() / units;
            if self.origin.to(rounded) == number { rounded } else { number + at }
        };
        (given(self.min), given(self.max))
    }

    /// The number behind a value, or NaN if it has none.
    #[inline]
    pub fn get(&self, value: u32) -> f64 {
        self.of_value.get(value as usize).copied().unwrap_or(f64::NAN)
    }

    pub fn range(&self) -> f64 {
        self.max - self.min
    }
}

/// The sizes of the bins for a feature with this many values, as equal as can be.
///
/// TiMBL puts the larger ones first. A feature that is known to be numeric has them at both ends alike, and a value
/// that is then left over joins the middle bin, or makes one.
pub(crate) fn bin_sizes(values: usize, options: &Options, feature: usize) -> Vec<usize> {
    let bins = options.bins.min(values).max(1);
    let (size, larger) = (values / bins, values % bins);
    let mut sizes: Vec<usize> = if options.numeric_features.contains(&feature) {
        let half = (0..bins / 2).map(|bin| size + usize::from(bin < larger / 2));
        half.clone().chain([bins % 2 * size + larger % 2]).chain(half.rev()).collect()
    } else {
        (0..bins).map(|bin| size + usize::from(bin < larger)).collect()
    };
    sizes.retain(|&size| size > 0);
    sizes
}

/// The standard deviation of the given numbers.
pub(crate) fn standard_deviation(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = numbers.clone().count().max(1) as f64;
    let mean = numbers.clone().sum::<f64>() / count;
    (numbers.fold(0.0, |sum, number| sum + (number - mean) * (number - mean)) / count).sqrt()
}
