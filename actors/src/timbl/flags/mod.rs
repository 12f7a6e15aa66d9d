//! TiMBL's flags as text.
//!
//! `words` cuts a command line into flags, this file says what each one sets, and `values` reads their values. `write`
//! goes the other way, from options to flags.

mod values;
mod words;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{EngineError, Weighting};
use nimbl_storage::timbl::{DataFormat, Suffix};
use strum::VariantNames;

use super::{Files, Settings};
pub(super) use values::MetricExceptions;
use words::{Flag, next_flag};
pub use write::{flag_of, flags_for};

impl std::str::FromStr for Settings {
    type Err = EngineError;

    /// Reads flags that are separated by white space, as TiMBL's library takes them.
    fn from_str(flags: &str) -> Result<Settings, EngineError> {
        let mut settings = Settings::default();
        settings.amend(flags.split_whitespace().map(OsString::from))?;
        Ok(settings)
    }
}

impl Settings {
    /// Takes in more flags. As in TiMBL, the last mention of an option counts, and the first of a file.
    pub fn amend(&mut self, words: impl IntoIterator<Item = OsString>) -> Result<(), EngineError> {
        let mut words = words.into_iter().peekable();
        while let Some(flag) = next_flag(&mut words) {
            let flag = flag.map_err(EngineError::options)?;
            self.set(&flag)
                .map_err(|remedy| EngineError::options(format!("{flag}: {remedy}")))?;
            self.typed
                .entry(flag.name)
                .or_insert_with(|| flag.value.to_string_lossy().into());
        }
        self.check()
    }

    fn set(&mut self, flag: &Flag) -> Result<(), String> {
        let text = &*flag.value.to_string_lossy();
        let at_least = |least: usize| {
            let number = text
                .parse::<u32>()
                .ok()
                .map(|number| number as usize)
                .filter(|&number| number >= least);
            number
                .map(Some)
                .ok_or_else(|| format!("give a whole number of {least} or more"))
        };
        let switch = || values::switch(text).ok_or("use true or false");
        if let Some(file) = self.files.of_flag(&flag.name) {
            file.get_or_insert_with(|| flag.value.clone().into());
            return Ok(());
        }
        match flag.name.as_str() {
            "a" => {
                let algorithm = values::algorithm(text).ok_or("use 0 to 4, or IB1, IGTree, TRIBL, IB2 or TRIBL2")?;
                self.learning.algorithm = Some(algorithm);
            }
            "m" => {
                let (global, exceptions) =
                    values::metrics(text).ok_or("write a metric and any exceptions, as in -mM:N3,5-7:I1")?;
                self.learning.metric = Some(global);
                self.metric_exceptions = exceptions;
            }
            "w" => self.set_weights(flag)?,
            "d" => self.learning.decay = Some(values::decay(text).ok_or("use Z, ID, IL or ED:ALPHA:BETA")?),
            "k" => self.learning.k = at_least(1)?,
            "L" => self.learning.min_frequency = at_least(1)?.map(|least| least as u32),
            "q" => self.learning.tribl_depth = at_least(1)?,
            "b" => self.learning.bootstrap = at_least(1)?,
            "B" => self.learning.bins = at_least(2)?,
            "R" => {
                let seed = text.parse::<i64>().map_err(|_| "give a whole number")?;
                // A negative seed switches random ties off.
                self.learning.tie_seed = Some(seed.try_into().ok());
            }
            "x" => self.learning.exact_match = Some(flag.plus),
            "limit" => self.learning.feature_limit = Some(at_least(1)?),
            "Treeorder" => {
                self.learning.feature_order = Some(values::order(text).ok_or("there is no such order; -h lists them")?)
            }
            "Diversify" => self.learning.diversify = Some(switch()?),
            "sloppy" => self.sloppy = switch()?,
            "prune" => self.prune = true,
            "clones" => self.clones = at_least(1)?,

            "F" => {
                self.layout.format = Some(
                    text.parse()
                        .map_err(|_| format!("use {}", DataFormat::VARIANTS.join(", ")))?,
                )
            }
            "l" => self.layout.field_length = at_least(1)?,
            "N" => self.layout.declared_features = at_least(1)?,
            "T" => self.layout.class_field = at_least(1)?.map(|field| field - 1),
            "s" | "occurrences" => self.set_suffixes(&flag.name, text)?,

            "v" => text
                .split('+')
                .filter(|level| !level.is_empty())
                .try_for_each(|level| self.set_level(level, flag.plus))?,
            "G" => self.fields.normalisation = Some(values::normalisation(text).ok_or("use 0, 1:ADDED or 2")?),
            "Beam" => self.fields.beam = at_least(1)?,
            "M" => self.most_neighbours = at_least(1)?,
            "D" => self.fields.node_counts = flag.plus,
            "H" => self.unhashed = !flag.plus,
            "%" => self.percentage = flag.plus,
            "h" | "help" => self.help = true,
            "V" | "version" => self.version = true,
            // The others tune TiMBL's internals or its progress messages.
            "silly" => _ = switch()?,
            _ => _ = at_least(0)?,
        }
        Ok(())
    }

    fn set_weights(&mut self, flag: &Flag) -> Result<(), String> {
        let text = flag.value.to_string_lossy();
        (self.files.weights, self.learning.weighting) = match (values::weighting(&text), text.rsplit_once(':')) {
            (Some(_), _) if text.len() > 1 && Path::new(&flag.value).is_file() => {
                return Err(format!(
                    "that is a weighting and also a file; give the weighting's number, or ./{text}"
                ));
            }
            (Some(weighting), _) => (None, Some(weighting)),
            (None, Some((file, name))) if values::weighting(name).is_some() => {
                (Some(file.into()), values::weighting(name))
            }
            (None, _) => (Some(flag.value.clone().into()), Some(Weighting::GainRatio)),
        };
        Ok(())
    }

    fn set_suffixes(&mut self, name: &str, value: &str) -> Result<(), &'static str> {
        if self.typed.contains_key(if name == "s" { "occurrences" } else { "s" }) {
            return Err("a line ends in a weight or in a count; use only one of -s and --occurrences");
        }
        (self.layout.suffix, self.test_suffix) = match (name, value) {
            ("s", "") => (Suffix::Weight, Suffix::Discarded),
            ("s", "1") => (Suffix::Weight, Suffix::None),
            ("s", "0") => (Suffix::Discarded, Suffix::Discarded),
            ("s", _) => return Err("use -s, -s0 or -s1"),
            (_, "train") => (Suffix::Occurrences, Suffix::None),
            (_, "test") => (Suffix::None, Suffix::Discarded),
            (_, "both") => (Suffix::Occurrences, Suffix::Discarded),
            _ => return Err("use train, test or both"),
        };
        Ok(())
    }

    fn set_level(&mut self, level: &str, on: bool) -> Result<(), String> {
        match level.to_ascii_lowercase().as_str() {
            "s" | "silent" => self.silent = on,
            "f" | "featurestatistics" => self.hide_features = !on,
            "o" | "options" => self.show_options = on,
            "as" | "advancedstatistics" => self.summary.averages = on,
            "cs" | "classstatistics" => self.summary.classes = on,
            "cm" | "confusionmatrix" => self.summary.confusion = on,
            "cf" | "confidence" => self.fields.confidence = on,
            "di" | "distances" => self.fields.distance = on,
            "db" | "distribution" => self.fields.distribution = on,
            "md" | "matchingdepth" => self.fields.depth = on,
            "k" | "all_k" => self.fields.slots = on,
            "n" | "neighbours" => self.show_neighbours = on,
            // These describe TiMBL's internals in its log.
            "b" | "p" | "e" | "cd" => {}
            _ => return Err(format!("there is no level {level:?}; -h lists them")),
        }
        Ok(())
    }
}

impl Files {
    fn of_flag(&mut self, name: &str) -> Option<&mut Option<PathBuf>> {
        Some(match name {
            "f" => &mut self.data,
            "t" => &mut self.test,
            "i" => &mut self.base,
            "I" => &mut self.saved_base,
            "W" => &mut self.saved_weights,
            "n" => &mut self.names,
            "o" => &mut self.output,
            "O" => &mut self.output_folder,
            "P" => &mut self.input_folder,
            _ => return None,
        })
    }
}
