//! Ridge regression with a penalty for each feature, which RMCV and the tag tree both solve.
//!
//! The three solvers minimise Σ wᵢ ‖yᵢ − Wᵀxᵢ − b‖² + Σ v_d ‖W_d‖², where X is rows × features,
//! Y is rows × tags, W is features × tags and v is the variance that the noise adds.

pub mod coordinate;
pub mod descent;
pub mod dual;
pub mod primal;

use ndarray::Array2;

use crate::error::check_size;
use crate::{Csr, Matrix, Real, Result};

/// The data of one fit.
#[derive(Clone, Copy)]
pub struct Problem<'a, T> {
    pub x: Matrix<'a, T>,
    /// Every stored entry is 1.
    pub y: Csr<'a, f64>,
    pub weights: &'a [f64],
    /// v. The dual and coordinate solvers leave out the features where it is zero.
    pub variance: &'a [f64],
    pub fit_intercept: bool,
}

impl<T: Real> Problem<'_, T> {
    pub fn check(&self) -> Result<()> {
        check_size("Y", self.y.n_rows(), self.x.n_rows())?;
        check_size("sample_weight", self.weights.len(), self.x.n_rows())?;
        check_size("the noise variance", self.variance.len(), self.x.n_cols())
    }
}

/// Scores are `x · weights + intercept`.
pub struct Linear<W> {
    pub weights: Array2<W>,
    pub intercept: Vec<W>,
}
