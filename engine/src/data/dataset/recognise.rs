//! Finding the numeric columns of a data set, and those that only name its rows.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Dataset;
use crate::data::dictionary::Interner;
use crate::data::type_counts::TypeCounts;
use crate::{Decimal, Error, Text, is_missing, parse_number};

/// With fewer rows, a column of distinct values is nothing remarkable.
const IDENTIFIER_ROWS: usize = 10;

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
    /// Finds the numeric features, notes them in the schema and gives equal numbers one spelling. Train with
    /// [`Schema::options`](crate::symbolic::Schema::options) afterwards.
    ///
    /// A few words leave a column numeric, so that training names the first unless the feature gets another metric.
    #[doc(hidden)]
    pub fn recognise(&mut self, typing: &Typing) -> Result<Vec<(usize, Doubt)>, Error> {
        let features = (0..self.width())
            .into_par_iter()
            .with_min_len(self.instances.columns_per_task());
        let type_counts: Vec<TypeCounts> = features.map(|feature| self.count_types(feature, typing)).collect();
        let is_numeric = |&feature: &usize| {
            *typing
                .numeric
                .get(&feature)
                .unwrap_or(&type_counts[feature].is_numeric())
        };
        let numeric: Vec<usize> = (0..self.width()).filter(is_numeric).collect();
        let proven = TypeCounts::proven(numeric.iter().map(|&feature| &type_counts[feature]));
        let mut decimals = vec![None; self.width()];
        for &feature in &numeric {
            let recognised = || type_counts[feature].decimal(feature, proven, typing.commas_likely);
            decimals[feature] = Some(typing.decimal.map_or_else(recognised, Ok)?);
        }
        let columns = self
            .features
            .par_iter_mut()
            .zip(&mut self.instances.columns)
            .zip(decimals);
        columns.try_for_each(|((values, ids), decimal)| decimal.map_or(Ok(()), |mark| normalise(values, ids, mark)))?;
        self.schema.numeric = numeric.into_iter().collect();

        let doubt = |(feature, count_types): (usize, &TypeCounts)| match count_types.word_among_numbers() {
            _ if self.is_identifier(feature) => Some((feature, Doubt::Identifier)),
            Some((row, word)) if !self.schema.numeric.contains(&feature) => {
                Some((feature, Doubt::MostlyNumbers { row, word }))
            }
            _ => None,
        };
        Ok(type_counts.iter().enumerate().filter_map(doubt).collect())
    }

    /// Empty for a column that is plainly symbolic, which spares linguistic data a pass over its rows.
    fn count_types(&self, feature: usize, typing: &Typing) -> TypeCounts {
        const GLANCES: usize = 200;
        let values = &self.features[feature];
        let ids = &self.instances.columns[feature];
        let is_word = |value: &[u8]| !is_missing(value) && value.first().is_some_and(u8::is_ascii_alphabetic);
        let words = ids
            .iter()
            .step_by(ids.len() / GLANCES + 1)
            .filter(|&&id| is_word(values.get(id)))
            .count();
        let mut count_types = TypeCounts::default();
        if typing.numeric.get(&feature).copied().unwrap_or(words * 3 < GLANCES * 2) {
            let mut counts = vec![0; values.len()];
            ids.iter().for_each(|&id| counts[id as usize] += 1);
            for ((value, count), id) in values.iter().zip(counts).zip(0..) {
                count_types.add(value, count, values.first_row(id) as usize);
            }
        }
        count_types
    }

    /// Measurements are often all distinct too, so numbers must also be whole and close together.
    fn is_identifier(&self, feature: usize) -> bool {
        let values = &self.features[feature];
        let rows = self.len();
        if rows < IDENTIFIER_ROWS || values.len() * 100 < rows * 99 {
            return false;
        }
        let widen = |(low, high): (f64, f64), value| {
            parse_number(value)
                .filter(|number| number.fract() == 0.0)
                .map(|number| (low.min(number), high.max(number)))
        };
        !self.schema.numeric.contains(&feature)
            || values
                .iter()
                .try_fold((f64::MAX, f64::MIN), widen)
                .is_some_and(|(low, high)| high - low < 2.0 * rows as f64)
    }
}

fn normalise(values: &mut Interner, ids: &mut [u32], decimal: Decimal) -> Result<(), Error> {
    if values
        .iter()
        .all(|value| decimal.normalise(value).is_none_or(|normalised| normalised == value))
    {
        return Ok(());
    }
    let mut normalised = Interner::default();
    let mut new_ids = Vec::with_capacity(values.len());
    for (value, id) in values.iter().zip(0..) {
        let value = decimal.normalise(value).unwrap_or(value.into());
        Error::check_limit(
            "bytes of distinct values in one column",
            normalised.text_len() + value.len(),
            crate::data::dictionary::MAX_TEXT,
        )?;
        new_ids.push(normalised.intern(value[..].into(), values.first_row(id)));
    }
    ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
    *values = normalised;
    Ok(())
}
