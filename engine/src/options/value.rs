//! The few kinds of value that a front end must be able to pass.

use std::fmt;

use strum::VariantNames;

use crate::Error;
use crate::symbolic::{Algorithm, Decay, FeatureOrder, Metric, Weighting};
use crate::vector::{Distance, Embedding, Representatives};

/// The value of an option. It is exhaustive, so that a new kind makes every front end say how it is passed.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No limit, no seed, or a choice that is left to nimbl.
    None,
    /// On or off.
    Flag(bool),
    /// A whole number.
    Whole(u64),
    /// A name, or a text such as `exponential:2`.
    Text(String),
    /// A number for each feature.
    Numbers(Vec<f64>),
}

/// What an option takes. It is exhaustive, as [`Value`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// A [`Value::Flag`].
    Flag,
    /// A [`Value::Whole`] up to this number.
    Whole(u64),
    /// A [`Value::Text`] that is one of these names.
    Name(Vec<&'static str>),
    /// One of these names, or [`Value::Numbers`].
    NameOrNumbers(Vec<&'static str>),
    /// A [`Value::Text`] with a syntax of its own.
    Text,
}

/// As a user would type it.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::None => formatter.write_str("none"),
            Value::Flag(flag) => flag.fmt(formatter),
            Value::Whole(number) => number.fmt(formatter),
            Value::Text(text) => text.fmt(formatter),
            Value::Numbers(numbers) => {
                let numbers: Vec<_> = numbers.iter().map(f64::to_string).collect();
                formatter.write_str(&numbers.join(","))
            }
        }
    }
}

/// The names by which a user chooses a variant. Given weights have none, since their numbers stand in for it.
pub fn names_of<T: VariantNames>() -> Vec<&'static str> {
    T::VARIANTS.iter().copied().filter(|&name| name != "given").collect()
}

/// A type that an option with a help can have.
pub(crate) trait OptionValue: Sized {
    const IS_OPTIONAL: bool = false;

    fn kind() -> ValueKind;
    fn to_value(&self) -> Value;
    fn from_value(value: Value) -> Result<Self, Error>;
}

fn wrong_kind<T: OptionValue>(value: &Value) -> Error {
    let wanted = match T::kind() {
        ValueKind::Flag => "true or false".to_string(),
        ValueKind::Whole(most) => format!("a whole number up to {most}"),
        ValueKind::Name(names) | ValueKind::NameOrNumbers(names) => format!("one of {}", names.join(", ")),
        ValueKind::Text => "a text".to_string(),
    };
    Error::options(format!("the option does not take {value}; give {wanted}"))
}

fn from_name<T: OptionValue + VariantNames + std::str::FromStr>(value: Value) -> Result<T, Error> {
    if let Value::Text(name) = &value
        && names_of::<T>().iter().any(|known| known.eq_ignore_ascii_case(name))
        && let Ok(variant) = name.parse()
    {
        return Ok(variant);
    }
    Err(wrong_kind::<T>(&value))
}

impl OptionValue for bool {
    fn kind() -> ValueKind {
        ValueKind::Flag
    }

    fn to_value(&self) -> Value {
        Value::Flag(*self)
    }

    fn from_value(value: Value) -> Result<bool, Error> {
        match value {
            Value::Flag(flag) => Ok(flag),
            other => Err(wrong_kind::<bool>(&other)),
        }
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn kind() -> ValueKind {
        T::kind()
    }

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }

    fn from_value(value: Value) -> Result<Option<T>, Error> {
        match value {
            Value::None => Ok(None),
            other => T::from_value(other).map(Some),
        }
    }
}

impl OptionValue for Weighting {
    fn kind() -> ValueKind {
        ValueKind::NameOrNumbers(names_of::<Weighting>())
    }

    fn to_value(&self) -> Value {
        match self {
            Weighting::Given(weights) => Value::Numbers(weights.clone()),
            named => Value::Text(named.to_string()),
        }
    }

    fn from_value(value: Value) -> Result<Weighting, Error> {
        match value {
            Value::Numbers(weights) => Ok(Weighting::Given(weights)),
            other => from_name(other),
        }
    }
}

macro_rules! whole_numbers {
    ($($type:ty),+) => {$(
        impl OptionValue for $type {
            fn kind() -> ValueKind {
                ValueKind::Whole(<$type>::MAX as u64)
            }

            fn to_value(&self) -> Value {
                Value::Whole(*self as u64)
            }

            fn from_value(value: Value) -> Result<Self, Error> {
                match value {
                    Value::Whole(number) if number <= <$type>::MAX as u64 => Ok(number as $type),
                    other => Err(wrong_kind::<Self>(&other)),
                }
            }
        }
    )+};
}
whole_numbers!(u32, u64, usize);

macro_rules! names {
    ($($type:ty),+) => {$(
        impl OptionValue for $type {
            fn kind() -> ValueKind {
                ValueKind::Name(names_of::<Self>())
            }

            fn to_value(&self) -> Value {
                Value::Text(self.to_string())
            }

            fn from_value(value: Value) -> Result<Self, Error> {
                from_name(value)
            }
        }
    )+};
}
names!(Algorithm, Metric, Distance, Embedding, Representatives);

macro_rules! texts {
    ($($type:ty),+) => {$(
        impl OptionValue for $type {
            fn kind() -> ValueKind {
                ValueKind::Text
            }

            fn to_value(&self) -> Value {
                Value::Text(self.to_string())
            }

            fn from_value(value: Value) -> Result<Self, Error> {
                match value {
                    Value::Text(text) => text.parse(),
                    other => Err(wrong_kind::<Self>(&other)),
                }
            }
        }
    )+};
}
texts!(Decay, FeatureOrder);
