//! The options that shape a model: those that the library declares, and those that name columns.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use nimbl::evaluation::Grid;
use nimbl::options::{Given, Value, names_of};
use nimbl::{Algorithm, EngineError, GivenOptions, Metric, Weighting};

use super::declared;
use crate::terminal::refuse;

/// An algorithm only to the runner. It works on vectors, and so has a model of another kind.
const CNNS: &str = "cnns";

/// The learning options on a command line.
#[derive(Default)]
pub struct Learning {
    given: GivenOptions,
    pub wants_cnns: bool,
}

impl Args for Learning {
    fn augment_args(command: Command) -> Command {
        let mut command = command.next_help_heading("Learning (a model remembers these)");
        for option in GivenOptions::declarations() {
            let argument = declared::argument(&option);
            command = match option.name {
                "algorithm" => {
                    let names = [names_of::<Algorithm>(), vec![CNNS]].concat();
                    command.arg(argument.value_parser(PossibleValuesParser::new(names).map(Value::Text)))
                }
                // It may name columns, so it is parsed only once they are known.
                "feature_order" => command.arg(argument.value_parser(value_parser!(String))),
                "metric" => command.args([argument, feature_metric(), ignore()]),
                "weighting" => command.args([argument, weights()]),
                _ => command.arg(argument),
            };
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn feature_metric() -> Arg {
    Arg::new("feature_metric")
        .long("feature-metric")
        .value_name("COLUMNS=METRIC")
        .help("Another metric for some columns, as in `3,5-7,age=numeric`; may be repeated")
        .action(ArgAction::Append)
        .value_parser(parse_feature_metric)
}

fn ignore() -> Arg {
    Arg::new("ignore")
        .long("ignore")
        .value_name("COLUMNS")
        .help("Columns to leave out, as in `1,4-6,name`")
        .action(ArgAction::Append)
}

fn weights() -> Arg {
    Arg::new("weights")
        .long("weights")
        .value_name("WEIGHTS")
        .help("Your own weight for each feature, as in `1,0.5,2`")
        .action(ArgAction::Append)
        .value_delimiter(',')
        .allow_negative_numbers(true)
        .conflicts_with("weighting")
        .value_parser(value_parser!(f64))
}

fn parse_feature_metric(text: &str) -> Result<(String, Metric), String> {
    let Some((columns, name)) = text.rsplit_once('=') else {
        return Err("write the columns, `=` and a metric, as in 3,5-7=numeric".into());
    };
    match name.parse() {
        Ok(metric) => Ok((columns.into(), metric)),
        Err(_) => Err(format!(
            "{name:?} is no metric; use one of {}",
            names_of::<Metric>().join(", ")
        )),
    }
}

impl FromArgMatches for Learning {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self::default();
        arguments.update_from_arg_matches(matches)?;
        Ok(arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let algorithm = matches.get_one::<Value>("algorithm");
        self.wants_cnns = matches!(algorithm, Some(Value::Text(name)) if name.eq_ignore_ascii_case(CNNS));
        let given = &mut self.given;
        for option in GivenOptions::declarations() {
            match option.name {
                "algorithm" if self.wants_cnns => {}
                "feature_order" => given.column_order = matches.get_one(option.name).cloned(),
                _ => declared::read(&option, matches, given)?,
            }
        }
        if let Some(weights) = matches.get_many("weights") {
            given.weighting = Some(Weighting::Given(weights.copied().collect()));
        }
        given.column_metrics = matches
            .get_many("feature_metric")
            .unwrap_or_default()
            .cloned()
            .collect();
        given.ignore = matches.get_many("ignore").unwrap_or_default().cloned().collect();
        Ok(())
    }
}

impl Learning {
    /// The options, for any model but CNNS's.
    pub fn given(&self) -> Result<GivenOptions, EngineError> {
        if self.wants_cnns {
            return refuse(
                "cnns works with `train`, `classify` and `evaluate` only, and from data; choose another algorithm",
            );
        }
        Ok(GivenOptions {
            refuse_unused: true,
            ..self.given.clone()
        })
    }

    /// Refuses bad options before any data is read.
    pub fn check(&self) -> Result<(), EngineError> {
        self.given.check()
    }

    /// The options given, as a grid that holds them fixed.
    pub fn grid(&self) -> Grid {
        Grid {
            weightings: Vec::from_iter(self.given.weighting.clone()),
            metrics: Vec::from_iter(self.given.metric),
            min_frequencies: Vec::from_iter(self.given.min_frequency),
            ks: Vec::from_iter(self.given.k),
            decays: Vec::from_iter(self.given.decay),
        }
    }

    /// The two options that CNNS has too: k, and the columns to ignore.
    pub fn for_cnns(&self) -> Result<(Option<usize>, Vec<String>), EngineError> {
        let shared = GivenOptions {
            k: self.given.k,
            ignore: self.given.ignore.clone(),
            ..GivenOptions::default()
        };
        if self.given != shared {
            return refuse("of the learning options, cnns takes only -k and --ignore; see those for vectors in --help");
        }
        Ok((shared.k, shared.ignore))
    }
}
