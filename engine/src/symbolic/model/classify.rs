//! A model as a [`Workload`]: it classifies a batch whole, or as searches of parts that one vote then merges.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::{Contents, Model};
use crate::error::{require, require_data};
use crate::predict::prediction::{Details, Distribution, Prediction};
use crate::symbolic::answer::batch::{self, Scratch};
use crate::symbolic::search::found::Found;
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::request::Request;
use crate::symbolic::search::shared_bounds::SharedBounds;
use crate::{Error, Part, Rows, Workload};

/// The fewest queries worth a batch, and the most. Larger batches let the table scan group queries that are more alike;
/// smaller ones share out more evenly.
pub const BATCH_SIZES: (usize, usize) = (64, 4096);

/// A batch of rows to classify, and what should come with the answers.
#[derive(Clone, Debug, Default)]
pub struct Queries {
    /// The feature values, in column order, with no class.
    pub rows: Rows,
    /// What comes with each prediction.
    pub details: Details,
}

impl From<Rows> for Queries {
    fn from(rows: Rows) -> Queries {
        Queries {
            rows,
            details: Details::default(),
        }
    }
}

impl Workload for Model {
    type Queries = Queries;
    type Found = Found;
    type SharedBounds = SharedBounds;
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count(queries: &Queries) -> usize {
        queries.rows.len()
    }

    fn slice(queries: &Queries, range: Range<usize>) -> Queries {
        Queries {
            rows: queries.rows.slice(range),
            details: queries.details,
        }
    }

    fn batch_sizes(&self) -> (usize, usize) {
        match self.contents {
            Contents::Instances(_) => BATCH_SIZES,
            // A tree has no scan to share, and is faster while a batch fits the cache.
            Contents::Tree(_) => (BATCH_SIZES.0, BATCH_SIZES.1 / 4),
        }
    }

    fn is_divisible(&self) -> bool {
        matches!(self.contents, Contents::Instances(_))
    }

    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        self.check_details(queries.details)?;
        let rows = self.normalise(&queries.rows)?;
        Ok(match &self.contents {
            Contents::Instances(model) => batch::classify(&EncodedBatch::new(model, &rows)?, queries.details, scratch),
            Contents::Tree(model) => model.classify(&rows, queries.details.distribution),
        })
    }

    /// Finds the k + 1 nearest distances in one part: one more than k, for the retry on a tie.
    /// The `shared_bounds` must be new, or shared only with searches of this batch in this model.
    fn search(
        &self,
        queries: &Queries,
        part: Part,
        shared_bounds: &SharedBounds,
        scratch: &mut Scratch,
    ) -> Result<Found, Error> {
        let rows = self.normalise(&queries.rows)?;
        // A tree has no parts, and answers in the merge.
        let Contents::Instances(model) = &self.contents else {
            return Ok(Found::default());
        };
        let request = Request {
            part,
            shared_bounds: Some(shared_bounds),
            neighbours: queries.details.neighbours,
            ..Request::whole(model, self.options(), self.options().k + 1)
        };
        Ok(scratch.searcher.search(&EncodedBatch::new(model, &rows)?, &request))
    }

    /// Merges what every part found, and votes.
    fn merge(&self, queries: &Queries, parts: &[Found], scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        let Contents::Instances(model) = &self.contents else {
            return self.answer(queries, scratch);
        };
        let rows = self.normalise(&queries.rows)?;
        require_data!(
            !parts.is_empty(),
            "there are no search results to merge; give those of every part"
        );
        if let Some(part) = parts.iter().find(|part| part.findings.len() != rows.len()) {
            return Err(Error::Length {
                what: "search results",
                rows: rows.len(),
                found: part.findings.len(),
            });
        }
        Ok(batch::merge(
            &EncodedBatch::new(model, &rows)?,
            parts,
            queries.details,
            scratch,
        ))
    }
}

impl Model {
    /// Checks that the rows have the model's number of features.
    pub fn check(&self, rows: &Rows) -> Result<(), Error> {
        if rows.is_empty() || rows.width() == self.width() {
            return Ok(());
        }
        Err(Error::Width {
            expected: self.width(),
            found: rows.width(),
        })
    }

    /// Checks that the model can give these details.
    pub fn check_details(&self, details: Details) -> Result<(), Error> {
        let has_them = matches!(self.contents, Contents::Instances(_)) || details.neighbours.is_none();
        require!(
            has_them,
            "IGTree has no neighbours to show; ask for its votes, or use another algorithm"
        );
        Ok(())
    }

    /// An answer of this IGTree again, with its scores. Many queries end at the same few nodes, so a caller can ask for
    /// no scores at first, and fetch those of each node once.
    #[doc(hidden)]
    pub fn node_prediction(&self, answer: &Prediction, distribution: Distribution) -> Option<Prediction> {
        let Contents::Tree(model) = &self.contents else {
            return None;
        };
        let node = answer.node? as usize;
        let exists = node < model.tree.len() && answer.depth <= model.basis.features.len();
        exists.then(|| model.answer(node, answer.depth, distribution))
    }

    /// Queries of the right width, with their values in the form in which training stored them.
    fn normalise<'a>(&self, rows: &'a Rows) -> Result<Cow<'a, Rows>, Error> {
        self.check(rows)?;
        self.schema().normalise(rows)
    }
}

/// Shares rows out over rayon's threads in batches, for work that is no concern of the actors.
pub(crate) fn in_parallel_batches<T: Send>(
    rows: &[usize],
    classify: impl Fn(&[usize], &mut Scratch) -> Result<Vec<T>, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let size = rows
        .len()
        .div_ceil(rayon::current_num_threads())
        .clamp(BATCH_SIZES.0, BATCH_SIZES.1);
    let batches = rows
        .par_chunks(size)
        .map_init(Scratch::default, |scratch, rows| classify(rows, scratch));
    Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}
