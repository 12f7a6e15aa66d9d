//! The library's declared options as flags.

use clap::builder::{BoolValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use nimbl::EngineError;
use nimbl::options::{Declaration, Given, Value, ValueKind};

use crate::terminal::flag;

/// The flag of an option. It parses to a [`Value`].
pub fn argument<G: Given>(option: &Declaration<G>) -> Arg {
    let mut argument = Arg::new(option.name)
        .help(help(option))
        .hide_short_help(option.help.is_advanced);
    argument = match flag(option.name).strip_prefix("--") {
        Some(long) => argument.long(long.to_string()),
        None => argument.short(option.name.chars().next()),
    };
    if option.kind == ValueKind::Flag && option.help.value_name.is_none() {
        let switch = argument
            .action(ArgAction::Set)
            .num_args(0)
            .default_missing_value("true");
        return switch.value_parser(BoolValueParser::new().map(Value::Flag));
    }
    let value_name = option
        .help
        .value_name
        .map_or_else(|| option.name.to_uppercase(), String::from);
    argument = argument.value_name(value_name);
    match &option.kind {
        // `--flag=false` switches off what a saved model has on.
        ValueKind::Flag => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(BoolValueParser::new().map(Value::Flag)),
        &ValueKind::Whole(most) if most == u64::from(u32::MAX) => {
            argument.value_parser(value_parser!(u32).map(|number| Value::Whole(number.into())))
        }
        ValueKind::Whole(_) => argument.value_parser(value_parser!(u64).map(Value::Whole)),
        ValueKind::Name(names) | ValueKind::NameOrNumbers(names) => argument
            .ignore_case(true)
            .value_parser(PossibleValuesParser::new(names).map(Value::Text)),
        ValueKind::Text => {
            let set = option.set;
            argument.value_parser(move |text: &str| -> Result<Value, EngineError> {
                let value = Value::Text(text.into());
                // Trying the value here lets clap name the flag in the error.
                set(&mut G::default(), value.clone())?;
                Ok(value)
            })
        }
    }
}

fn help<G>(option: &Declaration<G>) -> String {
    let text = option.help.text;
    match (option.help.default, &option.default) {
        (Some(words), _) => format!("{text} [default: {words}]"),
        (None, Value::None | Value::Flag(false)) => text.into(),
        (None, default) => format!("{text} [default: {default}]"),
    }
}

/// Gives an option the value of its [`argument`], if that was typed.
pub fn read<G>(option: &Declaration<G>, matches: &ArgMatches, given: &mut G) -> Result<(), clap::Error> {
    let Some(value) = matches.get_one::<Value>(option.name) else {
        return Ok(());
    };
    (option.set)(given, value.clone()).map_err(|error| clap::Error::raw(clap::error::ErrorKind::InvalidValue, error))
}
