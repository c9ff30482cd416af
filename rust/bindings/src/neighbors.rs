//! `scantly._core.neighbors`.

use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use scantly_core::kernel::Sums;
use scantly_core::neighbors::{self, Effort, Lists, NOBODY};

use crate::arrays::{Features, Grid, Named, row_major, with_features};
use crate::kernel::{PartArg, Parts};
use crate::named;
use crate::run::Job;

#[derive(FromPyObject)]
struct EffortArg {
    recall: f64,
    most_compared: usize,
}

impl From<EffortArg> for Effort {
    fn from(EffortArg { recall, most_compared }: EffortArg) -> Self {
        Self { recall, most_compared }
    }
}

/// Where distances overflowed, a list ends with row 0 at an infinite one.
fn into_found(py: Python<'_>, lists: Lists<f32>, recall: f64) -> PyResult<Named<'_>> {
    let rows = lists.mapv(|(_, row)| if row == NOBODY { 0 } else { row }).into_pyarray(py);
    named!(py, rows = rows, distances = lists.mapv(|e| e.0).into_pyarray(py), recall = recall)
}

#[pyfunction]
fn nearest_anchors<'py>(
    py: Python<'py>,
    parts: Vec<PartArg<'py>>,
    k: usize,
    job: Job,
) -> PyResult<Named<'py>> {
    let parts = Parts::of(&parts)?;
    let lists = job.run_sized(py, parts.operations(0), |context| {
        let kernel = parts.kernel(Sums::InOrder)?;
        let rows = Vec::from_iter(0..kernel.n_rows());
        neighbors::nearest_anchors(&kernel, &rows, k, context, |done| context.report(done))
    })?;
    into_found(py, lists, 1.0)
}

#[pyfunction]
fn nearest_others<'py>(
    py: Python<'py>,
    parts: Vec<PartArg<'py>>,
    k: usize,
    effort: Option<EffortArg>,
    job: Job,
) -> PyResult<Named<'py>> {
    let parts = Parts::of(&parts)?;
    let (lists, recall) = job.run_sized(py, parts.operations(0), |context| match effort {
        Some(effort) => neighbors::approximate(&parts.anchors, k, effort.into(), context),
        None => Ok((neighbors::nearest_others(&parts.kernel(Sums::Regrouped)?, k, context)?, 1.0)),
    })?;
    into_found(py, lists, recall)
}

#[pyfunction]
fn euclidean<'py>(
    py: Python<'py>,
    features: Features<'py>,
    k: usize,
    effort: Option<EffortArg>,
    job: Job,
) -> PyResult<Named<'py>> {
    let (rows, distances, recall) = with_features!(features, |x| job.run(py, |context| {
        let (rows, recall) = neighbors::nearest_neighbors(x, k, effort.map(Into::into), context)?;
        let distances = neighbors::neighbor_distances(x, rows.view(), context)?;
        Ok((rows, distances, recall))
    })?);
    let (rows, distances) = (rows.into_pyarray(py), distances.into_pyarray(py));
    named!(py, rows = rows, distances = distances, recall = recall)
}

#[pyfunction]
fn squared_distances<'py>(
    features: Features<'py>,
    rows: PyReadonlyArray2<'py, u32>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, rows) = (rows.py(), row_major(&rows)?);
    let distances = with_features!(features, |x| {
        job.run(py, |context| neighbors::neighbor_distances(x, rows, context))?
    });
    Ok(distances.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, nearest_anchors, nearest_others, euclidean, squared_distances)
}
