//! Finding the cells of a line, as spans of its block.

use nimbl_engine::Span;

#[inline]
pub(crate) fn span(start: usize, end: usize) -> Span {
    Span {
        start: start as u32,
        end: end as u32,
    }
}

/// The span of a piece of `text`.
#[inline]
pub(crate) fn span_within(text: &[u8], piece: &[u8]) -> Span {
    let start = piece.as_ptr().addr() - text.as_ptr().addr();
    span(start, start + piece.len())
}

#[inline]
pub(crate) fn slice(text: &[u8], span: Span) -> &[u8] {
    &text[span.start as usize..span.end as usize]
}

#[inline]
pub(crate) fn trim_end(text: &[u8], span: Span) -> Span {
    Span {
        end: span.start + slice(text, span).trim_ascii_end().len() as u32,
        ..span
    }
}

#[inline]
pub(crate) fn trim(text: &[u8], span: Span) -> Span {
    let span = trim_end(text, span);
    Span {
        start: span.end - slice(text, span).trim_ascii_start().len() as u32,
        ..span
    }
}

/// The span of `cell`, which starts at `start`, without the white space around it.
#[inline]
pub(crate) fn trimmed(cell: &[u8], start: usize) -> Span {
    let start = start + cell.len() - cell.trim_ascii_start().len();
    span(start, start + cell.trim_ascii().len())
}

/// A bit for each of the bytes from `first` on that passes a test, up to 64 of them and up to `end`.
///
/// A branch on every byte would often be mispredicted, since the lengths of values vary. With such a mask, a loop visits
/// only the places where a value starts or ends.
#[inline(always)]
fn mask_of(text: &[u8], first: usize, end: usize, test: impl Fn(u8) -> bool) -> u64 {
    // Testing 64 bytes takes a few instructions, and fewer a loop. So any that follow the line are tested too, and dropped.
    let mut padded = [0; 64];
    let bytes = text[first..].first_chunk().unwrap_or_else(|| {
        padded[..end - first].copy_from_slice(&text[first..end]);
        &padded
    });
    let flags: [u8; 64] = std::array::from_fn(|place| u8::from(test(bytes[place])));
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather = |&flags: &[u8; 8]| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let mask = u64::from_le_bytes(std::array::from_fn(|index| gather(&flags.as_chunks().0[index])));
    mask & !u64::MAX.unbounded_shl((end - first) as u32)
}

/// Adds the span of each piece of a line between separators.
#[inline]
pub(crate) fn split_at(text: &[u8], start: usize, end: usize, separator: u8, cells: &mut Vec<Span>) {
    let mut next = start;
    for first in (start..end).step_by(64) {
        let mut separators = mask_of(text, first, end, |byte| byte == separator);
        cells.extend((0..separators.count_ones()).map(|_| {
            let place = first + separators.trailing_zeros() as usize;
            separators &= separators - 1;
            span(std::mem::replace(&mut next, place + 1), place)
        }));
    }
    cells.push(span(next, end));
}

/// Adds the span of each word of a line.
pub(crate) fn split_words(text: &[u8], start: usize, end: usize, cells: &mut Vec<Span>) {
    let mut word_start = None;
    let mut carry = 0;
    // The white space that follows the line closes its last word.
    for first in (start..=end).step_by(64) {
        let in_word = mask_of(text, first, end, |byte| !matches!(byte, b' ' | b'\t'..=b'\r'));
        // `carry` is the bit of the byte before these 64.
        let mut edges = in_word ^ (in_word << 1 | carry);
        carry = in_word >> 63;
        while edges != 0 {
            let edge = first + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match word_start.take() {
                Some(start) => cells.push(span(start, edge)),
                None => word_start = Some(edge),
            }
        }
    }
}
