//! What every kind of file gives the reader.

use std::collections::BTreeMap;

use nimbl_engine::{Column, Error as EngineError, Message, Notation, Table};

use crate::table::roles::ColumnRoles;
use crate::table::{Records, Skipped};
use crate::{Error, TableForm};

/// A file that is ready to give its rows.
pub(super) trait Source: Send {
    /// The next rows, which may be none if the batch brings something else. At the end there is no batch.
    fn next(&mut self, roles: &ColumnRoles) -> Result<Option<Batch>, Error>;

    /// Whether the last batch has been handed out.
    fn has_ended(&self) -> bool;

    /// Takes back features that are done with, to use their memory again.
    fn recycle(&mut self, _features: Table) {}
}

/// What the start of a file has shown.
pub(super) struct Description {
    pub form: TableForm,
    pub roles: ColumnRoles,
    pub notation: Notation,
    /// The features that the file itself declares to be numeric (`true`) or symbolic.
    pub numeric: BTreeMap<usize, bool>,
}

/// Some rows, with their cells as the file has them.
pub(super) struct Batch {
    pub features: Table,
    pub classes: Option<Column>,
    /// Everything else about the rows.
    pub records: Records,
}

impl Batch {
    /// Leaves out the rows that are `bad`, and counts them as skipped.
    pub fn skip(&mut self, bad: impl Fn(usize) -> bool, problem: &Message) -> Result<(), EngineError> {
        let records = &mut self.records;
        let (left_out, kept): (Vec<usize>, Vec<usize>) = (0..records.lines.len()).partition(|&row| bad(row));
        records.skipped.extend(left_out.into_iter().map(|row| Skipped {
            line: records.lines[row],
            problem: problem.clone(),
            source: records.source.cell(row, 0).into(),
        }));
        records.skipped.sort_by_key(|skipped| skipped.line);
        records.lines = kept.iter().map(|&row| records.lines[row]).collect();
        if !records.source.is_empty() {
            records.source = Column::from(records.source.clone()).select(&kept)?.into_rows()?;
        }
        let columns = self.features.columns().iter().map(|column| column.select(&kept));
        self.features = Table::new(columns.collect::<Result<_, _>>()?)?;
        self.classes = self.classes.take().map(|classes| classes.select(&kept)).transpose()?;
        Ok(())
    }
}
