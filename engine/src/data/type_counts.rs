//! Telling numeric columns from symbolic ones, and decimal points from decimal commas.

use crate::{Decimal, Error, Text, is_missing};

/// A cell worth showing: its row and its text.
type Example = Option<(usize, Text)>;

/// What kinds of value a column holds.
#[derive(Clone, Debug, Default)]
pub struct TypeCounts {
    numbers: usize,
    words: usize,
    distinct_numbers: usize,
    distinct_words: usize,
    /// The cells that are numbers only with a decimal point, and only with a decimal comma.
    points: usize,
    commas: usize,
    first_word: Example,
    /// The first cells like `1,234` and like `1.234`.
    doubtful_comma: Example,
    doubtful_point: Example,
}

impl TypeCounts {
    /// Counts a value that occurs `count` times, first in `row`.
    pub fn add(&mut self, value: &[u8], count: usize, row: usize) {
        let point = Decimal::Point.read(value);
        let comma = if value.iter().any(|byte| b".,".contains(byte)) {
            Decimal::Comma.read(value)
        } else {
            point
        };
        let note_first = |example: &mut Example| {
            example.get_or_insert_with(|| (row, value.into()));
        };
        match (point, comma) {
            (None, None) if is_missing(value) => return,
            (None, None) => {
                self.words += count;
                self.distinct_words += 1;
                note_first(&mut self.first_word);
                return;
            }
            (Some(_), None) => self.points += count,
            (None, Some(_)) => self.commas += count,
            _ if point == comma => {}
            // The two marks give different numbers, and this cell cannot say which is meant.
            _ if value.contains(&b',') => note_first(&mut self.doubtful_comma),
            _ => note_first(&mut self.doubtful_point),
        }
        self.numbers += count;
        self.distinct_numbers += 1;
    }

    /// Whether the column holds numbers, and at most some words that are better reported than taken for categories.
    pub fn is_numeric(&self) -> bool {
        let words_are_rare = self.words * 10 <= self.numbers;
        let words_are_slips = self.words <= 2 && self.distinct_numbers > self.words;
        let words_are_few_kinds = self.distinct_words * 10 <= self.distinct_numbers;
        self.numbers > self.words && (words_are_rare || words_are_slips || words_are_few_kinds)
    }

    /// The first word and its row, if most cells are numbers.
    pub fn word_among_numbers(&self) -> Example {
        self.first_word.clone().filter(|_| self.numbers > self.words)
    }

    /// The decimal mark that most cells of these columns prove, if any does.
    pub fn proven<'a>(columns: impl IntoIterator<Item = &'a TypeCounts>) -> Option<Decimal> {
        let mut points = 0;
        let mut commas = 0;
        for column in columns {
            points += column.points;
            commas += column.commas;
        }
        if commas > points {
            Some(Decimal::Comma)
        } else if points > 0 {
            Some(Decimal::Point)
        } else {
            None
        }
    }

    /// The decimal mark of this column, `feature`: the one it proves, or else the one that the others do.
    ///
    /// With neither, `1,234` is an error, and so is `1.234` if `commas_likely`.
    pub fn decimal(&self, feature: usize, others: Option<Decimal>, commas_likely: bool) -> Result<Decimal, Error> {
        let doubtful = self
            .doubtful_comma
            .as_ref()
            .or(self.doubtful_point.as_ref().filter(|_| commas_likely));
        match (TypeCounts::proven([self]).or(others), doubtful) {
            (None, Some((row, value))) => Err(Error::AmbiguousNumber {
                feature,
                row: *row,
                value: value.clone(),
            }),
            (decimal, _) => Ok(decimal.unwrap_or(Decimal::Point)),
        }
    }
}
