//! Columns that may not be what their owner thinks.

use super::{Dataset, Typing};
use crate::Text;
use crate::data::column_type::ColumnType;
use crate::data::survey::Survey;

/// With fewer rows, a column of distinct values is nothing remarkable.
const IDENTIFIER_ROWS: usize = 10;

/// Something about a feature that its owner should hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Every row has a value of its own, which earns a high weight and predicts nothing.
    Identifier,
    /// The feature is symbolic, although most of its cells are numbers or dates.
    MostlyNumbers {
        /// The first row with a word, counted from 0.
        row: usize,
        /// That word.
        word: Text,
    },
}

impl Dataset {
    pub(super) fn doubt_about(&self, feature: usize, survey: &Survey, typing: &Typing) -> Option<Doubt> {
        if self.is_identifier(feature) {
            return Some(Doubt::Identifier);
        }
        if self.schema.column(feature).kind != ColumnType::Symbol || typing.numeric.contains_key(&feature) {
            return None;
        }
        let (row, word) = survey.word_among_numbers()?;
        Some(Doubt::MostlyNumbers { row, word })
    }

    /// Whether a feature seems only to name its rows, since nearly every row has a value of its own.
    fn is_identifier(&self, feature: usize) -> bool {
        let values = &self.features[feature];
        let rows = self.total_rows();
        let kind = self.schema.column(feature).kind;
        if rows < IDENTIFIER_ROWS || values.len() * 100 < rows * 99 {
            return false;
        }
        if kind != ColumnType::Number {
            return !kind.is_numeric();
        }
        // Measurements are often all distinct too, so numbers must also be whole and close together.
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for &number in values.numbers().unwrap_or(&[f64::NAN]) {
            if number.fract() != 0.0 {
                return false;
            }
            low = low.min(number);
            high = high.max(number);
        }
        high - low < 2.0 * rows as f64
    }
}
