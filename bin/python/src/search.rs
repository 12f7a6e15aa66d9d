//! One search of an index: whole on this machine, or in steps that Dask shares out.

use std::sync::Arc;

use nimbl::system::{decode_found, encode_found};
use nimbl::vectors::{Answers, IdKind, Index, IndexModel, Recall, Request, Search, VectorQueries, Wanted};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::convert::error::OrRaise;
use crate::convert::ids::{IdList, id_array};
use crate::convert::vectors::Matrix;
use crate::{parts, waiting};

/// The ids and the distances of all matches end to end, and then the number of matches: of each query under a radius,
/// and else the one number that all have.
type Matches<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<f32>>, Bound<'py, PyAny>);
/// The recall if it is known, and the number of queries that it was measured on.
type Measurement = (Option<f64>, usize);

/// The ids that a search may return.
#[pyclass(frozen, module = "nimbl._native")]
pub struct Filter(pub nimbl::vectors::Filter);

#[pymethods]
impl Filter {
    /// A filter that is prepared by the first search that uses it.
    #[new]
    fn new(ids: IdList<'_>) -> Filter {
        Filter(nimbl::vectors::Filter::new(ids.ids()))
    }

    fn ids<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        let ids = self.0.ids();
        id_array(py, ids.iter(), ids.kind() == Some(IdKind::Strings))
    }
}

/// What is asked of an index.
#[pyclass(frozen, module = "nimbl._native")]
pub struct Call {
    index: Index,
    request: Request,
}

/// A batch of a call whose effort has been settled.
#[derive(FromPyObject)]
pub struct Batch<'py>(Matrix<'py>, usize, PyBackedBytes);

fn measurement(recall: Recall) -> Measurement {
    match recall {
        Recall::Exact => (Some(1.0), 0),
        Recall::Measured { recall, queries } => (Some(recall), queries),
        _ => (None, 0),
    }
}

impl Call {
    pub fn new(index: Index, request: Request) -> Call {
        Call { index, request }
    }

    fn view(&self, py: Python<'_>, queries: usize) -> PyResult<Arc<IndexModel>> {
        py.detach(|| self.index.model().view(&self.request, queries))
            .map(Arc::new)
            .or_raise()
    }

    fn queries(&self, Batch(matrix, first_row, effort): &Batch<'_>) -> PyResult<VectorQueries> {
        Ok(VectorQueries {
            vectors: matrix.vectors()?.numbered_from(*first_row),
            search: Search {
                effort: decode_found(effort).or_raise()?,
                ..self.request.search()
            },
        })
    }

    fn arrays<'py>(&self, py: Python<'py>, answers: &Answers) -> PyResult<Matches<'py>> {
        let are_strings = answers.id_kind() == Some(IdKind::Strings);
        let mut distances = Vec::with_capacity(answers.iter().map(|matches| matches.len()).sum());
        distances.extend(answers.iter().flatten().map(|found| found.distance));
        let ids = id_array(py, answers.iter().flatten().map(|found| found.id), are_strings);
        let counts = match self.request.wanted {
            Wanted::Nearest(k) => k.min(answers.searched()).into_pyobject(py)?.into_any(),
            _ => Vec::from_iter(answers.iter().map(|matches| matches.len() as i64))
                .into_pyarray(py)
                .into_any(),
        };
        Ok((ids, distances.into_pyarray(py), counts))
    }
}

#[pymethods]
impl Call {
    fn answer<'py>(&self, py: Python<'py>, matrix: Matrix<'_>) -> PyResult<(Matches<'py>, Measurement)> {
        let queries = matrix.vectors()?;
        let answers = if self.index.is_too_few_to_share(queries.len()) {
            py.detach(|| self.index.find(&queries, &self.request)).or_raise()?
        } else {
            // The filter keeps what is prepared here, without the interpreter's lock.
            self.view(py, queries.len())?;
            waiting::wait(py, self.index.find_async(queries, &self.request))?
        };
        Ok((self.arrays(py, &answers)?, measurement(answers.recall())))
    }

    /// The effort for every batch of these queries, and what was measured to find it.
    fn settle(&self, py: Python<'_>, matrix: Matrix<'_>) -> PyResult<(Vec<u8>, Measurement)> {
        let queries = matrix.vectors()?;
        let view = self.view(py, queries.len())?;
        let settlement = waiting::wait(py, self.index.settle(&view, &queries, self.request.search()))?;
        Ok((encode_found(&settlement.search.effort), measurement(settlement.recall)))
    }

    fn search_part(&self, py: Python<'_>, batch: Batch<'_>, part: (usize, usize)) -> PyResult<Vec<u8>> {
        let queries = self.queries(&batch)?;
        parts::search(py, &*self.view(py, queries.vectors.len())?, &queries, part)
    }

    fn finish<'py>(&self, py: Python<'py>, batch: Batch<'_>, found: Vec<PyBackedBytes>) -> PyResult<Matches<'py>> {
        let queries = self.queries(&batch)?;
        let view = self.view(py, queries.vectors.len())?;
        let matches = parts::finish(py, &*view, &queries, &found)?;
        self.arrays(py, &Answers::new(view, matches, Recall::Unmeasured))
    }
}
