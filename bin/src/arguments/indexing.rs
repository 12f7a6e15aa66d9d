//! The options of the commands on vectors.

use std::path::Path;

use clap::Args;
use indicatif::ProgressBar;
use nimbl::Error;
use nimbl::files::{Input, VectorData, VectorOptions};
use nimbl::vectors::{Distance, Embedding, IndexOptions, Representatives};

use super::named;
use crate::terminal::say_notes;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Vectors (an index or a CNNS model remembers these)")]
pub struct Indexing {
    /// What makes two vectors near [default: euclidean]
    #[arg(long, value_parser = named::<Distance>(), ignore_case = true)]
    distance: Option<Distance>,
    /// The space of the buckets [default: linear for an index of dense vectors, else spectral]
    #[arg(long, value_parser = named::<Embedding>(), ignore_case = true)]
    embedding: Option<Embedding>,
    /// Give each column a mean of 0 and a deviation of 1 [default: only when clustering or classifying a table]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    standardise: Option<bool>,
    /// Weight sparse word counts by tf-idf, and scale each row to length 1
    #[arg(long)]
    tf_idf: bool,
    /// The number of clusters [default: found from the data]
    #[arg(long, value_name = "N")]
    clusters: Option<usize>,
    /// The most vectors in a bucket [default: found from the data]
    #[arg(long, value_name = "N", hide_short_help = true)]
    bucket_limit: Option<usize>,
    /// How the spectral embedding chooses its representatives [default: support-vectors]
    #[arg(long, value_parser = named::<Representatives>(), ignore_case = true, hide_short_help = true)]
    representatives: Option<Representatives>,
    /// The seed of every random choice [default: 0]
    #[arg(long)]
    seed: Option<u64>,
}

/// What the vectors are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Searching,
    Clustering,
    Classifying,
}

impl Indexing {
    /// Whether none of these options was given.
    pub fn is_unset(&self) -> bool {
        *self == Indexing::default()
    }

    /// Reads the vectors, says what they are, and returns them with the options for them.
    pub fn read(
        &self,
        path: &Path,
        read: VectorOptions,
        purpose: Purpose,
        spinner: &ProgressBar,
    ) -> Result<(VectorData, IndexOptions), Error> {
        let options = IndexOptions {
            distance: self.distance.unwrap_or_default(),
            embedding: self.embedding,
            standardise: self.standardise.unwrap_or(purpose != Purpose::Searching),
            tf_idf: self.tf_idf,
            clusters: self.clusters,
            bucket_limit: self.bucket_limit,
            representatives: self.representatives.unwrap_or_default(),
            seed: self.seed.unwrap_or(0),
        };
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
        let standardise = self
            .standardise
            .unwrap_or(options.standardise && data.columns.is_some());
        Ok((data, IndexOptions { standardise, ..options }))
    }
}
