//! Writing predictions.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{ClassScore, Prediction};
use serde::Serialize;
use serde_json::json;
use strum::{Display, EnumString, VariantNames};

use super::dialect::arff;
use super::read::records::Style;
use super::{Format, Records, Skipped};
use crate::{Error, Output};

/// What to write for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Emit {
    /// The row as it was read, with the prediction as one more field.
    #[default]
    Rows,
    /// The prediction alone.
    Labels,
    /// A JSON object with the prediction, its distance and whatever details were asked for.
    Jsonl,
}

/// Writes one line for each row classified.
pub struct Writer {
    output: Output,
    emit: Emit,
    /// Where empty lines are kept, the line after the last row written.
    next_line: Option<u64>,
}

impl Writer {
    /// Starts writing.
    pub fn new(output: Output, emit: Emit) -> Writer {
        Writer {
            output,
            emit,
            next_line: None,
        }
    }

    /// Writes a batch and passes it on, so that the other end of a pipe is not kept waiting.
    ///
    /// A skipped row keeps its place: as it was, as an empty line, or as an object that says why. Among rows of words,
    /// an empty line is kept too, since it ends a sentence.
    pub fn write(&mut self, records: &Records, predictions: &[Prediction]) -> Result<(), Error> {
        self.write_batch(records, predictions)
            .map_err(|source| self.output.failure(source))
    }

    /// Makes the output final.
    pub fn commit(self) -> Result<(), Error> {
        self.output.commit()
    }

    /// Returns the output, to be committed with others by [`Output::commit_all`].
    pub fn into_output(self) -> Output {
        self.output
    }

    fn write_batch(&mut self, records: &Records, predictions: &[Prediction]) -> io::Result<()> {
        let style = records.style;
        let mut skipped = records.skipped.iter().peekable();
        if self.emit == Emit::Rows {
            self.output.write_all(&records.heading)?;
        }
        for (row, prediction) in predictions.iter().enumerate() {
            let line = records.lines[row];
            let source = records.source.cell(row, 0);
            let label = prediction.label.as_bytes();
            while let Some(earlier) = skipped.next_if(|skipped| skipped.line < line) {
                self.write_skipped(earlier, style)?;
            }
            self.write_breaks(line, style)?;
            match self.emit {
                Emit::Rows => write_row(&mut self.output, source, label, style)?,
                Emit::Labels => write_label(&mut self.output, label, |_| false)?,
                Emit::Jsonl => {
                    let expected = records.classes.as_ref().map(|classes| classes.cell(row, 0).into());
                    serde_json::to_writer(&mut self.output, &JsonLine::new(prediction, expected))?;
                }
            }
            self.end_row(line, source, style)?;
        }
        for row in skipped {
            self.write_skipped(row, style)?;
        }
        self.write_breaks(records.end, style)?;
        self.output.flush()
    }

    fn write_skipped(&mut self, row: &Skipped, style: Style) -> io::Result<()> {
        self.write_breaks(row.line, style)?;
        match self.emit {
            Emit::Rows => self.output.write_all(row.source.as_bytes())?,
            Emit::Labels => {}
            Emit::Jsonl => serde_json::to_writer(
                &mut self.output,
                &json!({"line": row.line, "skipped": row.problem.to_string()}),
            )?,
        }
        self.end_row(row.line, row.source.as_bytes(), style)
    }

    /// Writes the empty lines that stood between the last row and this line, if they are kept.
    #[inline]
    fn write_breaks(&mut self, line: u64, style: Style) -> io::Result<()> {
        let Some(next_line) = &mut self.next_line else {
            return Ok(());
        };
        for _ in *next_line..line {
            self.output.write_all(style.ending)?;
        }
        *next_line = line;
        Ok(())
    }

    /// Ends the output for the row that started on this line.
    #[inline]
    fn end_row(&mut self, line: u64, source: &[u8], style: Style) -> io::Result<()> {
        if self.emit != Emit::Rows {
            return self.output.write_all(b"\n");
        }
        if style.format == Format::Spaces {
            self.next_line = Some(line + 1 + memchr::memchr_iter(b'\n', source).count() as u64);
        }
        self.output.write_all(style.ending)
    }
}

fn write_row(output: &mut Output, row: &[u8], label: &[u8], style: Style) -> io::Result<()> {
    let format = style.format;
    let separator = format.separator();
    if format == Format::Arff {
        let (end, sparse) = arff::end_of_values(row);
        let comma = if row[..end].trim_ascii_end().ends_with(b"{") {
            ""
        } else {
            ","
        };
        let index = if sparse {
            format!("{} ", style.width)
        } else {
            String::new()
        };
        return output.write_all(
            &[
                &row[..end],
                comma.as_bytes(),
                index.as_bytes(),
                &arff::quote(label),
                &row[end..],
            ]
            .concat(),
        );
    }
    output.write_all(row)?;
    output.write_all(&[separator])?;
    match format {
        Format::Columns | Format::Svmlight => output.write_all(label),
        _ => write_label(output, label, |byte| byte == separator || byte == b'"' && style.quotes),
    }
}

/// Writes a label, in quotes if it holds a line break or a `special` byte.
#[inline]
pub(super) fn write_label(output: &mut impl Write, label: &[u8], special: impl Fn(u8) -> bool) -> io::Result<()> {
    if !label
        .iter()
        .any(|&byte| byte == b'\r' || byte == b'\n' || special(byte))
    {
        return output.write_all(label);
    }
    let pieces: Vec<_> = label.split(|&byte| byte == b'"').collect();
    output.write_all(&[b"\"", &pieces.join(&b"\"\""[..])[..], b"\""].concat())
}

#[derive(Serialize)]
struct JsonLine<'a> {
    label: &'a Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<Text>,
    distance: f64,
    confidence: f64,
    tie: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    distribution: &'a [ClassScore],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    neighbours: &'a [nimbl_engine::symbolic::Slot],
}

impl<'a> JsonLine<'a> {
    fn new(prediction: &'a Prediction, expected: Option<Text>) -> Self {
        let Prediction {
            label,
            distance,
            tie,
            distribution,
            neighbours,
            ..
        } = prediction;
        JsonLine {
            label,
            expected,
            distance: *distance,
            confidence: prediction.confidence(),
            tie: *tie,
            distribution,
            neighbours,
        }
    }
}
