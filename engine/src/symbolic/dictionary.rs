//! Strings to consecutive ids, in order of first appearance, in arrays that can be searched in place.

use std::ops::Deref;

use crate::array::Array;
use crate::persist::persist_fields;
use crate::rows::Cell;

/// The id of a string that is not in the dictionary.
pub(crate) const UNSEEN: u32 = u32::MAX;
/// Strings up to this length are their own key, so finding them reads no text.
const INLINE: usize = 7;
/// The golden ratio in 64 bits. The hash is part of the file format, so it cannot come from a library.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// An open-addressing hash table over the strings `text[ends[id - 1]..ends[id]]`.
#[derive(Clone, Default)]
pub(crate) struct Table<Ids, Keys, Bytes> {
    slots: Ids,
    keys: Keys,
    ends: Ids,
    text: Bytes,
    first_rows: Ids,
}

pub(crate) type Dictionary = Table<Array<u32>, Array<u64>, Array<u8>>;
pub(crate) type Interner = Table<Vec<u32>, Vec<u64>, Vec<u8>>;

persist_fields!(Dictionary { slots, keys, ends, text, first_rows } where Dictionary::is_sound);

impl<Ids, Keys, Bytes> Table<Ids, Keys, Bytes>
where
    Ids: Deref<Target = [u32]>,
    Keys: Deref<Target = [u64]>,
    Bytes: Deref<Target = [u8]>,
{
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.text[start as usize..self.ends[id as usize] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    /// The instance in which a string first appeared.
    pub fn first_row(&self, id: u32) -> u32 {
        self.first_rows[id as usize]
    }

    /// The id of a string, or [`UNSEEN`].
    #[inline(always)]
    pub fn find(&self, cell: Cell<'_>) -> u32 {
        let (slots, keys, key) = (&self.slots[..], &self.keys[..], key_of(cell));
        let mask = slots.len().wrapping_sub(1);
        let mut slot = home(key) & mask;
        while let Some(&id) = slots.get(slot)
            && id != UNSEEN
        {
            if keys[id as usize] == key && (cell.len <= INLINE || self.get(id) == cell.bytes()) {
                return id;
            }
            slot = (slot + 1) & mask;
        }
        UNSEEN
    }
}

impl Dictionary {
    /// A copy that can grow.
    pub fn thaw(&self) -> Interner {
        Interner {
            slots: self.slots.to_vec(),
            keys: self.keys.to_vec(),
            ends: self.ends.to_vec(),
            text: self.text.to_vec(),
            first_rows: self.first_rows.to_vec(),
        }
    }

    /// A row later than any in which one of its strings first appeared.
    pub fn next_row(&self) -> u32 {
        self.first_rows.iter().max().map_or(0, |last| last.saturating_add(1))
    }

    fn is_sound(&self) -> bool {
        // Without a free slot, looking for an absent string would never end.
        (self.slots.is_empty() || self.slots.len().is_power_of_two() && self.slots.contains(&UNSEEN))
            && [self.keys.len(), self.first_rows.len()] == [self.len(); 2]
            && self.ends.last().copied().unwrap_or(0) as usize == self.text.len()
    }
}

impl Interner {
    /// The id of a string, which is added if it is new. The caller keeps [`Self::text_len`] under 4 GiB.
    #[inline(always)]
    pub fn intern(&mut self, cell: Cell<'_>, row: u32) -> u32 {
        match self.find(cell) {
            UNSEEN => self.insert(cell, row),
            id => id,
        }
    }

    pub fn text_len(&self) -> usize {
        self.text.len()
    }

    fn insert(&mut self, cell: Cell<'_>, row: u32) -> u32 {
        let id = self.len() as u32;
        self.text.extend_from_slice(cell.bytes());
        self.ends.push(self.text.len() as u32);
        self.keys.push(key_of(cell));
        self.first_rows.push(row);
        // Small tables are kept sparse, since every collision there is a mispredicted branch on a frequent value.
        let wanted = (self.len() * 2).max((self.len() * 16).min(1024));
        if wanted > self.slots.len() {
            self.slots = vec![UNSEEN; wanted.next_power_of_two()];
            (0..id).for_each(|id| self.place(id));
        }
        self.place(id);
        id
    }

    fn place(&mut self, id: u32) {
        let mask = self.slots.len() - 1;
        let mut slot = home(self.keys[id as usize]) & mask;
        while self.slots[slot] != UNSEEN {
            slot = (slot + 1) & mask;
        }
        self.slots[slot] = id;
    }

    pub fn freeze(self) -> Dictionary {
        Dictionary {
            slots: self.slots.into(),
            keys: self.keys.into(),
            ends: self.ends.into(),
            text: self.text.into(),
            first_rows: self.first_rows.into(),
        }
    }
}

/// A short string and its length, or the hash of a long one with the top bit set.
#[inline(always)]
fn key_of(cell: Cell<'_>) -> u64 {
    if cell.len > INLINE {
        return hash(cell.len as u64, cell.bytes()) | 1 << 63;
    }
    let word = cell.onward.first_chunk().map_or_else(|| short_word(cell.bytes()), |&word| u64::from_le_bytes(word));
    word & ((1 << (8 * cell.len)) - 1) | (cell.len as u64) << 56
}

fn short_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A hash that is the same in every release and on every machine.
#[inline]
pub(crate) fn hash(seed: u64, bytes: &[u8]) -> u64 {
    let last = bytes.last_chunk().map_or_else(|| short_word(bytes), |&word| u64::from_le_bytes(word));
    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    mix(words.fold(mix(seed), |state, word| mix(state ^ word)) ^ last)
}

#[inline(always)]
fn home(key: u64) -> usize {
    mix(key) as usize
}

#[inline(always)]
fn mix(word: u64) -> u64 {
    let product = u128::from(word ^ MULTIPLIER.rotate_left(32)) * u128::from(MULTIPLIER);
    (product >> 64) as u64 ^ product as u64
}
