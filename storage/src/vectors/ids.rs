//! A file of ids: a NumPy array of whole numbers, or text with an id on each line.

use std::fmt;

use nimbl_engine::Error as EngineError;
use nimbl_engine::vector::{IdKind, Ids};

use crate::{Error, Input, Places};

/// The ids of a file, in its order.
pub struct IdFile {
    /// The ids.
    pub ids: Ids,
    /// The first line, if it was taken for a header.
    header: Option<String>,
    places: Places,
}

/// What may stand between the columns of a table.
const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// A line of text that is not blank, without the space around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: u64,
    text: &'a str,
}

impl IdFile {
    /// Reads ids of the `kind` that an index has. Without one, they are integers if all are written as such.
    ///
    /// A table needs a header that names one column `id`. Above integers, any line without a digit is a header too, unless
    /// it is needed to give each of so many `vectors` an id.
    pub fn read(mut input: Input, kind: Option<IdKind>, vectors: Option<usize>) -> Result<IdFile, Error> {
        let mut places = Places::of_file(input.name());
        #[cfg(feature = "npy")]
        if input.peek(super::reader::NPY_MAGIC.len())? == super::reader::NPY_MAGIC {
            let ids = Ids::integers(super::npy::Npy::integers(input)?);
            return Ok(IdFile {
                ids,
                header: None,
                places,
            });
        }
        let bytes = input.read_all()?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            let problem = "the line is not UTF-8; give a .npy file, or text with one id on each line";
            Error::line(input.name(), line as u64, problem)
        })?;
        let mut lines = lines_of(text.trim_start_matches('\u{feff}'));
        let mut header = keep_id_column(&mut lines);

        let lacks_digits = |line: &Line<'_>| !line.text.contains(|letter: char| letter.is_ascii_digit());
        let may_have_header = header.is_none() && lines.len() > 1 && vectors != Some(lines.len());
        let (above, numbers) = lines.split_at(usize::from(may_have_header && lacks_digits(&lines[0])));
        let are_integers = || numbers.iter().all(|line| is_plain_integer(line.text));
        let ids = if kind.map_or_else(are_integers, |kind| kind == IdKind::Integers) {
            header = header.or(above.first().map(|line| line.text));
            integers(numbers, &mut places)?
        } else {
            places.extend(&Vec::from_iter(lines.iter().map(|line| line.number)));
            Ids::strings(lines.iter().map(|line| unquoted(line.text)))
        };
        let header = header.map(String::from);
        Ok(IdFile { ids, header, places })
    }

    /// Gives an error about the ids the name of the file and, where there is one, the line.
    pub fn locate(&self, error: EngineError) -> Error {
        let row = match &error {
            EngineError::RepeatedId { rows: [_, later], .. } => Some(*later),
            EngineError::UnknownId(unknown) => self.ids.iter().position(|id| id.to_string() == *unknown),
            EngineError::Length { rows, found, .. } if found > rows => {
                let problem = format!("{error}, with no line above them but the header `id`");
                return Error::file(self.places.name(), problem);
            }
            _ => None,
        };
        match row {
            Some(row) => self.places.error_at(row, error),
            None => self.places.locate(error),
        }
    }
}

/// Says what was read, so that a user can see if the file was misunderstood.
impl fmt::Display for IdFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: ", self.places.name())?;
        match self.ids.kind() {
            Some(kind) => write!(formatter, "the ids are {kind}, {} in all", self.ids.len())?,
            None => write!(formatter, "no ids")?,
        }
        match &self.header {
            Some(header) => write!(formatter, ", under the header {header:?}"),
            None => Ok(()),
        }
    }
}

fn lines_of(text: &str) -> Vec<Line<'_>> {
    let line = |(number, text): (u64, _)| Line {
        number,
        text: str::trim_matches(text, ' '),
    };
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r'))).map(line);
    lines.filter(|line| !line.text.trim().is_empty()).collect()
}

/// The cells of a line. A separator between quotes is part of its cell.
fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_cell = move |letter| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    line.split(ends_cell).map(str::trim)
}

/// If the lines are a table, cuts them down to its ids: the column named `id`, or the one beside the row numbers that
/// pandas and R write. Returns the header, if there was one.
fn keep_id_column<'a>(lines: &mut Vec<Line<'a>>) -> Option<&'a str> {
    let first = lines.first()?.text;
    let separator = SEPARATORS
        .into_iter()
        .find(|&separator| cells(first, separator).count() > 1);
    let separator = separator.unwrap_or('\n');
    let names: Vec<String> = cells(first, separator)
        .map(|name| unquoted(name).to_lowercase())
        .collect();
    let named = names.iter().position(|name| name == "id" || name == "ids");
    let named = named.or((names.len() == 2 && names[0].is_empty()).then_some(1));
    let is_numbered = |(row, line): (usize, &Line<'_>)| {
        cells(line.text, separator).count() == 2 && cells(line.text, separator).next() == Some(&row.to_string())
    };
    let has_row_numbers = || lines.len() > 1 && lines.iter().enumerate().all(is_numbered);
    let column = named.or_else(|| has_row_numbers().then_some(1))?;
    for line in lines.iter_mut() {
        line.text = cells(line.text, separator).nth(column).unwrap_or_default();
    }
    named.map(|_| {
        lines.remove(0);
        first
    })
}

/// The text of a cell as CSV writes it.
fn unquoted(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => text.to_string(),
    }
}

/// Whether an id would be written back as it stands, or is a whole number as NumPy or pandas write a float.
/// So `007` stays a string.
fn is_plain_integer(text: &str) -> bool {
    match text.parse::<i64>() {
        Ok(integer) => itoa::Buffer::new().format(integer) == text,
        Err(_) => (text.contains("e+") || text.ends_with(".0")) && integer(text).is_some(),
    }
}

fn integer(text: &str) -> Option<i64> {
    let text = text.trim_matches('"');
    text.parse().ok().or_else(|| whole(text.parse().ok()?))
}

/// The integer that a float stands for, unless it is so large that it may have been rounded.
pub(super) fn whole(number: f64) -> Option<i64> {
    let is_exact = number.abs() < 2f64.powi(f64::MANTISSA_DIGITS as i32);
    (is_exact && number.fract() == 0.0).then_some(number as i64)
}

/// The integers on some lines. Each may hold several between spaces, as the output of a search does, if all hold equally
/// many. A single line may have any separator.
fn integers(lines: &[Line<'_>], places: &mut Places) -> Result<Ids, Error> {
    let mut integers = Vec::with_capacity(lines.len());
    let mut width = None;
    for line in lines {
        if lines.len() > 1 && line.text.trim_end_matches(SEPARATORS).contains(SEPARATORS) {
            let problem =
                "the line has several columns; put one id on each line, or name their column `id` in a header";
            return Err(Error::line(places.name(), line.number, problem));
        }
        let before = integers.len();
        for word in line.text.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()) {
            let problem = || format!("{word} is no id; the ids of this index are whole numbers");
            integers.push(integer(word).ok_or_else(|| Error::line(places.name(), line.number, problem()))?);
            places.push(line.number);
        }
        let found = integers.len() - before;
        if found > 0 && found != *width.get_or_insert(found) {
            let problem = "the line is unlike those before it; put one id on each line";
            return Err(Error::line(places.name(), line.number, problem));
        }
    }
    Ok(Ids::integers(integers))
}
