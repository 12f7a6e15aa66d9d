//! Weka's attribute-relation file format.

use std::borrow::Cow;

use nimbl_engine::symbolic::{MAX_FEATURES, Model};
use nimbl_engine::{DateOrder, Span, parse_number};

use crate::Error;
use crate::io::blocks::MAX_LINE;
use crate::io::cells::{span, trimmed};
use crate::io::scanner::Scanner;
use crate::io::split::{Cut, Split};

const OPEN_QUOTE: &str = "a quote is opened and never closed; close it, or put a backslash before it";
const NOT_SPARSE: &str = "write a sparse row as {index value, index value}, with rising indexes of declared attributes";

/// A declared column.
pub(crate) struct Attribute {
    pub name: String,
    /// Whether it is numeric. The values of a date show what it is.
    pub numeric: Option<bool>,
    /// The order that the pattern of a date shows.
    pub date_order: Option<DateOrder>,
    /// The value in a sparse row that does not mention it: 0, or the first of the declared values.
    default: Vec<u8>,
}

/// The lines of a file up to `@data`, as far as they have been read.
#[derive(Default)]
pub(crate) struct Declarations {
    pub attributes: Vec<Attribute>,
    /// Those lines, without the last.
    text: Vec<u8>,
}

/// Whether a file that starts so is ARFF; unknown while it has only comments.
pub(crate) fn is_arff(start: &[u8]) -> Option<bool> {
    let mut lines = start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .find(|line| !is_remark(line))
        .map(|line| after_keyword(line, "@relation").is_some())
}

fn is_remark(line: &[u8]) -> bool {
    matches!(line.first(), None | Some(b'%'))
}

fn after_keyword<'a>(line: &'a [u8], keyword: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    let whole_word = rest.first().is_none_or(|next| !next.is_ascii_alphanumeric());
    (start.eq_ignore_ascii_case(keyword.as_bytes()) && whole_word).then_some(rest.trim_ascii())
}

impl Declarations {
    /// Reads a file up to its first row.
    pub fn read(scanner: &mut Scanner) -> Result<Declarations, Error> {
        let mut declarations = Declarations::default();
        let mut outcome = Ok(false);
        let has_more = scanner.discard_while(|line| {
            outcome = declarations.add(line);
            outcome == Ok(false)
        })?;
        outcome.map_err(|problem| scanner.error(scanner.line, problem))?;
        if !has_more {
            return Err(scanner.error(scanner.line, "the file ends before @data; add that line above the rows"));
        }
        scanner.discard(memchr::memchr(b'\n', &scanner.pending).map_or(0, |end| end + 1));
        Ok(declarations)
    }

    pub fn has_crlf(&self) -> bool {
        self.text.ends_with(b"\r\n")
    }

    /// The lines up to and with `@data`, with one more attribute for the classes of a model.
    pub fn with_attribute(&self, name: &str, model: Option<&Model>) -> Vec<u8> {
        let ending: &[u8] = if self.has_crlf() { b"\r\n" } else { b"\n" };
        let kind = model.map_or(b"string".to_vec(), |model| {
            let labels: Vec<_> = model
                .classes()
                .map(|(label, _)| quote(label.as_bytes()).into_owned())
                .collect();
            [b"{", &labels.join(&b',')[..], b"}"].concat()
        });
        [
            &self.text,
            &b"@attribute "[..],
            name.as_bytes(),
            b" ",
            &kind,
            ending,
            b"@data",
            ending,
        ]
        .concat()
    }

    /// Takes the next line, with its ending, and says whether it is the last before the data.
    fn add(&mut self, whole_line: &[u8]) -> Result<bool, String> {
        let line = whole_line.trim_ascii();
        if after_keyword(line, "@data").is_some() {
            return if self.attributes.is_empty() {
                Err("declare each @attribute before @data".into())
            } else {
                Ok(true)
            };
        } else if let Some(declaration) = after_keyword(line, "@attribute") {
            self.attributes.push(Attribute::parse(declaration)?);
        } else if !is_remark(line) && after_keyword(line, "@relation").is_none() {
            return Err(
                "expected @relation, @attribute or @data; start a comment with %, or name another format".into(),
            );
        }
        self.text.extend_from_slice(whole_line);
        if self.attributes.len() > MAX_FEATURES + 1 || self.text.len() > 4 * MAX_LINE {
            let size = (4 * MAX_LINE) >> 20;
            return Err(format!(
                "too many declarations: the limit is {MAX_FEATURES} features and {size} MiB"
            ));
        }
        Ok(false)
    }
}

impl Attribute {
    fn parse(declaration: &[u8]) -> Result<Attribute, String> {
        let mut words = Words {
            text: declaration,
            at: 0,
        };
        let name = String::from_utf8_lossy(&words.value(b" \t{")?.1).into_owned();
        let mut date_order = None;
        let (numeric, default) = if words.eat(b'{') {
            let ends: &[u8] = if declaration.contains(&b',') { b",}" } else { b" \t}" };
            (Some(false), words.value(ends)?.1.into())
        } else {
            match &words.value(b" \t[")?.1.to_ascii_lowercase()[..] {
                b"numeric" | b"real" | b"integer" => (Some(true), b"0".into()),
                b"string" => (Some(false), Vec::new()),
                b"date" => {
                    date_order = match words.value(b"")?.1.first() {
                        Some(b'd') => Some(DateOrder::DayFirst),
                        Some(b'M') => Some(DateOrder::MonthFirst),
                        _ => None,
                    };
                    (None, Vec::new())
                }
                b"relational" => {
                    return Err(format!(
                        "attribute {name:?} is relational; flatten it, so that each cell is one value"
                    ));
                }
                _ => {
                    return Err(format!(
                        "attribute {name:?} has no known type; use numeric, string, date or a list in braces"
                    ));
                }
            }
        };
        Ok(Attribute {
            name,
            numeric,
            date_order,
            default,
        })
    }
}

/// A line being read.
struct Words<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Words<'a> {
    fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.get(self.at).copied().filter(|&byte| byte != b'%')
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// The next value, and where it starts if it stands in the text as it is.
    /// Unless it is quoted, it goes up to one of the `ends` or a comment.
    #[inline]
    fn value(&mut self, ends: &[u8]) -> Result<(Option<usize>, Cow<'a, [u8]>), &'static str> {
        let Some(quote @ (b'\'' | b'"')) = self.peek() else {
            let start = self.at;
            let rest = &self.text[self.at..];
            self.at += rest
                .iter()
                .position(|byte| *byte == b'%' || ends.contains(byte))
                .unwrap_or(rest.len());
            return Ok((Some(start), self.text[start..self.at].trim_ascii_end().into()));
        };
        let start = self.at + 1;
        let mut unescaped = Vec::new();
        self.at = start;
        loop {
            let rest = &self.text[self.at..];
            let len = memchr::memchr2(quote, b'\\', rest).ok_or(OPEN_QUOTE)?;
            self.at += len + 1;
            if rest[len] == quote && unescaped.is_empty() {
                return Ok((Some(start), rest[..len].into()));
            }
            unescaped.extend_from_slice(&rest[..len]);
            if rest[len] == quote {
                return Ok((None, unescaped.into()));
            }
            unescaped.push(match *rest.get(len + 1).ok_or(OPEN_QUOTE)? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                other => other,
            });
            self.at += 1;
        }
    }

    /// Reads the end of a row, which may give it a weight.
    fn finish(&mut self) -> Result<(), &'static str> {
        self.eat(b',');
        if self.eat(b'{') && (parse_number(&self.value(b"}")?.1) != Some(1.0) || !self.eat(b'}')) {
            return Err("the row has a weight, which nimbl does not read from ARFF; remove it, or repeat the row");
        }
        self.peek().map_or(Ok(()), |_| {
            Err("text follows a quoted value or a brace; separate the values by commas")
        })
    }
}

/// Where the data of a row ends, and whether a brace that closes a sparse row stands there.
pub(crate) fn end_of_values(row: &[u8]) -> (usize, bool) {
    let mut words = Words { text: row, at: 0 };
    let sparse = words.eat(b'{');
    let mut end = 0;
    while let Some(next) = words.peek().filter(|next| !b"{}".contains(next)) {
        if next == b',' {
            words.at += 1;
        } else if words.value(b", \t{}").is_ok() {
            end = words.at;
        } else {
            break;
        }
    }
    (if sparse { words.at } else { end }, sparse)
}

/// Adds the cells of a line of the data section. Its values are separated by commas or tabs, or else by spaces too.
pub(super) fn cut(split: &mut Split, end: usize, attributes: &[Attribute]) -> Cut {
    let first = split.cells.len();
    let mut outcome = add_row(split, end, attributes, b",\t{");
    if outcome.is_err() || (1..attributes.len()).contains(&(split.cells.len() - first)) {
        split.cells.truncate(first);
        outcome = add_row(split, end, attributes, b", \t{");
    }
    let cells = &split.cells[first..];
    match outcome {
        Err(problem) => Cut::Fault(problem.into()),
        Ok(()) if split.filled_from(first) == 0 && !(split.has_nulls && cells.contains(&Span::NULL)) => Cut::Nothing,
        Ok(()) => Cut::Row(end),
    }
}

/// `ends` are the bytes at which a value of a dense row ends, unless it is quoted.
fn add_row(split: &mut Split, end: usize, attributes: &[Attribute], ends: &[u8]) -> Result<(), &'static str> {
    let Split {
        text, cells, has_nulls, ..
    } = split;
    let mut words = Words {
        text: &text[..end],
        at: split.used,
    };
    let mut added = Vec::new();
    let mut place = |(start, value): (Option<usize>, Cow<'_, [u8]>)| -> Span {
        let is_bare = start.is_some_and(|start| !matches!(text[..start].last(), Some(b'\'' | b'"')));
        if is_bare && *value == *b"?" {
            *has_nulls = true;
            return Span::NULL;
        }
        let start = start.unwrap_or_else(|| {
            added.extend_from_slice(&value);
            text.len() + added.len() - value.len()
        });
        trimmed(&value, start)
    };
    if words.eat(b'{') {
        let first = cells.len();
        cells.resize(first + attributes.len(), span(0, 0));
        let mut next = 0;
        loop {
            let closed = words.eat(b'}');
            let index = if closed {
                Some(attributes.len())
            } else {
                str::from_utf8(&words.value(b" \t")?.1)
                    .ok()
                    .and_then(|index| index.parse().ok())
            };
            let index = index
                .filter(|index| closed || (next..attributes.len()).contains(index))
                .ok_or(NOT_SPARSE)?;
            for (cell, attribute) in cells[first + next..].iter_mut().zip(&attributes[next..index]) {
                *cell = place((None, attribute.default[..].into()));
            }
            if closed {
                break;
            }
            cells[first + index] = place(words.value(b",}")?);
            next = index + 1;
            words.eat(b',');
        }
    } else {
        while words.peek().is_some_and(|next| next != b'{') {
            cells.push(place(words.value(ends)?));
            words.eat(b',');
        }
    }
    words.finish()?;
    text.extend(added);
    Ok(())
}

/// A value as ARFF writes it.
pub(crate) fn quote(value: &[u8]) -> Cow<'_, [u8]> {
    if !matches!(value, b"" | b"?")
        && !value
            .iter()
            .any(|byte| byte.is_ascii_whitespace() || b",'\"%{}\\".contains(byte))
    {
        return value.into();
    }
    let mut quoted = vec![b'\''];
    for &byte in value {
        match byte {
            b'\n' | b'\r' | b'\t' | b'\'' | b'\\' => quoted.extend(byte.escape_ascii()),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'\'');
    quoted.into()
}
