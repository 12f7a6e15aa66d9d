//! Writing predictions.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{ClassScore, Prediction};
use serde::Serialize;
use serde_json::json;
use strum::{Display, EnumString, VariantNames};

use super::records::Style;
use super::{Format, Records, arff};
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
}

impl Writer {
    /// Starts writing.
    pub fn new(output: Output, emit: Emit) -> Writer {
        Writer { output, emit }
    }

    /// Writes a batch and passes it on, so that the other end of a pipe is not kept waiting.
    ///
    /// A skipped row keeps its place: as it was, as an empty line, or as an object that says why.
    pub fn write(&mut self, records: &Records, predictions: &[Prediction]) -> Result<(), Error> {
        let (emit, style) = (self.emit, records.style);
        let ending = if emit == Emit::Rows { style.ending } else { b"\n" };
        self.output.write_with(|output| {
            if emit == Emit::Rows {
                output.write_all(&records.heading)?;
            }
            let mut skipped = records.skipped.iter().peekable();
            let mut skip_until = |output: &mut Output, line: u64| {
                while let Some(row) = skipped.next_if(|row| row.line < line) {
                    match emit {
                        Emit::Rows => output.write_all(row.source.as_bytes())?,
                        Emit::Labels => {}
                        Emit::Jsonl => {
                            serde_json::to_writer(&mut *output, &json!({"line": row.line, "skipped": row.problem}))?
                        }
                    }
                    output.write_all(ending)?;
                }
                io::Result::Ok(())
            };
            for (row, prediction) in predictions.iter().enumerate() {
                skip_until(output, records.lines[row])?;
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
            skip_until(output, u64::MAX)?;
            output.flush()
        })
    }

    /// Makes the output final.
    pub fn commit(self) -> Result<(), Error> {
        self.output.commit()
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
