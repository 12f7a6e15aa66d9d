//! Rows in which values may stand in double quotes.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::block::Split;
use crate::io::cells::trimmed;
use crate::table::format::Dialect;

/// What is wrong with a row's quotes.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Open,
    /// Text follows a closing quote. Usually an earlier one was left open, and this one opens another value.
    Misplaced,
}

impl Fault {
    pub fn problem(self) -> &'static str {
        match self {
            Fault::Open => "a quote is opened and never closed; close it, or double it if it is part of the value",
            Fault::Misplaced => {
                "a quote is opened and never closed where its value ends; close it, or double it if it is part of the value"
            }
        }
    }
}

/// Finds where each value ends, which `csv_core` would do without complaint for any quotes, and leaves it the unescaping.
pub(crate) struct Quoted {
    dialect: Dialect,
    unescaper: Option<csv_core::Reader>,
}

impl Quoted {
    pub fn new(dialect: Dialect) -> Quoted {
        Quoted {
            dialect,
            unescaper: None,
        }
    }

    /// Adds the cells of the next row, and returns the place of its line feed.
    pub fn add_row(&mut self, split: &mut Split) -> Result<usize, Fault> {
        let spaced = self.dialect.is_spaced();
        let separator = self.dialect.format.separator();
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
                at = self.add_value(split, start)?;
                while !ends_value(split.text[at]) {
                    at += if is_padding(split.text[at]) {
                        1
                    } else {
                        return Err(Fault::Misplaced);
                    };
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
    fn add_value(&mut self, split: &mut Split, start: usize) -> Result<usize, Fault> {
        let mut end = start;
        let mut quotes = 0;
        while split.text[end] == b'"' {
            end += 2 + split.text[end + 1..split.len]
                .iter()
                .position(|&byte| byte == b'"')
                .ok_or(Fault::Open)?;
            quotes += 2;
        }
        let inner = &split.text[start + 1..end - 1];
        if quotes == 2 && !inner.contains(&b'\r') {
            split.cells.push(trimmed(inner, start + 1));
            return Ok(end);
        }
        let unescaper = self
            .unescaper
            .get_or_insert_with(|| ReaderBuilder::new().terminator(Terminator::Any(b'\n')).build());
        let mut value = vec![0; end - start];
        let (result, _, len) = unescaper.read_field(&split.text[start..end], &mut value);
        debug_assert_eq!(result, ReadFieldResult::InputEmpty);
        unescaper.reset();
        value.truncate(len);
        // A line break within a value is the same whichever system wrote it.
        value.dedup_by(|next, kept| (*kept, *next) == (b'\r', b'\n') && std::mem::replace(kept, b'\n') == b'\r');
        split.cells.push(trimmed(&value, split.text.len()));
        split.text.extend(value);
        Ok(end)
    }
}
