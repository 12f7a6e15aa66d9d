//! Reading a text file up to its first row.

use super::records::PREDICTED;
use crate::io::blocks::{BLOCK, MAX_LINE};
use crate::io::input::BYTE_ORDER_MARK;
use crate::io::scanner::Scanner;
use crate::io::split::Sequel;
use crate::table::dialect::TableDialect;
use crate::table::dialect::arff::{self, Declarations};
use crate::table::dialect::sparse::Sparse;
use crate::table::expected::Expected;
use crate::table::roles::{ColumnRoles, FoundColumns, column_name};
use crate::table::sniff::sniff;
use crate::table::{Format, ReadOptions};
use crate::{Error, Warning, WarningKind};

/// Rows may be so wide that one block holds too few to judge by, so at least this many lines are read first.
const FEWEST_LINES: u64 = 50;

/// What stands before the rows.
pub(super) struct Head {
    pub dialect: TableDialect,
    pub roles: ColumnRoles,
    pub has_header: bool,
    pub titles: usize,
    pub has_crlf: bool,
    /// What the output starts with.
    pub heading: Vec<u8>,
    pub warnings: Vec<Warning>,
}

impl Head {
    /// Reads on until the start of the file shows what it holds.
    pub fn find(scanner: &mut Scanner, expected: &Expected, options: &ReadOptions) -> Result<Option<Head>, Error> {
        let separators: &[u8] = if options.is_literal() { b"" } else { b",;" };
        if !scanner.discard_while(|line| line.trim_ascii().iter().all(|byte| separators.contains(byte)))? {
            return Ok(None);
        }
        while scanner.sequel() == Sequel::More
            && scanner.pending_lines() < FEWEST_LINES
            && scanner.pending.len() < MAX_LINE
        {
            scanner.read_on()?;
        }
        loop {
            let is_arff = arff::is_arff(&scanner.pending) == Some(true);
            if options.format.map_or(is_arff, |format| format == Format::Arff) {
                return Head::of_arff(scanner, expected, options).map(Some);
            }
            let sequel = match scanner.sequel() {
                _ if scanner.pending.len() > MAX_LINE => Sequel::Nothing,
                Sequel::Uncertain if scanner.pending.len() >= BLOCK => Sequel::More,
                sequel => sequel,
            };
            if let Some(head) = Head::of_separated(scanner, sequel, expected, options)? {
                return Ok(Some(head));
            } else if sequel != Sequel::Nothing {
                scanner.read_on()?;
            } else if scanner.pending.len() <= BLOCK {
                return Ok(None);
            } else {
                let problem = "no table starts in the lines from here; remove what stands above it";
                return Err(scanner.error(scanner.line, problem));
            }
        }
    }

    fn of_separated(
        scanner: &mut Scanner,
        sequel: Sequel,
        expected: &Expected,
        options: &ReadOptions,
    ) -> Result<Option<Head>, Error> {
        let Some(mut found) = sniff(&scanner.pending, sequel, expected, options) else {
            return Ok(None);
        };
        let line = scanner.line + found.line;
        if let Some(fault) = found.fault {
            return Err(scanner.error(line, fault));
        }
        let roles =
            ColumnRoles::new(&found.columns, expected, options).map_err(|problem| scanner.error(line, problem))?;
        if roles.class.is_none() && expected.known().is_some_and(|known| known.may_lack_every_value()) {
            found.dialect.empty_row = Some(roles.width);
        }
        let has_crlf = found.has_crlf && !options.is_literal();
        let mut heading = Vec::new();
        if scanner.blocks.marked && !options.is_literal() {
            heading.extend_from_slice(BYTE_ORDER_MARK);
        }
        if let Some(header) = found.header.clone() {
            let separator = [found.dialect.format.separator()];
            let ending: &[u8] = if has_crlf { b"\r\n" } else { b"\n" };
            heading.extend([&scanner.pending[header], &separator, PREDICTED.as_bytes(), ending].concat());
        }
        let mut warnings = Vec::new();
        // A row that gets no answer is worth a word, unless the model's own names show where the table starts.
        let is_named = found.header.is_some() && !roles.schema.feature_names.is_empty();
        if let Some(last) = found.last_left_out.filter(|_| !is_named) {
            let last_line = scanner.line + last;
            warnings.push(Warning::new(scanner.name(), WarningKind::TitleLeftOut { last_line }));
        }
        if found.may_be_header {
            warnings.push(Warning::new(scanner.name(), WarningKind::HeaderTakenForData { line }));
        }
        scanner.discard(found.data);
        Ok(Some(Head {
            dialect: TableDialect::Separated(found.dialect),
            roles,
            has_header: found.header.is_some(),
            titles: found.titles,
            has_crlf,
            heading,
            warnings,
        }))
    }

    fn of_arff(scanner: &mut Scanner, expected: &Expected, options: &ReadOptions) -> Result<Head, Error> {
        let declarations = Declarations::read(scanner)?;
        let names = declarations
            .attributes
            .iter()
            .map(|attribute| column_name(attribute.name.as_bytes()));
        let columns = FoundColumns::named(Format::Arff, names.collect());
        let roles = ColumnRoles::new(&columns, expected, options)
            .map_err(|problem| scanner.error(scanner.line - 1, problem))?;
        let model = expected.known().and_then(|known| known.model.as_ref());
        Ok(Head {
            has_crlf: declarations.has_crlf(),
            heading: declarations.with_attribute(PREDICTED, model),
            dialect: TableDialect::Arff(declarations.attributes),
            roles,
            has_header: true,
            titles: 0,
            warnings: Vec::new(),
        })
    }

    pub fn of_sparse(
        scanner: &Scanner,
        sparse: Sparse,
        expected: &Expected,
        options: &ReadOptions,
    ) -> Result<Head, Error> {
        let mut names: Vec<String> = sparse.indexes.clone().map(|index| index.to_string()).collect();
        names.push("label".into());
        let columns = FoundColumns::named(Format::Svmlight, names);
        let mut roles =
            ColumnRoles::new(&columns, &Expected::Labelled, options).map_err(|problem| scanner.error(1, problem))?;
        if let Some(known) = expected.known() {
            roles.schema = known.schema.clone();
        }
        Ok(Head {
            dialect: TableDialect::Sparse(sparse),
            roles,
            has_header: false,
            titles: 0,
            has_crlf: false,
            heading: Vec::new(),
            warnings: Vec::new(),
        })
    }
}
