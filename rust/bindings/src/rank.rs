//! `scantly._core.rank`: scoring and top-k.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use scantly_core::product::Product;
use scantly_core::rank::{self, Ranking, demote};
use scantly_core::{Matrix, Real};

use crate::arrays::{Features, Grid, row_major, with_features};
use crate::run::Job;

/// (weights, intercept, the tags that no training row had).
type Model<'py> =
    (PyReadonlyArray2<'py, f64>, PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, u32>);
pub type Ranked<'py, W> = (Grid<'py, u32>, Grid<'py, W>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, scores, score_top_k, top_k)
}

pub fn into_ranked<W: numpy::Element>(py: Python<'_>, ranking: Ranking<W>) -> Ranked<'_, W> {
    (ranking.0.into_pyarray(py), ranking.1.into_pyarray(py))
}

/// The operations that scoring takes.
pub fn work<T: Real>(x: Matrix<T>, n_tags: usize) -> usize {
    (x.size() + x.n_rows()).saturating_mul(n_tags)
}

#[pyfunction]
fn scores<'py>(x: Features<'py>, model: Model<'py>, job: Job) -> PyResult<Grid<'py, f64>> {
    let (py, weights) = (model.0.py(), row_major(&model.0)?);
    let (intercept, unseen) = (model.1.as_slice()?, model.2.as_slice()?);
    let scores = with_features!(x, |x| {
        job.run_sized(py, work(x, intercept.len()), |context| {
            let product = Product::new(x, weights, intercept, context)?;
            product.to_matrix(context, |_, scores| demote(scores, unseen))
        })?
    });
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
fn score_top_k<'py>(
    x: Features<'py>,
    model: Model<'py>,
    k: usize,
    job: Job,
) -> PyResult<Ranked<'py, f64>> {
    let (py, weights) = (model.0.py(), row_major(&model.0)?);
    let (intercept, unseen) = (model.1.as_slice()?, model.2.as_slice()?);
    let ranking = with_features!(x, |x| {
        job.run_sized(py, work(x, intercept.len()), |context| {
            let product = Product::new(x, weights, intercept, context)?;
            rank::score_top_k(&product, k, context, |_, scores| demote(scores, unseen))
        })?
    });
    Ok(into_ranked(py, ranking))
}

#[pyfunction]
fn top_k<'py>(
    scores: PyReadonlyArray2<'py, f64>,
    k: usize,
    job: Job,
) -> PyResult<Ranked<'py, f64>> {
    let (py, scores) = (scores.py(), row_major(&scores)?);
    let ranking = job.run_sized(py, scores.len(), |context| rank::top_k(scores, k, context))?;
    Ok(into_ranked(py, ranking))
}
