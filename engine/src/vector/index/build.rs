//! Building an index: from the caller's vectors, or again from its own.

use std::sync::Arc;

use super::IndexModel;
use crate::Error;
use crate::error::require_data;
use crate::vector::data::ids::Ids;
use crate::vector::data::preparation::Preparation;
use crate::vector::data::vectors::Vectors;
use crate::vector::options::{Distance, Embedding, IndexOptions};
use crate::vector::segment::Segment;
use crate::vector::segment::build::check_size;
use crate::vector::segment::calibrate::held_out_count;
use crate::vector::segment::catalogue::{Catalogue, Catalogued};

impl IndexModel {
    /// Builds and calibrates an index, on all cores. A vector's id is its row, counted from 0.
    ///
    /// With no vectors, the index starts empty and takes only their dimensions.
    pub fn build(vectors: &Vectors, options: &IndexOptions) -> Result<IndexModel, Error> {
        IndexModel::empty_for(vectors, options)?.with_added(vectors, None)
    }

    /// As [`IndexModel::build`], with a distinct id for each vector.
    pub fn build_with_ids(vectors: &Vectors, ids: &Ids, options: &IndexOptions) -> Result<IndexModel, Error> {
        IndexModel::empty_for(vectors, options)?.with_added(vectors, Some(ids))
    }

    /// An index for CNNSk, which asks for no recall. So all its vectors take part in training.
    pub(crate) fn build_uncalibrated(vectors: &Vectors, options: &IndexOptions) -> Result<IndexModel, Error> {
        require_data!(!vectors.is_empty(), "there are no vectors; give at least one");
        let empty = IndexModel::empty_for(vectors, options)?;
        Ok(empty.of_only(empty.catalogued(vectors, 0)?, 0)?.renumbered())
    }

    /// An index whose ids have been made the numbers of its rows again, ready to give out the next.
    pub(crate) fn renumbered(self) -> IndexModel {
        IndexModel {
            next_id: self.len() as u32,
            ..self
        }
    }

    /// An index that is ready for these vectors, and does not hold them yet.
    fn empty_for(vectors: &Vectors, options: &IndexOptions) -> Result<IndexModel, Error> {
        let usual = if vectors.is_sparse() && options.distance != Distance::DotProduct {
            Embedding::Spectral
        } else {
            Embedding::Linear
        };
        let asked = IndexOptions {
            embedding: options.embedding.or(Some(usual)),
            ..options.clone()
        };
        asked.check()?;
        check_size(vectors.len())?;
        let index = IndexModel {
            preparation: preparation_for(vectors, &asked)?,
            asked,
            next_id: 0,
            own_ids: None,
            columns: None,
            segments: Vec::new(),
            examples: None,
            merges: Vec::new(),
            has_stale_statistics: false,
            view: None,
        };
        index.check_statistics_of(vectors.len())?;
        Ok(index)
    }

    pub(super) fn check_statistics_of(&self, vectors: usize) -> Result<(), Error> {
        require_data!(
            vectors > 0 || !self.preparation.scaling.has_statistics(),
            "standardising and tf-idf take their statistics from the vectors, so such an index needs at least one; \
             keep one, or build it without them"
        );
        Ok(())
    }

    /// Checks and prepares new vectors, and numbers them from `first_id` on.
    pub(crate) fn catalogued(&self, vectors: &Vectors, first_id: u32) -> Result<Catalogued, Error> {
        let prepared = self.prepare(vectors)?;
        prepared.check(false)?;
        // An index from format 1 has statistics but no originals.
        let keeps_originals = match self.segments.first() {
            Some(segment) => segment.catalogue.originals.is_some(),
            None => self.preparation.scaling.has_statistics(),
        };
        Ok(Catalogued {
            catalogue: Catalogue {
                ids: Ids::consecutive(first_id, vectors.len()),
                lengths: self.preparation.lengths(vectors),
                originals: keeps_originals.then(|| self.preparation.original(vectors)),
            },
            vectors: prepared,
        })
    }

    /// An index like this one, of these vectors alone. If their originals are there, it takes their statistics anew.
    pub(crate) fn refitted(&self, source: Catalogued, held_out: usize) -> Result<IndexModel, Error> {
        let Some(originals) = &source.catalogue.originals else {
            return self.of_only(source, held_out);
        };
        let empty = IndexModel {
            preparation: preparation_for(originals, &self.asked)?,
            segments: Vec::new(),
            has_stale_statistics: false,
            ..self.clone()
        };
        let mut prepared = empty.catalogued(originals, 0)?;
        prepared.catalogue.ids = source.catalogue.ids;
        empty.of_only(prepared, held_out)
    }

    /// This index with one segment, of these vectors, in place of all its own.
    fn of_only(&self, source: Catalogued, held_out: usize) -> Result<IndexModel, Error> {
        check_size(source.vectors.len())?;
        Ok(IndexModel {
            segments: vec![Arc::new(Segment::train(&self.asked, source, held_out)?)],
            merges: Vec::new(),
            ..self.clone()
        })
    }

    /// The options for the n-th segment. Only the first gets the number of clusters that was asked for, since that number
    /// was meant for the whole index.
    pub(super) fn options_at(&self, position: usize) -> IndexOptions {
        IndexOptions {
            clusters: self.asked.clusters.filter(|_| position == 0),
            ..self.asked.clone()
        }
    }

    /// An index that was saved before queries could choose their own effort, calibrated for that.
    #[doc(hidden)]
    pub fn with_adaptive_rule(&self) -> Result<IndexModel, Error> {
        let segments = self
            .segments
            .iter()
            .map(|segment| segment.with_adaptive_rule().map(Arc::new));
        Ok(IndexModel {
            segments: segments.collect::<Result<_, _>>()?,
            ..self.clone()
        })
    }
}

pub(super) fn preparation_for(vectors: &Vectors, asked: &IndexOptions) -> Result<Preparation, Error> {
    Preparation::fit(vectors, asked, asked.embedding == Some(Embedding::Linear))
}

/// One segment of the visible vectors of some others, and of any `added` ones. None if that is nothing.
pub(super) fn merged(
    options: &IndexOptions,
    segments: &[Arc<Segment>],
    added: Option<&Catalogued>,
) -> Result<Option<Arc<Segment>>, Error> {
    let len = rows_of(segments) + added.map_or(0, |added| added.vectors.len());
    if len == 0 {
        return Ok(None);
    }
    let source = Catalogued::of(segments.iter().map(|segment| &**segment), added);
    Ok(Some(Arc::new(Segment::train(options, source, held_out_count(len))?)))
}

/// The visible rows of some segments.
pub(super) fn rows_of(segments: &[Arc<Segment>]) -> usize {
    segments.iter().map(|segment| segment.len()).sum()
}
