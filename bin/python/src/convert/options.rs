//! The parameters of the Python classes as the engine's options, and back.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use nimbl::evaluation::Grid;
use nimbl::options::{Declaration, Given, Value, ValueKind, names_of};
use nimbl::vectors::{Effort, GivenIndexOptions, IndexOptions, Request};
use nimbl::{GivenOptions, Metric, Options, Workers};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};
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

    pub fn named_or_none<T: FromStr + VariantNames>(&self, name: &str) -> PyResult<Option<T>> {
        self.get::<Option<String>>(name)?
            .map(|value| named(name, &value))
            .transpose()
    }

    /// The declared options that are among the parameters.
    fn given<G: Given>(&self) -> PyResult<G> {
        let mut given = G::default();
        for option in G::declarations() {
            if let Some(value) = self.0.get_item(parameter_name(&option))? {
                set(&option, &mut given, &value)?;
            }
        }
        Ok(given)
    }

    pub fn options(&self) -> PyResult<Options> {
        let mut given: GivenOptions = self.given()?;
        given.feature_metrics = Some(self.feature_metrics()?);
        let options = given.over(Options::default());
        options.check().or_raise()?;
        Ok(options)
    }

    /// The values to try for one option, which `field` takes from the options that hold each.
    fn each<T>(&self, name: &str, field: fn(GivenOptions) -> Option<T>) -> PyResult<Vec<T>> {
        let mut values = Vec::new();
        if self.0.contains(name)? {
            for value in self.get::<Vec<Bound<'py, PyAny>>>(name)? {
                let setting = Parameters([(name, value)].into_py_dict(self.0.py())?);
                values.extend(field(setting.given()?));
            }
        }
        Ok(values)
    }

    fn feature_metrics(&self) -> PyResult<BTreeMap<usize, Metric>> {
        let exceptions = self.get::<BTreeMap<usize, String>>("feature_metrics")?.into_iter();
        exceptions
            .map(|(feature, metric)| Ok((feature, named("metric", &metric)?)))
            .collect()
    }

    pub fn grid(&self) -> PyResult<Grid> {
        Ok(Grid {
            weightings: self.each("weighting", |given| given.weighting)?,
            metrics: self.each("metric", |given| given.metric)?,
            min_frequencies: self.each("min_frequency", |given| given.min_frequency)?,
            ks: self.each("k", |given| given.k)?,
            decays: self.each("decay", |given| given.decay)?,
        })
    }

    pub fn index_options(&self) -> PyResult<IndexOptions> {
        Ok(self.given::<GivenIndexOptions>()?.over(IndexOptions::default()))
    }

    /// What a search asks for, but for its filter.
    pub fn request(&self) -> PyResult<Request> {
        let effort = Effort::of(self.flag("exact")?, self.get("probes")?, self.get("recall")?);
        let request = match self.0.contains("radius")? {
            true => Request::within(self.get("radius")?),
            false => Request::nearest(self.get("k")?),
        };
        Ok(request.with_effort(effort))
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

fn named<T: FromStr + VariantNames>(what: &str, name: &str) -> PyResult<T> {
    name.replace('_', "-")
        .parse()
        .map_err(|_| unknown_name(what, name, &names_of::<T>()))
}

fn unknown_name(what: &str, name: &str, known: &[&str]) -> PyErr {
    PyValueError::new_err(format!("{name:?} is no {what}; use one of {}", known.join(", ")))
}

/// A parameter has the name of its option, unless scikit-learn has another for it.
fn parameter_name<G>(option: &Declaration<G>) -> &'static str {
    match option.name {
        "clusters" => "n_clusters",
        name => name,
    }
}

/// Gives a declared option the value of its parameter.
fn set<G>(option: &Declaration<G>, given: &mut G, object: &Bound<'_, PyAny>) -> PyResult<()> {
    let name = parameter_name(option);
    let value = match &option.kind {
        _ if option.is_optional && object.is_none() => Value::None,
        ValueKind::Flag => Value::Flag(extract(name, object)?),
        ValueKind::Whole(most) => match strictly(name, object)? {
            number if number > *most => return Err(refusal(name, object, format!("give at most {most}"))),
            number => Value::Whole(number),
        },
        ValueKind::Text => Value::Text(strictly(name, object)?),
        ValueKind::NameOrNumbers(_) if !object.is_instance_of::<PyString>() => Value::Numbers(weights(name, object)?),
        ValueKind::Name(known) | ValueKind::NameOrNumbers(known) => {
            let chosen: String = strictly(name, object)?;
            let value = Value::Text(chosen.replace('_', "-"));
            return (option.set)(given, value).map_err(|_| unknown_name(name, &chosen, known));
        }
    };
    (option.set)(given, value).or_raise()
}

fn weights(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    if !lists_values(object)? {
        return Err(refusal(
            name,
            object,
            "give its name, or a list with a weight for each column",
        ));
    }
    let weights: Vec<Bound<'_, PyAny>> = strictly(name, object)?;
    weights.iter().map(|weight| extract("a weight", weight)).collect()
}

/// The declared options as parameters.
fn parameters_of<G: Given>(py: Python<'_>, options: G::Options) -> PyResult<Bound<'_, PyDict>> {
    let given = G::from(options);
    let parameters = PyDict::new(py);
    for option in G::declarations() {
        let name = parameter_name(&option);
        match (option.get)(&given) {
            None | Some(Value::None) => parameters.set_item(name, py.None())?,
            Some(Value::Flag(flag)) => parameters.set_item(name, flag)?,
            Some(Value::Whole(number)) => parameters.set_item(name, number)?,
            Some(Value::Text(text)) => parameters.set_item(name, text)?,
            Some(Value::Numbers(numbers)) => parameters.set_item(name, numbers)?,
        }
    }
    Ok(parameters)
}

/// The parameters that [`Parameters::options`] would read as these options.
pub fn describe<'py>(py: Python<'py>, options: &Options) -> PyResult<Bound<'py, PyDict>> {
    let parameters = parameters_of::<GivenOptions>(py, options.clone())?;
    let exceptions: BTreeMap<_, _> = options
        .feature_metrics
        .iter()
        .map(|(feature, metric)| (feature, metric.to_string()))
        .collect();
    parameters.set_item("feature_metrics", (!exceptions.is_empty()).then_some(exceptions))?;
    Ok(parameters)
}

/// Gives the module the library's defaults, for the signatures of the Python classes.
pub fn add_defaults(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add(
        "LEARNING_DEFAULTS",
        parameters_of::<GivenOptions>(py, Options::default())?,
    )?;
    module.add(
        "INDEX_DEFAULTS",
        parameters_of::<GivenIndexOptions>(py, IndexOptions::default())?,
    )?;
    module.add("RECALL", Effort::RECALL)
}
