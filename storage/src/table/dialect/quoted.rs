//! Rows in which values may stand in double quotes.
//!
//! The csv crate's parser takes any quotes without complaint, so an open one would swallow the rows after it. It is given
//! only a value whose end has been found here, to unescape it.

use std::cell::RefCell;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use nimbl_engine::Span;

use crate::io::cells::trimmed;
use crate::io::split::Split;
use crate::table::Format;

thread_local! {
    /// Making a parser takes longer than reading a row.
    static UNESCAPER: RefCell<csv_core::Reader> =
        RefCell::new(ReaderBuilder::new().terminator(Terminator::Any(b'\n')).build());
}

/// What is wrong with a row's quotes.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    Open,
    /// Text follows a closing quote. Usually an earlier one was left open, and this one opens another value.
    Misplaced,
}

impl Fault {
    pub fn problem(self) -> &'static str {
        match self {
            Fault::Open => "a quote is opened and never closed",
            Fault::Misplaced => "a quote is opened and never closed where its value ends",
        }
    }
}

/// Adds the cells of the next row, and returns the place of its line feed.
pub(super) fn add_row(split: &mut Split, format: Format) -> Result<usize, Fault> {
    let spaced = format.is_spaced();
    let separator = format.separator();
    let is_padding = |byte: u8| matches!(byte, b' ' | b'\t' | b'\r') && (spaced || byte != separator);
    let ends_value = |byte: u8| byte == separator || byte == b'\n' || spaced && is_padding(byte);
    let mut at = split.used;
    loop {
        // The block ends in a line feed, so each of these searches stops.
        while is_padding(split.text[at]) {
            at += 1;
        }
        let start = at;
        if split.text[at] == b'"' {
            at = add_value(split, start)?;
            while !ends_value(split.text[at]) {
                if !is_padding(split.text[at]) {
                    return Err(Fault::Misplaced);
                }
                at += 1;
            }
        } else {
            while !ends_value(split.text[at]) {
                at += 1;
            }
            if !spaced || at > start {
                split.cells.push(trimmed(&split.text[start..at], start));
            }
        }
        if split.text[at] == b'\n' {
            return Ok(at);
        }
        at += 1;
    }
}

/// Adds the quoted value at `start`, and returns the place after its closing quote.
#[inline]
fn add_value(split: &mut Split, start: usize) -> Result<usize, Fault> {
    let mut end = start;
    let mut quotes = 0;
    while split.text[end] == b'"' {
        let rest = &split.text[end + 1..split.len];
        end += 2 + rest.iter().position(|&byte| byte == b'"').ok_or(Fault::Open)?;
        quotes += 2;
    }
    let inner = &split.text[start + 1..end - 1];
    if quotes == 2 && !inner.contains(&b'\r') {
        split.cells.push(trimmed(inner, start + 1));
        return Ok(end);
    }
    let mut value = vec![0; end - start];
    UNESCAPER.with_borrow_mut(|unescaper| {
        let (result, _, len) = unescaper.read_field(&split.text[start..end], &mut value);
        debug_assert_eq!(result, ReadFieldResult::InputEmpty);
        unescaper.reset();
        value.truncate(len);
    });
    // A line break within a value is the same whichever system wrote it.
    value.dedup_by(|next, kept| (*kept, *next) == (b'\r', b'\n') && std::mem::replace(kept, b'\n') == b'\r');
    split.cells.push(trimmed(&value, split.text.len()));
    split.text.extend(value);
    Ok(end)
}

/// Whether a cell that [`add_row`] added stood in quotes.
pub(crate) fn was_quoted(split: &Split, cell: Span) -> bool {
    cell.end as usize > split.len || cell.start > 0 && split.text[cell.start as usize - 1] == b'"'
}

/// Whether a cell from `first` on stood in quotes for a reason that programs have: it is empty, or holds a quote or a
/// comma.
pub(super) fn has_needed_quotes(split: &Split, first: usize) -> bool {
    let is_special = |value: &[u8]| value.is_empty() || value.iter().any(|byte| b"\",".contains(byte));
    split.cells[first..]
        .iter()
        .any(|&cell| was_quoted(split, cell) && is_special(split.text_of(cell)))
}
