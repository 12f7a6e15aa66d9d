//! Giving the values of one column their ids.

use rustc_hash::FxHashMap;

use crate::Rows;
use crate::data::dictionary::Interner;
use crate::data::spelling::dates::in_whole_nanoseconds;
use crate::data::table::{Declared, Numbers};

/// The text of a number or a date is hardly ever longer.
const NUMBER_TEXT: usize = 24;
/// If nearly all of this many first numbers differ, the others are expected to differ too.
const TELLING_ROWS: usize = 1 << 15;

/// One column of a batch.
pub(super) enum Source<'a> {
    /// Some rows in their stored form, and the place of the column among them.
    Text(&'a Rows, usize, Declared),
    Numbers(&'a Numbers, Declared),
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

    /// Appends the id of each cell, given the number of the first row.
    pub fn intern(self, first_row: usize, values: &mut Interner, ids: &mut Vec<u32>) {
        match self {
            Source::Text(text, index, _) => {
                let cells = text.column(index, 0..text.len()).zip(first_row..);
                ids.extend(cells.map(|(cell, row)| values.intern(cell, row_number(row))));
            }
            // Only the distinct numbers are written out, as the keys under which a dictionary finds them.
            Source::Numbers(numbers, declared) => {
                let first = ids.len();
                let distinct = number_distinct(numbers, declared, first_row, ids);
                let own_ids = values.intern_distinct(&distinct, |number, text| declared.value_of(number).write(text));
                for id in &mut ids[first..] {
                    *id = own_ids[*id as usize];
                }
            }
        }
    }
}

fn row_number(row: usize) -> u32 {
    row.min(u32::MAX as usize) as u32
}

/// The distinct numbers with their first rows, in order of appearance. Each number's place among them goes in `places`.
fn number_distinct(numbers: &Numbers, declared: Declared, first_row: usize, places: &mut Vec<u32>) -> Vec<(f64, u32)> {
    let mut distinct = Vec::new();
    let mut place_of: FxHashMap<u64, u32> = FxHashMap::default();
    let is_time = matches!(declared, Declared::Dates | Declared::Durations);
    let mut row = 0;
    places.reserve(numbers.len());
    numbers.for_each(|number| {
        // Numbers that have one text must be equal: all NaNs, 0 and -0, and times within a nanosecond.
        let number = match number {
            _ if number.is_nan() => f64::NAN,
            _ if is_time => in_whole_nanoseconds(number),
            _ => number + 0.0,
        };
        // A round number has only high bits, which the hash would not spread.
        let bits = number.to_bits();
        places.push(*place_of.entry(bits ^ bits >> 32).or_insert_with(|| {
            distinct.push((number, row_number(first_row + row)));
            distinct.len() as u32 - 1
        }));
        row += 1;
        if row == TELLING_ROWS && distinct.len() * 100 > row * 99 {
            place_of.reserve(numbers.len() - row);
            distinct.reserve(numbers.len() - row);
        }
    });
    distinct
}
