//! How an index is built.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::Error;
use crate::error::require;
use crate::options::{Help, declare_options, ensure};

/// What makes two vectors near.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Distance {
    /// The length of their difference.
    #[default]
    Euclidean,
    /// One minus the cosine of their angle. A vector of zeros is at 1 from everything.
    Cosine,
    /// Their dot product, of which larger is nearer.
    DotProduct,
}

/// The space in which vectors are put into buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Embedding {
    /// The leading principal components, scanned as bytes: the fast choice for dense vectors.
    Linear,
    /// CNNS's spectral analysis of the affinities to a few representatives.
    Spectral,
}

/// How the spectral embedding chooses its representatives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Representatives {
    /// By self-tuning support vector clustering, as in the paper.
    #[default]
    SupportVectors,
    /// At random, which is faster and about as good.
    Random,
}

declare_options! {
    /// How vectors are compared, clustered and indexed. The defaults suit any data.
    #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct IndexOptions {
        /// What makes two vectors near.
        distance: Distance = Distance::Euclidean,
            help: Help::new("What makes two vectors near");

        /// By default linear for searching dense vectors, and spectral for sparse ones, for clustering and for CNNSk.
        embedding: Option<Embedding> = None,
            help: Help::new("The space of the buckets").default_is("linear for an index of dense vectors, else spectral");

        /// Gives each column of dense vectors a mean of 0 and a deviation of 1. NaN then stands for the column's mean.
        standardise: bool = false,
            help: Help::new("Give each column a mean of 0 and a deviation of 1")
                .value("BOOL")
                .default_is("only when clustering or classifying a table");

        /// Reads sparse rows as word counts: each is weighted by ln(rows / rows with the word), and rows get length 1.
        tf_idf: bool = false,
            help: Help::new("Weight sparse word counts by tf-idf, and scale each row to length 1");

        /// The number of clusters. By default it follows from the data.
        clusters: Option<usize> = None,
            help: Help::new("The number of clusters").value("N").default_is("found from the data"),
            check: |&clusters| ensure(clusters != Some(0), "the number of clusters must be at least 1");

        /// The most rows in a bucket. By default it follows from the data.
        bucket_limit: Option<usize> = None,
            help: Help::new("The most vectors in a bucket").value("N").default_is("found from the data").advanced(),
            check: |&limit| ensure(limit != Some(0), "the bucket limit must be at least 1");

        /// How the spectral embedding chooses its representatives.
        representatives: Representatives = Representatives::SupportVectors,
            help: Help::new("How the spectral embedding chooses its representatives").advanced();

        /// Drives every random choice.
        seed: u64 = 0,
            help: Help::new("The seed of every random choice");
    }

    /// The options of an index that were given.
    pub struct GivenIndexOptions {}
}

impl IndexOptions {
    /// Checks what can be checked before any data is read.
    pub fn check(&self) -> Result<(), Error> {
        self.check_each()?;
        require!(
            (self.distance, self.embedding) != (Distance::DotProduct, Some(Embedding::Spectral)),
            "the spectral embedding needs a true distance; use euclidean or cosine, or the linear embedding"
        );
        Ok(())
    }
}
