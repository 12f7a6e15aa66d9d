//! The macro that declares options, and what it tells a front end about each.

use super::{Value, ValueKind};
use crate::Error;
use crate::symbolic::Algorithm;

/// A set of options of which only some were given.
pub trait Given: Default + From<Self::Options> + 'static {
    /// The whole set.
    type Options: Default;

    /// The options that a user can give.
    fn declarations() -> Vec<Declaration<Self>>;

    /// `base`, with each option that was given in the place of its own.
    fn over(&self, base: Self::Options) -> Self::Options;
}

/// One option of the set `G`, as a front end needs to know it.
#[non_exhaustive]
pub struct Declaration<G> {
    /// The name of its field.
    pub name: &'static str,
    /// What it takes.
    pub kind: ValueKind,
    /// Whether it takes [`Value::None`] too.
    pub is_optional: bool,
    /// What it is if it is not given.
    pub default: Value,
    /// How to present it.
    pub help: Help,
    /// Reads the option, if it was given.
    pub get: fn(&G) -> Option<Value>,
    /// Gives the option. This refuses a value of the wrong kind, and leaves its range to the check of the whole set.
    pub set: fn(&mut G, Value) -> Result<(), Error>,
}

/// How an option is presented to a user.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Help {
    /// What it does, in a line.
    pub text: &'static str,
    /// What to call its value, as in `N`.
    pub value_name: Option<&'static str>,
    /// The default in words, where it depends on the data or on the command.
    pub default: Option<&'static str>,
    /// The only algorithm that uses the option, if there is just one.
    pub only_for: Option<Algorithm>,
    /// Whether a short help leaves it out.
    pub is_advanced: bool,
}

impl Help {
    pub(crate) fn new(text: &'static str) -> Help {
        Help {
            text,
            ..Help::default()
        }
    }

    pub(crate) fn value(mut self, name: &'static str) -> Help {
        self.value_name = Some(name);
        self
    }

    pub(crate) fn default_is(mut self, words: &'static str) -> Help {
        self.default = Some(words);
        self
    }

    pub(crate) fn only_for(mut self, algorithm: Algorithm) -> Help {
        self.only_for = Some(algorithm);
        self
    }

    pub(crate) fn advanced(mut self) -> Help {
        self.is_advanced = true;
        self
    }
}

/// Refuses an option with this message unless the condition holds.
pub(crate) fn ensure(condition: bool, message: &str) -> Result<(), Error> {
    if condition {
        Ok(())
    } else {
        Err(Error::options(message))
    }
}

/// Declares a set of options. Each reads `name: Type = default`, followed by either or both of:
///
/// - `help: Help::new(..)`, which offers it on the command line and in Python. Its type must be an `OptionValue`.
/// - `check: |value| ..`, which refuses a value that is wrong whatever the other options are.
///
/// The second struct gets an `Option` for each of them, beside the fields that it lists itself.
macro_rules! declare_options {
    (
        $(#[$options_attribute:meta])*
        pub struct $options:ident {
            $(
                $(#[$attribute:meta])*
                $name:ident: $type:ty = $default:expr $(, help: $help:expr)? $(, check: $check:expr)?;
            )+
        }

        $(#[$given_attribute:meta])*
        pub struct $given:ident {
            $($(#[$extra_attribute:meta])* $extra:ident: $extra_type:ty,)*
        }
    ) => {
        $(#[$options_attribute])*
        pub struct $options {
            $($(#[$attribute])* pub $name: $type,)+
        }

        impl Default for $options {
            fn default() -> Self {
                $options { $($name: $default,)+ }
            }
        }

        impl $options {
            /// Checks each option on its own.
            pub(crate) fn check_each(&self) -> Result<(), $crate::Error> {
                $($(
                    let check: fn(&$type) -> Result<(), $crate::Error> = $check;
                    check(&self.$name)?;
                )?)+
                Ok(())
            }
        }

        $(#[$given_attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $given {
            $(
                #[doc = concat!("[`", stringify!($options), "::", stringify!($name), "`], if it was given.")]
                pub $name: Option<$type>,
            )+
            $($(#[$extra_attribute])* pub $extra: $extra_type,)*
        }

        /// Gives every option.
        impl From<$options> for $given {
            fn from(options: $options) -> Self {
                $given {
                    $($name: Some(options.$name),)+
                    $($extra: Default::default(),)*
                }
            }
        }

        impl $crate::options::Given for $given {
            type Options = $options;

            fn declarations() -> Vec<$crate::options::Declaration<Self>> {
                use $crate::options::OptionValue;

                let defaults = $options::default();
                vec![$($(
                    $crate::options::Declaration {
                        name: stringify!($name),
                        kind: <$type>::kind(),
                        is_optional: <$type>::IS_OPTIONAL,
                        default: defaults.$name.to_value(),
                        help: $help,
                        get: |given| given.$name.as_ref().map(OptionValue::to_value),
                        set: |given, value| {
                            given.$name = Some(<$type>::from_value(value)?);
                            Ok(())
                        },
                    },
                )?)+]
            }

            fn over(&self, base: $options) -> $options {
                $options { $($name: self.$name.clone().unwrap_or(base.$name),)+ }
            }
        }
    };
}
pub(crate) use declare_options;
