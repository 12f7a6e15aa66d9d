//! The options of the commands on vectors.

use std::path::Path;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use indicatif::ProgressBar;
use nimbl::files::{Input, VectorData, VectorOptions};
use nimbl::options::Given;
use nimbl::vectors::{GivenIndexOptions, IndexOptions};
use nimbl::{EngineError, Error};

use super::declared;
use crate::terminal::{refuse, say_notes};

/// The options of an index on a command line.
#[derive(Default, PartialEq)]
pub struct Indexing(GivenIndexOptions);

impl Args for Indexing {
    fn augment_args(command: Command) -> Command {
        command
            .next_help_heading("Vectors (an index or a CNNS model remembers these)")
            .args(GivenIndexOptions::declarations().iter().map(declared::argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Indexing {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self::default();
        arguments.update_from_arg_matches(matches)?;
        Ok(arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for option in GivenIndexOptions::declarations() {
            declared::read(&option, matches, &mut self.0)?;
        }
        Ok(())
    }
}

/// What the vectors are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Searching,
    Clustering,
    Classifying,
}

impl Indexing {
    /// The seed, if one was given.
    pub fn seed(&self) -> Option<u64> {
        self.0.seed
    }

    /// The other options, for a command that has its own use for the seed.
    pub fn without_seed(&self) -> Indexing {
        let mut others = self.0.clone();
        others.seed = None;
        Indexing(others)
    }

    /// Refuses any of these options, unless a CNNS model is to be trained.
    pub fn check_unused(&self, trains_cnns: bool) -> Result<(), EngineError> {
        if trains_cnns || *self == Indexing::default() {
            return Ok(());
        }
        refuse("the options for vectors are for training with --algorithm cnns; add that, or leave them out")
    }

    /// Reads the vectors, says what they are, and returns them with the options for them.
    pub fn read(
        &self,
        path: &Path,
        read: VectorOptions,
        purpose: Purpose,
        spinner: &ProgressBar,
    ) -> Result<(VectorData, IndexOptions), Error> {
        let mut options = self.0.over(IndexOptions {
            standardise: purpose != Purpose::Searching,
            ..IndexOptions::default()
        });
        options.check()?;
        let input = Input::open(path)?;
        let read = VectorOptions {
            allow_missing: options.standardise,
            ..read
        };
        let data = if purpose == Purpose::Classifying {
            VectorData::read_labelled(input, &read)?
        } else {
            VectorData::read(input, &read)?
        };
        say_notes(&data.notes, spinner);
        // Unless it is asked for, only a table is standardised, since only its columns have units of their own.
        if self.0.standardise.is_none() && data.columns.is_none() {
            options.standardise = false;
        }
        Ok((data, options))
    }
}
