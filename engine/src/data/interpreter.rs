//! Reading queries and updates as a model's schema says.

use std::sync::Arc;

use super::column::{Cells, Declared, Value};
use super::column_type::{ColumnSchema, ColumnType};
use super::dictionary::UNSEEN;
use super::rows::RowsBuilder;
use super::schema::Schema;
use super::spelling::{Evidence, Meaning, Notation};
use super::table::Table;
use super::text::LARGEST_NUMBER;
use super::vocabulary::Vocabulary;
use crate::{DateOrder, Decimal, Error, Hint, Rows, is_missing, message, parse_number, seconds_of};

/// Turns tables into rows that a model can look up, and refuses the cells that are not of their column's type.
///
/// The tables are taken to come from one source, so what one shows about its decimal mark or its dates holds for the next.
#[derive(Clone)]
pub struct Interpreter {
    schema: Arc<Schema>,
    notation: Notation,
    features: Vec<FeatureReader>,
    vocabulary: Option<Arc<Vocabulary>>,
}

#[derive(Clone)]
struct FeatureReader {
    /// The type from the schema, with the spelling of this source.
    column: ColumnSchema,
    /// Whether a cell that is no number is an error. If the feature is ignored or compared as a symbol, it is not.
    is_strict: bool,
    evidence: Evidence,
    /// The decimal mark by which a number with two readings has been read.
    used_decimal: Option<Decimal>,
    /// The least and the greatest number in training.
    range: Option<(f64, f64)>,
}

impl Interpreter {
    /// For tables with the features of a schema. `is_strict` says for each of them whether it takes only numbers.
    pub fn new(schema: &Schema, is_strict: impl IntoIterator<Item = bool>, notation: Notation) -> Interpreter {
        let reader = |(feature, is_strict)| FeatureReader {
            column: schema.column(feature).clone(),
            is_strict,
            evidence: Evidence::default(),
            used_decimal: None,
            range: None,
        };
        Interpreter {
            schema: Arc::new(schema.clone()),
            notation,
            features: is_strict.into_iter().enumerate().map(reader).collect(),
            vocabulary: None,
        }
    }

    /// A copy for another source, with this notation. It must not have read anything yet.
    #[must_use]
    pub fn for_source(&self, notation: Notation) -> Interpreter {
        Interpreter {
            notation,
            ..self.clone()
        }
    }

    /// The same, but a typed value in a column of symbols is spelled as the one that training saw, and a count
    /// among dates is read by the `ranges` of the features.
    pub(crate) fn knowing(
        mut self,
        vocabulary: Arc<Vocabulary>,
        ranges: impl Iterator<Item = Option<(f64, f64)>>,
    ) -> Interpreter {
        for (reader, range) in self.features.iter_mut().zip(ranges) {
            reader.range = range;
        }
        Interpreter {
            vocabulary: Some(vocabulary),
            ..self
        }
    }

    /// The features of a table as rows. Columns with names are matched by name. An error counts its row within the table.
    pub fn read(&mut self, table: Table) -> Result<Rows, Error> {
        let table = table.in_order_of(&self.schema)?;
        if table.is_empty() {
            return Ok(Rows::default());
        }
        if table.columns().len() != self.features.len() {
            return Err(Error::Width {
                expected: self.features.len(),
                found: table.columns().len(),
            });
        }
        self.settle_spellings(&table)?;
        let is_file = table.columns().iter().all(|column| column.declared == Declared::Text);
        if is_file && table.as_rows().is_some_and(|rows| self.are_plain(rows)) {
            return table.into_rows();
        }
        let mut builder = RowsBuilder::new(table.len(), self.features.len());
        for row in 0..table.len() {
            for (feature, column) in table.columns().iter().enumerate() {
                let value = column.get(row);
                if !builder.push_with(|text| self.write(feature, value, text)) {
                    return Err(self.refusal(feature, row, value));
                }
            }
        }
        builder.finish()
    }

    /// Whether the model can take the rows as they are, as it can those of most files.
    pub fn are_plain(&self, rows: &Rows) -> bool {
        let is_plain = |(feature, reader): (usize, &FeatureReader)| {
            let mut cells = rows.column(feature, 0..rows.len()).map(|cell| cell.bytes());
            match reader.column.kind {
                ColumnType::Date | ColumnType::Duration => false,
                _ if reader.column.decimal == Some(Decimal::Comma) => false,
                kind if kind.is_numeric() || reader.is_strict => {
                    cells.all(|cell| parse_number(cell).is_some() || is_missing(cell))
                }
                _ => true,
            }
        };
        !rows.has_nulls() && self.features.iter().enumerate().all(is_plain)
    }

    /// Works out each column's decimal mark or order of day and month.
    fn settle_spellings(&mut self, table: &Table) -> Result<(), Error> {
        for (reader, column) in self.features.iter_mut().zip(table.columns()) {
            if let Cells::Text(rows, index) = &column.cells {
                reader.gather_evidence(rows, *index);
            }
        }
        let pooled = |kind| {
            let of_kind = self.features.iter().filter(|reader| reader.column.kind == kind);
            Evidence::pooled(of_kind.map(|reader| &reader.evidence))
        };
        let usual_decimal = pooled(ColumnType::Number).decimal();
        let usual_order = pooled(ColumnType::Date).date_order();
        for (feature, reader) in self.features.iter_mut().enumerate() {
            match reader.column.kind {
                ColumnType::Date => reader.settle_date_order(&self.schema, feature, self.notation, usual_order)?,
                ColumnType::Number => reader.settle_decimal(&self.schema, feature, self.notation, usual_decimal)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Appends a value in the form that the model looks up, and says whether its feature takes it.
    #[inline]
    fn write(&self, feature: usize, value: Value<'_>, text: &mut Vec<u8>) -> bool {
        let FeatureReader { column, is_strict, .. } = &self.features[feature];
        let start = text.len();
        match value {
            Value::Number(number) if number.abs() > LARGEST_NUMBER => value.write(text),
            Value::Text(cell) if let Some(stored) = column.read(cell) => {
                text.extend_from_slice(&stored);
                return true;
            }
            Value::Text(cell) => text.extend_from_slice(self.without_padding(feature, cell)),
            _ if column.store(value, text) => return true,
            Value::Number(count) if let Some(seconds) = self.features[feature].date_of_count(count) => {
                return column.store(Value::Date(seconds), text);
            }
            _ => {
                value.write(text);
                if let Some(known) = self.known_spelling(feature, value, &text[start..]) {
                    text.truncate(start);
                    text.extend_from_slice(known);
                }
            }
        }
        // A column of symbols may still have a numeric metric.
        let is_number = |cell| parse_number(cell).is_some() || is_missing(cell);
        !is_strict || !column.kind.is_numeric() && is_number(&text[start..])
    }

    /// A symbol without the spaces around it, if training saw it only so. A text file drops them, while a frame keeps
    /// them.
    #[inline]
    fn without_padding<'a>(&self, feature: usize, cell: &'a [u8]) -> &'a [u8] {
        let trimmed = cell.trim_ascii();
        let knows = |value: &[u8]| {
            self.vocabulary
                .as_ref()
                .is_some_and(|known| known.features[feature].find(value.into()) != UNSEEN)
        };
        let is_symbol = self.features[feature].column.kind == ColumnType::Symbol;
        if trimmed.len() < cell.len() && is_symbol && !knows(cell) && knows(trimmed) {
            trimmed
        } else {
            cell
        }
    }

    /// The symbol of the training data that means the same as a typed value, if it is not the `usual` text of that.
    fn known_spelling(&self, feature: usize, value: Value<'_>, usual: &[u8]) -> Option<&[u8]> {
        let applies = match self.features[feature].column.kind {
            ColumnType::Symbol | ColumnType::Code => true,
            // Among tokens `1.0` is not `1`, but a date has no spelling of its own.
            ColumnType::Token => matches!(value, Value::Date(_) | Value::Duration(_)),
            _ => false,
        };
        self.vocabulary
            .as_ref()
            .filter(|_| applies)?
            .other_spelling(feature, usual)
    }

    fn refusal(&self, feature: usize, row: usize, value: Value<'_>) -> Error {
        let mut text = Vec::new();
        value.write(&mut text);
        let error = Error::NotANumber {
            feature,
            row,
            value: text[..].into(),
        };
        self.schema.explain_as(&self.features[feature].column, error)
    }
}

impl FeatureReader {
    /// `usual` is the order that all the source's columns of dates prove.
    fn settle_date_order(
        &mut self,
        schema: &Schema,
        feature: usize,
        notation: Notation,
        usual: Option<DateOrder>,
    ) -> Result<(), Error> {
        // The model's order comes before the source's, so that a date never depends on the rows around it.
        self.column.date_order = notation.date_order.or(schema.column(feature).date_order);
        if self.column.date_order.is_none() {
            self.evidence.check_year_is_last(|| schema.describe(feature))?;
            self.column.date_order = if self.evidence.has_proof() {
                self.evidence.date_order()
            } else {
                usual
            };
        }
        Ok(())
    }

    /// `usual` is the mark that the source's numeric columns prove together.
    fn settle_decimal(
        &mut self,
        schema: &Schema,
        feature: usize,
        notation: Notation,
        usual: Option<Decimal>,
    ) -> Result<(), Error> {
        let trained = schema.column(feature).decimal;
        let proven = notation.decimal.or(self.evidence.decimal()).or(usual);
        self.column.decimal = match (proven, self.evidence.doubtful_number(notation).cloned()) {
            (None, Some((row, value))) if trained.is_none() && self.is_strict => {
                return Err(Error::AmbiguousNumber { feature, row, value });
            }
            (None, Some(_)) => trained,
            _ => proven,
        };
        // What is proven only now cannot change the rows that have been answered.
        let decimal = self.column.decimal.unwrap_or(Decimal::Point);
        if self.evidence.has_doubt() && *self.used_decimal.get_or_insert(decimal) != decimal {
            let cause = " shows its decimal mark only after numbers that could be read in two ways; give ";
            return Err(Error::data(message![
                schema.describe(feature),
                cause,
                Hint::Decimal(decimal)
            ]));
        }
        Ok(())
    }

    /// The date that a count since 1970 stands for, as an array of numbers has it, if just one unit brings it near the
    /// dates of the training data.
    fn date_of_count(&self, count: f64) -> Option<f64> {
        const NEAR: f64 = 20.0 * 365.25 * 86_400.0;
        const NANOSECONDS: [i128; 5] = [86_400_000_000_000, 1_000_000_000, 1_000_000, 1_000, 1];
        let (first, last) = self
            .range
            .filter(|_| self.column.kind == ColumnType::Date && count.fract() == 0.0)?;
        let dates = NANOSECONDS.map(|unit| seconds_of((count as i128).saturating_mul(unit)));
        let mut near = dates
            .into_iter()
            .filter(|date| (first - NEAR..last + NEAR).contains(date));
        near.next().filter(|_| near.next().is_none())
    }

    /// Looks at a column of text, unless an earlier one has shown how it is written.
    fn gather_evidence(&mut self, rows: &Rows, index: usize) {
        let kind = self.column.kind;
        if !matches!(kind, ColumnType::Number | ColumnType::Date) || self.evidence.has_proof() {
            return;
        }
        for (row, cell) in rows.column(index, 0..rows.len()).map(|cell| cell.bytes()).enumerate() {
            if kind == ColumnType::Date {
                if let Meaning::Date(readings) = Meaning::of(cell) {
                    self.evidence.add_date(readings, cell, 1, row);
                }
            } else if self.evidence.has_proof() {
                return;
            } else if cell.iter().any(|byte| b".,".contains(byte))
                && let Meaning::Number(readings, _) = Meaning::of(cell)
            {
                self.evidence.add(readings, cell, 1, row);
            }
        }
    }
}
