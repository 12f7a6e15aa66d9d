//! Columns that may not be what their owner thinks.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Dataset, Typing};
use crate::data::column_type::ColumnType;
use crate::data::dictionary::Interner;
use crate::data::survey::Survey;
use crate::{Text, loosen};

/// With fewer rows, a column of distinct values is nothing remarkable.
const IDENTIFIER_ROWS: usize = 10;
/// A column with no more values than this holds categories, rather than words.
pub const CATEGORIES: usize = 30;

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
    /// Two of its few categories are spelled nearly alike.
    Twins(Twins),
}

/// Two categories that differ only in letter case, width, quotes or a last full stop, such as `yes` and `Yes.`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Twins {
    /// The one that comes first.
    pub earlier: Text,
    /// The other.
    pub later: Text,
    /// The first row with the later one, counted from 0.
    pub row: usize,
}

impl Twins {
    fn among(values: &Interner, rows: usize) -> Option<Twins> {
        if values.len() > CATEGORIES.min(rows / 2) || values.numbers().is_some() {
            return None;
        }
        let mut earliest = FxHashMap::default();
        // Single letters are told apart by their case on purpose.
        values.live_ids().filter(|&id| values.get(id).len() > 1).find_map(|id| {
            let earlier = earliest.insert(loosen(values.get(id)), id)?;
            Some(Twins {
                earlier: values.get(earlier).into(),
                later: values.get(id).into(),
                row: values.first_row(id) as usize,
            })
        })
    }
}

impl fmt::Display for Twins {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "has both {:?} and {:?}; if they are one, spell them alike",
            self.earlier, self.later
        )
    }
}

impl Dataset {
    pub(super) fn doubt_about(&self, feature: usize, survey: &Survey, typing: &Typing) -> Option<Doubt> {
        if self.is_identifier(feature) {
            return Some(Doubt::Identifier);
        }
        if self.schema.column(feature).kind != ColumnType::Symbol || typing.numeric.contains_key(&feature) {
            return None;
        }
        match survey.word_among_numbers() {
            Some((row, word)) => Some(Doubt::MostlyNumbers { row, word }),
            None => Twins::among(&self.features[feature], self.total_rows()).map(Doubt::Twins),
        }
    }

    /// Two of a few classes that are spelled nearly alike, if there are such.
    pub fn twin_classes(&self) -> Option<Twins> {
        Twins::among(&self.classes, self.total_rows())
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
