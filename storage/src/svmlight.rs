//! Sparse rows as svmlight and scikit-learn write them: `label index:value index:value # comment`.
//!
//! Both tables and vectors are read from such lines.

use nimbl_engine::{Message, parse_number};

use crate::io::input::BYTE_ORDER_MARK;

/// One line, which may have neither a label nor an entry.
pub(crate) struct Line<'a> {
    pub label: Option<&'a [u8]>,
    /// The rest of it.
    entries: &'a [u8],
}

/// An index, as it stands, and its value as text and as a number.
pub(crate) type Entry<'a> = (usize, &'a [u8], f64);

impl<'a> Line<'a> {
    pub fn new(text: &'a [u8]) -> Line<'a> {
        let text = text.trim_ascii_start();
        let label = words(text).next().filter(|word| !word.contains(&b':'));
        Line {
            label,
            entries: &text[label.map_or(0, <[u8]>::len)..],
        }
    }

    /// Whether the line is a row. In a file without labels, an empty line is a row of zeros.
    pub fn is_row(&self, file_has_labels: bool) -> bool {
        self.label.is_some() || words(self.entries).next().is_some() || !file_has_labels && self.entries.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = Result<Entry<'a>, Message>> + use<'a> {
        words(self.entries)
            .filter(|word| !word.starts_with(b"qid:"))
            .map(|word| {
                entry(word).ok_or_else(|| {
                    let word = String::from_utf8_lossy(word);
                    format!("{word:?} is not an index, a colon and a finite number; correct it").into()
                })
            })
    }
}

/// The words of a line, up to any comment.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .take_while(|word| word[0] != b'#')
}

fn entry(word: &[u8]) -> Option<Entry<'_>> {
    let colon = memchr::memchr(b':', word)?;
    let value = &word[colon + 1..];
    Some((
        str::from_utf8(&word[..colon]).ok()?.parse().ok()?,
        value,
        parse_number(value)?,
    ))
}

/// The lines of a file, or of its start.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    text.split_inclusive(|byte| b"\r\n".contains(byte)).map(Line::new)
}

/// Whether, in the first line that has more than a label, the first two words after it are entries.
pub(crate) fn looks_like(start: &[u8]) -> bool {
    let first = lines(start).find(|line| line.entries().next().is_some());
    first.is_some_and(|line| line.entries().take(2).all(|entry| entry.is_ok()))
}

/// Whether the first row has a label.
pub(crate) fn has_labels(start: &[u8]) -> bool {
    lines(start)
        .find(|line| line.is_row(true))
        .is_none_or(|line| line.label.is_some())
}
