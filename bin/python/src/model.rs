//! A trained model. It never changes: an update makes another, so an interrupted one leaves nothing half done.

use std::collections::VecDeque;
use std::path::PathBuf;

use nimbl::system::Workload;
use nimbl::{Changes, Classifier, Details, Queries, Workers};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::convert::answers::{Answers, Wanted, distribution, probabilities};
use crate::convert::error::OrRaise;
use crate::convert::options::{Parameters, describe};
use crate::convert::table::{Table, convert_row, decode};
use crate::{files, parts, waiting};

#[pyclass(frozen, module = "nimbl._native")]
pub struct Model {
    classifier: Classifier,
    /// Whether each feature takes only numbers.
    #[pyo3(get)]
    numeric: Vec<bool>,
}

impl From<Classifier> for Model {
    fn from(classifier: Classifier) -> Model {
        let model = classifier.model();
        let numeric = (0..model.width()).map(|feature| model.options().metric_of(feature).is_numeric());
        let numeric = numeric
            .map(|numeric| numeric && !model.options().lenient_numbers)
            .collect();
        Model {
            classifier: classifier.clone(),
            numeric,
        }
    }
}

impl Model {
    fn queries(&self, table: &Table<'_>, rows: std::ops::Range<usize>, wanted: Wanted) -> PyResult<Queries> {
        Ok(Queries {
            rows: table.convert(rows, &self.numeric)?,
            details: wanted.details(),
        })
    }

    fn derive(
        &self,
        py: Python<'_>,
        derive: impl FnOnce(&nimbl::Model) -> Result<nimbl::Model, nimbl::EngineError> + Send + 'static,
    ) -> PyResult<Model> {
        let model = self.classifier.model();
        waiting::run(py, self.classifier.workers(), move |_| {
            Ok(Classifier::from(derive(&model)?).into())
        })
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: PyBackedBytes) -> PyResult<Model> {
        waiting::run(py, Workers::default(), move |_| {
            Ok(Classifier::from_bytes(&bytes)?.into())
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Model>(), (py.detach(|| self.classifier.to_bytes()),))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, verify: bool) -> PyResult<(Model, u32)> {
        let (model, checksum) = files::open::<nimbl::Model>(py, path, verify)?;
        Ok((Classifier::from(model).into(), checksum))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let classifier = self.classifier.clone();
        waiting::run(py, classifier.workers(), move |_| classifier.save(path))
    }

    fn with_workers(&self, workers: Parameters<'_>) -> PyResult<Model> {
        Ok(self.classifier.with_workers(workers.workers()?).or_raise()?.into())
    }

    fn updated(&self, py: Python<'_>, table: Table<'_>, classes: Table<'_>, remove: bool) -> PyResult<Model> {
        let examples = table.examples(&classes)?;
        let mut changes = Changes::default();
        if remove {
            changes.remove = examples;
        } else {
            changes.add = examples;
        }
        self.derive(py, move |model| model.updated(&changes))
    }

    fn pruned(&self, py: Python<'_>) -> PyResult<Model> {
        self.derive(py, nimbl::Model::pruned)
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let model = self.classifier.model();
        let parameters = describe(py, model.options())?;
        parameters.set_item("fold_case", model.schema().fold_case)?;
        Ok(parameters)
    }

    fn feature_names(&self) -> Vec<String> {
        self.classifier.model().schema().feature_names.clone()
    }

    fn class_type(&self) -> String {
        self.classifier.model().schema().class_type.clone()
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.classifier
            .model()
            .classes()
            .map(|(label, _)| decode(py, label.as_bytes(), "utf-8"))
            .collect()
    }

    fn weights(&self) -> Vec<f64> {
        self.classifier
            .model()
            .features()
            .iter()
            .map(|feature| feature.weight)
            .collect()
    }

    fn is_divisible(&self) -> bool {
        self.classifier.model().is_divisible()
    }

    /// Converts each chunk while the actors search those before it.
    fn answer<'py>(&self, py: Python<'py>, table: Table<'py>, wanted: Wanted) -> PyResult<Bound<'py, PyTuple>> {
        let model = self.classifier.model();
        let mut answers = Answers::new(py, &model, wanted);
        let mut window = VecDeque::new();
        if self.classifier.is_too_few_to_share(table.len()) {
            let queries = self.queries(&table, 0..table.len(), wanted)?;
            answers.extend(py.detach(|| self.classifier.answer(queries)).or_raise()?)?;
            return answers.finish();
        }
        for rows in table.chunks() {
            window.push_back(self.classifier.submit(self.queries(&table, rows, wanted)?));
            if window.len() > self.classifier.workers().count
                && let Some(oldest) = window.pop_front()
            {
                answers.extend(waiting::wait(py, oldest)?)?;
            }
            waiting::yield_to_python(py)?;
        }
        for pending in window {
            answers.extend(waiting::wait(py, pending)?)?;
        }
        answers.finish()
    }

    fn answer_one(&self, row: &Bound<'_, PyAny>, top: usize) -> PyResult<Vec<(u32, f64)>> {
        let rows = convert_row(row, self.numeric.len(), &self.numeric)?;
        let details = Details {
            distribution: distribution(Some(top)),
            neighbours: None,
        };
        let prediction = row
            .py()
            .detach(|| self.classifier.explain(rows.row(0), details))
            .or_raise()?;
        Ok(probabilities(&prediction).collect())
    }

    fn search_part(&self, py: Python<'_>, table: Table<'_>, wanted: Wanted, part: (usize, usize)) -> PyResult<Vec<u8>> {
        parts::search(
            py,
            &*self.classifier.model(),
            &self.queries(&table, 0..table.len(), wanted)?,
            part,
        )
    }

    fn finish<'py>(
        &self,
        py: Python<'py>,
        table: Table<'py>,
        wanted: Wanted,
        found: Vec<PyBackedBytes>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let model = self.classifier.model();
        let queries = self.queries(&table, 0..table.len(), wanted)?;
        let mut answers = Answers::new(py, &model, wanted);
        answers.extend(parts::finish(py, &*model, &queries, &found)?)?;
        answers.finish()
    }
}
