//! Finding the numeric columns of a data set, and those that only name its rows.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Dataset;
use crate::data::dictionary::Interner;
use crate::data::type_counts::TypeCounts;
use crate::{Decimal, Error, Text, is_missing, parse_number};

/// With fewer rows, a column of distinct values is nothing remarkable.
const IDENTIFIER_ROWS: usize = 10;
/// About this many cells of a column are looked at, to see whether it is plainly symbolic.
const SAMPLED_CELLS: usize = 200;

/// What is known in advance about the types of the columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Typing {
    /// Features, counted from 0, that are numeric (`true`) or symbolic whatever they hold.
    pub numeric: BTreeMap<usize, bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether `1.234` may be a thousand and more, as in a file separated by semicolons.
    pub commas_likely: bool,
}

/// Something about a feature that its owner should hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Every row has a value of its own, which earns a high weight and predicts nothing.
    Identifier,
    /// The feature is symbolic, although most of its cells are numbers.
    MostlyNumbers {
        /// The first row with a word, counted from 0.
        row: usize,
        /// That word.
        word: Text,
    },
}

impl Dataset {
    /// Finds the numeric features, notes them in the schema and stores equal numbers as one value. Train with
    /// [`Schema::options`](crate::symbolic::Schema::options) afterwards.
    ///
    /// A few words leave a column numeric, so that training names the first unless the feature gets another metric.
    #[doc(hidden)]
    pub fn recognise(&mut self, typing: &Typing) -> Result<Vec<(usize, Doubt)>, Error> {
        let type_counts: Vec<TypeCounts> = (0..self.width())
            .into_par_iter()
            .with_min_len(self.instances.columns_per_task())
            .map(|feature| self.type_counts(feature, typing))
            .collect();
        let is_numeric = |feature: &usize| match typing.numeric.get(feature) {
            Some(&declared) => declared,
            None => type_counts[*feature].is_numeric(),
        };
        let numeric: Vec<usize> = (0..self.width()).filter(is_numeric).collect();

        let decimals = decimal_marks(&type_counts, &numeric, typing)?;
        let columns = self.features.par_iter_mut().zip(&mut self.instances.columns);
        columns
            .zip(decimals)
            .try_for_each(|((values, ids), decimal)| match decimal {
                Some(decimal) => merge_equal_numbers(values, ids, decimal),
                None => Ok(()),
            })?;
        self.schema.numeric = numeric.into_iter().collect();

        let mut doubts = Vec::new();
        for (feature, counts) in type_counts.iter().enumerate() {
            if let Some(doubt) = self.doubt_about(feature, counts) {
                doubts.push((feature, doubt));
            }
        }
        Ok(doubts)
    }

    /// The kinds of value in a column. They are left at 0 for a symbolic one, which spares linguistic data a pass over
    /// its rows.
    fn type_counts(&self, feature: usize, typing: &Typing) -> TypeCounts {
        let mut type_counts = TypeCounts::default();
        let may_be_numeric = match typing.numeric.get(&feature) {
            Some(&declared) => declared,
            None => !self.is_plainly_symbolic(feature),
        };
        if !may_be_numeric {
            return type_counts;
        }
        let values = &self.features[feature];
        let mut occurrences = vec![0; values.len()];
        for &id in &self.instances.columns[feature] {
            occurrences[id as usize] += 1;
        }
        for ((value, count), id) in values.iter().zip(occurrences).zip(0..) {
            type_counts.add(value, count, values.first_row(id) as usize);
        }
        type_counts
    }

    /// Whether two thirds of a full sample of the column's cells start with a letter.
    fn is_plainly_symbolic(&self, feature: usize) -> bool {
        let values = &self.features[feature];
        let ids = &self.instances.columns[feature];
        let is_word = |value: &[u8]| !is_missing(value) && value.first().is_some_and(u8::is_ascii_alphabetic);
        let sample = ids.iter().step_by(ids.len() / SAMPLED_CELLS + 1);
        let words = sample.filter(|&&id| is_word(values.get(id))).count();
        words * 3 >= SAMPLED_CELLS * 2
    }

    fn doubt_about(&self, feature: usize, counts: &TypeCounts) -> Option<Doubt> {
        if self.is_identifier(feature) {
            return Some(Doubt::Identifier);
        }
        if self.schema.numeric.contains(&feature) {
            return None;
        }
        let (row, word) = counts.word_among_numbers()?;
        Some(Doubt::MostlyNumbers { row, word })
    }

    /// Whether a feature seems only to name its rows, since nearly every row has a value of its own.
    fn is_identifier(&self, feature: usize) -> bool {
        let values = &self.features[feature];
        let rows = self.len();
        if rows < IDENTIFIER_ROWS || values.len() * 100 < rows * 99 {
            return false;
        }
        if !self.schema.numeric.contains(&feature) {
            return true;
        }
        // Measurements are often all distinct too, so numbers must also be whole and close together.
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for value in values.iter() {
            match parse_number(value) {
                Some(number) if number.fract() == 0.0 => {
                    low = low.min(number);
                    high = high.max(number);
                }
                _ => return false,
            }
        }
        high - low < 2.0 * rows as f64
    }
}

/// The decimal mark of each feature, if it is among the `numeric` ones.
fn decimal_marks(
    type_counts: &[TypeCounts],
    numeric: &[usize],
    typing: &Typing,
) -> Result<Vec<Option<Decimal>>, Error> {
    let proven = TypeCounts::proven(numeric.iter().map(|&feature| &type_counts[feature]));
    let mut decimals = vec![None; type_counts.len()];
    for &feature in numeric {
        let decimal = match typing.decimal {
            Some(declared) => declared,
            None => type_counts[feature].decimal(feature, proven, typing.commas_likely)?,
        };
        decimals[feature] = Some(decimal);
    }
    Ok(decimals)
}

/// Stores the numbers of a column in their canonical form, so that `1.0` and `1` get one id.
fn merge_equal_numbers(values: &mut Interner, ids: &mut [u32], decimal: Decimal) -> Result<(), Error> {
    let stays = |value: &[u8]| decimal.normalise(value).is_none_or(|canonical| canonical == value);
    if values.iter().all(stays) {
        return Ok(());
    }
    let mut merged = Interner::default();
    let mut new_ids = Vec::with_capacity(values.len());
    for (value, id) in values.iter().zip(0..) {
        let value = decimal.normalise(value).unwrap_or(value.into());
        Error::check_limit(
            "bytes of distinct values in one column",
            merged.text_len() + value.len(),
            crate::data::dictionary::MAX_TEXT,
        )?;
        new_ids.push(merged.intern(value[..].into(), values.first_row(id)));
    }
    for id in ids {
        *id = new_ids[*id as usize];
    }
    *values = merged;
    Ok(())
}
