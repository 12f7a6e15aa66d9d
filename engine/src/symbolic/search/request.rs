//! What a search of a batch is asked for.

use std::ops::Range;

use super::shared_bounds::SharedBounds;
use crate::Part;
use crate::symbolic::options::Options;
use crate::symbolic::store::instance_model::InstanceModel;

/// The usual room for tallies: 16 MiB of them.
const MOST_TALLIES: usize = 1 << 20;

pub(crate) struct Request<'a> {
    /// The segments to search, and the part of them.
    pub segments: Range<usize>,
    pub part: Part,
    pub shared_bounds: Option<&'a SharedBounds>,
    /// How many distances to find.
    pub slots: usize,
    /// How many vectors to list at each, if any.
    pub neighbours: Option<usize>,
    pub options: &'a Options,
    /// Queries are postponed once there are more tallies than this, so that memory never grows with queries times classes.
    pub room: usize,
}

impl<'a> Request<'a> {
    /// For so many distances in the whole model.
    pub fn whole(model: &InstanceModel, options: &'a Options, slots: usize) -> Self {
        Request {
            segments: 0..model.segments.len(),
            part: Part::WHOLE,
            shared_bounds: None,
            slots,
            neighbours: None,
            options,
            room: MOST_TALLIES,
        }
    }

    /// Whether the leaves themselves are wanted, and not only their classes.
    pub(super) fn lists_leaves(&self) -> bool {
        self.neighbours.is_some_and(|most| most > 0)
    }

    /// Each segment to search, with the share of its leaves that belongs to the part.
    pub(super) fn shares(&self) -> Vec<(usize, Part)> {
        let mut shares = self.part.of_segments(self.segments.len());
        for (segment, _) in &mut shares {
            *segment += self.segments.start;
        }
        shares
    }
}
