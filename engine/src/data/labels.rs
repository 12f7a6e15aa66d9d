//! Classes that are spelled in several ways.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::column_type::ColumnType;
use super::dictionary::{Dictionary, UNSEEN};
use super::spelling::{Meaning, truth_of_answer};
use super::survey::Survey;
use crate::{Error, Rows, Text, compose, fold_case, format_number, is_missing};

/// Gives each class the spelling that it had first, so that `1.0` is `1` and `TRUE` is `True` if training had them so.
pub struct Labels {
    known: Dictionary,
    /// Whether the classes are all numbers or booleans, and so are compared by their values.
    are_typed: bool,
    /// Whether they are `yes` and `no`, which true and false then stand for.
    are_yes_and_no: bool,
    fold_case: bool,
    /// Whether every token is a class of its own, so that none is missing.
    is_literal: bool,
    /// The first spelling for each key. It is filled when the first unknown class is met.
    by_key: Option<FxHashMap<Vec<u8>, Text>>,
}

impl Labels {
    /// For classes that follow the `known` ones.
    pub(crate) fn new(known: Dictionary, fold_case: bool) -> Labels {
        Labels {
            are_typed: are_typed(known.iter()),
            are_yes_and_no: known.len() == 2 && known.iter().all(|class| truth_of_answer(class).is_some()),
            known,
            fold_case,
            is_literal: false,
            by_key: None,
        }
    }

    /// For classes that no others came before.
    pub(crate) fn fresh(are_typed: bool, fold_case: bool) -> Labels {
        Labels {
            are_typed,
            ..Labels::new(Dictionary::default(), fold_case)
        }
    }

    /// The same, but for TiMBL's reading, in which every token is a class of its own. Case is still folded if it was.
    #[must_use]
    pub fn literal(self) -> Labels {
        Labels {
            are_typed: false,
            are_yes_and_no: false,
            is_literal: true,
            ..self
        }
    }

    /// Whether every token is a class of its own.
    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    /// The classes that training saw.
    pub fn known(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.known.iter()
    }

    /// Whether training saw this class, in this spelling.
    pub fn knows(&self, class: &[u8]) -> bool {
        self.known.find(class.into()) != UNSEEN
    }

    /// The classes, as rows of one cell, in their first spellings. One that is missing becomes empty: a `?` that training
    /// did not have, or a word such as `NA` among numbers or booleans.
    pub fn read(&mut self, classes: Rows) -> Result<Rows, Error> {
        let mut cells = classes.column(0, 0..classes.len());
        let are_words = !self.are_typed
            && !self.are_yes_and_no
            && !self.fold_case
            && (self.is_literal || !cells.any(|cell| cell.bytes() == b"?"));
        drop(cells);
        let spelled = if are_words {
            classes.composed()
        } else {
            classes.rewrite(|_, class| self.spell(class))
        };
        let spelled = match spelled? {
            Cow::Owned(spelled) => Some(spelled),
            Cow::Borrowed(_) => None,
        };
        Ok(spelled.unwrap_or(classes))
    }

    #[inline]
    fn spell<'a>(&mut self, class: &'a [u8]) -> Cow<'a, [u8]> {
        let class = compose(class);
        let may_be_missing = !self.is_literal && *class == *b"?" || self.are_typed && is_missing(&class);
        if self.are_yes_and_no
            && let Meaning::Boolean(truth) = Meaning::of(&class)
            && let Some(answer) = self.known.iter().find(|answer| truth_of_answer(answer) == Some(truth))
        {
            return answer.to_vec().into();
        }
        let may_differ = may_be_missing || self.are_typed || self.fold_case;
        if !may_differ || self.knows(&class) {
            class
        } else if may_be_missing {
            Cow::Borrowed(b"")
        } else {
            self.first_spelling(&class).as_bytes().to_vec().into()
        }
    }

    pub(crate) fn first_spelling(&mut self, class: &[u8]) -> &Text {
        let are_typed = self.are_typed;
        let folds = self.fold_case;
        let key_of = |class: &[u8]| {
            if are_typed && let Some(number) = value_of(class).or_else(|| truth_of_answer(class).map(f64::from)) {
                format_number(number, <[u8]>::to_vec)
            } else if folds {
                fold_case(class).into_owned()
            } else {
                class.to_vec()
            }
        };
        let by_key = self.by_key.get_or_insert_with(|| {
            let mut by_key = FxHashMap::default();
            for label in self.known.iter() {
                by_key.entry(key_of(label)).or_insert_with(|| label.into());
            }
            by_key
        });
        by_key.entry(key_of(class)).or_insert_with(|| class.into())
    }
}

/// Whether these classes are numbers or booleans, apart from any that are missing. Codes such as `007` are neither, and
/// nor are the sections `1.1` and `1.10`.
pub fn are_typed<'a>(classes: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut survey = Survey::default();
    let mut fractions = FxHashMap::default();
    for class in classes {
        let is_value = match value_of(class) {
            Some(number) if number.fract() != 0.0 => *fractions.entry(number.to_bits()).or_insert(class) == class,
            Some(_) => true,
            None => is_missing(class),
        };
        if !is_value {
            return false;
        }
        survey.add(class, 1, 0);
    }
    matches!(survey.unanimous_type(), ColumnType::Number | ColumnType::Boolean)
}

/// The number that a class stands for, where true is 1.
fn value_of(class: &[u8]) -> Option<f64> {
    match Meaning::of(class) {
        Meaning::Boolean(truth) => Some(truth.into()),
        Meaning::Number([with_point, with_comma], "") => with_point.or(with_comma),
        _ => None,
    }
}
