//! Declaring an option once, for every front end.
//!
//! `declare` has the macro that turns a list of options into a struct with its defaults and its checks, a second struct
//! that holds only the options that were given, and a [`Declaration`] of each. A command line or a Python class loops over
//! the declarations, and passes each option as a `value` of one of a few kinds. The lists themselves are those of
//! [`Options`](crate::symbolic::Options) and [`IndexOptions`](crate::vector::IndexOptions).

mod declare;
mod value;

pub use declare::{Declaration, Given, Help};
pub(crate) use declare::{declare_options, ensure};
pub(crate) use value::OptionValue;
pub use value::{Value, ValueKind, names_of};
