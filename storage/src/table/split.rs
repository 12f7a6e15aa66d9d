//! Cutting a block of lines into rows and cells.

use nimbl_engine::Span;

use super::Format;

/// A row of a block.
pub(super) struct Row {
    /// Its text, without the line ending.
    pub source: Span,
    /// Its first line, counted from 0 at the start of the block.
    pub line: u64,
    pub fields: usize,
}

/// The rows of a block, blank lines left out. Unquoted copies of quoted cells are appended to the block.
pub(super) struct Split {
    pub rows: Vec<Row>,
    pub cells: Vec<Span>,
    /// The lines that these rows span.
    pub lines: u64,
    /// The start of a last row whose quote is still open.
    pub unfinished: Option<Span>,
}

pub(super) fn split(block: &mut Vec<u8>, format: Format) -> Split {
    let mut split = Split { rows: Vec::new(), cells: Vec::with_capacity(block.len() / 4), lines: 0, unfinished: None };
    let (len, mut start, mut edges) = (block.len(), 0, Vec::new());
    while let Some(line_len) = memchr::memchr(b'\n', &block[start..len]) {
        let (line, first_cell) = (&block[start..start + line_len], split.cells.len());
        let (mut next, mut lines) = (start + line_len + 1, 1);
        if line.trim_ascii().is_empty() {
        } else if format == Format::Columns {
            split_at_spaces(line, start, &mut edges, &mut split.cells);
        } else if format == Format::Csv && memchr::memchr(b'"', line).is_some() {
            let Some(end) = split_quoted(block, start..len, &mut split.cells) else {
                split.unfinished = Some(span(start, len));
                break;
            };
            (next, lines) = (end, memchr::memchr_iter(b'\n', &block[start..end]).count() as u64);
        } else {
            let mut from = start;
            for cell in line.split(|&byte| byte == format.separator()) {
                let cell_start = from + cell.len() - cell.trim_ascii_start().len();
                split.cells.push(span(cell_start, cell_start + cell.trim_ascii().len()));
                from += cell.len() + 1;
            }
        }
        if let Some(last) = split.cells[first_cell..].last() {
            let end = (start + block[start..next].trim_ascii_end().len()).max(if last.end as usize <= len {
                last.end as usize
            } else {
                0
            });
            split.rows.push(Row {
                source: span(start, end),
                line: split.lines,
                fields: split.cells.len() - first_cell,
            });
        }
        (start, split.lines) = (next, split.lines + lines);
    }
    split
}

fn span(start: usize, end: usize) -> Span {
    Span { start: start as u32, end: end as u32 }
}

/// Notes every change between space and text. Doing so without a branch is three times as fast on short words.
fn split_at_spaces(line: &[u8], offset: usize, edges: &mut Vec<u32>, cells: &mut Vec<Span>) {
    const IS_SPACE: [bool; 256] = {
        let mut table = [false; 256];
        (table[b' ' as usize], table[b'\t' as usize], table[b'\r' as usize]) = (true, true, true);
        table
    };
    if edges.len() < line.len() + 2 {
        edges.resize(line.len() + 2, 0);
    }
    let (mut count, mut in_space) = (0, true);
    for (position, &byte) in (offset as u32..).zip(line) {
        let space = IS_SPACE[usize::from(byte)];
        edges[count] = position;
        count += usize::from(space != in_space);
        in_space = space;
    }
    edges[count] = (offset + line.len()) as u32;
    cells.extend_from_slice(bytemuck::cast_slice(&edges[..count.next_multiple_of(2)]));
}

/// Reads the CSV record at the start of `text`, and returns where it ends unless it is unfinished.
fn split_quoted(block: &mut Vec<u8>, text: std::ops::Range<usize>, cells: &mut Vec<Span>) -> Option<usize> {
    use csv_core::ReadFieldResult;
    let mut reader = csv_core::ReaderBuilder::new().terminator(csv_core::Terminator::Any(b'\n')).build();
    let (mut position, first_cell, mut cell_start, mut piece) = (text.start, cells.len(), block.len(), [0; 256]);
    while position < text.end {
        let (result, read, written) = reader.read_field(&block[position..text.end], &mut piece);
        position += read;
        block.extend_from_slice(&piece[..written]);
        if let ReadFieldResult::Field { record_end } = result {
            let cell = &block[cell_start..];
            let start = cell_start + cell.len() - cell.trim_ascii_start().len();
            cells.push(span(start, start + cell.trim_ascii().len()));
            cell_start = block.len();
            if record_end {
                return Some(position);
            }
        }
    }
    cells.truncate(first_cell);
    None
}
