//! Sums per class, at a cost in proportion to the classes met rather than to all classes.

use std::ops::AddAssign;

#[derive(Default)]
pub(crate) struct ClassSums<T> {
    /// For each class, whether it has been met, and its sum.
    sums: Vec<(bool, T)>,
    /// The first `len` are the classes met. There is room for one more than all.
    met: Vec<u32>,
    len: usize,
}

impl<T: AddAssign + Copy + Default> ClassSums<T> {
    /// There is no branch on whether the class is new, since that would go either way.
    #[inline(always)]
    pub fn add(&mut self, class: u32, amount: T) {
        if class as usize >= self.sums.len() {
            self.grow(class as usize + 1);
        }
        let (met, sum) = &mut self.sums[class as usize];
        self.met[self.len] = class;
        self.len += usize::from(!*met);
        *met = true;
        *sum += amount;
    }

    #[cold]
    fn grow(&mut self, classes: usize) {
        self.sums.resize(classes, Default::default());
        self.met.resize(classes + 1, 0);
    }

    /// Each class met, with its sum, in order of first meeting. The counter is empty once all have been taken.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = (u32, T)> {
        let met = &self.met[..std::mem::take(&mut self.len)];
        let sums = &mut self.sums;
        met.iter()
            .map(|&class| (class, std::mem::take(&mut sums[class as usize]).1))
    }

    /// As [`Self::drain`], but in class order.
    pub fn drain_sorted(&mut self) -> impl Iterator<Item = (u32, T)> {
        self.met[..self.len].sort_unstable();
        self.drain()
    }
}
