//! Sums per class, at a cost in proportion to the classes met rather than to all classes.

use std::ops::AddAssign;

#[derive(Default)]
pub(crate) struct Counter<T> {
    /// One more than each class's place in `sums`, or 0.
    places: Vec<u32>,
    sums: Vec<(u32, T)>,
}

impl<T: AddAssign + Copy> Counter<T> {
    #[inline(always)]
    pub fn add(&mut self, class: u32, amount: T) {
        if class as usize >= self.places.len() {
            self.places.resize(class as usize + 1, 0);
        }
        match self.places[class as usize] {
            0 => {
                self.sums.push((class, amount));
                self.places[class as usize] = self.sums.len() as u32;
            }
            place => self.sums[place as usize - 1].1 += amount,
        }
    }

    /// Each class met, with its sum, in order of first meeting. The counter is then empty.
    #[inline]
    pub fn drain(&mut self) -> std::vec::Drain<'_, (u32, T)> {
        self.sums.iter().for_each(|&(class, _)| self.places[class as usize] = 0);
        self.sums.drain(..)
    }

    /// As [`Self::drain`], but in class order.
    pub fn drain_sorted(&mut self) -> std::vec::Drain<'_, (u32, T)> {
        self.sums.sort_unstable_by_key(|&(class, _)| class);
        self.drain()
    }
}
