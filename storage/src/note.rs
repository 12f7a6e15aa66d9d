//! What a reader has to tell that is no error.

use std::fmt;

use nimbl_engine::symbolic::Twins;
use nimbl_engine::{Hint, Message, Text, message};

use crate::table::Format;

/// Something in a file that may be a mistake. The file was read all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The name of the file.
    pub file: String,
    /// The line, counted from 1, if the warning is about one.
    pub line: Option<u64>,
    /// What was noticed.
    pub kind: WarningKind,
}

/// What a [`Warning`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// Bad rows were left out, as was asked.
    SkippedRows {
        /// How many.
        count: usize,
        /// The line of the first.
        first_line: u64,
        /// What is wrong with the first.
        problem: Message,
        /// Whether that shifts the ids of the other rows.
        renumbered: bool,
    },
    /// The text above the data was not read as rows.
    TitleLeftOut {
        /// Its last line.
        last_line: u64,
    },
    /// The first row looks like a header, but the model cannot tell it from new values, so it was read as data.
    HeaderTakenForData {
        /// Its line.
        line: u64,
    },
    /// A column or a class seems to be spelled unlike its training column. The message shows a value of each.
    UnseenValues(Message),
    /// Two of a column's few categories are spelled nearly alike.
    Twins {
        /// The column in words.
        column: String,
        /// The categories.
        twins: Twins,
    },
    /// All rows have one class.
    OneClass,
    /// Nearly every row has a class of its own.
    UniqueClasses,
    /// A feature has another value in nearly every row.
    Identifier {
        /// The column in words.
        column: String,
        /// Its number, counted from 1.
        number: usize,
    },
    /// A feature is symbolic because of a few words among its numbers.
    MostlyNumbers {
        /// The column in words.
        column: String,
        /// Its number, counted from 1.
        number: usize,
        /// The first such word.
        word: Text,
    },
}

impl Warning {
    /// A warning about a file as a whole.
    pub(crate) fn new(file: &str, kind: WarningKind) -> Warning {
        Warning {
            file: file.into(),
            line: None,
            kind,
        }
    }

    /// The text, with any options in it left for a front end to word.
    pub fn message(&self) -> Message {
        let place = match self.line {
            Some(line) => format!("{}:{line}: ", self.file),
            None => format!("{}: ", self.file),
        };
        message![place, self.kind.message()]
    }
}

impl WarningKind {
    fn message(&self) -> Message {
        let other_class = |cause: &str| message![cause, "; name another class column with ", Hint::Class];
        match self {
            WarningKind::SkippedRows {
                count,
                first_line,
                problem,
                renumbered,
            } => {
                let rows = if *count == 1 { "row" } else { "rows" };
                let effect = if *renumbered {
                    "; the other rows are numbered without them"
                } else {
                    ""
                };
                message![
                    format!("skipped {count} bad {rows}, the first on line {first_line}: "),
                    problem.clone(),
                    effect
                ]
            }
            WarningKind::TitleLeftOut { last_line } => {
                format!("the text up to line {last_line} is taken for a title or a header, not for data").into()
            }
            WarningKind::HeaderTakenForData { line } => message![
                format!("line {line} is read as data, though its values are new; if it is a header, give "),
                Hint::Header
            ],
            WarningKind::UnseenValues(problem) => problem.clone(),
            WarningKind::Twins { column, twins } => format!("{column} {twins}").into(),
            WarningKind::OneClass => other_class("all rows have one class"),
            WarningKind::UniqueClasses => other_class("nearly every row has a class of its own"),
            WarningKind::Identifier { column, number } => message![
                format!("{column} looks like a row identifier, which would take a high weight; leave it out with "),
                Hint::Ignore(Some(*number)),
            ],
            WarningKind::MostlyNumbers { column, number, word } => message![
                format!("{column} holds mostly numbers, but is symbolic for words such as {word:?}; "),
                "correct them, or confirm it with ",
                Hint::Symbolic(Some(*number)),
            ],
        }
    }
}

/// What the start of a table showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableForm {
    /// How its fields are separated.
    pub format: Format,
    /// Whether a row names the columns.
    pub has_header: bool,
    /// The lines above the table that were left out.
    pub titles: usize,
    /// Whether a first column that only numbers the rows was left out.
    pub indexed: bool,
}

/// What was recognised in a file, or a warning about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// How a table of training data was read.
    Table {
        /// The name of the file.
        file: String,
        /// Its format and header.
        form: TableForm,
        /// The column of the class, counted from 1.
        class_column: usize,
        /// Its name, which is empty without a header.
        class_name: String,
        /// The numeric columns, counted from 1.
        numeric_columns: Vec<usize>,
        /// Those of them that hold dates.
        date_columns: Vec<usize>,
    },
    /// How a file of vectors was read.
    Vectors {
        /// The name of the file.
        file: String,
        /// Whether they are sparse.
        sparse: bool,
        /// Their number.
        rows: usize,
        /// Their dimensions.
        dimensions: usize,
        /// Whether there is a header, if the file is a table.
        has_header: Option<bool>,
    },
    /// Something that may be a mistake.
    Warning(Warning),
}

impl Note {
    /// The text, with any options in it left for a front end to word.
    pub fn message(&self) -> Message {
        match self {
            Note::Table {
                file,
                form,
                class_column,
                class_name,
                numeric_columns,
                date_columns,
            } => {
                let mut class = format!("column {class_column}");
                if !class_name.is_empty() {
                    class += &format!(" ({class_name:?})");
                }
                let mut numeric = ranges(numeric_columns);
                if !date_columns.is_empty() {
                    numeric += &format!(" (dates: {})", ranges(date_columns));
                }
                format!("{file}: {form}; class in {class}; numeric columns: {numeric}").into()
            }
            Note::Vectors {
                file,
                sparse,
                rows,
                dimensions,
                has_header,
            } => {
                let kind = if *sparse { "sparse" } else { "dense" };
                let header = has_header.map_or("", header_in_words);
                format!("{file}: {kind} vectors, {rows} by {dimensions}{header}").into()
            }
            Note::Warning(warning) => message!["warning: ", warning.message()],
        }
    }
}

fn header_in_words(has_header: bool) -> &'static str {
    if has_header { ", a header" } else { ", no header" }
}

/// Rising numbers as the options take them: `1-3,7`.
fn ranges(numbers: &[usize]) -> String {
    if numbers.is_empty() {
        return "none".into();
    }
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

impl fmt::Display for TableForm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "format {}{}", self.format, header_in_words(self.has_header))?;
        if self.titles > 0 {
            let lines = if self.titles == 1 { "line" } else { "lines" };
            write!(formatter, ", {} {lines} above the table left out", self.titles)?;
        }
        if self.indexed {
            write!(formatter, ", an index column left out")?;
        }
        Ok(())
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(formatter)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(formatter)
    }
}
