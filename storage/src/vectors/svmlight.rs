//! svmlight's rows as sparse vectors.

use std::sync::Arc;

use nimbl_engine::vector::{SparseRows, Vectors};
use nimbl_engine::{Message, Rows, Span};

use crate::io::blocks::Blocks;
use crate::io::cells::span_within;
use crate::svmlight::{self, Line};
use crate::table::Records;
use crate::{Error, Input};

pub(super) struct Svmlight {
    blocks: Blocks,
    line: u64,
    has_labels: bool,
}

impl Svmlight {
    pub fn new(input: Input, start: &[u8]) -> Svmlight {
        Svmlight {
            blocks: Blocks::new(input),
            line: 0,
            has_labels: svmlight::has_labels(start),
        }
    }

    /// The next rows. A row without a label gets an empty class. Indexes are taken as they stand, so files that count
    /// from 0 and from 1 both work.
    pub fn read(&mut self) -> Result<Option<(Vectors, Records)>, Error> {
        let Some(block) = self.blocks.next(self.line + 1)? else {
            return Ok(None);
        };
        let mut rows = SparseRows::default();
        let mut entries = Vec::new();
        let mut classes = Vec::new();
        let mut sources = Vec::new();
        let mut lines = Vec::new();
        for text in block.split_inclusive(|&byte| byte == b'\n') {
            self.line += 1;
            let line = Line::new(text);
            if !line.is_row(self.has_labels) {
                continue;
            }
            let refuse = |problem: Message| Error::line(self.blocks.input.name(), self.line, problem);
            entries.clear();
            for entry in line.entries() {
                let (index, _, value) = entry.map_err(refuse)?;
                entries.push((index, value as f32));
            }
            rows.push(&mut entries).map_err(|error| refuse(error.into()))?;
            classes.push(line.label.map_or(Span::default(), |label| span_within(&block, label)));
            sources.push(span_within(&block, text.trim_ascii_end()));
            lines.push(self.line);
        }
        let bytes = block.len() as u64;
        let source = Rows::from_spans(Arc::new(block), sources, 1);
        let records = Records::of_lines(source.with_spans(classes, 1), source, lines, bytes);
        Ok(Some((rows.finish(), records)))
    }
}
