//! The metrics that compare two values by their spelling.

use smallvec::SmallVec;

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
        letters.extend(chunk.invalid().iter().map(|&byte| u32::from(char::MAX) + u32::from(byte)));
    }
    letters
}

/// The fewest insertions, deletions, replacements and swaps of adjacent characters that turn `a` into `b`.
pub(crate) fn edit_distance(a: &[u8], b: &[u8]) -> f64 {
    let (a, b) = (letters(a), letters(b));
    let mut above: Letters = (0..=b.len() as u32).collect();
    let (mut two_above, mut row) = (above.clone(), above.clone());
    for (i, &letter) in a.iter().enumerate() {
        row[0] = i as u32 + 1;
        for (j, &other) in b.iter().enumerate() {
            let mut cost = (above[j] + u32::from(letter != other)).min(above[j + 1] + 1).min(row[j] + 1);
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
    let (a, b) = (letters(a), letters(b));
    let size = a.len().min(b.len()).clamp(1, 2);
    let (a, b) = (grams(&a, size), grams(&b, size));
    let shared = a.iter().filter(|gram| b.binary_search(gram).is_ok()).count();
    1.0 - (2 * shared) as f64 / (a.len() + b.len()).max(1) as f64
}

/// The distinct runs of one or two letters, sorted.
#[inline]
pub(crate) fn grams(letters: &[u32], size: usize) -> SmallVec<[Gram; 32]> {
    let mut grams: SmallVec<_> =
        letters.windows(size).map(|run| Gram::from(run[0]) << 32 | Gram::from(run[size - 1])).collect();
    grams.sort_unstable();
    grams.dedup();
    grams
}
