//! The ridge problem and the linear model, as several modules take them.

use ndarray::ArrayView2;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use scantly_core::ridge::Problem;
use scantly_core::{Matrix, Real};

use crate::arrays::{Doubles, SparseArg, row_major};

/// A [`Problem`] less its features.
#[derive(FromPyObject)]
pub struct Targets<'py> {
    y: SparseArg<'py, f64>,
    row_weights: Doubles<'py>,
    variance: Doubles<'py>,
    fit_intercept: bool,
}

impl Targets<'_> {
    pub fn problem<'a, 'x: 'a, T: Real>(&'a self, x: Matrix<'x, T>) -> PyResult<Problem<'a, T>> {
        Ok(Problem {
            x: x.reborrow(),
            y: self.y.view()?,
            weights: self.row_weights.as_slice()?,
            variance: self.variance.as_slice()?,
            fit_intercept: self.fit_intercept,
        })
    }
}

/// Scores are `x · weights + intercept`.
pub struct LinearArg<'py, W: Element> {
    weights: PyReadonlyArray2<'py, W>,
    intercept: PyReadonlyArray1<'py, W>,
}

impl<'py, W: Element> FromPyObject<'_, 'py> for LinearArg<'py, W> {
    type Error = PyErr;

    fn extract(model: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let weights = model.getattr(intern!(model.py(), "weights"))?.extract()?;
        let intercept = model.getattr(intern!(model.py(), "intercept"))?.extract()?;
        Ok(Self { weights, intercept })
    }
}

impl<W: Element> LinearArg<'_, W> {
    pub fn view(&self) -> PyResult<(ArrayView2<'_, W>, &[W])> {
        Ok((row_major(&self.weights)?, self.intercept.as_slice()?))
    }
}
