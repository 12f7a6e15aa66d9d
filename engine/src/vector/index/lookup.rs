//! From ids to vectors, and from what a search found to ids.
//!
//! A *position* counts the places of all segments, one segment after the other. It means something only for one version
//! of an index.

use super::IndexModel;
use crate::Error;
use crate::vector::data::gather::Threads;
use crate::vector::data::ids::{Id, Ids};
use crate::vector::data::vectors::Vectors;

impl IndexModel {
    /// Whether the vectors have ids that the caller gave them, rather than their row numbers.
    pub fn has_own_ids(&self) -> bool {
        self.own_ids.is_some()
    }

    /// Whether there is a vector with this id.
    pub fn contains(&self, id: Id<'_>) -> bool {
        self.locate(id).is_some()
    }

    /// Checks that there is a vector for each of these ids.
    pub fn check_ids(&self, ids: &Ids) -> Result<(), Error> {
        self.locate_all(ids).map(drop)
    }

    /// The vectors with these ids, as they were given, to within the rounding of single precision.
    ///
    /// An index from format 1 has lost the lengths of its vectors under the cosine or tf-idf, and gives them length 1.
    pub fn get(&self, ids: &Ids) -> Result<Vectors, Error> {
        let place = |(segment, row): (usize, usize)| (segment, self.segments[segment].places[row] as usize);
        let places: Vec<_> = self.locate_all(ids)?.into_iter().map(place).collect();
        let originals = self.segments.iter().map(|segment| segment.catalogue.originals.as_ref());
        if let Some(originals) = originals.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) {
            return Ok(Vectors::gather_on(Threads::Own, &originals, &places));
        }
        let prepared = |&(segment, place): &(usize, usize)| {
            let segment = &self.segments[segment];
            (
                segment.vector(segment.rows[place] as usize),
                segment.catalogue.length(place),
            )
        };
        Ok(self.preparation.undo(places.iter().map(prepared)))
    }

    /// The id behind the number in a [`Match`](crate::vector::Match) that this version of the index answered with.
    #[doc(hidden)]
    pub fn id_of_match(&self, number: u32) -> Id<'_> {
        if self.has_own_ids() {
            self.id_at(number)
        } else {
            Id::Integer(number.into())
        }
    }

    pub(super) fn locate_all(&self, ids: &Ids) -> Result<Vec<(usize, usize)>, Error> {
        self.check_kind(ids)?;
        let locate = |id| self.locate(id).ok_or_else(|| Error::UnknownId(id.to_string()));
        ids.iter().map(locate).collect()
    }

    /// The segment and the row of the vector with this id.
    fn locate(&self, id: Id<'_>) -> Option<(usize, usize)> {
        let mut segments = self.segments.iter().enumerate();
        segments.find_map(|(position, segment)| Some((position, segment.row_of(id)?)))
    }

    /// The number of positions, which is that of the vectors with the hidden ones.
    pub(super) fn positions(&self) -> usize {
        self.segments.iter().map(|segment| segment.rows.len()).sum()
    }

    pub(super) fn id_at(&self, position: u32) -> Id<'_> {
        let mut place = position as usize;
        for segment in &self.segments {
            if place < segment.rows.len() {
                return segment.catalogue.ids.get(place);
            }
            place -= segment.rows.len();
        }
        unreachable!("searches return only positions of their own index")
    }
}
