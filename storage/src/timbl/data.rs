//! Reading a data file as TiMBL does, batch by batch.

use std::sync::Arc;

use nimbl_engine::symbolic::{Dataset, Examples, MAX_FEATURES};
use nimbl_engine::{Error as EngineError, Rows, Span, parse_number};

use super::DataFormat;
use super::notation::parse;
use super::split::{IMPLIED, split, split_suffix};
use crate::blocks::Blocks;
use crate::cut::{slice, span, trim_end};
use crate::{Error, Input, Places};

/// Short Sparse lines can imply very many cells, so a block may make several batches.
const BATCH_CELLS: usize = 1 << 20;
/// The lines from which a format is recognised.
const SAMPLE_LINES: usize = 100;

/// What follows the class, after white space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Suffix {
    /// Nothing.
    #[default]
    None,
    /// An exemplar weight.
    Weight,
    /// How often the line counts.
    Occurrences,
    /// A number that is not used.
    Discarded,
}

/// How the lines of a data file are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Recognised from the first lines, if it is left open.
    pub format: Option<DataFormat>,
    /// The number of features. Sparse and Binary need it; otherwise the first line can tell.
    pub features: Option<usize>,
    /// The number of features that a Sparse or Binary file declares, if `features` does not say.
    pub declared_features: Option<usize>,
    /// The length of a Compact field.
    pub field_length: Option<usize>,
    /// The field that holds the class, counted from 0, if it is not the last.
    pub class_field: Option<usize>,
    /// What follows the class.
    pub suffix: Suffix,
}

/// Some rows of a data file.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The rows.
    pub examples: Examples,
    /// The format that they were read in.
    pub format: DataFormat,
    /// Each row's line if the output would spell it just so, and otherwise nothing.
    pub(super) echoes: Rows,
}

/// Reads a data file in constant memory. A malformed line is an error, and ends the file.
pub struct DataReader {
    blocks: Blocks,
    layout: Layout,
    text: Arc<Vec<u8>>,
    /// The lines of `text` that are still to be read.
    unread: std::ops::Range<usize>,
    line: u64,
    places: Places,
    in_data: bool,
    failed: bool,
}

impl DataReader {
    /// Starts on a file.
    pub fn new(input: Input, layout: Layout) -> DataReader {
        let (places, blocks, text) = (Places::of_file(input.name()), Blocks::new(input), Arc::default());
        DataReader { blocks, layout, text, unread: 0..0, line: 0, places, in_data: false, failed: false }
    }

    /// The layout, with the format and the number of features once a row has been read.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Adds all rows to a data set, and hands each batch to `keep`. A file without rows is an error.
    pub fn read_into(&mut self, dataset: &mut Dataset, mut keep: impl FnMut(Batch)) -> Result<(), Error> {
        while let Some(batch) = self.next().transpose()? {
            dataset.add(&batch.examples).map_err(|error| self.places.locate(error))?;
            keep(batch);
        }
        if self.places.is_empty() { Err(self.places.locate(EngineError::NoInstances)) } else { Ok(()) }
    }

    /// Where the rows that were read stood.
    pub fn into_places(self) -> Places {
        self.places
    }

    fn read(&mut self) -> Result<Option<Batch>, Error> {
        let ([mut cells, mut classes, mut echoes], mut examples) = ([const { Vec::new() }; 3], Examples::default());
        while classes.is_empty() {
            if self.unread.is_empty() {
                let Some(mut block) = self.blocks.next(self.line + 1)? else { return Ok(None) };
                self.unread = 0..block.len();
                block.extend_from_slice(IMPLIED);
                self.text = Arc::new(block);
            }
            let text = Arc::clone(&self.text);
            self.layout.format = self.layout.format.or_else(|| self.recognise());
            cells.reserve(self.unread.len() / 3);
            while cells.len() < BATCH_CELLS
                && let Some(line) = next_line(&text, &mut self.unread)
            {
                self.line += 1;
                if self.holds_row(slice(&text, line)) {
                    let (first, class) = (cells.len(), self.read_row(&text, line, &mut cells, &mut examples));
                    let class = class.map_err(|problem| Error::line(self.places.name(), self.line, problem))?;
                    echoes.extend(self.layout.format.map(|format| format.echo(&text, &cells[first..], class)));
                    classes.push(class);
                    self.places.push(self.line);
                }
            }
        }
        examples.features = Rows::from_spans(Arc::clone(&self.text), cells, self.layout.features.unwrap_or(0));
        examples.classes = examples.features.with_spans(classes, 1);
        let echoes = examples.features.with_spans(echoes, 1);
        Ok(self.layout.format.map(|format| Batch { examples, format, echoes }))
    }

    #[inline]
    fn holds_row(&mut self, line: &[u8]) -> bool {
        if self.layout.format != Some(DataFormat::Arff) {
            return !line.is_empty();
        }
        self.in_data |= starts_with(line, b"@data");
        self.in_data && !matches!(line.first(), None | Some(b'%' | b'@'))
    }

    /// Appends the features of a line, and returns its class.
    #[inline]
    fn read_row(
        &mut self,
        text: &[u8],
        line: Span,
        cells: &mut Vec<Span>,
        examples: &mut Examples,
    ) -> Result<Span, String> {
        let (format, first) = (self.layout.format.unwrap_or(DataFormat::Columns), cells.len());
        let line = self.layout.take_suffix(text, line, examples)?;
        split(text, line, format, self.layout.size(format)?, cells)?;
        let found = cells.len() - first;
        if found < 2 {
            return Err(format!("read as {format}, the line has no feature beside its class; check it, or give -F"));
        }
        let expected = *self.layout.features.get_or_insert(found - 1) + 1;
        if found != expected {
            return Err(format!(
                "read as {format}, the line has {found} fields rather than {expected}; correct it, or give -F"
            ));
        }
        let class = match self.layout.class_field.unwrap_or(found - 1) {
            field if field < found => cells.remove(first + field),
            field => return Err(format!("-T asks for field {}, but the line has {found}", field.saturating_add(1))),
        };
        if class.start == class.end { Err("the class is empty; give every line one".into()) } else { Ok(class) }
    }

    /// TiMBL's guess from the first line, unless the lines that follow show it to be wrong.
    fn recognise(&self) -> Option<DataFormat> {
        let (text, mut unread) = (&self.text[..], self.unread.clone());
        let lines = std::iter::from_fn(|| next_line(text, &mut unread)).filter(|line| line.start < line.end);
        let mut lines: Vec<Span> = lines.collect();
        let uncommented = lines.iter().map(|&line| slice(text, line)).find(|line| !line.starts_with(b"%"));
        if uncommented.is_some_and(|line| [&b"@relation"[..], b"@attribute"].iter().any(|word| starts_with(line, word)))
        {
            return Some(DataFormat::Arff);
        }
        lines.truncate(SAMPLE_LINES);
        for line in &mut lines {
            *line = self.layout.take_suffix(text, *line, &mut Examples::default()).unwrap_or(*line);
        }
        let first = slice(text, *lines.first()?);
        let opens_group = |line: &Span| {
            let group = slice(text, *line).strip_prefix(b"(").and_then(|rest| rest.split(|&byte| byte == b',').next());
            group.and_then(parse::<usize>).is_some() && slice(text, *line).contains(&b')')
        };
        if lines.iter().all(opens_group) {
            return Some(DataFormat::Sparse);
        }
        let commas = first.iter().filter(|&&byte| byte == b',').count();
        let gaps = first.chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace());
        let guess = match (commas, gaps.filter(|run| run[0].is_ascii_whitespace()).count()) {
            (0, 0) => return Some(DataFormat::Compact),
            (commas, gaps) if commas >= gaps => DataFormat::C45,
            _ => DataFormat::Columns,
        };
        let fits = |&format: &DataFormat| {
            let fields = |&line: &Span| {
                let mut cells = Vec::new();
                split(text, line, format, 1, &mut cells).map_or(0, |()| cells.len())
            };
            let expected = self.layout.features.map_or_else(|| fields(&lines[0]), |features| features + 1);
            expected > 1 && lines.iter().all(|line| fields(line) == expected)
        };
        [guess, DataFormat::Columns, DataFormat::Tabbed, DataFormat::C45].into_iter().find(fits).or(Some(guess))
    }
}

impl Iterator for DataReader {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = if self.failed { Ok(None) } else { self.read() };
        self.failed |= batch.is_err();
        batch.transpose()
    }
}

impl Layout {
    #[inline]
    fn size(&self, format: DataFormat) -> Result<usize, String> {
        match format {
            DataFormat::Compact => self.field_length.filter(|&length| length > 0).ok_or_else(|| {
                "the line has no separators; give the length of a Compact field with -l, or another format with -F"
                    .into()
            }),
            DataFormat::Sparse | DataFormat::Binary => (self.features.or(self.declared_features))
                .filter(|&features| features <= MAX_FEATURES)
                .ok_or_else(|| format!("{format} data needs its number of features, {MAX_FEATURES} at most; give -N")),
            _ => Ok(0),
        }
    }

    #[inline]
    fn take_suffix(&self, text: &[u8], line: Span, examples: &mut Examples) -> Result<Span, String> {
        if self.suffix == Suffix::None {
            return Ok(line);
        }
        let (rest, word) = split_suffix(text, line).unwrap_or((line, b""));
        match (self.suffix, parse_number(word), parse::<u32>(word)) {
            (Suffix::Occurrences, _, Some(count @ 1..)) => examples.occurrences.push(count),
            (Suffix::Occurrences, ..) => return Err("the line must end in a space and a count of 1 or more".into()),
            (Suffix::Weight, Some(weight), _) => {
                examples.exemplar_weights.push(if weight > 0.0 { weight } else { 1.0 })
            }
            (_, Some(_), _) => {}
            (_, None, _) => return Err("the line must end in a space and a number, as -s or --occurrences says".into()),
        }
        Ok(rest)
    }
}

/// Takes the next line, without the white space at its end.
#[inline]
fn next_line(text: &[u8], unread: &mut std::ops::Range<usize>) -> Option<Span> {
    let rest = text.get(unread.clone()).filter(|rest| !rest.is_empty())?;
    let (start, len) = (unread.start, memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
    unread.start = unread.end.min(start + len + 1);
    Some(trim_end(text, span(start, start + len)))
}

fn starts_with(line: &[u8], word: &[u8]) -> bool {
    line.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}
