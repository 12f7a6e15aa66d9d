//! The rows of a text file, taken strictly as its head describes them.

use std::sync::Arc;

use nimbl_engine::{Hint, Message, Notation, Rows, Span, Table, message};

use super::batch::{Batch, Description, Source};
use super::head::Head;
use super::records::Style;
use crate::io::blocks::{BLOCK, Blocks};
use crate::io::scanner::Scanner;
use crate::io::split::{Row, Sequel, Split};
use crate::table::dialect::TableDialect;
use crate::table::dialect::separated::{Quoting, without_trailing};
use crate::table::dialect::sparse::Sparse;
use crate::table::expected::Expected;
use crate::table::roles::ColumnRoles;
use crate::table::{Format, ReadOptions, Records, Skipped};
use crate::timbl::starts_as_base;
use crate::{Error, Input, TableForm};

pub(super) struct TextFile {
    scanner: Scanner,
    dialect: TableDialect,
    /// A batch without rows, which brings the heading and the warnings about the start, until it is handed out.
    opening: Option<Records>,
    style: Style,
    /// The rows that a batch should have, if that matters.
    batch_size: Option<usize>,
    bad_rows: BadRows,
    has_ended: bool,
}

#[derive(Clone, Copy)]
enum BadRows {
    Skip,
    OfferToSkip,
    Refuse,
}

impl TextFile {
    /// Reads up to the first row of data, given the first bytes. An empty file has no table.
    pub fn open(
        mut input: Input,
        start: &[u8],
        expected: &Expected,
        options: &ReadOptions,
    ) -> Result<Option<(TextFile, Description)>, Error> {
        if starts_as_base(start) {
            let problem = "this is an instance base of TiMBL, where data is needed; \
                           a base must be a plain file, not compressed or piped";
            return Err(Error::file(input.name(), problem));
        }
        let is_sparse = || options.class.is_none() && Sparse::suits(start, expected);
        let sparse = options
            .format
            .map_or_else(is_sparse, |format| format == Format::Svmlight);
        let sparse = sparse.then(|| Sparse::new(&mut input, start, expected)).transpose()?;
        // Until the lines show their length, a usual one is assumed.
        let block_size = expected.batch_size().map_or(BLOCK, |rows| rows * 64);
        let mut scanner = Scanner::new(Blocks::of_size(input, block_size));
        let head = match sparse {
            Some(sparse) => Head::of_sparse(&scanner, sparse, expected, options).map(Some),
            None => Head::find(&mut scanner, expected, options),
        };
        Ok(head?.map(|head| TextFile::after(head, scanner, expected, options)))
    }

    fn after(head: Head, scanner: Scanner, expected: &Expected, options: &ReadOptions) -> (TextFile, Description) {
        let format = head.dialect.format();
        let attributes = match &head.dialect {
            TableDialect::Arff(attributes) => &attributes[..],
            _ => &[],
        };
        let declared = head.roles.features.iter().map(|&field| attributes.get(field)?.numeric);
        let style = Style {
            format,
            quotes: matches!(&head.dialect, TableDialect::Separated(own) if own.quoting == Quoting::Always),
            ending: if head.has_crlf { b"\r\n" } else { b"\n" },
            width: head.roles.width,
        };
        let description = Description {
            form: TableForm {
                format,
                has_header: head.has_header,
                titles: head.titles,
                indexed: head.roles.indexed,
            },
            notation: Notation {
                decimal: options.decimal,
                date_order: options
                    .date_order
                    .or(attributes.iter().find_map(|attribute| attribute.date_order)),
                // Spreadsheets separate by semicolons where the comma is the decimal mark.
                commas_likely: format == Format::Semicolons,
            },
            numeric: (0..)
                .zip(declared)
                .filter_map(|(feature, numeric)| Some((feature, numeric?)))
                .collect(),
            roles: head.roles,
        };
        let opening = Records {
            heading: head.heading,
            warnings: head.warnings,
            ..Records::empty(style, scanner.line)
        };
        let file = TextFile {
            opening: Some(opening),
            scanner,
            dialect: head.dialect,
            style,
            batch_size: expected.batch_size(),
            has_ended: false,
            bad_rows: match expected.may_skip_rows() {
                _ if options.skip_bad_rows => BadRows::Skip,
                true => BadRows::OfferToSkip,
                false => BadRows::Refuse,
            },
        };
        (file, description)
    }

    /// Why a row does not fit, and the remedy.
    fn problem_of(&self, split: &Split, row: &Row) -> Message {
        if let Some(fault) = &row.fault {
            return Message::clone(fault);
        }
        let Style { format, width, .. } = self.style;
        let problem = format!("expected {width} fields, found {}; {}", row.fields, format.remedy());
        match &self.dialect {
            TableDialect::Separated(own) if format != Format::Columns && split.text_of(row.source).contains(&b'"') => {
                let other = if own.quoting == Quoting::Always {
                    Hint::NoQuotes
                } else {
                    Hint::Quotes
                };
                message![problem, ", or give ", other]
            }
            _ => problem.into(),
        }
    }

    /// Takes the rows that do not fit out of a split, if they may be skipped.
    fn take_bad_rows(&self, split: &mut Split) -> Result<Vec<Skipped>, Error> {
        let mut skipped = Vec::new();
        for row in split.rows.iter().filter(|row| !row.fits(self.style.width)) {
            let problem = self.problem_of(split, row);
            match self.bad_rows {
                BadRows::Skip => skipped.push(Skipped {
                    line: row.line,
                    problem,
                    source: split.text_of(row.source).into(),
                }),
                BadRows::OfferToSkip => return Err(self.scanner.error(row.line, offering_to_skip(problem))),
                BadRows::Refuse => return Err(self.scanner.error(row.line, problem)),
            }
        }
        if !skipped.is_empty() {
            split.rows.retain(|row| row.fits(self.style.width));
        }
        Ok(skipped)
    }

    fn batch_of(&self, mut split: Split, roles: &ColumnRoles, mut records: Records) -> Result<Batch, Error> {
        records.skipped = self.take_bad_rows(&mut split)?;
        records.lines = split.rows.iter().map(|row| row.line).collect();
        records.bytes = split.used as u64;
        records.end = split.next_line;
        let rows = || split.rows.iter();
        let cells_in = |field: usize| rows().map(|row| split.cells[row.first_cell + field]).collect();
        let classes: Option<Vec<Span>> = roles.class.map(cells_in);
        let source = rows()
            .map(|row| without_trailing(&split, row, roles.width, self.style.format))
            .collect();
        // The features take the place of the cells, since fresh memory for them would cost as much as splitting.
        let width = roles.features.len();
        let mut own = Vec::new();
        for (index, row) in split.rows.iter().enumerate() {
            let cells = &split.cells[row.first_cell..][..roles.width];
            own.clear();
            own.extend(roles.features.iter().map(|&field| cells[field]));
            split.cells[index * width..][..width].copy_from_slice(&own);
        }
        split.cells.truncate(split.rows.len() * width);
        let mut features = Rows::from_spans(Arc::new(split.text), split.cells, width);
        records.source = features.with_spans(source, 1);
        let classes = classes.map(|classes| features.with_spans(classes, 1).into());
        if split.has_nulls {
            features = features.with_nulls();
        }
        Ok(Batch {
            features: features.into(),
            classes,
            records,
        })
    }
}

impl Source for TextFile {
    fn next(&mut self, roles: &ColumnRoles) -> Result<Option<Batch>, Error> {
        let first_line = self.scanner.line;
        let opening = self.opening.take();
        if self.has_ended {
            return Ok(None);
        }
        // The heading is not held up for a row that a pipe has yet to send.
        let is_idle = opening.is_some() && self.scanner.pending.is_empty();
        let split = if is_idle {
            None
        } else {
            self.scanner.next(&mut self.dialect)?
        };
        // A pipe may end after its last rows were handed out. A batch without rows then says so.
        let split =
            split.unwrap_or_else(|| Split::new(Vec::new(), first_line, Sequel::More, Vec::new(), &mut self.dialect));
        self.has_ended = self.scanner.sequel() == Sequel::Nothing && self.scanner.pending.is_empty();
        if let Some(rows) = self.batch_size.filter(|_| split.used > 0) {
            self.scanner.blocks.fit(rows, split.next_line - first_line, split.used);
        }
        let records = opening.unwrap_or_else(|| Records::empty(self.style, first_line));
        self.batch_of(split, roles, records).map(Some)
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn recycle(&mut self, features: Table) {
        self.scanner.spare_cells = features.into_rows().map(Rows::into_spans).unwrap_or_default();
    }
}

/// The problem of a bad row, with the option that would go on past it.
pub(super) fn offering_to_skip(problem: Message) -> Message {
    message![problem, " (", Hint::SkipBadRows, " goes on without it)"]
}
