//! The vector index and the clusterer.

use std::path::PathBuf;

use nimbl::vectors::{Clustering, Columns, Ids, IndexModel};
use nimbl::{EngineError, Schema, Workers};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;

use crate::convert::error::OrRaise;
use crate::convert::ids::IdList;
use crate::convert::options::Parameters;
use crate::convert::vectors::{self, Matrix};
use crate::search::{Call, Filter};
use crate::{files, waiting};

/// Up to this many ids are removed on the calling thread, which takes less than starting another would.
const FEW_IDS: usize = 10_000;

/// The methods that change it must be called under the estimator's lock.
#[pyclass(frozen, module = "nimbl._native")]
pub struct Index(nimbl::vectors::Index);

impl Index {
    /// Makes the next version on other threads. It takes effect only if the caller has waited for it, so that Ctrl-C
    /// leaves the index as it was.
    fn change(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&IndexModel) -> Result<Option<IndexModel>, EngineError> + Send + 'static,
    ) -> PyResult<()> {
        let model = self.0.model();
        if let Some(changed) = waiting::run(py, self.0.workers(), move |_| Ok(change(&model)?))? {
            py.detach(|| self.0.replace(changed));
        }
        Ok(())
    }

    /// A handle on this version alone, which no later change reaches.
    fn snapshot(&self) -> nimbl::vectors::Index {
        IndexModel::clone(&self.0.model()).into()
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

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        let index = self.snapshot();
        let bytes = waiting::run(py, self.0.workers(), move |_| Ok(index.to_bytes()))?;
        Ok((py.get_type::<Index>(), (bytes,)))
    }

    #[staticmethod]
    fn build(
        py: Python<'_>,
        matrix: Matrix<'_>,
        ids: Option<IdList<'_>>,
        parameters: Parameters<'_>,
    ) -> PyResult<Index> {
        let vectors = matrix.vectors()?;
        let ids = ids.map(|ids| ids.ids());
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
            let model = match ids {
                Some(ids) => IndexModel::build_with_ids(&vectors, &ids, &options)?,
                None => IndexModel::build(&vectors, &options)?,
            };
            Ok(Index(model.with_columns(columns).into()))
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
        let index = self.snapshot();
        waiting::run(py, self.0.workers(), move |_| index.save(path))
    }

    fn with_workers(&self, workers: Parameters<'_>) -> PyResult<Index> {
        self.snapshot().with_workers(workers.workers()?).map(Index).or_raise()
    }

    /// Returns the first id that it would give out before.
    fn add(&self, py: Python<'_>, matrix: Matrix<'_>, ids: Option<IdList<'_>>) -> PyResult<u32> {
        let first = self.0.model().next_id();
        let vectors = matrix.vectors()?;
        let ids = ids.map(|ids| ids.ids());
        self.change(py, move |model| {
            model.changed(Some((&vectors, ids.as_ref())), &Ids::default()).map(Some)
        })?;
        Ok(first)
    }

    fn remove(&self, py: Python<'_>, ids: IdList<'_>) -> PyResult<()> {
        let ids = ids.ids();
        if ids.len() <= FEW_IDS {
            return self.0.remove(&ids).or_raise();
        }
        self.change(py, move |model| model.changed(None, &ids).map(Some))
    }

    fn calibrate(&self, py: Python<'_>, matrix: Matrix<'_>) -> PyResult<()> {
        let queries = matrix.vectors()?;
        self.change(py, move |model| model.calibrated(&queries).map(Some))
    }

    fn rebuild(&self, py: Python<'_>) -> PyResult<()> {
        self.change(py, |model| model.rebuilt().map(Some))
    }

    /// Brings the index into the form in which it is saved.
    fn erase(&self, py: Python<'_>) -> PyResult<()> {
        self.change(py, IndexModel::erased)
    }

    fn get<'py>(&self, py: Python<'py>, ids: IdList<'_>) -> PyResult<Bound<'py, PyAny>> {
        let ids = ids.ids();
        vectors::to_python(py, &py.detach(|| self.0.get(&ids)).or_raise()?)
    }

    fn contains(&self, ids: IdList<'_>) -> bool {
        self.0.model().check_ids(&ids.ids()).is_ok()
    }

    fn filter(&self, py: Python<'_>, ids: IdList<'_>) -> PyResult<Filter> {
        let ids = ids.ids();
        py.detach(|| self.0.filter(ids)).map(Filter).or_raise()
    }

    fn call(&self, search: Parameters<'_>, allow: Option<&Filter>) -> PyResult<Call> {
        let mut request = search.request()?;
        request.allow = allow.map(|filter| filter.0.clone());
        Ok(Call::new(self.0.clone(), request))
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.model().len(), self.0.model().dimensions())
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
