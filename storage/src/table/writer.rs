//! Writing predictions.

use std::io::{self, Write};

use nimbl_engine::Text;
use nimbl_engine::symbolic::{ClassScore, Prediction};
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use super::{Format, Records};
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
    pub fn write(&mut self, records: &Records, predictions: &[Prediction]) -> Result<(), Error> {
        self.output.write_with(|output| {
            for (row, prediction) in predictions.iter().enumerate() {
                match self.emit {
                    Emit::Rows => {
                        output.write_all(records.source.cell(row, 0))?;
                        output.write_all(&[records.format.separator()])?;
                        write_field(output, prediction.label.as_bytes(), records.format)?;
                    }
                    Emit::Labels => output.write_all(prediction.label.as_bytes())?,
                    Emit::Jsonl => {
                        let expected = records.classes.as_ref().map(|classes| classes.cell(row, 0).into());
                        serde_json::to_writer(&mut *output, &JsonLine::new(prediction, expected))?;
                    }
                }
                output.write_all(b"\n")?;
            }
            output.flush()
        })
    }

    /// Makes the output final.
    pub fn commit(self) -> Result<(), Error> {
        self.output.commit()
    }
}

fn write_field(output: &mut Output, text: &[u8], format: Format) -> io::Result<()> {
    if format != Format::Csv || !text.iter().any(|byte| b",\"\r\n".contains(byte)) {
        return output.write_all(text);
    }
    let pieces: Vec<_> = text.split(|&byte| byte == b'"').collect();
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
