//! The parameters of the Python classes as the engine's options, and back.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use nimbl::evaluation::Grid;
use nimbl::vectors::{Effort, IndexOptions, Search};
use nimbl::{EngineError, Metric, Options, Weighting, Workers};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use strum::VariantNames;

use crate::convert::error::OrRaise;
use crate::convert::kinds::{is_complex, lists_values};

/// A dictionary of parameters. Its errors name the parameter.
#[derive(FromPyObject)]
pub struct Parameters<'py>(Bound<'py, PyDict>);

impl<'py> Parameters<'py> {
    /// Any parameter but a flag.
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        strictly(name, &self.0.as_any().get_item(name)?)
    }

    pub fn flag(&self, name: &str) -> PyResult<bool> {
        extract(name, &self.0.as_any().get_item(name)?)
    }

    pub fn named<T: FromStr + VariantNames>(&self, name: &str) -> PyResult<T> {
        named(name, &self.get::<String>(name)?)
    }

    fn parsed<T: FromStr<Err = EngineError>>(&self, name: &str) -> PyResult<T> {
        self.get::<String>(name)?.parse().or_raise()
    }

    fn each<S: FromPyObjectOwned<'py>, T>(&self, name: &str, read: impl Fn(S) -> PyResult<T>) -> PyResult<Vec<T>> {
        if !self.0.contains(name)? {
            return Ok(Vec::new());
        }
        self.get::<Vec<Bound<'py, PyAny>>>(name)?
            .iter()
            .map(|value| read(strictly(name, value)?))
            .collect()
    }

    fn feature_metrics(&self) -> PyResult<BTreeMap<usize, Metric>> {
        let exceptions = self.get::<BTreeMap<usize, String>>("feature_metrics")?.into_iter();
        exceptions
            .map(|(feature, metric)| Ok((feature, named("metric", &metric)?)))
            .collect()
    }

    pub fn grid(&self) -> PyResult<Grid> {
        Ok(Grid {
            weightings: self.each("weighting", weighting)?,
            metrics: self.each("metric", |metric: String| named("metric", &metric))?,
            min_frequencies: self.each("min_frequency", Ok)?,
            ks: self.each("k", Ok)?,
            decays: self.each("decay", |decay: String| decay.parse().or_raise())?,
        })
    }

    pub fn index_options(&self) -> PyResult<IndexOptions> {
        let embedding = self.get::<Option<String>>("embedding")?;
        Ok(IndexOptions {
            distance: self.named("distance")?,
            embedding: embedding.map(|name| named("embedding", &name)).transpose()?,
            standardise: self.flag("standardise")?,
            tf_idf: self.flag("tf_idf")?,
            clusters: self.get("n_clusters")?,
            bucket_limit: self.get("bucket_limit")?,
            representatives: self.named("representatives")?,
            seed: self.get("seed")?,
        })
    }

    pub fn search(&self) -> PyResult<Search> {
        let effort = Effort::of(self.flag("exact")?, self.get("probes")?, self.get("recall")?);
        let search = Search {
            k: self.get("k")?,
            effort,
        };
        search.check().map(|()| search).or_raise()
    }

    /// As in scikit-learn, -1 jobs are all cores, -2 all but one, and `None` is one.
    pub fn workers(&self) -> PyResult<Workers> {
        let count = match self.get::<Option<isize>>("n_jobs")?.unwrap_or(1) {
            jobs @ 0.. => jobs as usize,
            jobs => Workers::default().count.saturating_add_signed(jobs + 1).max(1),
        };
        Workers {
            count,
            pattern: self.named("pattern")?,
        }
        .check()
        .or_raise()
    }
}

fn extract<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    if is_complex(value)? {
        return Err(refusal(name, value, "give a real number"));
    }
    value.extract().map_err(|error: T::Error| {
        let error: PyErr = error.into();
        refusal(name, value, error.value(value.py()))
    })
}

/// As [`extract`], but a boolean does not pass for the number 0 or 1.
fn strictly<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    if value.extract::<bool>().is_ok() {
        return Err(refusal(name, value, "it is no flag; give a number or a name"));
    }
    extract(name, value)
}

fn refusal(name: &str, value: &Bound<'_, PyAny>, reason: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name} cannot be {value:?}: {reason}"))
}

pub fn named<T: FromStr + VariantNames>(what: &str, name: &str) -> PyResult<T> {
    name.replace('_', "-").parse().map_err(|_| {
        let known: Vec<_> = T::VARIANTS.iter().copied().filter(|&known| known != "given").collect();
        PyValueError::new_err(format!("{name:?} is no {what}; use one of {}", known.join(", ")))
    })
}

fn weighting(value: Bound<'_, PyAny>) -> PyResult<Weighting> {
    if let Ok(name) = value.cast::<PyString>() {
        return named("weighting", name.to_str()?);
    }
    if !lists_values(&value)? {
        return Err(refusal(
            "weighting",
            &value,
            "give its name, or a list with a weight for each column",
        ));
    }
    let weights: Vec<Bound<'_, PyAny>> = extract("weighting", &value)?;
    weights
        .iter()
        .map(|weight| extract("a weight", weight))
        .collect::<PyResult<_>>()
        .map(Weighting::Given)
}

/// Converts the learning options both ways, from one list. A parameter has the name of its field.
macro_rules! learning_options {
    (numbers: $($number:ident),+; flags: $($flag:ident),+; named: $($named:ident),+; parsed: $($parsed:ident),+;) => {
        impl Parameters<'_> {
            pub fn options(&self) -> PyResult<Options> {
                let options = Options {
                    $($number: self.get(stringify!($number))?,)+
                    $($flag: self.flag(stringify!($flag))?,)+
                    $($named: self.named(stringify!($named))?,)+
                    $($parsed: self.parsed(stringify!($parsed))?,)+
                    feature_metrics: self.feature_metrics()?,
                    weighting: weighting(self.get("weighting")?)?,
                    ..Options::default()
                };
                options.check().map(|()| options).or_raise()
            }
        }

        /// The parameters that [`Parameters::options`] would read as these options.
        pub fn describe<'py>(py: Python<'py>, options: &Options) -> PyResult<Bound<'py, PyDict>> {
            let described = PyDict::new(py);
            $(described.set_item(stringify!($named), options.$named.to_string())?;)+
            $(described.set_item(stringify!($parsed), options.$parsed.to_string())?;)+
            $(described.set_item(stringify!($number), options.$number)?;)+
            $(described.set_item(stringify!($flag), options.$flag)?;)+
            let exceptions: BTreeMap<_, _> =
                options.feature_metrics.iter().map(|(feature, metric)| (feature, metric.to_string())).collect();
            described.set_item("feature_metrics", Some(exceptions).filter(|exceptions| !exceptions.is_empty()))?;
            match &options.weighting {
                Weighting::Given(weights) => described.set_item("weighting", weights)?,
                weighting => described.set_item("weighting", weighting.to_string())?,
            }
            Ok(described)
        }
    };
}

learning_options! {
    numbers: k, min_frequency, bins, feature_limit, tie_seed, tribl_depth, bootstrap, segments;
    flags: exact_match, diversify, node_counts;
    named: algorithm, metric;
    parsed: decay, feature_order;
}
