//! `scantly._core.numbers`: rescaling columns of numbers, and finding wild values in them.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use scantly_core::outliers::{self, Wild};
use scantly_core::{Matrix, scaling};

use crate::arrays::{Doubles, Features, Grid, Named, Vector, row_major, with_features};
use crate::named;
use crate::run::{Job, to_python};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, wild_values, centre_and_spreads, rescale, quantiles, ranks)
}

#[pyfunction]
fn wild_values<'py>(py: Python<'py>, x: Features<'py>) -> PyResult<Vec<Named<'py>>> {
    let found = with_features!(x, |x| py.detach(|| outliers::wild_values(x)).map_err(to_python)?);
    let described = found.into_iter().map(|Wild { column, row, value, n_values, low, high }| {
        named!(
            py,
            column = column,
            row = row,
            value = value,
            n_values = n_values,
            low = low,
            high = high
        )
    });
    described.collect()
}

#[pyfunction]
fn centre_and_spreads<'py>(
    py: Python<'py>,
    x: Features<'py>,
    unit_rows: bool,
    job: Job,
) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>)> {
    let (centre, spreads) = with_features!(x, |x| {
        job.run_sized(py, 2 * x.size(), |context| {
            scaling::centre_and_spreads(x, unit_rows, context)
        })?
    });
    Ok((centre.into_pyarray(py), spreads.into_pyarray(py)))
}

#[pyfunction]
fn rescale<'py>(
    x: Features<'py>,
    unit_rows: bool,
    centre: Doubles<'py>,
    scales: PyReadonlyArray1<'py, f32>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, terms) = (centre.py(), (centre.as_slice()?, scales.as_slice()?));
    let scaled = with_features!(x, |x| {
        let size = x.n_rows().saturating_mul(x.n_cols());
        job.run_sized(py, size, |context| scaling::rescale(x, unit_rows, terms, context))?
    });
    Ok(scaled.into_pyarray(py))
}

#[pyfunction]
fn quantiles<'py>(
    py: Python<'py>,
    x: Features<'py>,
    n_levels: usize,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let found = with_features!(x, |x| {
        let Matrix::Dense(x) = x else { return Err(PyTypeError::new_err("expected an array")) };
        job.run_sized(py, 50 * x.len(), |context| scaling::quantiles(x, n_levels, context))?
    });
    Ok(found.into_pyarray(py))
}

#[pyfunction]
fn ranks<'py>(
    x: Features<'py>,
    quantiles: PyReadonlyArray2<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, quantiles) = (quantiles.py(), row_major(&quantiles)?);
    let ranks = with_features!(x, |x| {
        let size = x.n_rows().saturating_mul(20 * x.n_cols());
        job.run_sized(py, size, |context| scaling::ranks(x, quantiles, context))?
    });
    Ok(ranks.into_pyarray(py))
}
