//! `nimbl timbl`, a step at a time, for python-timbl's interface.

use std::ffi::OsString;

use std::path::PathBuf;

use nimbl::evaluation::Report;

use nimbl::timbl::Settings;
use nimbl::{Algorithm, Details, Distribution, Error, Prediction, Workers};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::cells::decode;
use crate::convert::error::OrRaise;
use crate::waiting;

fn settings(flags: Vec<OsString>) -> PyResult<Settings> {
    let mut settings = Settings::default();
    settings.amend(flags).map(|()| settings).or_raise()
}

fn outcome(reports: &[Report], log: &[u8]) -> (f64, String) {
    (
        reports.iter().sum::<Report>().accuracy(),
        String::from_utf8_lossy(log).into(),
    )
}

/// Does what the flags say. Returns the accuracy over all rows tested, and the log.
#[pyfunction]
pub fn evaluate(py: Python<'_>, flags: Vec<OsString>) -> PyResult<(f64, String)> {
    let settings = settings(flags)?;
    let mut log = Vec::new();
    waiting::run(py, Workers::default(), move |_| {
        Ok(outcome(&nimbl::timbl::run(&settings, &mut log)?, &log))
    })
}

#[pyclass(frozen, module = "nimbl._native")]
pub struct Session {
    session: nimbl::timbl::Session,
    settings: Settings,
    labels: Vec<Py<PyAny>>,
}

impl Session {
    fn classify_line(&self, line: &[u8], distribution: Distribution) -> Result<Prediction, Error> {
        self.session.classify_line(
            line,
            Details {
                distribution,
                neighbours: None,
            },
        )
    }
}

#[pymethods]
impl Session {
    #[new]
    fn start(py: Python<'_>, flags: Vec<OsString>, encoding: &str) -> PyResult<Session> {
        let settings = settings(flags)?;
        let (session, settings) = waiting::run(py, Workers::default(), move |_| {
            Ok((nimbl::timbl::Session::start(&settings)?, settings))
        })?;
        let model = session.classifier.model();
        let labels = model
            .classes()
            .map(|(label, _)| Ok(decode(py, label.as_bytes(), encoding)?.unbind()));
        Ok(Session {
            labels: labels.collect::<PyResult<_>>()?,
            session,
            settings,
        })
    }

    fn label(&self, py: Python<'_>, line: &[u8]) -> PyResult<Py<PyAny>> {
        let prediction = py.detach(|| self.classify_line(line, Distribution::None)).or_raise()?;
        Ok(self.labels[prediction.class.index()].clone_ref(py))
    }

    /// The label, the distribution, the distance, and whether a tree algorithm matched nothing.
    fn classify<'py>(&self, py: Python<'py>, line: &[u8], normalise: bool) -> PyResult<Bound<'py, PyTuple>> {
        let mut prediction = py.detach(|| self.classify_line(line, Distribution::All)).or_raise()?;
        let fields = self.settings.fields();
        let model = self.session.classifier.model();
        prediction.rescale(fields.normalisation, fields.beam, &model);
        let total = if normalise {
            prediction.distribution.iter().map(|own| own.score).sum()
        } else {
            1.0
        };
        let scores = PyDict::new(py);
        for own in prediction.distribution.iter().filter(|own| own.score > 0.0) {
            scores.set_item(&self.labels[own.class.index()], own.score / total)?;
        }
        let from_root = prediction.depth == 0 && !matches!(model.options().algorithm, Algorithm::Ib1 | Algorithm::Ib2);
        (
            &self.labels[prediction.class.index()],
            scores,
            prediction.distance,
            from_root,
        )
            .into_pyobject(py)
    }

    /// What TiMBL's output file would hold for one line.
    fn output(&self, py: Python<'_>, line: &[u8]) -> PyResult<Vec<u8>> {
        py.detach(|| self.session.output_for_line(&self.settings, line))
            .or_raise()
    }

    /// Writes TiMBL's output file. Returns the accuracy and the log.
    fn test(&self, py: Python<'_>, test: PathBuf, output: PathBuf) -> PyResult<(f64, String)> {
        let session = self.session.clone();
        let mut settings = self.settings.clone();
        let mut log = Vec::new();
        settings.files.output = Some(output);
        waiting::run(py, Workers::default(), move |_| {
            Ok(outcome(&[session.test(&settings, &test, &mut log)?], &log))
        })
    }

    fn save(&self, py: Python<'_>, base: PathBuf, weights: PathBuf) -> PyResult<()> {
        let session = self.session.clone();
        let settings = self.settings.clone();
        waiting::run(py, Workers::default(), move |_| {
            session.save(&settings, &base, &weights)
        })
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        crate::convert::options::describe(py, self.session.classifier.model().options())
    }
}
