//! The text of an error or a warning, in which options are values that each front end words in its own way.

use std::fmt;

use crate::{DateOrder, Decimal};

/// An option that a message names, usually as its remedy.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Hint {
    /// A learning option by its field's name, perhaps with the value to give it.
    Learning(&'static str, Option<String>),
    /// Which column holds the class.
    Class,
    /// Which columns are numeric.
    Numeric,
    /// Which columns are symbolic, perhaps with the one to add, counted from 1.
    Symbolic(Option<usize>),
    /// Which columns are left out, perhaps with the one to add, counted from 1.
    Ignore(Option<usize>),
    /// The decimal mark.
    Decimal(Decimal),
    /// The order of day and month.
    DateOrder(DateOrder),
    /// Whether double quotes enclose values.
    Quotes,
    /// Double quotes are characters like any other.
    NoQuotes,
    /// The first row names the columns.
    Header,
    /// Values that differ only in letter case are equal.
    FoldCase,
    /// Reading goes on past bad rows.
    SkipBadRows,
    /// Reading goes on past a column that is spelled unlike its training column.
    AllowUnseen,
    /// Tokens have no class.
    Unlabelled,
    /// The format of one of TiMBL's data files.
    DataFormat,
    /// The length of a field in TiMBL's Compact format.
    FieldLength,
    /// The number of features in TiMBL's Sparse and Binary formats.
    DeclaredFeatures,
    /// Which field of one of TiMBL's data files holds the class.
    ClassField,
    /// Each line of one of TiMBL's data files ends in an exemplar weight.
    ExemplarWeights,
    /// Each line of one of TiMBL's data files ends in a count.
    Occurrences,
    /// An instance base lists its names once, and can then hold any name.
    Hashed,
}

impl Hint {
    /// The name of the option, with underscores.
    pub fn name(&self) -> &'static str {
        match self {
            Hint::Learning(name, _) => name,
            other => other.into(),
        }
    }

    /// The value to give the option, if the message suggests one.
    pub fn value(&self) -> Option<String> {
        match self {
            Hint::Learning(_, value) => value.clone(),
            Hint::Symbolic(Some(column)) | Hint::Ignore(Some(column)) => Some(column.to_string()),
            Hint::Decimal(mark) => Some(mark.to_string()),
            Hint::DateOrder(order) => Some(order.to_string()),
            _ => None,
        }
    }
}

/// The neutral wording, which assumes no front end.
impl fmt::Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Some(value) => write!(formatter, "`{}: {value}`", self.name()),
            None => write!(formatter, "`{}`", self.name()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Hint(Hint),
}

/// A cause and a remedy. It displays its options neutrally, and [`Message::worded`] shows them as a front end takes them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Piece>);

impl Message {
    /// This message, followed by more text or by a hint.
    #[must_use]
    pub fn and(mut self, more: impl Into<Message>) -> Message {
        self.0.extend(more.into().0);
        self
    }

    /// The options that it names.
    pub fn hints(&self) -> impl Iterator<Item = &Hint> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Hint(hint) => Some(hint),
        })
    }

    /// The text, with each option as `word` puts it.
    pub fn worded(&self, word: impl Fn(&Hint) -> String) -> String {
        let mut worded = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => worded.push_str(text),
                Piece::Hint(hint) => worded.push_str(&word(hint)),
            }
        }
        worded
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(Hint::to_string))
    }
}

/// So that it can travel inside an [`std::io::Error`].
impl std::error::Error for Message {}

impl From<String> for Message {
    fn from(text: String) -> Message {
        Message(vec![Piece::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Message {
        text.to_string().into()
    }
}

impl From<Hint> for Message {
    fn from(hint: Hint) -> Message {
        Message(vec![Piece::Hint(hint)])
    }
}

/// Joins texts, hints and other messages into a [`Message`].
#[macro_export]
macro_rules! message {
    ($($piece:expr),+ $(,)?) => {
        $crate::Message::default()$(.and($piece))+
    };
}
