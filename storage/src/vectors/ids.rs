//! A file of ids: a NumPy array of whole numbers, or text with an id on each line.

use nimbl_engine::Error as EngineError;
use nimbl_engine::vector::{IdKind, Ids};

use crate::{Error, Input, Places};

/// The ids of a file, in its order.
pub struct IdFile {
    /// The ids.
    pub ids: Ids,
    places: Places,
}

/// A line of text that is not blank, without the space around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: u64,
    text: &'a str,
}

impl IdFile {
    /// Reads ids of the `kind` that an index has. Without one, they are integers if all are written as such.
    ///
    /// A first line of `id` or `ids` is a header. Above integers so is any other without a digit, unless it is needed
    /// to give each of so many `vectors` an id.
    pub fn read(mut input: Input, kind: Option<IdKind>, vectors: Option<usize>) -> Result<IdFile, Error> {
        let mut places = Places::of_file(input.name());
        #[cfg(feature = "npy")]
        if input.peek(super::reader::NPY_MAGIC.len())? == super::reader::NPY_MAGIC {
            let ids = Ids::integers(super::npy::Npy::integers(input)?);
            return Ok(IdFile { ids, places });
        }
        let bytes = input.read_all()?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            let problem = "the line is not UTF-8; give a .npy file, or text with one id on each line";
            Error::line(input.name(), line as u64, problem)
        })?;
        let lines = lines_of(text.trim_start_matches('\u{feff}'));

        let is_header = |line: &Line<'_>| !line.text.contains(|letter: char| letter.is_ascii_digit());
        let has_header = lines.len() > 1 && vectors != Some(lines.len()) && is_header(&lines[0]);
        let numbers = &lines[usize::from(has_header)..];
        let are_integers = || numbers.iter().all(|line| is_plain_integer(line.text));
        let ids = if kind.map_or_else(are_integers, |kind| kind == IdKind::Integers) {
            integers(numbers, &mut places)?
        } else {
            places.extend(&Vec::from_iter(lines.iter().map(|line| line.number)));
            Ids::strings(lines.iter().map(|line| unquoted(line.text)))
        };
        Ok(IdFile { ids, places })
    }

    /// Gives an error about the ids the name of the file and, where there is one, the line.
    pub fn locate(&self, error: EngineError) -> Error {
        let row = match &error {
            EngineError::RepeatedId { rows: [_, later], .. } => Some(*later),
            EngineError::UnknownId(unknown) => self.ids.iter().position(|id| id.to_string() == *unknown),
            _ => None,
        };
        match row {
            Some(row) => self.places.error_at(row, error),
            None => self.places.locate(error),
        }
    }
}

/// The lines that hold something, without a header that names them as ids and without the row numbers of pandas.
fn lines_of(text: &str) -> Vec<Line<'_>> {
    let line = |(number, text)| Line {
        number,
        text: str::trim(text),
    };
    let mut lines: Vec<Line<'_>> = (1..).zip(text.lines()).map(line).collect();
    lines.retain(|line| !line.text.is_empty());
    let Some(first) = lines.first().map(|line| line.text) else {
        return lines;
    };
    // The column of row numbers has no name.
    let has_row_numbers = first.starts_with(',');
    if has_row_numbers {
        for line in &mut lines {
            line.text = line.text.split_once(',').map_or(line.text, |(_, id)| id);
        }
    }
    if has_row_numbers || ["id", "ids"].contains(&unquoted(first).to_lowercase().as_str()) {
        lines.remove(0);
    }
    lines
}

/// The text of a cell as CSV writes it.
fn unquoted(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => text.to_string(),
    }
}

/// Whether an id would be written back as it stands, or is a whole number in the form that `numpy.savetxt` gives it.
/// So `007` stays a string.
fn is_plain_integer(text: &str) -> bool {
    match text.parse::<i64>() {
        Ok(integer) => itoa::Buffer::new().format(integer) == text,
        Err(_) => text.contains("e+") && integer(text).is_some(),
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

/// The integers on some lines. Each may hold several, as the output of a search does, if all hold equally many.
fn integers(lines: &[Line<'_>], places: &mut Places) -> Result<Ids, Error> {
    let mut integers = Vec::with_capacity(lines.len());
    let mut width = None;
    for line in lines {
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
