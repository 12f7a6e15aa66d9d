//! Tables whose values are all numbers, which are kept as floats and never need to be written out.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Interner, List, StringTable, UNSEEN, first_slot};
use crate::data::spelling::numerals::MISSING;
use crate::{format_number, parse_number};

/// The entry of a missing value, and of an erased one. Both are NaN, and so differ from every number.
const MISSING_BITS: u64 = 0x7ff8 << 48;
pub(super) const ERASED: u64 = MISSING_BITS + 1;
/// Numbers are interned this many at a time, with a bit for each in a mask.
const BLOCK: usize = u64::BITS as usize;
/// If nearly all of this many first numbers differ, the others are expected to differ too.
const TELLING_ROWS: usize = 1 << 15;

/// The one entry for equal numbers: all NaNs are the missing value, and adding 0 makes -0 equal to 0.
#[inline]
fn bits_of(number: f64) -> u64 {
    if number.is_nan() {
        MISSING_BITS
    } else {
        (number + 0.0).to_bits()
    }
}

/// The number that a stored form stands for, where NaN is missing.
#[inline]
pub(crate) fn stored_number(text: &[u8]) -> Option<f64> {
    parse_number(text).or_else(|| (text == MISSING).then_some(f64::NAN))
}

impl<Numbers: List, Entries: Deref<Target = [u64]>, Bytes: Deref<Target = [u8]>> StringTable<Numbers, Entries, Bytes> {
    /// The number of each id, if the table holds numbers. Those that are missing or erased are NaN.
    pub fn numbers(&self) -> Option<&[f64]> {
        self.holds_numbers.then(|| bytemuck::cast_slice(&self.entries))
    }

    pub(super) fn find_spelled(&self, text: &[u8]) -> u32 {
        stored_number(text).map_or(UNSEEN, |number| self.find_bits(bits_of(number)))
    }

    #[inline(always)]
    fn find_bits(&self, bits: u64) -> u32 {
        let slots = self.slots.count();
        for slot in (first_slot(bits)..).take(slots) {
            let id = self.slots.at(slot & (slots - 1)).wrapping_sub(1);
            if id == UNSEEN || self.entries[id as usize] == bits {
                return id;
            }
        }
        UNSEEN
    }

    /// The canonical forms of the numbers, under the same ids. They are there to be read, and cannot be found.
    pub(super) fn spelled(&self) -> &Interner {
        self.spelled
            .get_or_init(|| Arc::new(self.appended_as_text(write_stored)))
    }

    fn appended_as_text(&self, write: impl Fn(f64, &mut Vec<u8>)) -> Interner {
        let mut strings = Interner::default();
        let mut text = Vec::new();
        for (&bits, id) in self.entries.iter().zip(0..) {
            if bits == ERASED {
                strings.entries.push(super::ERASED);
                strings.first_rows.push(0);
            } else {
                text.clear();
                write(f64::from_bits(bits), &mut text);
                strings.append(text[..].into(), self.first_row(id));
            }
        }
        strings
    }
}

/// Appends the stored form of a number.
pub(crate) fn write_stored(number: f64, text: &mut Vec<u8>) {
    if number.is_nan() {
        text.extend_from_slice(MISSING);
    } else {
        format_number(number, |digits| text.extend_from_slice(digits));
    }
}

impl Interner {
    /// An empty table for numbers.
    pub fn for_numbers() -> Interner {
        Interner {
            holds_numbers: true,
            ..Interner::default()
        }
    }

    /// Makes it a table of strings, with the same ids. `write` must append another text for each number.
    pub fn spell_out(&mut self, write: impl Fn(f64, &mut Vec<u8>)) {
        if self.holds_numbers {
            *self = self.appended_as_text(write);
            self.rehash();
        }
    }

    /// Appends the id of each number, which comes with its row. The table must be one of numbers.
    pub fn intern_numbers(&mut self, mut numbers: impl ExactSizeIterator<Item = (f64, u32)>, ids: &mut Vec<u32>) {
        debug_assert!(self.holds_numbers);
        self.spelled = OnceLock::new();
        let known = self.len();
        let count = numbers.len();
        ids.reserve(count);
        let mut block = Vec::with_capacity(BLOCK);
        while numbers.len() > 0 {
            if count - numbers.len() == TELLING_ROWS && (self.len() - known) * 100 > TELLING_ROWS * 99 {
                self.reserve(numbers.len());
            }
            block.clear();
            block.extend(numbers.by_ref().take(BLOCK).map(|(number, row)| (bits_of(number), row)));
            self.intern_block(&block, ids);
        }
        // The size of a table must follow from its values alone, since it is saved.
        if self.slots.len() > self.slots_wanted().next_power_of_two() {
            self.rehash();
        }
    }

    fn reserve(&mut self, more: usize) {
        self.entries.reserve(more);
        self.first_rows.reserve(more);
        let slots = (2 * (self.len() + more)).next_power_of_two();
        if slots > self.slots.len() {
            self.rehash_into(slots);
        }
    }

    /// Tries the first slot of every number without a branch, so that the cache misses overlap, and then searches on
    /// for those that were not there.
    #[inline]
    fn intern_block(&mut self, block: &[(u64, u32)], ids: &mut Vec<u32>) {
        let first = ids.len();
        ids.resize(first + block.len(), 0);
        let ids = &mut ids[first..];
        let mut missed = u64::MAX >> (BLOCK - block.len());
        if let Some(mask) = self.slots.len().checked_sub(1) {
            for (place, (id, &(bits, _))) in ids.iter_mut().zip(block).enumerate() {
                // An empty slot is taken for the first id, whose entry is then just another that may not match.
                *id = self.slots[first_slot(bits) & mask].saturating_sub(1);
                missed ^= u64::from(self.entries[*id as usize] == bits) << place;
            }
        }
        while missed != 0 {
            let place = missed.trailing_zeros() as usize;
            missed &= missed - 1;
            let (bits, row) = block[place];
            ids[place] = self.intern_bits(bits, row);
        }
    }

    #[inline(always)]
    pub(super) fn intern_bits(&mut self, bits: u64, row: u32) -> u32 {
        match self.find_bits(bits) {
            UNSEEN => {
                self.entries.push(bits);
                self.first_rows.push(row);
                self.place_last()
            }
            id => id,
        }
    }
}
