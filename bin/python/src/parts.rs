//! The steps of MUMBL and DIMBL, one at a time and on the calling thread, for a scheduler that is not ours.

use nimbl::system::{Part, Workload};
use nimbl::system::{decode_found, encode_found};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::convert::error::OrRaise;

/// Searches part `index` of `count`.
pub fn search<W: Workload<Found: Serialize>>(
    py: Python<'_>,
    workload: &W,
    queries: &W::Queries,
    (index, count): (usize, usize),
) -> PyResult<Vec<u8>> {
    let part = Part::split(count).nth(index).filter(|_| workload.is_divisible());
    let part = part.ok_or_else(|| PyValueError::new_err(format!("the model has no part {index} of {count}")))?;
    let search = || workload.search(queries, part, &W::SharedBounds::default(), &mut W::Scratch::default());
    py.detach(|| search().map(|found| encode_found(&found))).or_raise()
}

/// Answers from what all parts found, or by searching the whole if there are none.
pub fn finish<W: Workload<Found: DeserializeOwned>>(
    py: Python<'_>,
    workload: &W,
    queries: &W::Queries,
    parts: &[PyBackedBytes],
) -> PyResult<Vec<W::Answer>> {
    py.detach(|| {
        let scratch = &mut W::Scratch::default();
        let parts = parts
            .iter()
            .map(|bytes| decode_found(bytes))
            .collect::<Result<Vec<_>, _>>()
            .or_raise()?;
        if parts.is_empty() {
            workload.answer(queries, scratch)
        } else {
            workload.merge(queries, &parts, scratch)
        }
        .or_raise()
    })
}
