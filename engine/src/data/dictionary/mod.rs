//! Values to consecutive ids, in order of first appearance, in arrays that can be searched in place.
//!
//! The values are strings, or else all `numbers`.

mod numbers;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::rows::Cell;
use crate::base::array::Array;
use crate::base::packed::Packed;
use crate::persist::persist_record;
pub(crate) use numbers::{stored_number, write_stored};

/// The id of a string that is not in the dictionary.
pub(crate) const UNSEEN: u32 = u32::MAX;
/// The most bytes of text in one dictionary.
pub(crate) const MAX_TEXT: usize = i32::MAX as usize;
/// Strings up to this length lie in their entries, with the length in the last byte, so finding them reads no text.
const INLINE: usize = 7;
/// Marks the entry of a longer string, which holds its length above its place in the text.
const LONG: u64 = 1 << 63;
/// The entry of a string that was erased. It reads as empty and equals no key, and its id is not used again.
const ERASED: u64 = 1 << 62;
/// The golden ratio in 64 bits. The hash is part of the file format, so it cannot come from a library.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A list of numbers, growable or packed.
pub(crate) trait List {
    fn count(&self) -> usize;
    fn at(&self, index: usize) -> u32;
}

impl List for Vec<u32> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, index: usize) -> u32 {
        self[index]
    }
}

impl List for Packed {
    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, index: usize) -> u32 {
        self.get(index, 0)
    }
}

/// The length of a list, and a way to read it.
impl<F: Fn(usize) -> u32> List for (usize, F) {
    #[inline(always)]
    fn count(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn at(&self, index: usize) -> u32 {
        self.1(index)
    }
}

/// An open-addressing hash table over strings or numbers.
#[derive(Clone, Default)]
pub(crate) struct StringTable<Numbers, Entries, Bytes> {
    /// One more than an id, or 0.
    slots: Numbers,
    entries: Entries,
    text: Bytes,
    first_rows: Numbers,
    /// Whether each entry is the bits of a float. There is then no text, until somebody asks for it to be `spelled`.
    holds_numbers: bool,
    spelled: OnceLock<Arc<Interner>>,
}

/// The form that is saved, and searched in place.
pub(crate) type Dictionary = StringTable<Packed, Array<u64>, Array<u8>>;
/// The form that can grow.
pub(crate) type Interner = StringTable<Vec<u32>, Vec<u64>, Vec<u8>>;

persist_record! {
    Dictionary {
        "slots" => slots,
        "entries" => entries,
        "text" => text,
        "first_rows" => first_rows,
        "holds_numbers" => holds_numbers,
    }
    layout { "inline_bytes" => INLINE, "hash_multiplier" => MULTIPLIER }
    unsaved { spelled }
    sound Dictionary::is_sound
}

impl<Numbers: List, Entries: Deref<Target = [u64]>, Bytes: Deref<Target = [u8]>> StringTable<Numbers, Entries, Bytes> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The text of a value. For a number that is its canonical form.
    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        if self.holds_numbers {
            self.spelled().string(id)
        } else {
            self.string(id)
        }
    }

    #[inline]
    fn string(&self, id: u32) -> &[u8] {
        let entry = &self.entries[id as usize];
        if entry & LONG == 0 {
            let len = (entry >> 56) as usize & INLINE;
            &bytemuck::bytes_of(entry)[..len]
        } else {
            let start = *entry as u32 as usize;
            let len = ((entry & !LONG) >> 32) as usize;
            &self.text[start..][..len]
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    pub fn is_erased(&self, id: u32) -> bool {
        self.entries[id as usize] == self.erased_entry()
    }

    fn erased_entry(&self) -> u64 {
        if self.holds_numbers { numbers::ERASED } else { ERASED }
    }

    /// An empty table for values of the same kind.
    pub fn empty_like(&self) -> Interner {
        Interner {
            holds_numbers: self.holds_numbers,
            ..Interner::default()
        }
    }

    /// Adds one of these values to a table of the same kind, and returns its id there.
    pub fn copy_to(&self, id: u32, row: u32, other: &mut Interner) -> u32 {
        if self.holds_numbers {
            other.intern_bits(self.entries[id as usize], row)
        } else {
            other.intern(self.string(id).into(), row)
        }
    }

    /// The ids whose strings have not been erased.
    pub fn live_ids(&self) -> impl Iterator<Item = u32> {
        (0..self.len() as u32).filter(|&id| !self.is_erased(id))
    }

    /// The instance in which a string first appeared.
    pub fn first_row(&self, id: u32) -> u32 {
        self.first_rows.at(id as usize)
    }

    /// The id of a string, or [`UNSEEN`].
    #[inline(always)]
    pub fn find(&self, cell: Cell<'_>) -> u32 {
        if self.holds_numbers {
            self.find_spelled(cell.bytes())
        } else {
            self.find_string(cell)
        }
    }

    #[inline(always)]
    fn find_string(&self, cell: Cell<'_>) -> u32 {
        let entries = &self.entries[..];
        let slots = self.slots.count();
        let key = key_of(cell);
        for slot in (first_slot(key)..).take(slots) {
            // An empty slot holds 0, which wraps around to `UNSEEN`.
            let id = self.slots.at(slot & (slots - 1)).wrapping_sub(1);
            if id == UNSEEN {
                return id;
            }
            let is_match = if cell.len <= INLINE {
                entries[id as usize] == key
            } else {
                self.string(id) == cell.bytes()
            };
            if is_match {
                return id;
            }
        }
        UNSEEN
    }
}

impl Dictionary {
    /// A view for a loop of lookups, which then keeps the places of the arrays in registers.
    #[inline(always)]
    pub fn borrowed(&self) -> StringTable<impl List, &[u64], &[u8]> {
        let [slots, first_rows] = [&self.slots, &self.first_rows].map(|list| (list.len(), list.column(0)));
        StringTable {
            slots,
            entries: &self.entries[..],
            text: &self.text[..],
            first_rows,
            holds_numbers: self.holds_numbers,
            spelled: OnceLock::new(),
        }
    }

    /// A copy that can grow.
    pub fn thaw(&self) -> Interner {
        let unpack = |numbers: &Packed| (0..numbers.len()).map(|index| numbers.at(index)).collect();
        Interner {
            slots: unpack(&self.slots),
            entries: self.entries.to_vec(),
            text: self.text.to_vec(),
            first_rows: unpack(&self.first_rows),
            ..self.empty_like()
        }
    }

    /// Only the strings whose entry in `ids` is not [`UNSEEN`], in the same order. Those entries become the new ids.
    pub fn keeping(&self, ids: &mut [u32]) -> Dictionary {
        let mut kept = self.empty_like();
        for (id, old) in ids.iter_mut().zip(0..).filter(|(id, _)| **id != UNSEEN) {
            *id = self.copy_to(old, self.first_row(old), &mut kept);
        }
        kept.freeze()
    }

    /// The same ids, with no trace of the strings that are `unused`: not their text, their length or their hash.
    pub fn erasing(&self, unused: impl Fn(u32) -> bool) -> Dictionary {
        if !self.live_ids().any(&unused) {
            return self.clone();
        }
        let mut kept = self.empty_like();
        for id in 0..self.len() as u32 {
            if self.is_erased(id) || unused(id) {
                kept.entries.push(self.erased_entry());
                kept.first_rows.push(0);
            } else if self.holds_numbers {
                kept.entries.push(self.entries[id as usize]);
                kept.first_rows.push(self.first_row(id));
            } else {
                kept.append(self.get(id).into(), self.first_row(id));
            }
        }
        kept.rehash();
        kept.freeze()
    }

    /// A row later than any in which one of its strings first appeared.
    pub fn next_row(&self) -> u32 {
        (0..self.len())
            .map(|id| self.first_rows.at(id))
            .max()
            .map_or(0, |last| last.saturating_add(1))
    }

    fn is_sound(&self) -> bool {
        (self.slots.len() == 0 || self.slots.len().is_power_of_two())
            && (self.len()..=2048 + 4 * self.len()).contains(&self.slots.len())
            && [self.slots.width(), self.first_rows.width(), self.first_rows.len()] == [1, 1, self.len()]
    }
}

impl Interner {
    /// The id of a string, which is added if it is new. The table must be one of strings, and the caller keeps
    /// [`Self::text_len`] within [`MAX_TEXT`].
    #[inline(always)]
    pub fn intern(&mut self, cell: Cell<'_>, row: u32) -> u32 {
        debug_assert!(!self.holds_numbers);
        match self.find_string(cell) {
            UNSEEN => self.insert(cell, row),
            id => id,
        }
    }

    pub fn text_len(&self) -> usize {
        self.text.len()
    }

    fn insert(&mut self, cell: Cell<'_>, row: u32) -> u32 {
        self.append(cell, row);
        self.place_last()
    }

    /// Makes the entry that was appended last one that can be found, and returns its id.
    fn place_last(&mut self) -> u32 {
        let id = self.len() as u32 - 1;
        if self.slots_wanted() > self.slots.len() {
            self.rehash();
        } else {
            self.place(id);
        }
        id
    }

    /// Adds an entry, which cannot be found until it has been placed.
    fn append(&mut self, cell: Cell<'_>, row: u32) {
        if cell.len <= INLINE {
            self.entries.push(key_of(cell));
        } else {
            self.entries
                .push(LONG | (cell.len as u64) << 32 | self.text.len() as u64);
            self.text.extend_from_slice(cell.bytes());
        }
        self.first_rows.push(row);
    }

    /// Small tables are kept sparse, since every collision there is a mispredicted branch on a frequent value.
    fn slots_wanted(&self) -> usize {
        (self.len() * 2).max((self.len() * 16).min(1024))
    }

    fn rehash(&mut self) {
        self.rehash_into(self.slots_wanted().next_power_of_two());
    }

    fn rehash_into(&mut self, slots: usize) {
        self.slots = vec![0; slots];
        for id in 0..self.len() as u32 {
            if !self.is_erased(id) {
                self.place(id);
            }
        }
    }

    /// Puts an id in the first free slot from that of its key on.
    fn place(&mut self, id: u32) {
        let entry = self.entries[id as usize];
        let mask = self.slots.len() - 1;
        let key = if self.holds_numbers || entry & LONG == 0 {
            entry
        } else {
            key_of(self.string(id).into())
        };
        let mut slot = first_slot(key) & mask;
        while self.slots[slot] != 0 {
            slot = (slot + 1) & mask;
        }
        self.slots[slot] = id + 1;
    }

    pub fn freeze(self) -> Dictionary {
        let pack = |numbers: Vec<u32>| Packed::of_rows(numbers.iter().map(|&number| [number]));
        Dictionary {
            slots: pack(self.slots),
            entries: self.entries.into(),
            text: self.text.into(),
            first_rows: pack(self.first_rows),
            holds_numbers: self.holds_numbers,
            spelled: OnceLock::new(),
        }
    }
}

/// Where the search for a key starts, before it is cut to the size of the table. The top bit is clear, so that counting
/// on from it cannot overflow.
#[inline(always)]
fn first_slot(key: u64) -> usize {
    mix(key) as usize >> 1
}

/// A short string's entry, or a long one's hash.
#[inline(always)]
fn key_of(cell: Cell<'_>) -> u64 {
    if cell.len > INLINE {
        return hash(cell.len as u64, cell.bytes());
    }
    // Where eight bytes can be read, one load and a mask take the place of a loop over the string.
    let word = cell
        .onward
        .first_chunk()
        .map_or_else(|| short_word(cell.bytes()), |&word| u64::from_le_bytes(word));
    word & ((1 << (8 * cell.len)) - 1) | (cell.len as u64) << 56
}

/// Fewer than eight bytes as a little-endian word.
fn short_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A hash that is the same in every release and on every machine.
#[inline]
pub(crate) fn hash(seed: u64, bytes: &[u8]) -> u64 {
    let last = bytes
        .last_chunk()
        .map_or_else(|| short_word(bytes), |&word| u64::from_le_bytes(word));
    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    mix(words.fold(mix(seed), |state, word| mix(state ^ word)) ^ last)
}

/// Scatters the bits of a word.
#[inline(always)]
pub(crate) fn mix(word: u64) -> u64 {
    let product = u128::from(word ^ MULTIPLIER.rotate_left(32)) * u128::from(MULTIPLIER);
    (product >> 64) as u64 ^ product as u64
}
