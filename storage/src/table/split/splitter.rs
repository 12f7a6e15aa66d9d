//! Cutting a block of lines into rows and cells, in any dialect.

use nimbl_engine::Span;

use super::arff::Attribute;
use super::block::{Row, Split};
use super::quoted::{Fault, Quoted};
use crate::io::blocks::MAX_LINE;
use crate::io::cells::{span, split_words, trimmed};
use crate::table::format::{Dialect, Format};

/// A split stops after this many cells, since a short sparse row can stand for very many.
const MOST_CELLS: usize = 1 << 20;

/// Splits whole lines. `last` says that no more will follow. ARFF needs its `attributes`. Of `cells`, only the
/// memory is used.
pub(crate) fn split_block(
    block: Vec<u8>,
    mut cells: Vec<Span>,
    dialect: Dialect,
    attributes: &[Attribute],
    last: bool,
) -> Split {
    let len = block.len();
    cells.clear();
    cells.reserve(block.len().min(MOST_CELLS) / 4);
    let mut split = Split {
        text: block,
        rows: Vec::new(),
        cells,
        lines: 0,
        used: 0,
        unfinished: false,
        len,
    };
    let mut edges = Vec::new();
    let mut quoted = None;
    let separator = dialect.format.separator();
    let any_quotes = dialect.format != Format::Columns && split.text.contains(&b'"');
    while let Some(line_len) = memchr::memchr(b'\n', &split.text[split.used..len])
        && split.cells.len() < MOST_CELLS
        && split.text.len() - len < MAX_LINE
    {
        let start = split.used;
        let first_cell = split.cells.len();
        let line = &split.text[start..start + line_len];
        let mut end = start + line_len;
        let mut fault = None;
        if dialect.format == Format::Arff {
            fault = split.add_arff_row(start..end, attributes).err();
        } else if any_quotes && dialect.quotes && line.contains(&b'"') {
            match quoted.get_or_insert_with(|| Quoted::new(dialect)).add_row(&mut split) {
                Ok(row_end) => end = row_end,
                Err(Fault::Open) if !last && len - start <= MAX_LINE => {
                    split.cells.truncate(first_cell);
                    split.unfinished = true;
                    break;
                }
                Err(other) => fault = Some(other.problem()),
            }
        } else if dialect.is_spaced() {
            split_words(&split.text, start, end, &mut split.cells);
        } else {
            split_at(separator, line, start, &mut edges, &mut split.cells);
        }
        close_row(&mut split, end, first_cell, fault);
        split.lines += 1 + memchr::memchr_iter(b'\n', &split.text[start + line_len..end]).count() as u64;
        split.used = end + 1;
    }
    split
}

/// Makes a row of the cells from `first_cell` on, unless all are empty.
fn close_row(split: &mut Split, end: usize, first_cell: usize, fault: Option<&'static str>) {
    let last_filled = split.cells[first_cell..].iter().rposition(|cell| cell.start < cell.end);
    if last_filled.is_none() || fault.is_some() {
        split.cells.truncate(first_cell);
    }
    if last_filled.is_some() || fault.is_some() {
        let fields = split.cells.len() - first_cell;
        let line = split.lines;
        let padding = split.text[split.used..end]
            .iter()
            .rev()
            .take_while(|byte| b" \r".contains(byte))
            .count();
        let filled = last_filled.map_or(0, |last| last + 1).min(fields);
        split.rows.push(Row {
            source: span(split.used, end - padding),
            line,
            first_cell,
            fields,
            filled,
            fault,
        });
    }
}

/// Notes every separator, without a branch.
fn split_at(separator: u8, line: &[u8], offset: usize, ends: &mut Vec<u32>, cells: &mut Vec<Span>) {
    let line = &line[..line.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1)];
    ends.resize(ends.len().max(line.len() + 1), 0);
    let mut count = 0;
    for (position, &byte) in (offset as u32..).zip(line) {
        ends[count] = position;
        count += usize::from(byte == separator);
    }
    ends[count] = (offset + line.len()) as u32;
    let first = cells.len();
    let mut next = offset as u32;
    cells.extend(ends[..=count].iter().map(|&end| Span {
        start: std::mem::replace(&mut next, end + 1),
        end,
    }));
    if memchr::memchr2(b' ', if separator == b'\t' { b' ' } else { b'\t' }, line).is_some() {
        for cell in &mut cells[first..] {
            *cell = trimmed(
                &line[cell.start as usize - offset..cell.end as usize - offset],
                cell.start as usize,
            );
        }
    }
}
