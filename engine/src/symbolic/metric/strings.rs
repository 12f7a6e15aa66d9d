//! The metrics that compare two values by their spelling.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::data::dictionary::Dictionary;
use crate::symbolic::options::Metric;

/// A value of more bytes than this is worth preparing.
pub(crate) const LONG_TEXT: usize = 64;
/// The most bytes in a query's value under the edit metric, whose cost grows with its length.
pub(crate) const MAX_EDITED: usize = 100_000;

type Letters = SmallVec<[u32; 32]>;
/// One letter twice, or two that follow each other.
pub(crate) type Gram = u64;

/// The characters of a value. A byte that is not UTF-8 counts as a character of its own.
#[inline]
pub(crate) fn letters(text: &[u8]) -> Letters {
    if text.is_ascii() {
        return text.iter().map(|&byte| byte.into()).collect();
    }
    let mut letters = Letters::new();
    for chunk in text.utf8_chunks() {
        letters.extend(chunk.valid().chars().map(u32::from));
        letters.extend(
            chunk
                .invalid()
                .iter()
                .map(|&byte| u32::from(char::MAX) + u32::from(byte)),
        );
    }
    letters
}

/// The fewest insertions, deletions, replacements and swaps of adjacent characters that turn `a` into `b`.
pub(crate) fn edit_distance(a: &[u8], b: &[u8]) -> f64 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if long.len() > LONG_TEXT {
        return Places::of(&letters(long)).edit_distance(&letters(short));
    }
    let a = letters(a);
    let b = letters(b);
    let mut above: Letters = (0..=b.len() as u32).collect();
    let mut two_above = above.clone();
    let mut row = above.clone();
    for (i, &letter) in a.iter().enumerate() {
        row[0] = i as u32 + 1;
        for (j, &other) in b.iter().enumerate() {
            let mut cost = (above[j] + u32::from(letter != other))
                .min(above[j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && letter == b[j - 1] && a[i - 1] == other {
                cost = cost.min(two_above[j - 1] + 1);
            }
            row[j + 1] = cost;
        }
        std::mem::swap(&mut two_above, &mut above);
        std::mem::swap(&mut above, &mut row);
    }
    f64::from(above[b.len()])
}

/// One minus the Dice coefficient of the sets of bigrams, or of single characters if either value has no bigram.
pub(crate) fn dice_distance(a: &[u8], b: &[u8]) -> f64 {
    let a = letters(a);
    let b = letters(b);
    let size = gram_size(a.len(), b.len());
    dice_of_grams(&grams(&a, size), &grams(&b, size))
}

fn gram_size(a_len: usize, b_len: usize) -> usize {
    a_len.min(b_len).clamp(1, 2)
}

fn dice_of_grams(a: &[Gram], b: &[Gram]) -> f64 {
    let shared = a.iter().filter(|gram| b.binary_search(gram).is_ok()).count();
    1.0 - (2 * shared) as f64 / (a.len() + b.len()).max(1) as f64
}

/// A long query value, prepared once so that each stored value costs little, and is compared just once.
pub(crate) struct LongText {
    form: Form,
    /// The distances so far, by stored value.
    known: FxHashMap<u32, f64>,
}

enum Form {
    Edit(Places),
    /// Its single characters and its bigrams.
    Dice(Box<[SmallVec<[Gram; 32]>; 2]>),
}

impl LongText {
    pub fn new(metric: Metric, text: &[u8]) -> LongText {
        let letters = letters(text);
        let form = match metric {
            Metric::Edit => Form::Edit(Places::of(&letters)),
            _ => Form::Dice(Box::new([grams(&letters, 1), grams(&letters, 2)])),
        };
        LongText {
            form,
            known: FxHashMap::default(),
        }
    }

    pub fn distance(&mut self, value: u32, dictionary: &Dictionary) -> f64 {
        *self.known.entry(value).or_insert_with(|| {
            let stored = letters(dictionary.get(value));
            match &self.form {
                Form::Edit(places) => places.edit_distance(&stored),
                Form::Dice(own) => {
                    let size = gram_size(LONG_TEXT, stored.len());
                    dice_of_grams(&grams(&stored, size), &own[size - 1])
                }
            }
        })
    }
}

/// Where each character stands in a text, as bits, 64 places to a word.
struct Places {
    len: usize,
    /// For each character, the words that are not 0, with their numbers.
    words: FxHashMap<u32, Vec<(usize, u64)>>,
}

/// 64 rows of one column of the usual table of edit distances.
#[derive(Clone, Copy)]
struct Rows64 {
    /// The rows that are 1 above the row before, and those that are 1 below it.
    rises: u64,
    falls: u64,
    /// The rows that equal their diagonal neighbour.
    level: u64,
    /// The rows that hold this column's character, and those that held the last column's.
    matches: u64,
    previous: u64,
}

impl Places {
    fn of(letters: &[u32]) -> Places {
        let mut words: FxHashMap<u32, Vec<(usize, u64)>> = FxHashMap::default();
        for (place, &letter) in letters.iter().enumerate() {
            let own = words.entry(letter).or_default();
            match own.last_mut() {
                Some((word, bits)) if *word == place / 64 => *bits |= 1 << (place % 64),
                _ => own.push((place / 64, 1 << (place % 64))),
            }
        }
        Places {
            len: letters.len(),
            words,
        }
    }

    /// Hyyrö's bit-parallel method with swaps, as in [`crate::base::simd::letters`], over as many words as the text needs.
    fn edit_distance(&self, other: &[u32]) -> f64 {
        let first = Rows64 {
            rises: u64::MAX,
            falls: 0,
            level: 0,
            matches: 0,
            previous: 0,
        };
        let mut column = vec![first; self.len.div_ceil(64)];
        for letter in other {
            for &(word, bits) in self.words.get(letter).into_iter().flatten() {
                column[word].matches = bits;
            }
            // What the top row of each word hands on to the next word.
            let mut rise_in = 1;
            let mut fall_in = 0;
            let mut swap_in = 0;
            for rows in &mut column {
                let Rows64 {
                    rises,
                    falls,
                    level,
                    matches,
                    previous,
                } = *rows;
                let could_swap = !level & matches;
                let swaps = (could_swap << 1 | swap_in) & previous;
                let starts = matches | fall_in;
                let level = ((starts & rises).wrapping_add(rises) ^ rises) | starts | falls | swaps;
                let rises_across = falls | !(level | rises);
                let falls_across = level & rises;
                let rises_above = rises_across << 1 | rise_in;
                let falls_above = falls_across << 1 | fall_in;
                rise_in = rises_across >> 63;
                fall_in = falls_across >> 63;
                swap_in = could_swap >> 63;
                let rises = falls_above | !(level | rises_above);
                *rows = Rows64 {
                    rises,
                    falls: level & rises_above,
                    level,
                    matches: 0,
                    previous: matches,
                };
            }
        }
        let mut distance = other.len() as i64;
        for (word, rows) in column.iter().enumerate() {
            let within_text = u64::MAX >> (64 * (word + 1)).saturating_sub(self.len);
            distance += i64::from((rows.rises & within_text).count_ones());
            distance -= i64::from((rows.falls & within_text).count_ones());
        }
        distance as f64
    }
}

/// The distinct runs of one or two letters, sorted.
#[inline]
pub(crate) fn grams(letters: &[u32], size: usize) -> SmallVec<[Gram; 32]> {
    let mut grams: SmallVec<_> = letters
        .windows(size)
        .map(|run| Gram::from(run[0]) << 32 | Gram::from(run[size - 1]))
        .collect();
    grams.sort_unstable();
    grams.dedup();
    grams
}
