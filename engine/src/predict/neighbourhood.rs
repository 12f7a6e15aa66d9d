//! The nearest rows of one query, in the form that every search hands to the last stage.

use serde::{Deserialize, Serialize};

/// The rows of one class at one distance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub distance: f64,
    pub class: u32,
    pub count: u32,
}

/// A run of tallies that vote as one neighbour, since their distances count as equal.
#[derive(Clone, Copy)]
pub(crate) struct SlotEnd {
    /// The distance that is reported for it.
    pub shown: f64,
    /// Where its tallies end.
    pub end: usize,
}

/// Tallies, nearest first, cut into slots.
#[derive(Clone, Copy)]
pub(crate) struct Neighbourhood<'a> {
    pub tallies: &'a [Tally],
    pub slots: &'a [SlotEnd],
}

impl<'a> Neighbourhood<'a> {
    /// Only the `k` nearest slots.
    #[inline]
    pub fn first_slots(self, k: usize) -> Neighbourhood<'a> {
        Neighbourhood {
            slots: &self.slots[..k.min(self.slots.len())],
            ..self
        }
    }

    #[inline]
    pub fn tallies_by_slot(self) -> impl Iterator<Item = &'a [Tally]> {
        let mut start = 0;
        self.slots.iter().map(move |slot| {
            let tallies = &self.tallies[start..slot.end];
            start = slot.end;
            tallies
        })
    }

    /// The distances of the first slot and of the last.
    #[inline]
    pub fn span(self) -> (f64, f64) {
        let distance_at = |start: usize| self.tallies.get(start).map_or(0.0, |tally| tally.distance);
        let last_start = match self.slots {
            [.., before_last, _] => before_last.end,
            _ => 0,
        };
        (distance_at(0), distance_at(last_start))
    }

    /// The distance that is reported for the nearest slot.
    #[inline]
    pub fn nearest_distance(self) -> f64 {
        self.slots.first().map_or(0.0, |slot| slot.shown)
    }
}
