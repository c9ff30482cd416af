//! `scantly._core.classes`.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use scantly_core::Matrix;
use scantly_core::classes::{self, Covariance, Mixture, WordCounts};

use crate::arrays::{Features, Grid, MatrixArg, Named, SparseArg, row_major, with_features};
use crate::named;
use crate::run::{Job, to_python};

type Numbers<'py> = PyReadonlyArray1<'py, i64>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(
        module,
        mean_lead,
        posterior,
        discriminant,
        word_scores,
        fit_mixture,
        clustering_score,
        suspected_share,
        wrong_labels
    )
}

#[pyfunction]
fn mean_lead(py: Python<'_>, scores: Features<'_>) -> PyResult<f64> {
    with_features!(scores, |x| {
        let Matrix::Dense(x) = x else { return Err(PyTypeError::new_err("expected an array")) };
        Ok(py.detach(|| classes::mean_lead(x)))
    })
}

#[pyfunction]
fn posterior<'py>(
    scores: Features<'py>,
    candidates: PyReadonlyArray2<'py, bool>,
    sharpness: f64,
) -> PyResult<Grid<'py, f32>> {
    let (py, candidates) = (candidates.py(), row_major(&candidates)?);
    let chances = with_features!(scores, |x| {
        let Matrix::Dense(x) = x else { return Err(PyTypeError::new_err("expected an array")) };
        py.detach(|| classes::posterior(x, candidates, sharpness)).map_err(to_python)?
    });
    Ok(chances.into_pyarray(py))
}

#[pyfunction(signature = (x, masses, job, *, squares, shrinkage, share))]
fn discriminant<'py>(
    x: MatrixArg<'py, f32>,
    masses: PyReadonlyArray2<'py, f32>,
    job: Job,
    squares: Option<PyReadonlyArray2<'py, f64>>,
    shrinkage: f64,
    share: f32,
) -> PyResult<Named<'py>> {
    let (py, x, masses) = (masses.py(), x.view()?, row_major(&masses)?);
    let squares = squares.as_ref().map(row_major).transpose()?;
    let covariance = squares.map(|squares| Covariance { squares, shrinkage });
    let factoring = squares.map_or(0, |squares| squares.len() * squares.nrows());
    let work = (x.size() + x.n_cols()).saturating_mul(2 * masses.ncols()).saturating_add(factoring);
    let found = job.run_sized(py, work, |context| {
        classes::discriminant(x, masses, covariance, share, context)
    })?;
    named!(
        py,
        weights = found.weights.into_pyarray(py),
        intercept = found.intercept.into_pyarray(py),
        scores = found.scores.into_pyarray(py)
    )
}

#[pyfunction(signature = (x, itself, job, *, counts, believed, masses, extra_rows, extra_share))]
#[allow(clippy::too_many_arguments)]
fn word_scores<'py>(
    x: SparseArg<'py, f32>,
    itself: Numbers<'py>,
    job: Job,
    counts: SparseArg<'py, f32>,
    believed: Numbers<'py>,
    masses: PyReadonlyArray1<'py, f32>,
    extra_rows: f64,
    extra_share: f64,
) -> PyResult<Grid<'py, f64>> {
    let (py, x, itself) = (itself.py(), x.view()?, itself.as_slice()?);
    let (counts, believed, masses) = (counts.view()?, believed.as_slice()?, masses.as_slice()?);
    let model = WordCounts { counts, believed, masses, extra_rows, extra_share };
    let work = x.nnz().saturating_mul(counts.n_cols());
    Ok(job.run_sized(py, work, |context| model.scores(x, itself, context))?.into_pyarray(py))
}

#[pyfunction(signature = (scores, candidates, row_weights, job, *, usual, spreads, start))]
fn fit_mixture(
    scores: PyReadonlyArray3<'_, f32>,
    candidates: PyReadonlyArray2<'_, bool>,
    row_weights: Vec<f64>,
    job: Job,
    usual: Vec<f64>,
    spreads: Vec<f64>,
    start: Vec<f64>,
) -> PyResult<Vec<f64>> {
    let (py, scores, candidates) = (scores.py(), scores.as_array(), row_major(&candidates)?);
    let (row_weights, usual, spreads) = (&row_weights, &usual, &spreads);
    let mixture = Mixture { scores, candidates, row_weights, usual, spreads };
    job.run_sized(py, 50 * scores.len(), |context| mixture.fit(&start, context))
}

#[pyfunction]
fn clustering_score(
    graph: SparseArg<'_, f64>,
    labelled: PyReadonlyArray1<'_, bool>,
    strata: Numbers<'_>,
    seed: u64,
    job: Job,
) -> PyResult<f64> {
    let (py, graph) = (strata.py(), graph.view()?);
    let (labelled, strata) = (labelled.as_slice()?, strata.as_slice()?);
    job.run_sized(py, 50 * graph.nnz(), |context| {
        classes::clustering_score(graph, labelled, strata, seed, context)
    })
}

#[pyfunction]
fn suspected_share(
    logits: PyReadonlyArray2<'_, f64>,
    candidates: PyReadonlyArray2<'_, bool>,
    noise: f64,
) -> PyResult<f64> {
    let (py, logits, candidates) = (logits.py(), logits.as_array(), candidates.as_array());
    py.detach(|| classes::suspected_share(logits, candidates, noise)).map_err(to_python)
}

#[pyfunction]
fn wrong_labels(
    logits: PyReadonlyArray2<'_, f64>,
    candidates: PyReadonlyArray2<'_, bool>,
    suspected: f64,
    limit: usize,
) -> PyResult<Vec<(usize, usize, f64)>> {
    let (py, logits, candidates) = (logits.py(), logits.as_array(), candidates.as_array());
    py.detach(|| classes::wrong_labels(logits, candidates, suspected, limit)).map_err(to_python)
}
