//! The rows of a segment that a search must pass over, because they were removed or a filter leaves them out.

use std::ops::Range;
use std::sync::Arc;

use crate::base::simd::set_bits;

/// A page takes 4 KiB. Hiding a row copies one page and the list of pages, so it takes microseconds at any size.
const PAGE_WORDS: usize = 512;

/// A bit for each row, which is set if the row is hidden. Clones share the pages that they have in common.
#[derive(Clone, Default)]
pub(crate) struct RowMask {
    /// No row of a missing page is hidden.
    pages: Vec<Option<Arc<[u64; PAGE_WORDS]>>>,
    hidden: usize,
}

impl RowMask {
    /// The mask that also hides all of the `len` rows but these.
    pub fn allowing_only(&self, len: usize, allowed: impl Iterator<Item = usize>) -> RowMask {
        let mut words = vec![u64::MAX; len.div_ceil(64)];
        if !len.is_multiple_of(64) {
            words[len / 64] = (1 << (len % 64)) - 1;
        }
        for row in allowed {
            words[row / 64] &= !(1 << (row % 64));
        }
        for (place, word) in words.iter_mut().enumerate() {
            *word |= self.word(place);
        }
        words.resize(words.len().next_multiple_of(PAGE_WORDS), 0);
        RowMask {
            pages: words.as_chunks().0.iter().map(|&page| Some(Arc::new(page))).collect(),
            hidden: words.iter().map(|word| word.count_ones() as usize).sum(),
        }
    }

    pub fn hide(&mut self, row: usize) {
        self.hidden += usize::from(!self.hides(row));
        let word = row / 64;
        self.pages.resize(self.pages.len().max(word / PAGE_WORDS + 1), None);
        let page = self.pages[word / PAGE_WORDS].get_or_insert_with(|| Arc::new([0; PAGE_WORDS]));
        Arc::make_mut(page)[word % PAGE_WORDS] |= 1 << (row % 64);
    }

    /// The number of hidden rows.
    #[inline]
    pub fn hidden(&self) -> usize {
        self.hidden
    }

    #[inline(always)]
    fn word(&self, place: usize) -> u64 {
        match self.pages.get(place / PAGE_WORDS) {
            Some(Some(page)) => page[place % PAGE_WORDS],
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn hides(&self, row: usize) -> bool {
        self.word(row / 64) >> (row % 64) & 1 == 1
    }

    /// The bits of the 64 rows from this one on.
    #[inline(always)]
    pub fn bits_from(&self, row: usize) -> u64 {
        let both = u128::from(self.word(row / 64 + 1)) << 64 | u128::from(self.word(row / 64));
        (both >> (row % 64)) as u64
    }

    /// For each run of 64 of these rows, its first row and a bit for each visible one.
    #[inline(always)]
    fn visible_runs(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        let end = rows.end;
        rows.step_by(64).map(move |first| {
            let in_range = u64::MAX >> (first + 64).saturating_sub(end);
            (first, !self.bits_from(first) & in_range)
        })
    }

    /// Those of the rows that are not hidden.
    #[inline(always)]
    pub fn visible(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        self.visible_runs(rows)
            .flat_map(|(first, bits)| set_bits(bits).map(move |bit| first + bit))
    }

    pub fn count_visible(&self, rows: Range<usize>) -> u32 {
        self.visible_runs(rows).map(|(_, bits)| bits.count_ones()).sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::vector::cluster::points::Random;

    #[test]
    fn it_equals_a_list_of_flags_across_words_and_pages() {
        let random = &mut Random::seed_from_u64(0);
        for len in [1, 64, 65, 64 * PAGE_WORDS, 2 * 64 * PAGE_WORDS + 77] {
            let mut removals = RowMask::default();
            let mut is_visible = vec![true; len];
            let untouched = removals.clone();
            for _ in 0..len / 3 {
                let row = random.random_range(0..len);
                removals.hide(row);
                is_visible[row] = false;
            }
            assert_eq!(untouched.count_visible(0..len) as usize, len);
            let mask = removals.allowing_only(len, (0..len).filter(|row| row % 5 != 1));
            let expected = |rows: Range<usize>| Vec::from_iter(rows.filter(|&row| is_visible[row] && row % 5 != 1));
            assert_eq!(mask.hidden(), len - expected(0..len).len());
            for _ in 0..50 {
                let start = random.random_range(0..=len);
                let rows = start..random.random_range(start..=len);
                assert_eq!(Vec::from_iter(mask.visible(rows.clone())), expected(rows.clone()));
                assert_eq!(mask.count_visible(rows.clone()) as usize, expected(rows).len());
            }
        }
    }
}
