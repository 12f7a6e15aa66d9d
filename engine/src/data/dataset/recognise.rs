//! Giving each column of a data set its type, and storing equal values as one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::intern::spell_out;
use super::store::{respell, store_as};
use super::tokens::Tokens;
use super::{Dataset, Doubt};
use crate::data::column::Declared;
use crate::data::column_type::{ColumnSchema, ColumnType};
use crate::data::dictionary::Interner;
use crate::data::labels::{Labels, are_typed};
use crate::data::spelling::has_digit;
use crate::data::survey::Survey;
use crate::error::require_data;
use crate::{Error, Hint, Notation, Text, is_missing, message, parse_number};

/// A column is symbolic, and needs no survey, if two thirds of this many of its first values have no digit.
const TELLING_VALUES: usize = 1500;

/// What is known in advance about the types of the columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Typing {
    /// Features, counted from 0, that are numeric (`true`) or symbolic whatever they hold.
    pub numeric: BTreeMap<usize, bool>,
    /// How numbers and dates are written.
    pub notation: Notation,
}

impl Dataset {
    /// Gives each feature a type from all of its values, notes that in the schema, and stores equal values and equal
    /// classes as one. Train with [`Schema::options`](crate::symbolic::Schema::options) afterwards.
    ///
    /// A few words leave a column numeric, so that training names the first unless the feature gets another metric.
    /// Returns the features that their owner should hear about.
    pub fn recognise(&mut self, typing: &Typing) -> Result<Vec<(usize, Doubt)>, Error> {
        require_data!(
            self.schema.columns.is_empty(),
            "the columns have their types already; recognise them only once"
        );
        let declared_classes = self.declared.get(self.width());
        let classes_are_typed = declared_classes != Some(&Declared::Strings) && are_typed(self.classes.iter());
        self.merge_classes(classes_are_typed)?;
        let (columns, surveys) = self.survey_all(typing, classes_are_typed)?;
        self.apply_types(columns)?;
        let doubt = |(feature, survey): (usize, &Survey)| Some((feature, self.doubt_about(feature, survey, typing)?));
        Ok(surveys.iter().enumerate().filter_map(doubt).collect())
    }

    /// Stores the classes that differ only in letter case as one, if the schema folds case. [`Dataset::recognise`] does
    /// this too.
    pub fn fold_classes(&mut self) -> Result<(), Error> {
        self.merge_classes(false)
    }

    /// The type of each feature, and what its text showed. `may_be_tokens` says that the classes are numbers.
    pub(crate) fn survey_all(
        &mut self,
        typing: &Typing,
        may_be_tokens: bool,
    ) -> Result<(Vec<ColumnSchema>, Vec<Survey>), Error> {
        let tokens = Tokens::among(&self.classes).filter(|_| may_be_tokens);
        for feature in 0..self.width() {
            if !self.stays_numeric(feature, typing.numeric.get(&feature).copied(), tokens.as_ref()) {
                spell_out(&mut self.features[feature], Some(self.declared[feature]));
            }
        }
        let (kinds, surveys): (Vec<ColumnType>, Vec<Survey>) = (0..self.width())
            .into_par_iter()
            .with_min_len(self.instances.columns_per_task())
            .map(|feature| self.survey(feature, typing.numeric.get(&feature).copied(), tokens.as_ref()))
            .unzip();
        for feature in (0..self.width())
            .filter(|&feature| kinds[feature] == ColumnType::Date && typing.notation.date_order.is_none())
        {
            surveys[feature]
                .date_orders
                .check_year_is_last(|| self.schema.describe(feature))?;
        }
        let numeric = surveys.iter().zip(&kinds).filter(|(_, kind)| kind.is_numeric());
        let pooled = Survey::pooled(numeric.map(|(survey, _)| survey));
        let columns = (0..self.width())
            .map(|feature| surveys[feature].schema(kinds[feature], feature, typing.notation, &pooled))
            .collect::<Result<_, _>>()?;
        Ok((columns, surveys))
    }

    /// Whether a feature came as numbers, and nothing makes it another type.
    fn stays_numeric(&self, feature: usize, given: Option<bool>, tokens: Option<&Tokens>) -> bool {
        let Some(numbers) = self.features[feature].numbers() else {
            return false;
        };
        let present = || numbers.iter().filter(|number| !number.is_nan());
        let are_whole = || self.declared[feature] == Declared::Numbers && present().all(|number| number.fract() == 0.0);
        let holds_tokens = || tokens.is_some_and(|tokens| are_whole() && tokens.are_in(self, feature));
        given.unwrap_or_else(|| present().next().is_some() && !holds_tokens())
    }

    /// The type of a feature, which may have been `given` as numeric or not, and what its text showed.
    fn survey(&self, feature: usize, given: Option<bool>, tokens: Option<&Tokens>) -> (ColumnType, Survey) {
        let values = &self.features[feature];
        let declared = self.declared[feature];
        if values.numbers().is_some() {
            let kind = match declared {
                Declared::Dates => ColumnType::Date,
                Declared::Durations => ColumnType::Duration,
                _ => ColumnType::Number,
            };
            return (kind, Survey::default());
        }
        if given != Some(true) && is_plainly_symbolic(values) {
            return (ColumnType::Symbol, Survey::default());
        }
        let has_values = values.iter().any(|value| !value.is_empty());
        let holds_tokens = || tokens.is_some_and(|tokens| tokens.are_in(self, feature));
        // Frequencies matter only where numbers and words meet, so most symbolic columns are spared a pass over the rows.
        let frequencies = values.iter().any(has_digit).then(|| self.frequencies(feature));
        let mut survey = Survey::default();
        for (value, id) in values.iter().zip(0..) {
            let count = frequencies.as_ref().map_or(1, |all| all[id as usize]);
            survey.add(value, count as usize, values.first_row(id) as usize);
        }
        let kind = match (given, declared) {
            (Some(true), _) => survey.numeric_type(),
            (Some(false), _) => survey.symbolic_type(),
            (None, Declared::Codes) if has_values => survey.symbolic_type(),
            (None, Declared::Strings) => survey.type_of_strings(),
            (None, _) if survey.has_whole_numbers() && holds_tokens() => ColumnType::Code,
            (None, _) => survey.column_type(),
        };
        (kind, survey)
    }

    /// Takes on these types, and stores each value in the form that its type gives it.
    fn apply_types(&mut self, columns: Vec<ColumnSchema>) -> Result<(), Error> {
        self.schema.columns = columns;
        let schema = &self.schema;
        let features = self.features.par_iter_mut().zip(&mut self.instances.columns);
        let store = |(feature, (values, ids)): (usize, (&mut Interner, &mut Vec<u32>))| {
            let column = schema.column(feature);
            // A number among dates would pass for seconds, so it cannot be left for training to find.
            if matches!(column.kind, ColumnType::Date | ColumnType::Duration)
                && values.numbers().is_none()
                && let Some(id) = values.live_ids().find(|&id| parse_number(values.get(id)).is_some())
            {
                return Err(schema.explain(Error::NotANumber {
                    feature,
                    row: values.first_row(id) as usize,
                    value: values.get(id).into(),
                }));
            }
            store_as(column, values, ids)
        };
        // Collected in order first, so that the error reported is that of the first column.
        let new_ids: Vec<_> = features.enumerate().map(store).collect();
        for (feature, new_ids) in new_ids.into_iter().enumerate() {
            self.note_new_ids(feature, new_ids?);
        }
        Ok(())
    }

    /// Gives classes that are equal the spelling of the first.
    fn merge_classes(&mut self, are_typed: bool) -> Result<(), Error> {
        if !are_typed && !self.schema.fold_case {
            return Ok(());
        }
        if are_typed && let Some(id) = self.classes.live_ids().find(|&id| is_missing(self.classes.get(id))) {
            let class = Text::from(self.classes.get(id));
            return Err(Error::Row {
                row: self.classes.first_row(id) as usize,
                problem: message![
                    format!("the row has no class, since {class:?} stands among numbers or booleans; give it one ("),
                    Hint::SkipBadRows,
                    " goes on without it)"
                ],
            });
        }
        let mut labels = Labels::fresh(are_typed, self.schema.fold_case);
        let new_ids = respell(&mut self.classes, &mut self.instances.classes, |class| {
            labels.first_spelling(class).as_bytes().to_vec().into()
        })?;
        self.note_new_ids(self.width(), new_ids);
        Ok(())
    }

    /// Keeps the new ids of a column for the rows that were handed over.
    fn note_new_ids(&mut self, column: usize, new_ids: Vec<u32>) {
        if self.first_row > 0 {
            self.handed_over.new_ids.resize_with(self.features.len() + 1, Vec::new);
            self.handed_over.new_ids[column] = new_ids;
        }
    }
}

fn is_plainly_symbolic(values: &Interner) -> bool {
    let words = values.iter().take(TELLING_VALUES).filter(|value| !has_digit(value));
    words.count() * 3 >= TELLING_VALUES * 2
}
