//! Storing the values of a column in the form that its type gives them, so that `1.0` and `1` get one id.

use std::borrow::Cow;

use crate::data::dictionary::{Interner, MAX_TEXT};
use crate::{ColumnSchema, Error};

/// Stores a column as its type says. Returns the new id of each old one, unless all stayed.
pub(crate) fn store_as(column: &ColumnSchema, values: &mut Interner, ids: &mut [u32]) -> Result<Vec<u32>, Error> {
    if column.kind.is_verbatim() || values.numbers().is_some() {
        return Ok(Vec::new());
    }
    let numbers: Option<Vec<f64>> = values.iter().map(|value| column.read_number(value)).collect();
    let Some(numbers) = numbers else {
        // A numeric column with a word in it stays text, since its metric may not need numbers.
        return respell(values, ids, |value| column.read(value).unwrap_or(value.into()));
    };
    let mut merged = Interner::for_numbers();
    let mut new_ids = Vec::new();
    let first_rows = (0..values.len() as u32).map(|id| values.first_row(id));
    merged.intern_numbers(numbers.into_iter().zip(first_rows), &mut new_ids);
    Ok(replace(values, merged, ids, new_ids))
}

/// Replaces each value by its `stored` form. Returns the new id of each old one, unless all stayed.
pub(super) fn respell(
    values: &mut Interner,
    ids: &mut [u32],
    mut stored: impl for<'a> FnMut(&'a [u8]) -> Cow<'a, [u8]>,
) -> Result<Vec<u32>, Error> {
    if values.iter().all(|value| stored(value) == value) {
        return Ok(Vec::new());
    }
    let mut merged = Interner::default();
    let mut new_ids = Vec::with_capacity(values.len());
    for (value, id) in values.iter().zip(0..) {
        let value = stored(value);
        Error::check_limit(
            "bytes of distinct values in one column",
            merged.text_len() + value.len(),
            MAX_TEXT,
        )?;
        new_ids.push(merged.intern(value[..].into(), values.first_row(id)));
    }
    Ok(replace(values, merged, ids, new_ids))
}

fn replace(values: &mut Interner, merged: Interner, ids: &mut [u32], new_ids: Vec<u32>) -> Vec<u32> {
    // Ids count up in order of first appearance, so they change only if two values became one.
    let all_stayed = merged.len() == values.len();
    *values = merged;
    if all_stayed {
        return Vec::new();
    }
    for id in ids {
        *id = new_ids[*id as usize];
    }
    new_ids
}
