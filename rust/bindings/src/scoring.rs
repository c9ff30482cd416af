//! What the modules that score rows share: the calibration, the cost and the ranking.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use scantly_core::calibration::Calibration;
use scantly_core::rank::Ranking;
use scantly_core::{Matrix, Real};

use crate::arrays::{Grid, row_major};
use crate::run::to_python;

/// The tags and their scores.
pub type Ranked<'py, W> = (Grid<'py, u32>, Grid<'py, W>);

pub fn into_ranked<W: Element>(py: Python<'_>, ranking: Ranking<W>) -> Ranked<'_, W> {
    (ranking.0.into_pyarray(py), ranking.1.into_pyarray(py))
}

/// The operations that scoring takes.
pub fn work<T: Real>(x: Matrix<T>, n_tags: usize) -> usize {
    (x.size() + x.n_rows()).saturating_mul(n_tags)
}

#[derive(FromPyObject)]
pub struct CalibrationArg<'py> {
    table: PyReadonlyArray2<'py, f32>,
    link: PyReadonlyArray1<'py, f32>,
    /// The range of the rows' largest scores that the calibrator saw.
    least: f32,
    greatest: f32,
}

pub fn calibration_of<'a>(
    argument: &'a Option<CalibrationArg<'_>>,
    n_tags: usize,
) -> PyResult<Option<Calibration<'a>>> {
    let Some(CalibrationArg { table, link, least, greatest }) = argument else { return Ok(None) };
    Calibration::new(row_major(table)?, link.as_slice()?, (*least, *greatest), n_tags)
        .map(Some)
        .map_err(to_python)
}
