//! `scantly._core.encoder`: BERT and XLM-RoBERTa, and the language of a text.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use scantly_encoder::{Activation, Config, Error, Model, Precision, foreign_language};

use crate::arrays::Grid;
use crate::run::Job;
use crate::text::decoded;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Bert>()?;
    module.add_class::<Stop>()?;
    crate::add_functions!(module, foreign_languages)
}

fn to_python(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Thread(_) => PyOSError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    n_words: usize,
    n_positions: usize,
    n_token_types: usize,
    width: usize,
    inner_width: usize,
    n_layers: usize,
    n_heads: usize,
    epsilon: f32,
    tanh_gelu: bool,
    padding: Option<usize>,
}

impl From<Settings> for Config {
    fn from(settings: Settings) -> Self {
        Self {
            n_words: settings.n_words,
            n_positions: settings.n_positions,
            n_token_types: settings.n_token_types,
            width: settings.width,
            inner_width: settings.inner_width,
            n_layers: settings.n_layers,
            n_heads: settings.n_heads,
            epsilon: settings.epsilon,
            activation: if settings.tanh_gelu { Activation::GeluTanh } else { Activation::Gelu },
            padding: settings.padding,
        }
    }
}

/// Lets the thread that sees Ctrl-C end the others' calls.
#[pyclass(frozen)]
#[derive(Default)]
struct Stop(AtomicBool);

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.store(true, Relaxed);
    }
}

#[pyclass(frozen)]
struct Bert(Model);

#[pymethods]
impl Bert {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, settings: Settings, int8: bool) -> PyResult<Self> {
        let precision = if int8 { Precision::Int8 } else { Precision::Float32 };
        py.detach(|| {
            let bytes = std::fs::read(path)?;
            Model::new(bytes, settings.into(), precision).map(Self).map_err(to_python)
        })
    }

    fn encode<'py>(
        &self,
        tokens: PyReadonlyArray1<'py, u32>,
        lengths: Vec<usize>,
        stop: &Stop,
    ) -> PyResult<Grid<'py, f32>> {
        let (py, tokens) = (tokens.py(), tokens.as_slice()?);
        let states = py.detach(|| self.0.encode(tokens, &lengths, &stop.0)).map_err(to_python)?;
        states.into_pyarray(py).reshape([tokens.len(), self.0.width()])
    }
}

#[pyfunction]
fn foreign_languages(
    py: Python<'_>,
    texts: Vec<Bound<'_, PyString>>,
    job: Job,
) -> PyResult<Vec<Option<&'static str>>> {
    let texts = decoded(&texts);
    job.run(py, |context| context.map(texts.iter(), |text| Ok(foreign_language(text))))
}
