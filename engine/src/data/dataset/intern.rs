//! Giving the values of one column their ids.

use crate::Rows;
use crate::data::column::{Declared, Numbers};
use crate::data::dictionary::{Interner, stored_number, write_stored};
use crate::data::spelling::seconds::in_whole_nanoseconds;

/// The text of a number or a date is hardly ever longer.
const NUMBER_TEXT: usize = 24;

/// One column of a batch.
pub(super) enum Source<'a> {
    /// Some rows, and the place of the column among them.
    Text(&'a Rows, usize, Declared),
    Numbers(&'a Numbers, Declared),
}

/// Where the values and the ids of a column go.
pub(super) struct Target<'a> {
    pub values: &'a mut Interner,
    pub ids: &'a mut Vec<u32>,
    /// The number of the batch's first row.
    pub first_row: usize,
    /// What the earlier batches were declared to hold, unless the column has its type and so takes stored forms.
    pub declared: Option<Declared>,
    pub holds_classes: bool,
}

impl Source<'_> {
    pub fn declared(&self) -> Declared {
        match *self {
            Source::Text(_, _, declared) | Source::Numbers(_, declared) => declared,
        }
    }

    /// About the most bytes that it adds to its dictionary.
    pub fn text_len(&self) -> usize {
        match self {
            Source::Text(rows, ..) => rows.text_len(),
            Source::Numbers(numbers, _) => numbers.len() * NUMBER_TEXT,
        }
    }

    /// Appends the id of each cell. A column keeps its numbers as such for as long as it gets nothing else.
    pub fn intern(self, target: Target<'_>) {
        let Target {
            values, ids, first_row, ..
        } = target;
        let row_number = |row: usize| (first_row + row).min(u32::MAX as usize) as u32;
        match self {
            Source::Text(text, index, _) => {
                let cells = || text.column(index, 0..text.len());
                let takes_numbers = target.declared.is_none() && values.numbers().is_some();
                let numbers = takes_numbers.then(|| {
                    cells()
                        .map(|cell| stored_number(cell.bytes()))
                        .collect::<Option<Vec<_>>>()
                });
                if let Some(numbers) = numbers.flatten() {
                    return values.intern_numbers(numbers.into_iter().zip((0..text.len()).map(row_number)), ids);
                }
                spell_out(values, target.declared);
                ids.extend(cells().zip(0..).map(|(cell, row)| values.intern(cell, row_number(row))));
            }
            Source::Numbers(numbers, declared) => {
                let is_quantity = matches!(declared, Declared::Numbers | Declared::Dates | Declared::Durations);
                let stays = is_quantity && target.declared == Some(declared) && !target.holds_classes;
                if stays && values.len() == 0 {
                    *values = Interner::for_numbers();
                }
                if stays && values.numbers().is_some() {
                    return intern_numbers(numbers, declared, row_number, values, ids);
                }
                // Only the distinct numbers are written out.
                spell_out(values, target.declared);
                let first = ids.len();
                let mut distinct = Interner::for_numbers();
                intern_numbers(numbers, declared, row_number, &mut distinct, ids);
                spell_out(&mut distinct, Some(declared));
                let own_ids: Vec<u32> = distinct
                    .live_ids()
                    .map(|id| distinct.copy_to(id, distinct.first_row(id), values))
                    .collect();
                for id in &mut ids[first..] {
                    *id = own_ids[*id as usize];
                }
            }
        }
    }
}

fn intern_numbers(
    numbers: &Numbers,
    declared: Declared,
    row_number: impl Fn(usize) -> u32,
    values: &mut Interner,
    ids: &mut Vec<u32>,
) {
    let rows = (0..numbers.len()).map(row_number);
    match numbers {
        Numbers::Integers(integers) => {
            values.intern_numbers(
                (**integers).as_ref().iter().map(|&integer| integer as f64).zip(rows),
                ids,
            );
        }
        // Times that have one text must be one value.
        Numbers::Floats(seconds) if matches!(declared, Declared::Dates | Declared::Durations) => {
            values.intern_numbers(
                (**seconds).as_ref().iter().copied().map(in_whole_nanoseconds).zip(rows),
                ids,
            );
        }
        Numbers::Floats(floats) => values.intern_numbers((**floats).as_ref().iter().copied().zip(rows), ids),
    }
}

/// Turns any numbers of a column into text: that of the type which was `declared`, or else their stored forms.
pub(super) fn spell_out(values: &mut Interner, declared: Option<Declared>) {
    match declared {
        Some(declared) => values.spell_out(|number, text| declared.value_of(number).write(text)),
        None => values.spell_out(write_stored),
    }
}
