//! `scantly._core.rank`: scoring and top-k.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use scantly_core::product::Product;
use scantly_core::rank::{self, demote};
use scantly_core::screening::linear_top_k;

use crate::arrays::{Features, Grid, SparseArg, row_major, with_features};
use crate::ridge::LinearArg;
use crate::run::{Job, to_python};
use crate::scoring::{Ranked, into_ranked, work};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, scores, score_top_k, top_k, look_up)
}

/// The `unseen` tags, which no training row had, score just below the others.
#[pyfunction]
fn scores<'py>(
    x: Features<'py>,
    model: LinearArg<'py, f64>,
    unseen: PyReadonlyArray1<'py, u32>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, unseen) = (unseen.py(), unseen.as_slice()?);
    let (weights, intercept) = model.view()?;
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
    model: LinearArg<'py, f64>,
    unseen: PyReadonlyArray1<'py, u32>,
    k: usize,
    job: Job,
) -> PyResult<Ranked<'py, f64>> {
    let (py, unseen) = (unseen.py(), unseen.as_slice()?);
    let (weights, intercept) = model.view()?;
    let ranking = with_features!(x, |x| {
        job.run_sized(py, work(x, intercept.len()), |context| {
            linear_top_k(x, (weights, intercept), unseen, k, context)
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

#[pyfunction]
fn look_up<'py>(
    matrix: SparseArg<'py, f64>,
    columns: PyReadonlyArray2<'py, u32>,
) -> PyResult<Grid<'py, f64>> {
    let (py, matrix, columns) = (columns.py(), matrix.view()?, columns.as_array());
    Ok(py.detach(|| rank::look_up(matrix, columns)).map_err(to_python)?.into_pyarray(py))
}
