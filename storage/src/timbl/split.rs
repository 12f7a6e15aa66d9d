//! TiMBL's formats as dialects of the one reader.

use std::ops::Range;

use nimbl_engine::{Hint, Message, Span, message};

use super::format::{ABSENT, DataFormat};
use super::layout::{Layout, Suffix};
use super::notation::parse;
use crate::io::cells::{slice, span, split_at, split_words, trim, trim_end};
use crate::io::split::{Cut, Dialect, Split};

/// Every block of text ends in this, so that the values which Sparse and Binary rows imply can be spans too.
const IMPLIED: &[u8] = b"0.0000E-171";

/// A row's cells are its fields, and then the word after them if the layout has a suffix.
impl Dialect for Layout {
    fn begin(&mut self, split: &mut Split) {
        split.text.extend_from_slice(IMPLIED);
    }

    #[inline]
    fn cut(&mut self, block: &mut Split, end: usize) -> Cut {
        let format = self.format.unwrap_or(DataFormat::Columns);
        let line = trim_end(&block.text, span(block.used, end));
        match block.text_of(line).first() {
            None => return Cut::Nothing,
            Some(b'%' | b'@') if format == DataFormat::Arff => return Cut::Nothing,
            Some(_) => {}
        }
        let (fields, suffix) = self.without_suffix(&block.text, line);
        let size = self.size(format);
        if let Err(problem) = size.and_then(|size| split(&block.text, fields, format, size, &mut block.cells)) {
            return Cut::Fault(problem);
        }
        if self.suffix != Suffix::None {
            block.cells.push(suffix);
        }
        Cut::Row(end)
    }
}

/// Takes the next line, without the white space at its end.
#[inline]
pub(super) fn next_line(text: &[u8], unread: &mut Range<usize>) -> Option<Span> {
    let rest = text.get(unread.clone()).filter(|rest| !rest.is_empty())?;
    let start = unread.start;
    let len = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    unread.start = unread.end.min(start + len + 1);
    Some(trim_end(text, span(start, start + len)))
}

pub(super) fn starts_with(line: &[u8], word: &[u8]) -> bool {
    line.get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// Takes the last word off a line. Dots after it do not count.
pub(super) fn split_suffix(text: &[u8], line: Span) -> Option<(Span, Span)> {
    let bytes = slice(text, line);
    let bytes = bytes[..=bytes.iter().rposition(|&byte| byte != b'.')?].trim_ascii_end();
    let space = bytes.iter().rposition(u8::is_ascii_whitespace)?;
    Some((
        trim_end(
            text,
            Span {
                end: line.start + space as u32,
                ..line
            },
        ),
        span(line.start as usize + space + 1, line.start as usize + bytes.len()),
    ))
}

/// Appends the fields of a line that ends in no white space. `size` is the length of a Compact field, and the number
/// of Sparse or Binary features.
#[inline]
pub(super) fn split(
    text: &[u8],
    line: Span,
    format: DataFormat,
    size: usize,
    cells: &mut Vec<Span>,
) -> Result<(), Message> {
    let start = line.start as usize;
    let end = line.end as usize;
    let undotted = end - usize::from(text[start..end].ends_with(b"."));
    match format {
        DataFormat::Columns => split_words(text, start, end, cells),
        DataFormat::Tabbed => split_at(text, start, end, b'\t', cells),
        DataFormat::C45 | DataFormat::Arff => {
            let first = cells.len();
            split_at(text, start, undotted, b',', cells);
            for cell in &mut cells[first..] {
                *cell = trim(text, *cell);
            }
        }
        DataFormat::Compact if !(end - start).is_multiple_of(size) => {
            return Err(message![
                format!(
                    "{} bytes do not make fields of {size}; check the line and ",
                    end - start
                ),
                Hint::FieldLength
            ]);
        }
        DataFormat::Compact => cells.extend((start..end).step_by(size).map(|start| span(start, start + size))),
        DataFormat::Sparse => return split_sparse(text, start, undotted, size, cells),
        DataFormat::Binary => return split_binary(text, start, undotted, size, cells),
    }
    Ok(())
}

fn feature_index(text: &[u8], features: usize) -> Result<usize, Message> {
    parse::<usize>(text)
        .filter(|index| (1..=features).contains(index))
        .map(|index| index - 1)
        .ok_or_else(|| {
            let text = String::from_utf8_lossy(text);
            message![
                format!("{text:?} is no feature number from 1 to {features}; check the line and "),
                Hint::DeclaredFeatures
            ]
        })
}

fn split_sparse(
    text: &[u8],
    mut start: usize,
    end: usize,
    features: usize,
    cells: &mut Vec<Span>,
) -> Result<(), Message> {
    let first = cells.len();
    let implied = text.len() - IMPLIED.len();
    cells.resize(first + features, span(implied, implied + ABSENT.len()));
    start = trim(text, span(start, end)).start as usize;
    while text[start..end].starts_with(b"(") {
        let find = |byte, from: usize| memchr::memchr(byte, &text[from..end]).map(|offset| from + offset);
        let group = find(b',', start).and_then(|comma| Some((comma, find(b')', comma)?)));
        let (comma, close) = group.ok_or("a group is not closed; write it as (index,value)")?;
        cells[first + feature_index(&text[start + 1..comma], features)?] = span(comma + 1, close);
        start = trim(text, span(close + 1, end)).start as usize;
    }
    cells.push(trim(text, span(start, end)));
    Ok(())
}

fn split_binary(text: &[u8], start: usize, end: usize, features: usize, cells: &mut Vec<Span>) -> Result<(), Message> {
    let first = cells.len();
    let implied = text.len() - IMPLIED.len();
    let mut pieces = Vec::new();
    cells.resize(first + features, span(implied, implied + 1));
    split_at(text, start, end, b',', &mut pieces);
    cells.extend(pieces.pop());
    for piece in pieces {
        cells[first + feature_index(slice(text, piece), features)?] = span(text.len() - 1, text.len());
    }
    Ok(())
}
