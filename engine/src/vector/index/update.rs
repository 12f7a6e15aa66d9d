//! Adding vectors to an index, removing them, and erasing the removed ones.

use std::sync::Arc;

use super::IndexModel;
use super::build::{merged, preparation_for, rows_of};
use super::merge::Merge;
use crate::Error;
use crate::error::require_data;
use crate::vector::data::ids::{Id, IdKind, Ids};
use crate::vector::data::vectors::Vectors;
use crate::vector::segment::build::check_size;
use crate::vector::segment::calibrate::held_out_count;
use crate::vector::segment::catalogue::Catalogued;
use crate::vector::segment::{BucketSpace, Segment};

/// A segment is merged with the newer vectors unless it has over this many times as many. Every search pays for every
/// segment, so they are kept few.
const GROWTH: usize = 16;
/// An addition itself builds a segment of up to this many vectors, or twice as many as it brings. That takes a few
/// tenths of a second. Larger merges run in the background.
const MERGED_AT_ONCE: usize = 4096;
/// An addition has a segment built again once one of its rows in this many is hidden, since those slow its searches.
const HIDDEN_SHARE: usize = 4;
/// Erasing keeps a segment's buckets and calibration until it has lost one vector in this many.
const ERASED_SHARE: usize = 32;

impl IndexModel {
    /// The id that the next vector added without one will get. Such ids count up, and are never used again.
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    /// The index with those ids removed, and these vectors added under ids from [`IndexModel::next_id`] on.
    pub fn updated(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<IndexModel, Error> {
        self.changed(
            add.map(|vectors| (vectors, None)),
            &Ids::integers(remove.iter().map(|&id| id.into())),
        )
    }

    /// The index with some ids removed, and then some vectors added. If any change is refused, none is made.
    ///
    /// A removal only hides the vector, which takes microseconds; [`IndexModel::erased`] takes it out. An added vector
    /// replaces any that has its id. Without ids, the vectors are numbered from [`IndexModel::next_id`] on.
    pub fn changed(&self, add: Option<(&Vectors, Option<&Ids>)>, remove: &Ids) -> Result<IndexModel, Error> {
        let mut index = self.clone();
        for (segment, row) in self.locate_all(remove)? {
            index.hide(segment, row);
        }
        if let Some((vectors, ids)) = add {
            index = index.with_added(vectors, ids)?;
        }
        index.check_statistics_of(index.len())?;
        Ok(index)
    }

    fn hide(&mut self, segment: usize, row: usize) {
        let segment = Arc::make_mut(&mut self.segments[segment]);
        segment.hide(row);
        self.has_stale_statistics |= segment.catalogue.originals.is_some();
    }

    /// New vectors get a segment of their own, since in old buckets they would be found less often than the calibration
    /// says. Standardising and tf-idf stay as they were.
    pub(super) fn with_added(mut self, vectors: &Vectors, ids: Option<&Ids>) -> Result<IndexModel, Error> {
        let ordered = ids.map(|ids| ids.in_order(vectors.len())).transpose()?;
        if vectors.is_empty() {
            return Ok(self);
        }
        check_size(self.positions() + vectors.len())?;
        let is_first = self.segments.is_empty() && !self.preparation.scaling.has_statistics();
        if is_first && vectors.is_double() && vectors.dimensions() == self.dimensions() {
            // An index that starts empty has not seen whether its doubles have a large offset.
            self.preparation = preparation_for(vectors, &self.asked)?;
        }
        let mut added = self.catalogued(vectors, self.next_id)?;
        match ordered {
            Some((ids, rows)) => {
                self.take_ids(&ids)?;
                added = added.select(&rows, ids);
            }
            None => self.give_out_ids(vectors.len())?,
        }
        self.await_merges(vectors.len())?;
        self.append(&added)?;
        Ok(self)
    }

    fn give_out_ids(&mut self, count: usize) -> Result<(), Error> {
        require_data!(
            self.own_ids.is_none(),
            "the vectors of this index have ids of their own; give one for each new vector"
        );
        Error::check_limit("ids given out", self.next_id as usize + count, u32::MAX as usize)?;
        self.next_id += count as u32;
        Ok(())
    }

    /// Makes way for vectors with these ids.
    fn take_ids(&mut self, ids: &Ids) -> Result<(), Error> {
        self.check_kind(ids)?;
        let was_given_out = |id: Id<'_>| id.integer().is_some_and(|id| (0..self.next_id.into()).contains(&id));
        if self.own_ids.is_none() && !ids.iter().all(was_given_out) {
            self.own_ids = ids.kind();
        }
        for segment in 0..self.segments.len() {
            let replaced: Vec<usize> = self.segments[segment].rows_of_ids(ids).collect();
            for row in replaced {
                self.hide(segment, row);
            }
        }
        Ok(())
    }

    /// Whether the ids are integers or strings. An index that has never held a vector takes either.
    pub fn id_kind(&self) -> Option<IdKind> {
        self.own_ids.or((self.next_id > 0).then_some(IdKind::Integers))
    }

    /// Checks that some ids are of the kind that the index has.
    pub fn check_kind(&self, ids: &Ids) -> Result<(), Error> {
        if let (Some(own), Some(given)) = (self.id_kind(), ids.kind()) {
            require_data!(
                own == given,
                "the ids of this index are {own}, but these are {given}; give {own}"
            );
        }
        Ok(())
    }

    /// Indexes new vectors, together with the newest segments if those are small beside them.
    fn append(&mut self, added: &Catalogued) -> Result<(), Error> {
        let additions = added.vectors.len();
        let is_spoilt =
            |segment: &Segment| segment.mask.hidden() * HIDDEN_SHARE > segment.places.len() || segment.depth() > 1.0;
        let first = self.first_to_merge(additions, is_spoilt);
        if rows_of(&self.segments[first..]) + additions <= MERGED_AT_ONCE.max(2 * additions) {
            return self.merge_from(first, Some(added));
        }
        self.merge_from(self.segments.len(), Some(added))?;
        self.merges.push(Merge::start(self, first));
        Ok(())
    }

    /// The first segment that should be built again, with all newer ones: one that is too small beside those and the
    /// `additions`, or that `is_spoilt`. Segments that are being merged already are left alone.
    fn first_to_merge(&self, additions: usize, is_spoilt: impl Fn(&Segment) -> bool) -> usize {
        let merging = self.merges.last().map_or(0, Merge::end);
        let mut first = self.segments.len();
        let mut newer = additions;
        for (position, segment) in self.segments.iter().enumerate().skip(merging).rev() {
            if is_spoilt(segment) || segment.len() <= GROWTH * newer {
                first = position;
            }
            newer += segment.len();
        }
        first
    }

    fn merge_from(&mut self, first: usize, added: Option<&Catalogued>) -> Result<(), Error> {
        let segment = merged(&self.options_at(first), &self.segments[first..], added)?;
        self.segments.splice(first.., segment);
        Ok(())
    }

    /// The index as it is saved: with no trace of the removed vectors, and with every merge done that is due.
    /// None if it is so already.
    pub fn erased(&self) -> Result<Option<IndexModel>, Error> {
        if self.has_stale_statistics {
            return self.rebuilt().map(Some);
        }
        let is_spoilt = |segment: &Segment| {
            let lost = segment.mask.hidden();
            let is_linear = matches!(segment.space, BucketSpace::Linear(_));
            let has_lost_few = (segment.removed + lost) * ERASED_SHARE <= segment.places.len();
            lost > 0 && !(is_linear && has_lost_few && segment.depth() == 1.0)
        };
        let is_whole = self.merges.is_empty() && self.len() == self.positions();
        if is_whole && self.first_to_merge(0, is_spoilt) == self.segments.len() {
            return Ok(None);
        }
        let mut index = self.clone();
        index.finish_merges()?;
        index.merge_from(index.first_to_merge(0, is_spoilt), None)?;
        for segment in &mut index.segments {
            if let BucketSpace::Linear(linear) = &segment.space
                && segment.mask.hidden() > 0
            {
                *segment = Arc::new(segment.thinned(linear));
            }
        }
        Ok(Some(index))
    }

    /// The same vectors in one new segment, which is the fastest to search. The removed ones are erased.
    pub fn rebuilt(&self) -> Result<IndexModel, Error> {
        if self.has_stale_statistics {
            return self.refitted(self.all_vectors(None), held_out_count(self.len()));
        }
        let mut index = self.clone();
        index.merges.clear();
        index.merge_from(0, None)?;
        Ok(index)
    }

    /// The visible vectors of an index that has some, and any `added` ones.
    pub(crate) fn all_vectors(&self, added: Option<&Catalogued>) -> Catalogued {
        Catalogued::of(self.segments.iter().map(|segment| &**segment), added)
    }
}
