//! One feature of a model, ready to be compared.

use super::numbers::Numbers;
use super::profiles::{NO_PROFILE, Profiles};
use crate::persist::persist_record;
use crate::symbolic::options::Metric;
use crate::{Error, is_missing, parse_number};

/// Values that are compared by overlap share this many lines at most, a power of two. Sharing only loosens a bound.
const OVERLAP_LINES: usize = 4096;

/// A feature that is not ignored. Its place among the others is its *level*.
///
/// For the table scan, values that are equally far from any query share a *line* of the table.
#[derive(Clone, Default)]
pub(crate) struct Feature {
    /// Where the feature stands in the data.
    pub column: usize,
    pub metric: Metric,
    pub weight: f64,
    /// The size of its dictionary.
    pub values: usize,
    /// Empty unless the metric is numeric.
    pub numbers: Numbers,
    /// Empty unless the metric compares classes.
    pub profiles: Profiles,
    pub first_line: usize,
    pub lines: usize,
    /// The [`OVERLAP_LINES`] that its lines were assigned under.
    pub overlap_lines: usize,
}

persist_record! {
    Feature {
        "column" => column,
        "metric" => metric,
        "weight" => weight,
        "values" => values,
        "numbers" => numbers,
        "profiles" => profiles,
        "first_line" => first_line,
        "lines" => lines,
        "overlap_lines" => overlap_lines,
    }
}

impl Feature {
    pub fn assign_lines(features: &mut [Feature]) -> Result<(), Error> {
        let mut next = 0;
        for feature in features {
            feature.first_line = next;
            feature.overlap_lines = OVERLAP_LINES;
            feature.lines = match feature.metric {
                Metric::Edit | Metric::Dice => feature.values,
                metric if metric.is_numeric() => feature.numbers.intervals.len() + 1,
                metric if metric.compares_classes() && !feature.profiles.has_rare_values() => feature.profiles.len(),
                _ => feature.profiles.len() + feature.values.min(OVERLAP_LINES),
            };
            next += feature.lines;
        }
        Error::check_limit("distinct values in all features together", next, u32::MAX as usize)
    }

    /// A query's number, or NaN if it is missing. A word is refused unless the model is `lenient`.
    #[inline]
    pub fn number(&self, text: &[u8], lenient: bool) -> Option<f64> {
        let number = parse_number(text).map(|number| self.numbers.origin.to(number));
        number.or_else(|| (lenient || is_missing(text)).then_some(f64::NAN))
    }

    /// The line of a value, counted from this feature's first. It may lie past the last one if the value is unseen.
    #[inline]
    pub fn line_of(&self, value: u32) -> usize {
        match self.metric {
            Metric::Edit | Metric::Dice => value as usize,
            metric if metric.is_numeric() => self
                .numbers
                .interval_of
                .get(value as usize)
                .map_or(self.lines, |&line| line.into()),
            _ => match self.profiles.of_value(value) {
                NO_PROFILE if value as usize >= self.values => self.lines,
                NO_PROFILE => self.profiles.len() + (value as usize & (self.overlap_lines - 1)),
                profile => profile as usize,
            },
        }
    }
}
