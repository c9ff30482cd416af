//! Solves (G + diag(v)) W = Pᵀ from the moments alone, centred when there is an intercept.
//!
//! G is features × features, so this takes features³/3 + 2 features² tags operations, whatever
//! the number of rows.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use super::Linear;
use crate::context::ranges;
use crate::error::check_size;
use crate::linalg::Kernels;
use crate::matrix::zero_matrix;
use crate::product::Product;
use crate::symmetric::{System, combine_rows, mirrored};
use crate::{Context, Matrix, Real, Result, simd};

/// The sums of [`crate::moments`].
#[derive(Clone, Copy)]
pub struct Moments<'a> {
    /// The upper triangle of G.
    pub gram: ArrayView2<'a, f64>,
    /// Pᵀ.
    pub cross: ArrayView2<'a, f64>,
    pub feature_sums: &'a [f64],
    pub tag_sums: &'a [f64],
    pub total_weight: f64,
}

impl<'a> Moments<'a> {
    /// The system and its right-hand side. `centring` is 1/Σw, or 0 for no intercept.
    fn equations(&self, variance: &[f64], centring: f64) -> Result<(System<'a>, Array2<f64>)> {
        let size = self.feature_sums.len();
        for found in [self.gram.nrows(), self.gram.ncols(), self.cross.nrows(), variance.len()] {
            check_size("a moment's feature axis", found, size)?;
        }
        check_size("a moment's tag axis", self.cross.ncols(), self.tag_sums.len())?;
        let mut targets = self.cross.to_owned();
        for (mut row, sum) in targets.rows_mut().into_iter().zip(self.feature_sums) {
            row.scaled_add(-sum * centring, &ArrayView1::from(self.tag_sums));
        }
        let left = self.feature_sums.to_vec();
        let right = left.iter().map(|sum| 0.5 * sum * centring).collect();
        Ok((System { upper: self.gram, diagonal: variance.to_vec(), left, right }, targets))
    }

    fn with_intercept(&self, weights: Array2<f64>, centring: f64) -> Linear<f64> {
        let explained = combine_rows(self.feature_sums, &weights);
        let intercept = self.tag_sums.iter().zip(explained).map(|(y, x)| (y - x) * centring);
        Linear { weights, intercept: intercept.collect() }
    }

    pub fn solve(
        &self,
        variance: &[f64],
        fit_intercept: bool,
        tol: f64,
        context: &Context,
    ) -> Result<Linear<f64>> {
        let centring = if fit_intercept { self.total_weight.recip() } else { 0.0 };
        let (system, targets) = self.equations(variance, centring)?;
        Ok(self.with_intercept(system.solve(targets.view(), tol, context)?, centring))
    }

    /// A fit with an intercept, to single precision, and the leverage for a unit of weight,
    /// xᵀQ⁻¹x, of each of the `rows` given.
    pub fn solve_roughly<T: Real>(
        &self,
        variance: &[f64],
        rows: Option<Matrix<T>>,
        context: &Context,
    ) -> Result<(Linear<f64>, Option<Vec<f64>>)> {
        let centring = self.total_weight.recip();
        let (system, targets) = self.equations(variance, centring)?;
        let (weights, root) = system.solve_roughly(targets.view(), rows.is_some(), context)?;
        let model = self.with_intercept(weights, centring);
        let Some((x, root)) = rows.zip(root) else { return Ok((model, None)) };
        let mut shift = vec![0.0; variance.len()];
        for (sum, row) in self.feature_sums.iter().zip(root.rows()) {
            let row = row.to_slice().expect("rows are contiguous");
            simd::add_scaled(&mut shift, (-sum * centring) as f32, row);
        }
        let whitened = Product::new(x.reborrow(), root.view(), &shift, context)?;
        let leverage = whitened.map_batches(context, |_, batch| {
            let lengths = batch.chunks(shift.len()).map(|z| centring + simd::dot(z, z).wide());
            Ok(lengths.collect::<Vec<f64>>())
        })?;
        Ok((model, Some(leverage.concat())))
    }

    /// M = Yᵀ diag(w) (X W + b), the part of the tags' co-occurrence that the model explains.
    pub fn explained(
        &self,
        weights: ArrayView2<f64>,
        intercept: &[f64],
        context: &Context,
    ) -> Result<Array2<f64>> {
        check_size("the weights", weights.nrows(), self.cross.nrows())?;
        check_size("the intercept", intercept.len(), weights.ncols())?;
        check_size("the intercept", intercept.len(), self.cross.ncols())?;
        // M is symmetric, so half of it is enough. Pieces let Ctrl-C in.
        let mut explained = zero_matrix("the explained sums", intercept.len(), intercept.len())?;
        for piece in ranges(weights.nrows(), (1 << 34) / explained.len().max(1)) {
            context.check()?;
            let (cross, weights) =
                (self.cross.slice(s![piece.clone(), ..]), weights.slice(s![piece, ..]));
            f64::add_upper(explained.view_mut(), cross, weights, context);
        }
        for (mut row, &sum) in explained.rows_mut().into_iter().zip(self.tag_sums) {
            row.scaled_add(sum, &ArrayView1::from(intercept));
        }
        Ok(mirrored(explained.view()))
    }
}
