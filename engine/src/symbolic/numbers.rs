//! The values of a numeric feature, as numbers.

use super::dictionary::Dictionary;
use crate::array::Array;
use crate::persist::persist_fields;
use crate::{is_missing, parse_number};

/// The most intervals that the table scan tells apart.
const INTERVALS: usize = 255;

/// The number behind each value, and the intervals that the table scan bounds them by.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    /// NaN for a missing value.
    pub of_value: Array<f64>,
    pub min: f64,
    pub max: f64,
    /// The ends of each interval, as shares of the range.
    pub intervals: Array<[f32; 2]>,
    /// The interval of each value; missing ones come after the last interval.
    pub interval_of: Array<u8>,
}
persist_fields!(Numbers { of_value, min, max, intervals, interval_of });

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

    pub fn new(of_value: Vec<f64>, sorted: &[u32]) -> Numbers {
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
        Numbers { of_value: of_value.into(), min, max, intervals: intervals.into(), interval_of: interval_of.into() }
    }

    pub fn range(&self) -> f64 {
        self.max - self.min
    }
}

/// The sizes of TiMBL's bins: as equal as can be, the larger ones first.
pub(crate) fn bin_sizes(values: usize, bins: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..bins.min(values)).map(move |bin| values / bins + usize::from(bin < values % bins))
}

/// The standard deviation of the given numbers.
pub(crate) fn standard_deviation(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = numbers.clone().count().max(1) as f64;
    let mean = numbers.clone().sum::<f64>() / count;
    (numbers.fold(0.0, |sum, number| sum + (number - mean) * (number - mean)) / count).sqrt()
}
