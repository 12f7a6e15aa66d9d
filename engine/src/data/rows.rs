//! A batch of rows of text cells.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::column::Value;
use super::text::surely_composed;
use crate::error::require_data;
use crate::{Error, compose};

/// Where a cell lies in the text of its batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// A null, in rows that [have nulls](Rows::with_nulls). As text it is empty.
    pub const NULL: Span = Span { start: 0, end: 0 };
}

/// Rows of equal width. The cells point into one shared buffer, so a reader can hand over a block of a file as it is.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    text: Arc<Vec<u8>>,
    cells: Vec<Span>,
    width: usize,
    len: usize,
    /// Whether the text may hold anything that is not in Unicode's composed form.
    decomposed: bool,
    /// Whether a cell at [`Span::NULL`] is a null, rather than empty text.
    has_nulls: bool,
}

impl Rows {
    /// Collects rows, each a list of strings.
    pub fn collect<R: IntoIterator<Item: AsRef<[u8]>>>(rows: impl IntoIterator<Item = R>) -> Result<Rows, Error> {
        let mut collected = Rows::default();
        rows.into_iter().try_for_each(|row| collected.push(row))?;
        Ok(collected)
    }

    /// Rows of `width` cells within `text`.
    ///
    /// # Panics
    /// If the cells do not make whole rows. Reading a cell that lies outside the text panics too.
    #[doc(hidden)]
    pub fn from_spans(text: Arc<Vec<u8>>, cells: Vec<Span>, width: usize) -> Rows {
        Rows {
            decomposed: !surely_composed(&text),
            text,
            ..Rows::default()
        }
        .with_spans(cells, width)
    }

    /// Gives up the cells, so that a reader can use their memory again.
    #[doc(hidden)]
    pub fn into_spans(self) -> Vec<Span> {
        self.cells
    }

    /// Other rows within the same text. It panics as [`Rows::from_spans`] does.
    #[doc(hidden)]
    pub fn with_spans(&self, cells: Vec<Span>, width: usize) -> Rows {
        assert!(
            cells.len().is_multiple_of(width),
            "{} cells do not make rows of {width}",
            cells.len()
        );
        let len = cells.len().checked_div(width).unwrap_or(0);
        Rows {
            text: Arc::clone(&self.text),
            cells,
            width,
            len,
            ..*self
        }
    }

    /// These rows, in which a cell at [`Span::NULL`] is a null.
    #[doc(hidden)]
    #[must_use]
    pub fn with_nulls(self) -> Rows {
        Rows {
            has_nulls: true,
            ..self
        }
    }

    pub(crate) fn has_nulls(&self) -> bool {
        self.has_nulls
    }

    /// One cell as a typed column gives it.
    #[inline]
    pub(crate) fn value(&self, row: usize, column: usize) -> Value<'_> {
        match self.spans_of(row).get(column) {
            Some(&span) if !self.has_nulls || span != Span::NULL => Value::Text(self.text_of(span)),
            _ => Value::Missing,
        }
    }

    /// Adds a row. The first one sets the width, and a refused one changes nothing.
    pub fn push(&mut self, row: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<(), Error> {
        let text = Arc::make_mut(&mut self.text);
        let text_len = text.len();
        let cells_len = self.cells.len();
        for cell in row {
            let start = text.len() as u32;
            text.extend_from_slice(cell.as_ref());
            self.cells.push(Span {
                start,
                end: text.len() as u32,
            });
        }
        let found = self.cells.len() - cells_len;
        let outcome = if self.len > 0 && found != self.width {
            Err(Error::Width {
                expected: self.width,
                found,
            })
        } else {
            Error::check_limit("bytes in one batch", text.len(), u32::MAX as usize)
        };
        if outcome.is_ok() {
            self.width = found;
            self.len += 1;
            self.decomposed |= !surely_composed(&text[text_len..]);
        } else {
            text.truncate(text_len);
            self.cells.truncate(cells_len);
        }
        outcome
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of cells in each row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One cell, if there is such a row and such a column.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<&[u8]> {
        self.spans_of(row).get(column).map(|&span| self.text_of(span))
    }

    /// The text of one cell. There is none outside the rows, which [`Rows::get`] tells from an empty cell.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &[u8] {
        self.get(row, column).unwrap_or_default()
    }

    /// The cells of one row. A row past the last has none.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.spans_of(row).iter().map(|&span| self.text_of(span))
    }

    /// Those of the rows that lie in a range, sharing this batch's text.
    pub fn slice(&self, rows: Range<usize>) -> Rows {
        let rows = within(rows, self.len);
        let cells = self.cells[rows.start * self.width..rows.end * self.width].to_vec();
        Rows {
            text: Arc::clone(&self.text),
            cells,
            len: rows.len(),
            ..*self
        }
    }

    /// These rows in Unicode's composed form (NFC).
    pub fn composed(&self) -> Result<Cow<'_, Rows>, Error> {
        if self.decomposed {
            self.rewrite(|_, cell| compose(cell))
        } else {
            Ok(Cow::Borrowed(self))
        }
    }

    /// These rows with each cell replaced, given its column. If none changes, nothing is copied.
    pub fn rewrite<'a>(
        &'a self,
        mut replace: impl FnMut(usize, &'a [u8]) -> Cow<'a, [u8]>,
    ) -> Result<Cow<'a, Rows>, Error> {
        let mut stays = |(column, cell)| {
            let new = replace(column, cell);
            std::ptr::eq(&*new, cell) || new == cell
        };
        if (0..self.len).all(|row| self.row(row).enumerate().all(&mut stays)) {
            return Ok(Cow::Borrowed(self));
        }
        let mut rewritten = Rows::default();
        for row in 0..self.len {
            rewritten.push(self.row(row).enumerate().map(|(column, cell)| replace(column, cell)))?;
        }
        Ok(Cow::Owned(rewritten))
    }

    /// The cells of one column, each with the text that follows it, so that short cells can be read in one load.
    #[inline]
    pub(crate) fn column(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = Cell<'_>> {
        let text = &self.text[..];
        let cells = &self.cells[rows.start * self.width..rows.end * self.width];
        cells
            .chunks_exact(self.width.max(1))
            .map(move |spans| Cell::at(text, spans[column]))
    }

    #[inline]
    pub(crate) fn cell_onward(&self, row: usize, column: usize) -> Cell<'_> {
        Cell::at(&self.text, self.cells[row * self.width + column])
    }

    pub(crate) fn text_len(&self) -> usize {
        self.text.len()
    }

    /// Checks that these are the classes of so many `rows`: as many rows, of one cell each.
    pub(crate) fn check_classes(&self, rows: usize) -> Result<(), Error> {
        require_data!(
            self.is_empty() || self.width == 1,
            "the classes are rows of {} cells; give each class as a row of one cell",
            self.width
        );
        if self.len == rows {
            Ok(())
        } else {
            Err(Error::Length {
                what: "classes",
                rows,
                found: self.len,
            })
        }
    }

    #[inline]
    fn spans_of(&self, row: usize) -> &[Span] {
        if row < self.len {
            &self.cells[row * self.width..][..self.width]
        } else {
            &[]
        }
    }

    #[inline]
    fn text_of(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }
}

/// Writes values one after the other, row by row, as [`Rows`].
pub struct RowsBuilder {
    text: Vec<u8>,
    cells: Vec<Span>,
    width: usize,
    has_nulls: bool,
}

impl RowsBuilder {
    /// Makes room for about so many rows of `width` cells.
    pub fn new(rows: usize, width: usize) -> RowsBuilder {
        let mut text = Vec::with_capacity(8 * rows * width + 1);
        // No cell starts at 0, so that an empty one differs from a null.
        text.push(b' ');
        RowsBuilder {
            text,
            cells: Vec::with_capacity(rows * width),
            width,
            has_nulls: false,
        }
    }

    /// Adds the next cell.
    #[inline]
    pub fn push(&mut self, value: Value<'_>) {
        if value == Value::Missing {
            self.cells.push(Span::NULL);
            self.has_nulls = true;
        } else {
            self.push_with(|text| value.write(text));
        }
    }

    /// Adds the next cell, whose text is what `write` appends.
    #[inline]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = self.text.len() as u32;
        let outcome = write(&mut self.text);
        let end = self.text.len() as u32;
        self.cells.push(Span { start, end });
        outcome
    }

    /// The rows. The cells must fill the last one.
    pub fn finish(self) -> Result<Rows, Error> {
        Error::check_limit("bytes in one batch", self.text.len(), u32::MAX as usize)?;
        if !self.cells.len().is_multiple_of(self.width) {
            return Err(Error::Width {
                expected: self.width,
                found: self.cells.len().checked_rem(self.width).unwrap_or(self.cells.len()),
            });
        }
        Ok(Rows {
            has_nulls: self.has_nulls,
            ..Rows::from_spans(Arc::new(self.text), self.cells, self.width)
        })
    }
}

/// The part of a range that lies below `len`.
pub(crate) fn within(range: Range<usize>, len: usize) -> Range<usize> {
    let end = range.end.min(len);
    range.start.min(end)..end
}

/// The first `len` bytes of `onward`.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub onward: &'a [u8],
    pub len: usize,
}

impl<'a> Cell<'a> {
    #[inline]
    fn at(text: &'a [u8], span: Span) -> Self {
        Cell {
            onward: &text[span.start as usize..],
            len: (span.end - span.start) as usize,
        }
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.onward[..self.len]
    }
}

impl<'a> From<&'a [u8]> for Cell<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Cell {
            onward: bytes,
            len: bytes.len(),
        }
    }
}
