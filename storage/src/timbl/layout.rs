//! How the lines of one of TiMBL's data files are laid out, as far as the flags say or the first lines show.

use nimbl_engine::symbolic::{Examples, MAX_FEATURES};
use nimbl_engine::{Hint, Message, Span, message, parse_number};

use super::DataFormat;
use super::notation::parse;
use super::split::{next_line, split, split_suffix, starts_with};
use crate::io::cells::slice;

/// The lines from which a format is recognised.
const SAMPLE_LINES: usize = 100;

/// What follows the class, after white space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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

impl Layout {
    /// The length of a Compact field, or the number of Sparse or Binary features.
    #[inline]
    pub(super) fn size(&self, format: DataFormat) -> Result<usize, Message> {
        match format {
            DataFormat::Compact => self.field_length.filter(|&length| length > 0).ok_or_else(|| {
                message![
                    "the line has no separators; give the length of a Compact field with ",
                    Hint::FieldLength,
                    ", or another format with ",
                    Hint::DataFormat
                ]
            }),
            DataFormat::Sparse | DataFormat::Binary => (self.features.or(self.declared_features))
                .filter(|&features| features <= MAX_FEATURES)
                .ok_or_else(|| {
                    message![
                        format!("{format} data needs its number of features, {MAX_FEATURES} at most; give "),
                        Hint::DeclaredFeatures
                    ]
                }),
            _ => Ok(0),
        }
    }

    /// The fields of a line, and the word after them if there should be one.
    #[inline]
    pub(super) fn without_suffix(&self, text: &[u8], line: Span) -> (Span, Span) {
        let split = (self.suffix != Suffix::None)
            .then(|| split_suffix(text, line))
            .flatten();
        split.unwrap_or((line, Span::default()))
    }

    /// Adds the weight or the count of a line to the examples.
    pub(super) fn read_suffix(&self, word: &[u8], examples: &mut Examples) -> Result<(), Message> {
        match (self.suffix, parse_number(word), parse::<u32>(word)) {
            (Suffix::Occurrences, _, Some(count @ 1..)) => examples.occurrences.push(count),
            (Suffix::Occurrences, ..) => return Err("the line must end in a space and a count of 1 or more".into()),
            (Suffix::Weight, Some(weight), _) => {
                examples.exemplar_weights.push(if weight > 0.0 { weight } else { 1.0 })
            }
            (_, Some(_), _) => {}
            (_, None, _) => {
                return Err(message![
                    "the line must end in a space and a number, as ",
                    Hint::ExemplarWeights,
                    " or ",
                    Hint::Occurrences,
                    " says"
                ]);
            }
        }
        Ok(())
    }

    /// TiMBL's guess at the format from the first line, unless the lines that follow show it to be wrong.
    pub(super) fn recognise(&self, text: &[u8]) -> Option<DataFormat> {
        let mut unread = 0..text.len();
        let lines = std::iter::from_fn(|| next_line(text, &mut unread)).filter(|line| line.start < line.end);
        let mut lines: Vec<Span> = lines.collect();
        let uncommented = lines
            .iter()
            .map(|&line| slice(text, line))
            .find(|line| !line.starts_with(b"%"));
        if uncommented.is_some_and(|line| {
            [&b"@relation"[..], b"@attribute"]
                .iter()
                .any(|word| starts_with(line, word))
        }) {
            return Some(DataFormat::Arff);
        }
        lines.truncate(SAMPLE_LINES);
        for line in &mut lines {
            let (fields, suffix) = self.without_suffix(text, *line);
            if self.read_suffix(slice(text, suffix), &mut Examples::default()).is_ok() {
                *line = fields;
            }
        }
        let first = slice(text, *lines.first()?);
        let opens_group = |line: &Span| {
            let group = slice(text, *line)
                .strip_prefix(b"(")
                .and_then(|rest| rest.split(|&byte| byte == b',').next());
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
            let expected = self.features.map_or_else(|| fields(&lines[0]), |features| features + 1);
            expected > 1 && lines.iter().all(|line| fields(line) == expected)
        };
        [guess, DataFormat::Columns, DataFormat::Tabbed, DataFormat::C45]
            .into_iter()
            .find(fits)
            .or(Some(guess))
    }
}
