//! What the overlap scan reads: the low bytes of the values, and which blocks hold which values.

use rayon::prelude::*;

use super::trie::Trie;
use crate::base::array::Array;
use crate::base::simd::bytes::ByteLine;
use crate::persist::persist_record;
use crate::symbolic::statistics::feature::Feature;

pub(crate) const BLOCK: usize = 64;
/// The most rows of presence bits per feature. They take at most a byte per value of a leaf.
const PRESENCE_ROWS: usize = 512;

/// The leaves of a trie in blocks of 64.
#[derive(Clone)]
pub(crate) struct Blocks {
    /// The levels before this one are left out, and do not count below.
    pub first_level: usize,
    /// For each block and level, the low byte of each leaf's value.
    pub codes: Array<ByteLine>,
    /// For each level and value, a bit for each block that holds the value.
    pub presence: Array<u64>,
    /// The first row of `presence` of each level, and the end of the last.
    first_rows: Array<u32>,
}

persist_record! {
    Blocks {
        "first_level" => first_level,
        "codes" => codes,
        "presence" => presence,
        "first_rows" => first_rows,
    }
    layout { "block_leaves" => BLOCK }
}

impl Blocks {
    pub fn build(trie: &Trie, features: &[Feature], first_level: usize) -> Blocks {
        let features = &features[first_level..];
        let width = features.len();
        let words = trie.len().div_ceil(BLOCK * 64);
        let mut first_rows = vec![0];
        for feature in features {
            let rows = feature.values.min(trie.len()).min(PRESENCE_ROWS).next_power_of_two();
            first_rows.push(first_rows[first_rows.len() - 1] + rows as u32);
        }
        let rows = first_rows[width] as usize;
        let mut codes = vec![ByteLine([0; BLOCK]); trie.len().div_ceil(BLOCK) * width];
        // Each task makes one word of every row, which stays in the cache.
        let fill = |(word, codes): (usize, &mut [ByteLine])| {
            let mut bits = vec![0u64; rows];
            for leaf in word * BLOCK * 64..trie.len().min((word + 1) * BLOCK * 64) {
                let block = leaf / BLOCK % 64;
                let lines = codes[block * width..].iter_mut().zip(first_rows.windows(2));
                for ((line, rows), value) in lines.zip(trie.leaves.row(leaf, first_level)) {
                    line.0[leaf % BLOCK] = value as u8;
                    bits[presence_row(rows, value)] |= 1 << block;
                }
            }
            bits
        };
        let by_word: Vec<Vec<u64>> = codes.par_chunks_mut(64 * width).enumerate().map(fill).collect();
        let presence = (0..rows * words)
            .map(|index| by_word[index % words][index / words])
            .collect();
        Blocks {
            first_level,
            codes: codes.into(),
            presence,
            first_rows: first_rows.into(),
        }
    }

    /// Where the presence bits of a value start, for the level that has this line.
    #[inline]
    pub fn presence_of(&self, line: usize, value: u32, trie: &Trie) -> usize {
        presence_row(&self.first_rows[line..line + 2], value) * trie.len().div_ceil(BLOCK * 64)
    }
}

/// The row of a value among a level's rows, whose number is a power of two.
#[inline]
fn presence_row(rows: &[u32], value: u32) -> usize {
    (rows[0] + (value & (rows[1] - rows[0] - 1))) as usize
}
