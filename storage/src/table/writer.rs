//! Writing predictions.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{ClassScore, Prediction};
use serde::Serialize;
use serde_json::json;
use strum::{Display, EnumString, VariantNames};

use super::records::Style;
use super::{Format, Records, Skipped, arff};
use crate::{Error, Output};

/// What to write for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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
    /// The line after the last row written, once there is one.
    next_line: Option<u64>,
}

impl Writer {
    /// Starts writing.
    pub fn new(output: Output, emit: Emit) -> Writer {
        Writer { output, emit, next_line: None }
    }

    /// Writes a batch and passes it on, so that the other end of a pipe is not kept waiting.
    ///
    /// A skipped row keeps its place: as it was, as an empty line, or as an object that says why. Among rows of words,
    /// an empty line is kept too, since it ends a sentence.
    pub fn write(&mut self, records: &Records, predictions: &[Prediction]) -> Result<(), Error> {
        let (emit, style) = (self.emit, records.style);
        let ending = if emit == Emit::Rows { style.ending } else { b"\n" };
        let keeps_breaks = emit == Emit::Rows && style.dialect.format == Format::Spaces;
        let mut breaks_before = |line: u64, row: Option<&[u8]>| {
            let skipped = self.next_line.map_or(0, |next| line - next);
            self.next_line = row
                .map(|row| line + 1 + memchr::memchr_iter(b'\n', row).count() as u64)
                .or(self.next_line.and(Some(line)));
            ending.repeat(skipped as usize)
        };
        self.output.write_with(|output| {
            if emit == Emit::Rows {
                output.write_all(&records.heading)?;
            }
            let mut skipped = records.skipped.iter().peekable();
            let mut start_row = |output: &mut Output, line: u64, text: Option<&[u8]>| {
                while let Some(row) = skipped.next_if(|row| row.line < line) {
                    if keeps_breaks {
                        output.write_all(&breaks_before(row.line, Some(row.source.as_bytes())))?;
                    }
                    write_skipped(output, row, emit)?;
                    output.write_all(ending)?;
                }
                if keeps_breaks { output.write_all(&breaks_before(line, text)) } else { Ok(()) }
            };
            for (row, prediction) in predictions.iter().enumerate() {
                start_row(output, records.lines[row], Some(records.source.cell(row, 0)))?;
                match emit {
                    Emit::Rows => write_row(output, records.source.cell(row, 0), prediction.label.as_bytes(), style)?,
                    Emit::Labels => write_label(output, prediction.label.as_bytes(), |_| false)?,
                    Emit::Jsonl => {
                        let expected = records.classes.as_ref().map(|classes| classes.cell(row, 0).into());
                        serde_json::to_writer(&mut *output, &JsonLine::new(prediction, expected))?;
                    }
                }
                output.write_all(ending)?;
            }
            start_row(output, records.end, None)?;
            output.flush()
        })
    }

    /// Makes the output final.
    pub fn commit(self) -> Result<(), Error> {
        self.output.commit()
    }
}

fn write_skipped(output: &mut Output, row: &Skipped, emit: Emit) -> io::Result<()> {
    match emit {
        Emit::Rows => output.write_all(row.source.as_bytes()),
        Emit::Labels => Ok(()),
        Emit::Jsonl => Ok(serde_json::to_writer(output, &json!({"line": row.line, "skipped": row.problem}))?),
    }
}

fn write_row(output: &mut Output, row: &[u8], label: &[u8], style: Style) -> io::Result<()> {
    let (format, separator) = (style.dialect.format, style.dialect.format.separator());
    if format == Format::Arff {
        let (end, sparse) = arff::end_of_values(row);
        let comma = if row[..end].trim_ascii_end().ends_with(b"{") { "" } else { "," };
        let index = if sparse { format!("{} ", style.width) } else { String::new() };
        return output
            .write_all(&[&row[..end], comma.as_bytes(), index.as_bytes(), &arff::quote(label), &row[end..]].concat());
    }
    output.write_all(row)?;
    output.write_all(&[separator])?;
    match format {
        Format::Columns => output.write_all(label),
        _ => write_label(output, label, |byte| byte == separator || byte == b'"' && style.dialect.quotes),
    }
}

/// Writes a label, in quotes if it holds a line break or a `special` byte.
#[inline]
fn write_label(output: &mut Output, label: &[u8], special: impl Fn(u8) -> bool) -> io::Result<()> {
    if !label.iter().any(|&byte| byte == b'\r' || byte == b'\n' || special(byte)) {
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
        let Prediction { label, distance, tie, distribution, neighbours, .. } = prediction;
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
