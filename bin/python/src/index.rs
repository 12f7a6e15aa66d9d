//! The vector index and the clusterer.

use std::path::PathBuf;

use nimbl::system::Workload;
use nimbl::vectors::{Clustering, Columns, IndexModel, Match, VectorQueries};
use nimbl::{Schema, Workers};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;

use crate::convert::error::OrRaise;
use crate::convert::options::Parameters;
use crate::convert::vectors::Matrix;
use crate::{files, parts, waiting};

type Matches<'py> = (Bound<'py, PyArray2<i64>>, Bound<'py, PyArray2<f32>>);

/// Like a model, it never changes.
#[pyclass(frozen, module = "nimbl._native")]
pub struct Index(nimbl::vectors::Index);

fn queries(matrix: &Matrix<'_>, search: &Parameters<'_>) -> PyResult<VectorQueries> {
    Ok(VectorQueries {
        vectors: matrix.vectors()?.numbered_from(search.get("first")?),
        search: search.search()?,
    })
}

impl Index {
    fn arrays<'py>(&self, py: Python<'py>, answers: &[Vec<Match>], k: usize) -> Matches<'py> {
        let shape = (answers.len(), k.min(self.0.model().len()));
        let ids = Array2::from_shape_fn(shape, |(row, rank)| i64::from(answers[row][rank].id));
        let distances = Array2::from_shape_fn(shape, |(row, rank)| answers[row][rank].distance);
        (ids.into_pyarray(py), distances.into_pyarray(py))
    }
}

#[pymethods]
impl Index {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: PyBackedBytes) -> PyResult<Index> {
        waiting::run(py, Workers::default(), move |_| {
            nimbl::vectors::Index::from_bytes(&bytes).map(Index)
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Index>(), (py.detach(|| self.0.to_bytes()),))
    }

    #[staticmethod]
    fn build(py: Python<'_>, matrix: Matrix<'_>, parameters: Parameters<'_>) -> PyResult<Index> {
        let vectors = matrix.vectors()?;
        let options = parameters.index_options()?;
        let schema = Schema {
            feature_names: parameters.get("names")?,
            ..Schema::default()
        };
        let width = schema.feature_names.len();
        let columns = (width > 0)
            .then(|| Columns::new(schema, width, &[]))
            .transpose()
            .or_raise()?;
        waiting::run(py, parameters.workers()?, move |_| {
            Ok(Index(
                IndexModel::build(&vectors, &options)?.with_columns(columns).into(),
            ))
        })
    }

    /// The place of each dimension among columns with these names, if the index has names too.
    fn places(&self, names: Vec<String>) -> PyResult<Option<Vec<usize>>> {
        let model = self.0.model();
        let named = model
            .columns()
            .filter(|columns| !columns.schema.feature_names.is_empty());
        named.map(|columns| columns.places_among(&names)).transpose().or_raise()
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, verify: bool) -> PyResult<(Index, u32)> {
        let (index, checksum) = files::open::<IndexModel>(py, path, verify)?;
        Ok((Index(index.into()), checksum))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let index = self.0.clone();
        waiting::run(py, index.workers(), move |_| index.save(path))
    }

    fn with_workers(&self, workers: Parameters<'_>) -> PyResult<Index> {
        self.0.with_workers(workers.workers()?).map(Index).or_raise()
    }

    /// The changed index, and the first of the new ids.
    fn updated(&self, py: Python<'_>, add: Option<Matrix<'_>>, remove: Vec<u32>) -> PyResult<(Index, u32)> {
        let model = self.0.model();
        let workers = self.0.workers();
        let add = add.map(|add| add.vectors()).transpose()?;
        waiting::run(py, workers, move |_| {
            let updated = nimbl::vectors::Index::from(model.updated(add.as_ref(), &remove)?);
            Ok((Index(updated.with_workers(workers)?), model.next_id()))
        })
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.model().len(), self.0.model().dimensions())
    }

    fn is_divisible(&self) -> bool {
        self.0.model().is_divisible()
    }

    fn answer<'py>(&self, py: Python<'py>, matrix: Matrix<'_>, search: Parameters<'_>) -> PyResult<Matches<'py>> {
        let queries = queries(&matrix, &search)?;
        let k = queries.search.k;
        let answers = if self.0.is_too_few_to_share(queries.vectors.len()) {
            py.detach(|| self.0.answer(queries)).or_raise()?
        } else {
            waiting::wait(py, self.0.submit(queries))?
        };
        Ok(self.arrays(py, &answers, k))
    }

    fn search_part(
        &self,
        py: Python<'_>,
        matrix: Matrix<'_>,
        search: Parameters<'_>,
        part: (usize, usize),
    ) -> PyResult<Vec<u8>> {
        parts::search(py, &*self.0.model(), &queries(&matrix, &search)?, part)
    }

    fn finish<'py>(
        &self,
        py: Python<'py>,
        matrix: Matrix<'_>,
        search: Parameters<'_>,
        found: Vec<PyBackedBytes>,
    ) -> PyResult<Matches<'py>> {
        let queries = queries(&matrix, &search)?;
        Ok(self.arrays(
            py,
            &parts::finish(py, &*self.0.model(), &queries, &found)?,
            queries.search.k,
        ))
    }
}

/// Each row's cluster, and the rows that represent the data.
#[pyfunction]
pub fn cluster<'py>(
    py: Python<'py>,
    matrix: Matrix<'_>,
    parameters: Parameters<'_>,
) -> PyResult<[Bound<'py, PyArray1<u32>>; 2]> {
    let vectors = matrix.vectors()?;
    let options = parameters.index_options()?;
    let clustering = waiting::run(py, parameters.workers()?, move |_| {
        Ok(Clustering::new(&vectors, &options)?)
    })?;
    Ok([clustering.labels, clustering.representatives].map(|rows| rows.into_pyarray(py)))
}
