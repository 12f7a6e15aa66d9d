//! A trained model. It never changes: an update makes another, so an interrupted one leaves nothing half done.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;

use nimbl::columns::{Interpreter, Notation, Typing};
use nimbl::files::Decimal;
use nimbl::system::Workload;
use nimbl::{Classifier, Details, Rows, Workers};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::convert::answers::{Answers, Wanted, distribution, probabilities};
use crate::convert::cells::decode;
use crate::convert::error::OrRaise;
use crate::convert::options::{Parameters, describe};
use crate::convert::packed::PackedRows;
use crate::convert::table::{Table, convert_row, notation_of};
use crate::{files, parts, waiting};

#[pyclass(frozen, module = "nimbl._native")]
pub struct Model {
    classifier: Classifier,
    /// Whether each feature takes only numbers.
    #[pyo3(get)]
    numeric: Vec<bool>,
    /// It has read nothing, and each call takes a copy.
    interpreter: Interpreter,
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
            interpreter: model.interpreter(Notation::default()),
        }
    }
}

impl Model {
    fn interpreter(&self, reading: &Parameters<'_>) -> PyResult<Interpreter> {
        Ok(self.interpreter.for_source(self.notation(reading)?))
    }

    /// The strings of a list have a decimal point, unless training had commas.
    fn notation(&self, reading: &Parameters<'_>) -> PyResult<Notation> {
        let mut notation = notation_of(reading)?;
        let model = self.classifier.model();
        let has_commas = model
            .schema()
            .columns
            .iter()
            .any(|column| column.decimal == Some(Decimal::Comma));
        if !has_commas && !reading.flag("is_frame")? {
            notation.decimal.get_or_insert(Decimal::Point);
        }
        Ok(notation)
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

/// Some rows of a table, as a model reads them.
fn read(interpreter: &mut Interpreter, table: &Table<'_>, rows: Range<usize>) -> PyResult<Rows> {
    let read = interpreter.read(table.convert(rows.clone())?);
    read.map_err(|error| error.after(rows.start)).or_raise()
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

    fn updated(
        &self,
        py: Python<'_>,
        table: Table<'_>,
        classes: Table<'_>,
        reading: Parameters<'_>,
        remove: bool,
    ) -> PyResult<Model> {
        let tables = table.with_classes(py, &classes)?;
        let notation = self.notation(&reading)?;
        self.derive(py, move |model| {
            if remove {
                model.without_tables(&tables, notation)
            } else {
                model.with_tables(
                    &tables,
                    &Typing {
                        notation,
                        ..Typing::default()
                    },
                )
            }
        })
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
    fn answer<'py>(
        &self,
        py: Python<'py>,
        table: Table<'py>,
        reading: Parameters<'_>,
        wanted: Wanted,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let model = self.classifier.model();
        let mut interpreter = self.interpreter(&reading)?;
        let mut queries = |rows| read(&mut interpreter, &table, rows).map(|rows| wanted.of(rows));
        let mut answers = Answers::new(py, &model, wanted);
        let mut window = VecDeque::new();
        if self.classifier.is_too_few_to_share(table.length) {
            let queries = queries(0..table.length)?;
            answers.extend(py.detach(|| self.classifier.answer(queries)).or_raise()?)?;
            return answers.finish();
        }
        for rows in table.chunks() {
            window.push_back(self.classifier.submit(queries(rows)?));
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

    /// The `estimator` is asked how to read the row only if that is not plain, since asking takes as long as a search.
    fn answer_one(
        &self,
        row: &Bound<'_, PyAny>,
        top: usize,
        estimator: &Bound<'_, PyAny>,
    ) -> PyResult<Vec<(u32, f64)>> {
        let mut rows = convert_row(row, self.numeric.len())?;
        if !self.interpreter.are_plain(&rows) {
            let reading = estimator.call_method1("_reading", (false,))?;
            rows = self.interpreter(&reading.extract()?)?.read(rows.into()).or_raise()?;
        }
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

    /// Some rows of a table as this model reads them, in a form that can be sent to another process.
    fn pack(&self, table: Table<'_>, reading: Parameters<'_>, start: usize, stop: usize) -> PyResult<PackedRows> {
        read(&mut self.interpreter(&reading)?, &table, start..stop).map(|rows| PackedRows::of(&rows))
    }

    fn search_part(&self, py: Python<'_>, rows: PackedRows, wanted: Wanted, part: (usize, usize)) -> PyResult<Vec<u8>> {
        parts::search(py, &*self.classifier.model(), &wanted.of(rows.unpack()?), part)
    }

    fn finish<'py>(
        &self,
        py: Python<'py>,
        rows: PackedRows,
        wanted: Wanted,
        found: Vec<PyBackedBytes>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let model = self.classifier.model();
        let queries = wanted.of(rows.unpack()?);
        let mut answers = Answers::new(py, &model, wanted);
        answers.extend(parts::finish(py, &*model, &queries, &found)?)?;
        answers.finish()
    }
}
