//! Searching among some of the ids only.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::IndexModel;
use crate::Error;
use crate::vector::data::ids::Ids;
use crate::vector::segment::Segment;

/// From this many queries on, packing the allowed rows together takes less time than it saves.
const QUERIES_WORTH_PACKING: usize = 256;

/// The ids that a search may return. Those that the index does not hold are passed over.
///
/// A filter keeps what it has worked out for an index, so using it again costs nothing. It follows updates, at the cost
/// of preparing it again for the segments that changed. Clones share all that.
#[derive(Clone)]
pub struct Filter(Arc<Shared>);

struct Shared {
    ids: Ids,
    sorted: OnceLock<Ids>,
    prepared: Mutex<Prepared>,
}

#[derive(Default)]
struct Prepared {
    /// Once it has been packed, a filter stays so.
    is_packed: bool,
    /// Each segment that it was last used on, and the same with only the allowed rows visible, if there are any.
    segments: Vec<(Arc<Segment>, Option<Arc<Segment>>)>,
}

impl Filter {
    /// A filter that is prepared by the first search that uses it, as far as pays for that search.
    pub fn new(ids: Ids) -> Filter {
        Filter(Arc::new(Shared {
            ids,
            sorted: OnceLock::new(),
            prepared: Mutex::default(),
        }))
    }

    /// The ids that it was made from.
    pub fn ids(&self) -> &Ids {
        &self.0.ids
    }

    /// The segments of an index with only the allowed rows visible, for a call with so many queries.
    pub(super) fn apply(&self, index: &IndexModel, queries: usize) -> Result<Vec<Arc<Segment>>, Error> {
        index.check_kind(self.ids())?;
        let mut prepared = self.0.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if !prepared.is_packed && queries >= QUERIES_WORTH_PACKING {
            prepared.is_packed = true;
            prepared.segments.clear();
        }
        let filtered = |segment: &Arc<Segment>| {
            let known = prepared.segments.iter().find(|(known, _)| Arc::ptr_eq(known, segment));
            (known.cloned()).unwrap_or_else(|| (Arc::clone(segment), self.restrict(segment, prepared.is_packed)))
        };
        prepared.segments = index.segments.iter().map(filtered).collect();
        Ok(prepared
            .segments
            .iter()
            .filter_map(|(_, filtered)| filtered.clone())
            .collect())
    }

    fn restrict(&self, segment: &Segment, packs: bool) -> Option<Arc<Segment>> {
        let ids = if segment.catalogue.ids.is_consecutive() {
            self.ids()
        } else {
            self.0.sorted.get_or_init(|| self.ids().sorted())
        };
        let mask = segment
            .mask
            .allowing_only(segment.places.len(), segment.rows_of_ids(ids));
        let restricted = segment.with_mask(mask);
        (restricted.len() > 0).then(|| Arc::new(restricted.packed(packs)))
    }
}

impl IndexModel {
    /// A filter that is fully prepared for this index, to be used many times.
    pub fn filter(&self, ids: Ids) -> Result<Filter, Error> {
        let filter = Filter::new(ids);
        filter.apply(self, QUERIES_WORTH_PACKING)?;
        Ok(filter)
    }
}

impl std::fmt::Debug for Filter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut filter = formatter.debug_struct("Filter");
        filter.field("ids", &self.ids().len()).finish_non_exhaustive()
    }
}
