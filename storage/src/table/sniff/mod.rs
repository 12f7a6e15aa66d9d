//! Describing a file of separated values from its first lines.
//!
//! This file has the one function that does it. `guess` finds the separator and the quoting, and `header` the names and
//! any titles above them.

mod guess;
mod header;

use std::ops::Range;

use nimbl_engine::Message;

use super::dialect::separated::{Separated, without_trailing};
use super::expected::Expected;
use super::roles::FoundColumns;
use super::{Format, ReadOptions};
use crate::io::split::Sequel;
use guess::{Sample, is_remark};

/// What the start of a file has shown. Places count bytes from that start, and lines count from 0.
pub(crate) struct Sniffed {
    pub dialect: Separated,
    pub columns: FoundColumns,
    /// The header, without any trailing separators.
    pub header: Option<Range<usize>>,
    /// The line of the header or else of the first row, and whether it ends in CR LF.
    pub line: u64,
    pub has_crlf: bool,
    /// Where the rows begin.
    pub data: usize,
    /// The rows above the table, and the last line above the data that is no comment.
    pub titles: usize,
    pub last_left_out: Option<u64>,
    /// Whether the first row is taken for data although it looks like a header.
    pub may_be_header: bool,
    /// What is wrong with the first row, if no row could be read.
    pub fault: Option<Message>,
}

/// The dialect and the header of a file that starts with these whole lines. There are none while more must be seen.
pub(crate) fn sniff(start: &[u8], sequel: Sequel, expected: &Expected, options: &ReadOptions) -> Option<Sniffed> {
    let sample = Sample::best(start, sequel, expected, options);
    let split = &sample.split;
    let (titles, has_header) = sample.table_start(expected, options);
    let first = split.rows.get(titles)?;
    let is_clear = match sequel {
        Sequel::Nothing => true,
        Sequel::Uncertain => has_header || sample.is_usable(expected) || options.is_literal(),
        Sequel::More => {
            !split.rows.iter().all(|row| is_remark(split, row)) && (split.rows.len() > 2 || !split.unfinished)
        }
    };
    if !is_clear {
        return None;
    }
    // Markdown draws a line under the header.
    let is_rule = |text: &[u8]| sample.format == Format::Pipes && text.iter().all(|byte| b"-:|+ ".contains(byte));
    let rule = split
        .rows
        .get(titles + 1)
        .filter(|row| is_rule(split.text_of(row.source)));
    let after = |end: u32| split.end_of_line(end as usize).map_or(split.len, |end| end + 1);
    let columns = sample.columns(first, has_header, options);
    let header = without_trailing(split, first, columns.filled, sample.format);
    let left_out = &split.rows[..titles + usize::from(has_header)];
    let is_open = !has_header && expected.known().is_some() && options.header.is_none() && !options.is_literal();
    Some(Sniffed {
        dialect: Separated::new(sample.format, sample.quoting),
        header: has_header.then_some(header.start as usize..header.end as usize),
        line: first.line,
        has_crlf: start[..after(first.source.end)].ends_with(b"\r\n"),
        data: if has_header {
            after(rule.unwrap_or(first).source.end)
        } else {
            first.source.start as usize
        },
        titles,
        last_left_out: left_out.iter().rfind(|row| !is_remark(split, row)).map(|row| row.line),
        may_be_header: is_open && first.fits(sample.filled) && sample.heads_columns(first),
        fault: first.fault.as_deref().filter(|_| columns.filled == 0).cloned(),
        columns,
    })
}
