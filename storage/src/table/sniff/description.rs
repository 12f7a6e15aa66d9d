//! Reading the start of a file, until it is clear what kind of table it holds.

use nimbl_engine::{Message, compose};

use super::expected::Expected;
use super::guess::{Sample, guess};
use super::header::{self, without_remark};
use super::roles::{ColumnRoles, FoundColumns};
use crate::io::blocks::{BLOCK, Blocks, MAX_LINE};
use crate::io::input::BYTE_ORDER_MARK;
use crate::table::ReadOptions;
use crate::table::format::{Dialect, Format};
use crate::table::read::records::Style;
use crate::table::split::arff::{Attribute, Declarations, is_arff, quote};
use crate::timbl::starts_as_base;
use crate::{Error, Warning, WarningKind};

/// What the output calls the column that it adds.
const PREDICTED: &str = "predicted";
const FEWEST_LINES: u64 = 50;

/// The lines of a file that have been read and not yet used.
pub(crate) struct Lines {
    pub blocks: Blocks,
    pub pending: Vec<u8>,
    /// The number of the first pending line.
    pub line: u64,
}

impl Lines {
    /// Adds to the pending lines, unless the file has ended.
    pub fn read(&mut self) -> Result<bool, Error> {
        let Some(block) = self.blocks.next(self.line + self.count())? else {
            return Ok(false);
        };
        if self.pending.is_empty() {
            self.pending = block;
        } else {
            self.pending.extend(block);
        }
        Ok(true)
    }

    fn count(&self) -> u64 {
        memchr::memchr_iter(b'\n', &self.pending).count() as u64
    }

    fn discard(&mut self, len: usize) {
        self.line += self.pending.drain(..len).filter(|&byte| byte == b'\n').count() as u64;
    }

    /// Drops the first lines for as long as they hold nothing but `separators`.
    fn discard_empty(&mut self, separators: &[u8]) {
        let is_empty = |line: &&[u8]| line.trim_ascii().iter().all(|byte| separators.contains(byte));
        self.discard(
            self.pending
                .split_inclusive(|&byte| byte == b'\n')
                .take_while(is_empty)
                .map(<[u8]>::len)
                .sum(),
        );
    }

    pub fn error(&self, line: u64, problem: impl Into<Message>) -> Error {
        Error::line(&self.blocks.input.name, line, problem)
    }
}

/// What the start of a file has shown.
pub(crate) struct Description {
    pub style: Style,
    pub roles: ColumnRoles,
    /// Empty unless the file is ARFF.
    pub attributes: Vec<Attribute>,
    /// What the output starts with.
    pub heading: Vec<u8>,
    pub has_header: bool,
    /// The rows above the table that were passed over.
    pub titles: usize,
    /// For the first batch.
    pub warnings: Vec<Warning>,
}

impl Description {
    /// Reads up to the first row of data. An empty file has no table.
    pub fn find(lines: &mut Lines, expected: &Expected, options: &ReadOptions) -> Result<Option<Description>, Error> {
        // Only queries are answered one by one. For anything else the rows must not depend on how a pipe cuts them.
        lines.blocks.input.interactive &= expected.is_queries();
        // Rows may be so wide that one block holds too few to judge by.
        while !lines.blocks.input.interactive
            && lines.count() < FEWEST_LINES
            && lines.pending.len() < MAX_LINE
            && lines.read()?
        {}
        let mut read_on = lines.pending.is_empty();
        loop {
            if std::mem::replace(&mut read_on, true) {
                lines.read()?;
            }
            let more = !lines.blocks.ended;
            refuse_other_files(lines, options)?;
            lines.discard_empty(if options.is_literal() { b"" } else { b",;" });
            let text = &lines.pending;
            let enough = !more || lines.pending.len() > MAX_LINE;
            if options
                .format
                .map_or(is_arff(text) == Some(true), |format| format == Format::Arff)
            {
                return Description::of_arff(lines, expected, options).map(Some);
            }
            let sample = Sample::new(
                text,
                header::LINES,
                guess(text, options.format, expected, enough),
                enough,
            );
            let start = sample.start(expected, options);
            let interactive = lines.blocks.input.interactive && text.len() < BLOCK;
            let only_remarks = sample.split.rows.iter().all(|row| sample.split.is_remark(row));
            let clear = match start.row < sample.split.rows.len() {
                true if interactive => start.header || sample.is_usable(expected) || options.is_literal(),
                found => {
                    found
                        && !(only_remarks && is_arff(text).is_none())
                        && (sample.split.rows.len() > 2 || !sample.split.unfinished)
                }
            };
            if clear || enough && start.row < sample.split.rows.len() {
                return Description::of_sample(lines, &sample, start, expected, options).map(Some);
            } else if !more && sample.split.used == text.len() {
                return Ok(None);
            } else if enough {
                return Err(lines.error(
                    lines.line,
                    "no table starts in the lines from here; remove what stands above it",
                ));
            }
        }
    }

    /// Spreadsheets separate by semicolons where the comma is the decimal mark.
    pub fn commas_likely(&self) -> bool {
        self.style.dialect.format == Format::Semicolons
    }

    fn of_sample(
        lines: &mut Lines,
        sample: &Sample,
        start: header::Start,
        expected: &Expected,
        options: &ReadOptions,
    ) -> Result<Description, Error> {
        let split = &sample.split;
        let format = sample.dialect.format;
        let first = &split.rows[start.row];
        let columns = columns_of(sample, start, options);
        let line = lines.line + first.line;
        if let Some(fault) = first.fault.filter(|_| columns.filled == 0) {
            return Err(lines.error(line, fault));
        }
        let roles = ColumnRoles::new(&columns, expected, options).map_err(|problem| lines.error(line, problem))?;
        let end = first.source.end as usize;
        let next = memchr::memchr(b'\n', &split.text[end..]).map_or(split.len, |len| end + len + 1);
        let crlf = split.text[..next].ends_with(b"\r\n") && !options.is_literal();
        let style = Style {
            dialect: sample.dialect,
            ending: if crlf { b"\r\n" } else { b"\n" },
            width: roles.width,
        };
        let mut heading = if lines.blocks.marked && !options.is_literal() {
            BYTE_ORDER_MARK.to_vec()
        } else {
            Vec::new()
        };
        if start.header {
            let source = split.text_of(split.without_trailing(first, roles.width, format));
            heading.extend([source, &[format.separator()], PREDICTED.as_bytes(), style.ending].concat());
        }
        let named = start.header && !roles.schema.feature_names.is_empty();
        // A row that gets no answer is worth a word, unless the model's own names show where the table starts.
        let warnings = if named {
            Vec::new()
        } else {
            left_out(lines, sample, start).into_iter().collect()
        };
        lines.discard(if start.header {
            next
        } else {
            first.source.start as usize
        });
        Ok(Description {
            style,
            roles,
            attributes: Vec::new(),
            heading,
            has_header: start.header,
            titles: start.row,
            warnings,
        })
    }

    fn of_arff(lines: &mut Lines, expected: &Expected, options: &ReadOptions) -> Result<Description, Error> {
        let Declarations {
            attributes,
            text: mut heading,
        } = read_declarations(lines)?;
        let names = attributes
            .iter()
            .map(|attribute| column_name(attribute.name.as_bytes()))
            .collect();
        let columns = FoundColumns {
            format: Format::Arff,
            names,
            fields: attributes.len(),
            filled: attributes.len(),
        };
        let roles =
            ColumnRoles::new(&columns, expected, options).map_err(|problem| lines.error(lines.line - 1, problem))?;
        let ending: &[u8] = if heading.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        let kind = match expected {
            Expected::Like(known) if let Some(model) = &known.model => {
                let labels: Vec<_> = model
                    .classes()
                    .map(|(label, _)| quote(label.as_bytes()).into_owned())
                    .collect();
                [b"{", &labels.join(&b',')[..], b"}"].concat()
            }
            _ => b"string".to_vec(),
        };
        heading.extend(
            [
                b"@attribute ",
                PREDICTED.as_bytes(),
                b" ",
                &kind,
                ending,
                b"@data",
                ending,
            ]
            .concat(),
        );
        let style = Style {
            dialect: Dialect {
                format: Format::Arff,
                quotes: true,
            },
            ending,
            width: roles.width,
        };
        Ok(Description {
            style,
            roles,
            attributes,
            heading,
            has_header: true,
            titles: 0,
            warnings: Vec::new(),
        })
    }
}

fn column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(&compose(cell)).into_owned()
}

/// The columns as the header shows them, or else the rows.
fn columns_of(sample: &Sample, start: header::Start, options: &ReadOptions) -> FoundColumns {
    let format = sample.dialect.format;
    let first = &sample.split.rows[start.row];
    if !start.header {
        let by_first = options.is_literal() && !options.skip_bad_rows;
        let (fields, filled) = if by_first {
            (first.fields, first.fields)
        } else {
            (sample.fields, sample.filled)
        };
        return FoundColumns {
            format,
            names: Vec::new(),
            fields,
            filled,
        };
    }
    let cells = sample
        .split
        .cells_of(first)
        .map(|cell| column_name(without_remark(cell)));
    let mut names: Vec<_> = sample
        .omits_index(first)
        .then(String::new)
        .into_iter()
        .chain(cells)
        .collect();
    // The rows decide only whether columns without a name follow.
    if first.fits(sample.filled) {
        names.resize(sample.filled, String::new());
    }
    FoundColumns {
        format,
        fields: names.len(),
        filled: names.len(),
        names,
    }
}

/// A warning about the rows above the data, unless all are remarks.
fn left_out(lines: &Lines, sample: &Sample, start: header::Start) -> Option<Warning> {
    let above = &sample.split.rows[..start.row + usize::from(start.header)];
    let name = lines.blocks.input.name();
    let last_line = lines.line + above.iter().rfind(|row| !sample.split.is_remark(row))?.line;
    Some(Warning::new(name, WarningKind::TitleLeftOut { last_line }))
}

/// Reads an ARFF file up to its first row.
fn read_declarations(lines: &mut Lines) -> Result<Declarations, Error> {
    let mut declarations = Declarations::default();
    while !lines.pending.is_empty() || lines.read()? {
        let mut used = 0;
        for (text, line) in lines.pending.split_inclusive(|&byte| byte == b'\n').zip(lines.line..) {
            used += text.len();
            if declarations.add(text).map_err(|problem| lines.error(line, problem))? {
                lines.discard(used);
                return Ok(declarations);
            }
        }
        lines.discard(used);
    }
    Err(lines.error(lines.line, "the file ends before @data; add that line above the rows"))
}

/// Files that are often given by mistake would otherwise be learned as text, or refused for a puzzling reason.
fn refuse_other_files(lines: &Lines, options: &ReadOptions) -> Result<(), Error> {
    let problem = match &lines.pending[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "this is a workbook or a zip archive; save the table as CSV"
        }
        [0x89, b'n', b'i', b'm', b'b', b'l', ..] => {
            "this is a model, where data is needed; a model must be a plain file, not compressed or piped"
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            "nimbl reads gzip and zstd, but not this compression; unpack the file"
        }
        text if starts_as_base(text) => {
            "this is an instance base of TiMBL, where data is needed; a base must be a plain file, not compressed or piped"
        }
        text if !options.is_literal()
            && text.iter().take(64).filter(|&&byte| byte == 0).count() * 4 > text.len().min(64) =>
        {
            "this is not text, or it is UTF-16 without a byte-order mark; save it as UTF-8"
        }
        _ => return Ok(()),
    };
    Err(Error::file(&lines.blocks.input.name, problem))
}
