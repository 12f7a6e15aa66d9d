//! Typed columns side by side: what every source of data is turned into.

use std::sync::Arc;

use super::column::{Cells, Column, Declared, Value};
use super::rows::{Rows, RowsBuilder};
use super::schema::Schema;
use crate::Error;

/// Columns of equal length, with or without names.
#[derive(Clone, Debug, Default)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
}

impl Table {
    /// Columns without names, which are matched to those of a model by their place.
    pub fn new(columns: Vec<Column>) -> Result<Table, Error> {
        let rows = columns.first().map_or(0, Column::len);
        if let Some(other) = columns.iter().find(|column| column.len() != rows) {
            return Err(Error::Length {
                what: "cells in another column",
                rows,
                found: other.len(),
            });
        }
        Ok(Table {
            names: Vec::new(),
            columns,
        })
    }

    /// Columns that are matched to those of a model by their names, if it has names too.
    pub fn named(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Table, Error> {
        let (names, columns) = columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        Table::new(columns)?.with_names(names)
    }

    /// The same columns under these names, or without names if there are none.
    pub fn with_names(self, names: Vec<String>) -> Result<Table, Error> {
        if !names.is_empty() && names.len() != self.columns.len() {
            return Err(Error::Width {
                expected: names.len(),
                found: self.columns.len(),
            });
        }
        Ok(Table { names, ..self })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names of the columns; empty if they have none.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns that are a schema's features, in its order. A class column among them is left out.
    pub(crate) fn in_order_of(self, schema: &Schema) -> Result<Table, Error> {
        if self.names.is_empty() || schema.feature_names.is_empty() {
            return Ok(self);
        }
        let places = schema.match_names(&self.names).map_err(Error::data)?;
        Table::new(
            places
                .features
                .iter()
                .map(|&place| self.columns[place].clone())
                .collect(),
        )
    }

    /// The rows of text that it was made from, if it is nothing else.
    pub(crate) fn as_rows(&self) -> Option<&Arc<Rows>> {
        let Cells::Text(first, _) = &self.columns.first()?.cells else {
            return None;
        };
        let is_in_place = |(place, column): (usize, &Column)| match &column.cells {
            Cells::Text(rows, index) => Arc::ptr_eq(rows, first) && *index == place,
            Cells::Numbers(_) => false,
        };
        (first.width() == self.columns.len() && self.columns.iter().enumerate().all(is_in_place)).then_some(first)
    }

    /// The table as text. If it was made from rows, nothing is copied.
    pub fn into_rows(self) -> Result<Rows, Error> {
        if let Some(rows) = self.as_rows().cloned() {
            drop(self);
            return Ok(Arc::unwrap_or_clone(rows));
        }
        let mut builder = RowsBuilder::new(self.len(), self.columns.len());
        for row in 0..self.len() {
            for column in &self.columns {
                builder.push(column.get(row));
            }
        }
        builder.finish()
    }

    /// Checks that there is a class for each row, and that none is missing.
    pub(crate) fn check_classes(&self, classes: &Column) -> Result<(), Error> {
        if classes.len() != self.len() {
            return Err(Error::Length {
                what: "classes",
                rows: self.len(),
                found: classes.len(),
            });
        }
        // A caller's empty string is a label like any other, while an empty cell of a file is none.
        let is_missing = |&row: &usize| classes.declared == Declared::Text || classes.get(row) == Value::Missing;
        let mut rows = classes.first_empty().into_iter().flat_map(|first| first..classes.len());
        match rows.find(is_missing) {
            Some(row) => Err(Error::Row {
                row,
                problem: "the row has no class; give it one, or leave the row out".into(),
            }),
            None => Ok(()),
        }
    }
}

/// Each column of the rows, as [text](Column::text).
impl From<Rows> for Table {
    fn from(rows: Rows) -> Table {
        let rows = Arc::new(rows);
        let columns = (0..rows.width()).map(|index| Column::of_rows(Arc::clone(&rows), index));
        Table {
            names: Vec::new(),
            columns: columns.collect(),
        }
    }
}
