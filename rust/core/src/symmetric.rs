//! Solves A X = B for a positive semi-definite A (size × size) and B (size × outputs).
//!
//! A is scaled to a unit diagonal and factored by Cholesky: in f32, refined in f64 as far as the
//! tolerance needs, where that is cheaper; else in f64. A singular A gets the minimum-norm solution
//! from its eigenvectors, at about 15 times the cost.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, Zip, s};

use crate::context::ranges;
use crate::linalg::{self, Kernels};
use crate::matrix::{row_of, zero_matrix};
use crate::{Context, Real, Result, simd};

/// Squared pivots of the scaled matrix below these mean that a precision has run out.
const SMALLEST_PIVOT_F32: f64 = 1e-4;
const SMALLEST_PIVOT_F64: f64 = 1e-9;
/// A diagonal entry that centring shrinks this much is rounding error: the feature is constant.
const CANCELLED: f64 = 1e-13;
const MOST_REFINEMENTS: usize = 8;
/// Mixtures of the outputs on which the error of a solution is measured.
const PROBES: usize = 4;
/// Rounding to f32 alone leaves about this relative error.
const SINGLE_PRECISION: f64 = 1e-7;

/// A = U + diag(d) − l rᵀ − r lᵀ. The last terms centre the data without changing U.
pub struct System<'a> {
    /// Only the upper triangle is read.
    pub upper: ArrayView2<'a, f64>,
    pub diagonal: Vec<f64>,
    pub left: Vec<f64>,
    pub right: Vec<f64>,
}

/// Cholesky's U of diag(scale) A diag(scale).
struct Factor<'a, T> {
    upper: Array2<T>,
    scale: &'a [f64],
}

impl<'a> System<'a> {
    pub fn plain(upper: ArrayView2<'a, f64>) -> Self {
        let none = vec![0.0; upper.nrows()];
        Self { upper, diagonal: none.clone(), left: none.clone(), right: none }
    }

    fn size(&self) -> usize {
        self.diagonal.len()
    }

    /// X, with a relative error below `tol`.
    pub fn solve(&self, b: ArrayView2<f64>, tol: f64, context: &Context) -> Result<Array2<f64>> {
        let scale = self.scale();
        // Each refinement costs as much as a solve in f64, so few outputs favour f32.
        if self.size() >= 256.max(10 * b.ncols())
            && let Some(factor) = self.factor::<f32>(&scale, SMALLEST_PIVOT_F32, context)?
            && let Some(x) = self.refine(&factor, b, tol, context)?
        {
            return Ok(x);
        }
        match self.factor::<f64>(&scale, SMALLEST_PIVOT_F64, context)? {
            Some(factor) => factor.solve(b, context),
            None => self.minimum_norm(&scale, b, context),
        }
    }

    /// X to about single precision and, if wanted, R with A⁻¹ = R Rᵀ. A must be definite.
    pub fn solve_roughly(
        &self,
        b: ArrayView2<f64>,
        want_root: bool,
        context: &Context,
    ) -> Result<(Array2<f64>, Option<Array2<f32>>)> {
        let scale = self.scale();
        if let Some(factor) = self.factor::<f32>(&scale, SMALLEST_PIVOT_F32, context)? {
            return factor.solve_with_root(b, want_root, context);
        }
        let factor = self.factor::<f64>(&scale, 0.0, context)?;
        let factor = factor.ok_or(crate::Error::Singular { what: "the linear system" })?;
        factor.solve_with_root(b, want_root, context)
    }

    /// 1/√A_ii, or 0 for a row of zeros, whose unknown is then 0.
    fn scale(&self) -> Vec<f64> {
        let of_row = |i: usize| {
            let raw = self.upper[[i, i]];
            let centred = raw - 2.0 * self.left[i] * self.right[i];
            let entry = centred.max(0.0) + self.diagonal[i];
            if entry > (CANCELLED * raw).max(f64::MIN_POSITIVE) {
                entry.sqrt().recip()
            } else {
                0.0
            }
        };
        (0..self.size()).map(of_row).collect()
    }

    fn scaled<T: Real>(&self, scale: &[f64], context: &Context) -> Result<Array2<T>> {
        let mut out = zero_matrix("the factor", self.size(), self.size())?;
        let tasks = ranges(self.size(), 128).zip(out.axis_chunks_iter_mut(Axis(0), 128));
        context.for_each(tasks, |(rows, mut block)| {
            simd::dispatch(
                #[inline(always)]
                || {
                    for (i, target) in rows.zip(block.rows_mut()) {
                        self.scale_row(i, scale, target.into_slice().expect("rows are contiguous"));
                    }
                },
            );
            Ok(())
        })?;
        Ok(out)
    }

    #[inline(always)]
    fn scale_row<T: Real>(&self, i: usize, scale: &[f64], target: &mut [T]) {
        let (own, left, right) = (scale[i], self.left[i], self.right[i]);
        let sources = row_of(self.upper, i)[i..].iter().zip(&scale[i..]);
        let centring = self.left[i..].iter().zip(&self.right[i..]);
        for ((entry, (raw, other)), (l, r)) in target[i..].iter_mut().zip(sources).zip(centring) {
            *entry = T::of((raw - left * r - right * l) * own * other);
        }
        target[i] = T::one();
    }

    fn factor<'s, T: Real>(
        &self,
        scale: &'s [f64],
        smallest_pivot: f64,
        context: &Context,
    ) -> Result<Option<Factor<'s, T>>> {
        let mut upper = self.scaled::<T>(scale, context)?;
        let sound = T::cholesky(upper.view_mut(), context)
            && upper.diag().iter().all(|pivot| pivot.wide().powi(2) > smallest_pivot);
        context.check()?;
        Ok(sound.then_some(Factor { upper, scale }))
    }

    /// Iterative refinement, or `None` if it converges too slowly to trust.
    fn refine(
        &self,
        factor: &Factor<f32>,
        b: ArrayView2<f64>,
        tol: f64,
        context: &Context,
    ) -> Result<Option<Array2<f64>>> {
        let mut x = factor.solve(b, context)?;
        let worth_probing = tol > SINGLE_PRECISION && b.ncols() > 8 * PROBES;
        if worth_probing && self.probed_error(factor, b, &x, context)? <= 0.8 * tol {
            return Ok(Some(x));
        }
        let size = norm(&x);
        let mut last = size;
        for _ in 0..MOST_REFINEMENTS {
            let step = factor.solve(self.residual(b, &x, context).view(), context)?;
            x += &step;
            // Errors shrink geometrically, so the last two steps predict the next.
            let length = norm(&step);
            let rate = length / last;
            if length == 0.0 || (rate < 0.1 && 10.0 * length * rate <= tol * size) {
                return Ok(Some(x));
            }
            if rate.is_nan() || rate >= 0.1 {
                break;
            }
            last = length;
        }
        Ok(None)
    }

    /// The relative error of `x`, from a step of refinement on a few random mixtures of its
    /// columns. That costs far less than a step on all of them.
    fn probed_error(
        &self,
        factor: &Factor<f32>,
        b: ArrayView2<f64>,
        x: &Array2<f64>,
        context: &Context,
    ) -> Result<f64> {
        let mut random = fastrand::Rng::with_seed(0);
        let signs = Array2::from_shape_simple_fn((b.ncols(), PROBES), || {
            if random.bool() { 1.0 } else { -1.0 }
        });
        let mixed = |columns| multiply(columns, signs.view(), context);
        let residual = self.residual(mixed(b.view())?.view(), &mixed(x.view())?, context);
        Ok(norm(&factor.solve(residual.view(), context)?) / (PROBES as f64).sqrt() / norm(x))
    }

    /// B − A X.
    fn residual(&self, b: ArrayView2<f64>, x: &Array2<f64>, context: &Context) -> Array2<f64> {
        let mut out = b.to_owned();
        let subtract = |out: ArrayViewMut2<f64>, a: ArrayView2<f64>, x: ArrayView2<f64>| {
            f64::add_product(out, -1.0, a, x, context);
        };
        for span in ranges(self.size(), 256) {
            let (own, rest) = (s![span.clone(), ..], s![span.end.., ..]);
            let square = mirrored(self.upper.slice(s![span.clone(), span.clone()]));
            let beside = self.upper.slice(s![span.clone(), span.end..]);
            subtract(out.slice_mut(own), square.view(), x.slice(own));
            subtract(out.slice_mut(own), beside, x.slice(rest));
            subtract(out.slice_mut(rest), beside.t(), x.slice(own));
        }
        let (by_left, by_right) = (combine_rows(&self.left, x), combine_rows(&self.right, x));
        for (i, mut row) in out.rows_mut().into_iter().enumerate() {
            let (d, l, r) = (self.diagonal[i], self.left[i], self.right[i]);
            let terms = Zip::from(&mut row).and(x.row(i)).and(&by_left).and(&by_right);
            terms.for_each(|out, x, by_left, by_right| *out += l * by_right + r * by_left - d * x);
        }
        out
    }

    fn minimum_norm(
        &self,
        scale: &[f64],
        b: ArrayView2<f64>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        // The rank is judged after scaling, or features in small units would pass for noise.
        let (values, mut vectors) = linalg::eigen(self.scaled(scale, context)?.view(), context)?;
        context.check()?;
        vectors *= &ArrayView1::from(scale);
        let cut = values[values.len() - 1] * (self.size() as f64 * f64::EPSILON).max(1e-12);
        let nullity = values.partition_point(|&value| value <= cut);
        let (null, range) = vectors.view().split_at(Axis(0), nullity);
        // Unscaled, the two sets of vectors are no longer orthogonal, so project explicitly.
        let mut overlap = multiply(null, null.t(), context)?;
        let singular = nullity > 0 && f64::cholesky(overlap.view_mut(), context);
        let without_null = |mut x: Array2<f64>| -> Result<Array2<f64>> {
            if singular {
                let mut excess = multiply(null, x.view(), context)?;
                f64::cholesky_solve(overlap.view(), excess.view_mut(), context);
                f64::add_product(x.view_mut(), -1.0, null.t(), excess.view(), context);
            }
            Ok(x)
        };
        let mut along = multiply(range, without_null(b.to_owned())?.view(), context)?;
        along /= &ArrayView1::from(&values[nullity..]).insert_axis(Axis(1));
        without_null(multiply(range.t(), along.view(), context)?)
    }
}

impl<T: Real> Factor<'_, T> {
    fn solve(&self, b: ArrayView2<f64>, context: &Context) -> Result<Array2<f64>> {
        let mut work = scale_rows::<f64, T>(b, self.scale)?;
        // Sharing out the columns needs no synchronisation, and lets Ctrl-C in between them.
        let width = b.ncols().div_ceil(context.threads()).clamp(16, 512);
        context.for_each(work.axis_chunks_iter_mut(Axis(1), width), |columns| {
            T::cholesky_solve(self.upper.view(), columns, &context.serial());
            Ok(())
        })?;
        scale_rows(work.view(), self.scale)
    }

    fn solve_with_root(
        &self,
        b: ArrayView2<f64>,
        want_root: bool,
        context: &Context,
    ) -> Result<(Array2<f64>, Option<Array2<f32>>)> {
        let x = self.solve(b, context)?;
        if !want_root {
            return Ok((x, None));
        }
        let size = self.scale.len();
        let mut inverse = zero_matrix::<T>("the inverse factor", size, size)?;
        T::invert_factor(inverse.view_mut(), self.upper.view(), context);
        Ok((x, Some(scale_rows(inverse.view(), self.scale)?)))
    }
}

fn norm(a: &Array2<f64>) -> f64 {
    let values = a.as_slice().expect("the matrix is row-major");
    simd::dot(values, values).sqrt()
}

/// diag(`scale`) `a`, in another precision.
fn scale_rows<T: Real, O: Real>(a: ArrayView2<T>, scale: &[f64]) -> Result<Array2<O>> {
    let mut out = zero_matrix("the solution", a.nrows(), a.ncols())?;
    for ((mut target, source), scale) in out.rows_mut().into_iter().zip(a.rows()).zip(scale) {
        target.zip_mut_with(&source, |target, value| *target = O::of(value.wide() * scale));
    }
    Ok(out)
}

/// The whole of a symmetric matrix, from its upper triangle.
pub fn mirrored(upper: ArrayView2<f64>) -> Array2<f64> {
    let mut whole = upper.as_standard_layout().into_owned();
    for i in 1..upper.nrows() {
        whole.slice_mut(s![i, ..i]).assign(&upper.slice(s![..i, i]));
    }
    whole
}

/// `amounts`ᵀ `rows`.
pub fn combine_rows(amounts: &[f64], rows: &Array2<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(rows.ncols());
    amounts.iter().zip(rows.rows()).for_each(|(&amount, row)| sum.scaled_add(amount, &row));
    sum
}

/// `a b`, in pieces short enough for Ctrl-C.
pub fn multiply(a: ArrayView2<f64>, b: ArrayView2<f64>, context: &Context) -> Result<Array2<f64>> {
    let mut out = zero_matrix("a matrix product", a.nrows(), b.ncols())?;
    let piece = ((1 << 33) / b.len().max(1)).max(256);
    for (a, out) in a.axis_chunks_iter(Axis(0), piece).zip(out.axis_chunks_iter_mut(Axis(0), piece))
    {
        context.check()?;
        f64::add_product(out, 1.0, a, b, context);
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_singular_system_gets_the_minimum_norm_solution() {
        let (a, b) = (array![[1.0, 2.0], [0.0, 4.0]], array![[5.0], [10.0]]);
        let x = System::plain(a.view()).solve(b.view(), 1e-9, &Context::unwatched()).unwrap();
        assert!((x - array![[1.0], [2.0]]).iter().all(|error| error.abs() < 1e-12));
    }

    #[test]
    fn refinement_reaches_double_precision_from_a_single_precision_factor() {
        let (mut random, context) = (fastrand::Rng::with_seed(0), Context::unwatched());
        let data = Array2::from_shape_fn((600, 300), |_| random.f64());
        let (a, truth) = (data.t().dot(&data), data.slice(s![..300, ..3]));
        let (system, b) = (System::plain(a.view()), a.dot(&truth));
        let scale = system.scale();
        let factor = system.factor::<f32>(&scale, SMALLEST_PIVOT_F32, &context).unwrap().unwrap();
        let x = system.refine(&factor, b.view(), 1e-10, &context).unwrap().unwrap();
        assert!((x - truth).iter().all(|error| error.abs() < 1e-9));
    }
}
