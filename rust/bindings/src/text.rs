//! `scantly._core.text`: vocabularies, tf-idf, users' patterns and the names of themes.

use std::borrow::Cow;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use scantly_core::Matrix;
use scantly_core::text::digests::digests as digests_of;
use scantly_core::text::terms::Unit;
use scantly_core::text::weighting::{Opening, Weighting};
use scantly_core::text::{patterns, phrases, vocabulary, weighting};

use crate::arrays::{Features, Named, Vector, into_scipy, with_features};
use crate::named;
use crate::run::Job;

/// About how many operations a byte of text takes.
const WORK_PER_BYTE: usize = 50;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(
        module,
        build_vocabulary,
        vectorise,
        reweigh,
        digests,
        pattern_fault,
        matches,
        telling_phrases,
        distinct_phrases
    )
}

fn unit_of(name: &str) -> PyResult<Unit> {
    match name {
        "words" => Ok(Unit::Words),
        "grams" => Ok(Unit::Grams),
        "stems" => Ok(Unit::Stems),
        _ => Err(PyValueError::new_err(format!("there is no unit of text {name:?}"))),
    }
}

/// A lone surrogate, as a wrong decoding leaves, becomes a gap between words.
pub fn decoded<'a>(texts: &'a [Bound<'_, PyString>]) -> Vec<Cow<'a, str>> {
    texts.iter().map(|text| text.to_string_lossy()).collect()
}

#[pyfunction]
fn build_vocabulary<'py>(
    py: Python<'py>,
    texts: Vec<Bound<'py, PyString>>,
    unit: &str,
    least: u32,
    most: usize,
    job: Job,
) -> PyResult<Named<'py>> {
    let (texts, unit) = (decoded(&texts), unit_of(unit)?);
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    let found = job.run(py, |context| vocabulary::build(&texts, unit, least, most, context))?;
    named!(
        py,
        keys = found.keys.into_pyarray(py),
        n_texts = found.n_texts.into_pyarray(py),
        terms = found.terms.into_pyarray(py)
    )
}

#[pyfunction(signature = (texts, unit, keys, idf, unknown_idf, job, *, opening = 0.0, reach = 1.0))]
#[allow(clippy::too_many_arguments)]
fn vectorise<'py>(
    texts: Vec<Bound<'py, PyString>>,
    unit: &str,
    keys: PyReadonlyArray1<'py, u64>,
    idf: PyReadonlyArray1<'py, f32>,
    unknown_idf: f32,
    job: Job,
    opening: f32,
    reach: f32,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, keys, idf, texts) = (keys.py(), keys.as_slice()?, idf.as_slice()?, decoded(&texts));
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    let unit = unit_of(unit)?;
    let weighting = Weighting { idf, unknown_idf, opening: Opening { weight: opening, reach } };
    let work = WORK_PER_BYTE * texts.iter().map(|text| text.len()).sum::<usize>();
    let matrix = job.run_sized(py, work, |context| {
        vocabulary::vectorise(&texts, unit, keys, weighting, context)
    })?;
    into_scipy(py, matrix)
}

#[pyfunction]
fn reweigh<'py>(
    x: Features<'py>,
    damp: bool,
    scales: PyReadonlyArray1<'py, f32>,
    length_power: f64,
    job: Job,
) -> PyResult<Vector<'py, f32>> {
    let (py, scales) = (scales.py(), scales.as_slice()?);
    let values = with_features!(x, |x| {
        let Matrix::Sparse(x) = x else { return Err(PyTypeError::new_err("expected CSR")) };
        job.run_sized(py, 8 * x.nnz(), |context| {
            weighting::reweigh(x, damp, scales, length_power, context)
        })?
    });
    Ok(values.into_pyarray(py))
}

#[pyfunction]
fn digests<'py>(
    py: Python<'py>,
    texts: Vec<Bound<'py, PyBytes>>,
    job: Job,
) -> PyResult<Vector<'py, u64>> {
    let texts = Vec::from_iter(texts.iter().map(|text| text.as_bytes()));
    let work = WORK_PER_BYTE * texts.iter().map(|text| text.len()).sum::<usize>();
    let found = job.run_sized(py, work, |context| digests_of(&texts, context))?;
    Ok(found.into_pyarray(py))
}

#[pyfunction]
fn pattern_fault(pattern: &Bound<'_, PyString>) -> Option<String> {
    patterns::fault(&pattern.to_string_lossy())
}

/// Pairs of a text's number and a pattern's, one after another.
#[pyfunction]
fn matches<'py>(
    py: Python<'py>,
    texts: Vec<Bound<'py, PyString>>,
    wanted: Vec<String>,
    job: Job,
) -> PyResult<Vector<'py, u32>> {
    let texts = decoded(&texts);
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    let found = job.run(py, |context| patterns::matches(&texts, &wanted, context))?;
    Ok(found.into_flattened().into_pyarray(py))
}

#[pyfunction]
fn telling_phrases(
    py: Python<'_>,
    groups: Vec<Vec<Bound<'_, PyString>>>,
    job: Job,
) -> PyResult<Vec<Vec<(String, f64)>>> {
    let groups: Vec<_> = groups.iter().map(|texts| decoded(texts)).collect();
    let groups: Vec<Vec<&str>> =
        groups.iter().map(|texts| texts.iter().map(AsRef::as_ref).collect()).collect();
    job.run(py, |context| phrases::candidates(&groups, context))
}

#[pyfunction]
fn distinct_phrases(ranked: Vec<String>) -> Vec<String> {
    phrases::distinct(ranked)
}
