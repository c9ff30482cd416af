//! Kernel ridge regression: minimise Σ wᵢ |yᵢ − f(xᵢ)|² + α ‖f‖².
//!
//! Exactly, the coefficients are (K + αW⁻¹)⁻¹ Y. With landmarks, it is plain ridge on the features
//! Φ = K(rows, landmarks) R, where R Rᵀ = K(landmarks, landmarks)⁻¹.

use ndarray::{Array2, ArrayView2, Axis};

use super::tiled::Form::{Full, Upper};
use super::tiled::{add_product, definite_root, product, solve_with_root};
use super::{Block, Kernel, n_rows_of};
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix};
use crate::{Context, Csr, CsrBuf, Error, Real, Result, simd};

pub(super) const BATCH_ROWS: usize = 3072;
/// Added to the landmarks' own kernel matrix, which is singular if two of them are alike.
const JITTER: f64 = 0.01;
/// A row of this weight, as a share of α, changes no other score, yet has held-out scores itself.
const LEAST_WEIGHT: f64 = 1e-9;

/// The rows of a problem, factored once for any number of targets. It does not keep their
/// features, so each method is given the same blocks again.
pub struct Ridge<T> {
    pub(super) weights: Vec<f64>,
    alpha: f64,
    pub(super) landmarks: Option<Vec<usize>>,
    /// That of (K + αW⁻¹)⁻¹, or R.
    pub(super) root: Array2<T>,
}

/// The upper triangle of ΦᵀWΦ, and YᵀWΦ, over some rows.
pub(super) struct Moments<T> {
    pub gram: Array2<T>,
    pub cross: Array2<T>,
}

pub struct RidgeFit<T> {
    /// Anchors × targets.
    pub coefficients: Array2<T>,
    pub(super) targets: CsrBuf<f64>,
    /// For a centred fit, each target's weighted sum. The fit is linear in the targets, so it has
    /// a last target of ones, which shows what any mean would change.
    pub(super) sums: Option<Vec<f64>>,
    /// With landmarks: the moments of all rows, and the H for which Z = √W K(rows, landmarks) H
    /// makes Z Zᵀ the hat matrix.
    pub(super) primal: Option<(Moments<T>, Array2<T>)>,
}

impl<T: Real> Ridge<T> {
    pub fn new(
        blocks: &[Block<f32>],
        weights: &[f64],
        alpha: f64,
        landmarks: Option<Vec<usize>>,
        context: &Context,
    ) -> Result<Self> {
        let root = Array2::zeros((0, 0));
        let mut ridge = Self { weights: weights.to_vec(), alpha, landmarks, root };
        ridge.check(blocks)?;
        ridge.root = match &ridge.landmarks {
            None => {
                let all = Vec::from_iter(0..weights.len());
                ridge
                    .dual_root(&Kernel::onto(blocks, &all)?, &all, context, |d| context.report(d))?
            }
            Some(rows) => Kernel::onto(blocks, rows)?.inverse_root(
                rows,
                |_| T::of(JITTER),
                context,
                |_| (),
            )?,
        };
        Ok(ridge)
    }

    pub(super) fn check(&self, blocks: &[Block<f32>]) -> Result<()> {
        let n_rows = n_rows_of(blocks.iter().map(|block| block.x.n_rows()))?;
        check_size("the weights", self.weights.len(), n_rows.max(1))?;
        if blocks.is_empty() || self.landmarks.iter().flatten().any(|&row| row >= n_rows) {
            return Err(Error::Structure("a landmark is out of range".into()));
        }
        Ok(())
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights[row].max(LEAST_WEIGHT * self.alpha)
    }

    pub(super) fn dual_root(
        &self,
        kernel: &Kernel<T>,
        rows: &[usize],
        context: &Context,
        report: impl Fn(f64),
    ) -> Result<Array2<T>> {
        kernel.inverse_root(rows, |row| T::of(self.alpha / self.weight(row)), context, report)
    }

    /// With `centre`, the model is to be the targets' weighted mean plus a fit to the rest.
    pub fn solve(
        &self,
        blocks: &[Block<f32>],
        y: Csr<f64>,
        centre: bool,
        context: &Context,
    ) -> Result<RidgeFit<T>> {
        self.check(blocks)?;
        check_size("the targets", y.n_rows(), self.weights.len())?;
        let mut targets = CsrBuf::new(y.n_cols() + usize::from(centre));
        for row in 0..y.n_rows() {
            y.entries(row).for_each(|(column, value)| targets.push(column, value));
            if centre {
                targets.push(y.n_cols(), 1.0);
            }
            targets.end_row();
        }
        let all = Vec::from_iter(0..y.n_rows());
        let sums = centre.then(|| self.sums_of(targets.view(), &all));
        let Some(landmarks) = &self.landmarks else {
            let sides = dense_rows(targets.view(), &all)?;
            let coefficients = solve_with_root(self.root.view(), sides.view(), context)?;
            return Ok(RidgeFit { coefficients, targets, sums, primal: None });
        };
        let kernel = Kernel::onto(blocks, landmarks)?;
        let report = |done| context.report(0.9 * done);
        let moments = self.moments(&kernel, targets.view(), &all, context, report)?;
        let (root, coefficients) = self.primal(&moments, context)?;
        let to_hat = product(T::one(), (self.root.view(), Upper), (root.view(), Upper), context)?;
        Ok(RidgeFit { coefficients, targets, sums, primal: Some((moments, to_hat)) })
    }

    pub(super) fn sums_of(&self, targets: Csr<f64>, rows: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; targets.n_cols()];
        for &row in rows {
            targets.entries(row).for_each(|(column, y)| sums[column] += self.weights[row] * y);
        }
        sums
    }

    /// Multiplies each row of `matrix` by the square root of its weight.
    pub(super) fn weigh(&self, matrix: &mut Array2<T>, rows: &[usize]) {
        for (mut values, &row) in matrix.axis_iter_mut(Axis(0)).zip(rows) {
            let root = T::of(self.weight(row).sqrt());
            values.mapv_inplace(|value| value * root);
        }
    }

    pub(super) fn moments(
        &self,
        kernel: &Kernel<T>,
        targets: Csr<f64>,
        rows: &[usize],
        context: &Context,
        report: impl Fn(f64),
    ) -> Result<Moments<T>> {
        let size = self.root.nrows();
        let mut gram = zero_matrix("the landmarks' moments", size, size)?;
        let mut cross = zero_matrix("the landmarks' moments", targets.n_cols(), size)?;
        for (batch, some) in rows.chunks(BATCH_ROWS).enumerate() {
            report((batch * BATCH_ROWS) as f64 / rows.len() as f64);
            let mut features = kernel.times(some, (self.root.view(), Upper), context, |_| ())?;
            simd::dispatch(
                #[inline(always)]
                || {
                    for (at, &row) in some.iter().enumerate() {
                        for (column, y) in targets.entries(row) {
                            let sums = cross.row_mut(column).into_slice().expect("row-major");
                            let scale = T::of(self.weight(row) * y);
                            simd::add_scaled(sums, scale, row_of(features.view(), at));
                        }
                    }
                },
            );
            self.weigh(&mut features, some);
            let (left, right) = ((features.t(), Full), (features.view(), Full));
            add_product((gram.view_mut(), Upper), T::one(), left, right, context)?;
        }
        Ok(Moments { gram, cross })
    }

    /// The root of (ΦᵀWΦ + αI)⁻¹, and the coefficients of the kernel's values.
    pub(super) fn primal(
        &self,
        moments: &Moments<T>,
        context: &Context,
    ) -> Result<(Array2<T>, Array2<T>)> {
        let mut system = moments.gram.clone();
        system.diag_mut().mapv_inplace(|entry| entry + T::of(self.alpha));
        let root = definite_root(system, context, |_| ())?;
        let weights = solve_with_root(root.view(), moments.cross.t(), context)?;
        let whitening: ArrayView2<T> = self.root.view();
        Ok((root, product(T::one(), (whitening, Upper), (weights.view(), Full), context)?))
    }
}

pub(super) fn dense_rows<T: Real>(targets: Csr<f64>, rows: &[usize]) -> Result<Array2<T>> {
    let mut dense = zero_matrix("the targets", rows.len(), targets.n_cols())?;
    for (at, &row) in rows.iter().enumerate() {
        targets.entries(row).for_each(|(column, y)| dense[[at, column]] = T::of(y));
    }
    Ok(dense)
}
