//! The file and the line on which each row of a data set stood.

use nimbl_engine::{Error as EngineError, Message};

use crate::Error;

/// Turns the numbers of rows, counted from 0 through all files, into places that a user can look up.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// Each file, with its first row.
    files: Vec<(usize, String)>,
    /// Each row whose line does not follow that of the row before, with its line.
    jumps: Vec<(usize, u64)>,
    rows: usize,
    next_line: u64,
}

impl Places {
    /// For one file, none of whose rows has been read.
    pub(crate) fn of_file(name: &str) -> Places {
        Places {
            files: vec![(0, name.into())],
            ..Places::default()
        }
    }

    /// Notes the line of the next row, counted from 1.
    #[inline]
    pub(crate) fn push(&mut self, line: u64) {
        if line != self.next_line {
            self.jumps.push((self.rows, line));
        }
        self.rows += 1;
        self.next_line = line + 1;
    }

    pub(crate) fn extend(&mut self, lines: &[u64]) {
        for &line in lines {
            self.push(line);
        }
    }

    /// Goes on with the rows of other files.
    pub fn append(&mut self, others: Places) {
        self.files
            .extend(others.files.into_iter().map(|(first, name)| (self.rows + first, name)));
        self.jumps
            .extend(others.jumps.into_iter().map(|(row, line)| (self.rows + row, line)));
        self.rows += others.rows;
        self.next_line = others.next_line;
    }

    /// The number of rows from each file.
    pub fn sizes(&self) -> Vec<usize> {
        let ends = self.files.iter().skip(1).map(|&(first, _)| first).chain([self.rows]);
        self.files
            .iter()
            .zip(ends)
            .map(|((first, _), end)| end - first)
            .collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The file by which the data as a whole is called: the first.
    pub(crate) fn name(&self) -> &str {
        self.files.first().map_or("the training data", |(_, name)| name)
    }

    /// The file of a row, and its line. A binary file has no lines.
    pub(crate) fn place_of(&self, row: usize) -> (&str, Option<u64>) {
        let file = self.files.iter().rfind(|&&(first, _)| first <= row);
        let jump = self.jumps.iter().rfind(|&&(first, _)| first <= row);
        match file.zip(jump) {
            Some(((_, name), &(first, line))) => (name, Some(line + (row - first) as u64)),
            None => (self.name(), None),
        }
    }

    /// An error at the place of a row.
    pub(crate) fn error_at(&self, row: usize, problem: impl Into<Message>) -> Error {
        match self.place_of(row) {
            (file, Some(line)) => Error::line(file, line, problem),
            (file, None) => Error::file(file, problem),
        }
    }

    /// Gives an error about the data the name of the file and, if it is about one row, the line.
    pub fn locate(&self, error: EngineError) -> Error {
        match error {
            EngineError::NotANumber { row, .. }
            | EngineError::Row { row, .. }
            | EngineError::Coordinate { row, .. }
            | EngineError::NotStored { row } => self.error_at(row, error),
            _ => Error::about(self.name(), error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Places;

    #[test]
    fn consecutive_lines_take_no_room() {
        let mut places = Places::of_file("a");
        places.extend(&[2, 3, 4, 9, 10]);
        assert_eq!(places.jumps, [(0, 2), (3, 9)]);
    }

    #[test]
    fn each_row_is_found_across_gaps_and_files() {
        let files: [(&str, &[u64]); 4] = [("a", &[2, 3, 7]), ("empty", &[]), ("b", &[8, 9]), ("c", &[1])];
        let mut places = Places::default();
        let mut expected = Vec::new();
        for (name, lines) in files {
            places.append(Places::of_file(name));
            places.extend(lines);
            expected.extend(lines.iter().map(|line| format!("{name}:{line}: wrong")));
        }
        assert_eq!(places.sizes(), [3, 0, 2, 1]);
        assert_eq!(
            (0..6)
                .map(|row| places.error_at(row, "wrong").to_string())
                .collect::<Vec<_>>(),
            expected
        );
        assert_eq!(
            Places::of_file("binary").error_at(5, "wrong").to_string(),
            "binary: wrong"
        );
    }
}
