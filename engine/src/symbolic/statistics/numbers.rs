//! The values of a numeric feature, as numbers.

use crate::base::array::Array;
use crate::data::dictionary::Dictionary;
use crate::data::spelling::numerals::{EXACT_DIGITS, power_of_two_below};
use crate::data::text::LARGEST_NUMBER;
use crate::persist::{persist_record, persist_tags};
use crate::symbolic::options::Options;
use crate::{is_missing, parse_number};

/// The most intervals that the table scan tells apart.
const INTERVALS: usize = 255;
/// The greatest power of ten that an `f64` holds exactly.
const LARGEST_EXACT_POWER: f64 = 1e22;

/// The number behind each value, and the intervals that the table scan bounds them by.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    /// What all the numbers below are measured from.
    pub origin: NumberOrigin,
    /// NaN for a missing value.
    pub of_value: Array<f64>,
    pub min: f64,
    pub max: f64,
    /// The ends of each interval, as shares of the range.
    pub intervals: Array<[f32; 2]>,
    /// The interval of each value; missing ones come after the last interval.
    pub interval_of: Array<u8>,
}

persist_record! {
    Numbers {
        "origin" => origin,
        "of_value" => of_value,
        "min" => min,
        "max" => max,
        "intervals" => intervals,
        "interval_of" => interval_of,
    }
}

/// How a feature's numbers are stored, so that neither rounding nor overflow spoils a distance.
#[derive(Clone, Copy, Default)]
pub(crate) enum NumberOrigin {
    /// As they were given.
    #[default]
    Plain,
    /// Numbers such as 1000000000.1 are rounded so coarsely that differences which are equal on paper would not tie. So
    /// they are measured from the least of them, `at`, in whole steps of their last exact digit. There are `units` such
    /// steps in 1, a power of ten.
    Moved { at: f64, units: f64 },
    /// Multiplied by a power of two, since products of the numbers themselves would overflow or vanish.
    Scaled { factor: f64 },
}

persist_tags! {
    NumberOrigin {
        "plain" => Plain,
        "moved" => Moved { "at" => at, "units" => units },
        "scaled" => Scaled { "factor" => factor },
    }
}

impl NumberOrigin {
    /// Moved, if the numbers lie farther from 0 than from each other.
    fn of(min: f64, max: f64) -> NumberOrigin {
        if min.abs().min(max.abs()) <= max - min {
            return NumberOrigin::Plain;
        }
        let largest = min.abs().max(max.abs());
        let limit = 10u64.pow(EXACT_DIGITS as u32) as f64;
        // The logarithm may be off by one at a power of ten, so the search starts just above it.
        let highest = (EXACT_DIGITS as i32 - largest.log10().floor() as i32).min(f64::MAX_10_EXP);
        let mut powers = (0..3).map(|below| decimal(1.0, highest - below));
        NumberOrigin::Moved {
            at: min,
            units: powers.find(|power| largest * power < limit).unwrap_or(1.0),
        }
    }

    /// A number as it is stored.
    #[inline]
    pub fn to(self, number: f64) -> f64 {
        match self {
            NumberOrigin::Plain => number,
            NumberOrigin::Scaled { factor } => (number * factor).clamp(-LARGEST_NUMBER, LARGEST_NUMBER),
            NumberOrigin::Moved { at, units } => match (whole_steps(number, units), whole_steps(at, units)) {
                (Some(steps), Some(first_step)) => (steps - first_step) / units,
                _ => number - at,
            },
        }
    }

    /// A stored number as it was given.
    fn given(self, stored: f64) -> f64 {
        let NumberOrigin::Moved { at, units } = self else {
            return stored / self.factor();
        };
        let on_a_step = number_of_steps(((stored + at) * units).round(), units);
        if self.to(on_a_step) == stored {
            on_a_step
        } else {
            stored + at
        }
    }

    /// What the numbers were multiplied by.
    pub fn factor(self) -> f64 {
        if let NumberOrigin::Scaled { factor } = self {
            factor
        } else {
            1.0
        }
    }
}

/// The steps that a number makes, if they are whole.
#[inline]
fn whole_steps(number: f64, units: f64) -> Option<f64> {
    let steps = (number * units).round();
    (number_of_steps(steps, units) == number).then_some(steps)
}

/// The number that so many steps make, rounded as if it had been read from text.
#[inline]
fn number_of_steps(steps: f64, units: f64) -> f64 {
    if (1.0..=LARGEST_EXACT_POWER).contains(&units) {
        steps / units
    } else {
        decimal(steps, -units.log10().round() as i32)
    }
}

/// `whole` times ten to the `exponent`, correctly rounded.
#[cold]
fn decimal(whole: f64, exponent: i32) -> f64 {
    format!("{whole}e{exponent}").parse().unwrap_or(f64::NAN)
}

impl Numbers {
    /// Parses every value, or returns the id of the first that is no number.
    pub fn parse(dictionary: &Dictionary, allow_missing: bool) -> Result<Vec<f64>, u32> {
        if let Some(numbers) = dictionary.numbers() {
            let is_wrong = |&id: &u32| {
                numbers[id as usize].abs() > LARGEST_NUMBER || !allow_missing && numbers[id as usize].is_nan()
            };
            return dictionary
                .live_ids()
                .find(is_wrong)
                .map_or_else(|| Ok(numbers.to_vec()), Err);
        }
        let number = |text| parse_number(text).or_else(|| (allow_missing && is_missing(text)).then_some(f64::NAN));
        let of_id = |id| {
            if dictionary.is_erased(id) {
                Ok(f64::NAN)
            } else {
                number(dictionary.get(id)).ok_or(id)
            }
        };
        (0..dictionary.len() as u32).map(of_id).collect()
    }

    /// The ids of the values that occur and are not missing, by rising number.
    pub fn sort(of_value: &[f64], frequencies: &[u32]) -> Vec<u32> {
        let present = (0..of_value.len()).filter(|&id| frequencies[id] > 0 && !of_value[id].is_nan());
        // The bits of a negative number fall as it rises, so they are inverted.
        let rising = |id: usize| {
            let bits = (of_value[id] + 0.0).to_bits();
            if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
        };
        // Words sort several times as fast as pairs, so the id takes the place of a number's last bits. The few numbers
        // that only those tell apart are sorted again.
        let id_mask = (of_value.len() as u64).next_power_of_two() - 1;
        let mut sorted: Vec<u64> = present.map(|id| rising(id) & !id_mask | id as u64).collect();
        sorted.sort_unstable();
        for run in sorted.chunk_by_mut(|a, b| a ^ b <= id_mask).filter(|run| run.len() > 1) {
            run.sort_by_key(|key| rising((key & id_mask) as usize));
        }
        sorted.into_iter().map(|key| (key & id_mask) as u32).collect()
    }

    /// If the origin is `movable`, it is put where the numbers are.
    pub fn new(mut of_value: Vec<f64>, sorted: &[u32], movable: bool) -> Numbers {
        let origin = match (sorted.first(), sorted.last()) {
            (Some(&low), Some(&high)) if movable => NumberOrigin::of(of_value[low as usize], of_value[high as usize]),
            _ => NumberOrigin::default(),
        };
        for number in of_value.iter_mut() {
            *number = origin.to(*number);
        }
        let number = |id: Option<&u32>| id.map_or(0.0, |&id| of_value[id as usize]);
        let min = number(sorted.first());
        let max = number(sorted.last());
        let share = |id: Option<&u32>| {
            if max > min {
                ((number(id) - min) / (max - min)) as f32
            } else {
                0.0
            }
        };
        // An interval is kept both narrow and sparsely filled, so that neither outliers nor clumps blunt the bounds.
        let most_values = sorted.len().div_ceil(INTERVALS / 2);
        let widest = 1.0 / (INTERVALS / 2) as f32;
        let mut intervals = Vec::new();
        let mut runs = Vec::new();
        let mut rest = sorted;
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
            for &id in run.iter() {
                interval_of[id as usize] = interval as u8;
            }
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
        (self.origin.given(self.min), self.origin.given(self.max))
    }

    /// The greatest magnitude among the numbers as they were given.
    pub fn largest(&self) -> f64 {
        let (least, greatest) = self.ends();
        least.abs().max(greatest.abs())
    }

    /// Whether the numbers differ by more than the rounding of one of them.
    pub fn vary(&self) -> bool {
        self.range() > f64::EPSILON * self.largest()
    }

    /// These numbers, whose zero has not been moved, times a power of two. Queries then get the same factor.
    pub fn scaled(&self, factor: f64) -> Numbers {
        Numbers {
            origin: NumberOrigin::Scaled { factor },
            of_value: self.of_value.iter().map(|number| number * factor).collect(),
            min: self.min * factor,
            max: self.max * factor,
            ..self.clone()
        }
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
    let size = values / bins;
    let larger = values % bins;
    let mut sizes: Vec<usize> = if options.numeric_features.contains(&feature) {
        let half = (0..bins / 2).map(|bin| size + usize::from(bin < larger / 2));
        half.clone()
            .chain([bins % 2 * size + larger % 2])
            .chain(half.rev())
            .collect()
    } else {
        (0..bins).map(|bin| size + usize::from(bin < larger)).collect()
    };
    sizes.retain(|&size| size > 0);
    sizes
}

/// The standard deviation of the given numbers.
pub(crate) fn standard_deviation(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    let unit = power_of_two_below(numbers.clone().fold(0.0, |largest, number| number.abs().max(largest)));
    let numbers = numbers.map(|number| number / unit);
    let count = numbers.clone().count().max(1) as f64;
    let mean = numbers.clone().sum::<f64>() / count;
    (numbers.fold(0.0, |sum, number| sum + (number - mean) * (number - mean)) / count).sqrt() * unit
}
