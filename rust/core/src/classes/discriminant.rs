//! A linear discriminant on one block: each class is a Gaussian, and all share a covariance.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::error::check_size;
use crate::kernel::Form::{Full, Upper};
use crate::kernel::{add_product, definite_root, product, solve_with_root};
use crate::matrix::{row_of, zero_matrix};
use crate::product::Product;
use crate::{Context, Matrix, Result, simd};

/// What a dense block needs for a covariance other than I.
#[derive(Clone, Copy)]
pub struct Covariance<'a> {
    /// XᵀX over all the rows.
    pub squares: ArrayView2<'a, f64>,
    /// The share of the way toward a multiple of I.
    pub shrinkage: f64,
}

pub struct Discriminant {
    /// Features × classes.
    pub weights: Array2<f32>,
    pub intercept: Vec<f64>,
    /// Of the rows themselves, without the intercept.
    pub scores: Array2<f32>,
}

/// `masses` is rows × classes, and a row of it sums to 1, or to 0 if the row must not count. The
/// result is scaled by `share`. A class with no row has no centre, and scores 0.
pub fn discriminant(
    x: Matrix<f32>,
    masses: ArrayView2<f32>,
    covariance: Option<Covariance>,
    share: f32,
    context: &Context,
) -> Result<Discriminant> {
    check_size("the masses", masses.nrows(), x.n_rows())?;
    let mut totals = Array1::from_elem(masses.ncols(), 1e-6);
    masses.rows().into_iter().for_each(|row| totals.zip_mut_with(&row, |t, &m| *t += f64::from(m)));
    let per_mass = totals.mapv(|total| total.recip() as f32);
    let centres = sums_by_class(x, masses, context)? * &per_mass;
    let weights = match (x, covariance) {
        (Matrix::Dense(x), Some(covariance)) => {
            whitened(x, masses, (centres.view(), &totals), covariance, context)? * share
        }
        _ => &centres * share,
    };
    let mut intercept = vec![0.0; masses.ncols()];
    for (weights, centres) in weights.rows().into_iter().zip(centres.rows()) {
        for (intercept, (&w, &c)) in intercept.iter_mut().zip(weights.iter().zip(centres)) {
            *intercept -= f64::from(w) * f64::from(c) / 2.0;
        }
    }
    let scores = match x {
        Matrix::Dense(x) => product(1.0, (x.view(), Full), (weights.view(), Full), context)?,
        Matrix::Sparse(sparse) => {
            let none = vec![0.0; masses.ncols()];
            let scorer = Product::new(x.reborrow(), weights.view(), &none, context)?;
            // Among rare words, a row's own would hold it to whichever class it began in.
            scorer.to_matrix(context, |row, scores| {
                let square = share * simd::dot(sparse.row(row).1, sparse.row(row).1);
                let pulls = row_of(masses, row).iter().zip(&per_mass);
                scores.iter_mut().zip(pulls).for_each(|(score, (m, p))| *score -= square * m * p);
            })?
        }
    };
    Ok(Discriminant { weights, intercept, scores })
}

fn sums_by_class(
    x: Matrix<f32>,
    masses: ArrayView2<f32>,
    context: &Context,
) -> Result<Array2<f32>> {
    if let Matrix::Dense(x) = x {
        return product(1.0, (x.t(), Full), (masses.view(), Full), context);
    }
    let mut sums = zero_matrix("the classes' centres", x.n_cols(), masses.ncols())?;
    for row in 0..x.n_rows() {
        context.check()?;
        simd::dispatch(
            #[inline(always)]
            || {
                x.visit_row(
                    row,
                    #[inline(always)]
                    |feature, value| {
                        let sums = sums.row_mut(feature).into_slice().expect("rows are contiguous");
                        simd::add_scaled(sums, value, row_of(masses, row));
                    },
                )
            },
        );
    }
    Ok(sums)
}

/// The centres, times the inverse of the covariance within the classes.
fn whitened(
    x: ArrayView2<f32>,
    masses: ArrayView2<f32>,
    (centres, totals): (ArrayView2<f32>, &Array1<f64>),
    Covariance { squares, shrinkage }: Covariance,
    context: &Context,
) -> Result<Array2<f32>> {
    let size = x.ncols();
    check_size("the squares", squares.nrows(), size)?;
    let is_absent = |&row: &usize| row_of(masses, row).iter().all(|&mass| mass == 0.0);
    let absent = Vec::from_iter((0..x.nrows()).filter(is_absent));
    let (absent, wide) = (x.select(Axis(0), &absent).mapv(f64::from), centres.mapv(f64::from));
    let (mut within, weighted) = (squares.to_owned(), &wide * totals);
    for (left, right) in [(absent.t(), absent.view()), (weighted.view(), wide.t())] {
        add_product((within.view_mut(), Upper), -1.0, (left, Full), (right, Full), context)?;
    }
    let variance = within.diag().sum() / size as f64;
    // Where each class is one row, the variance within them is rounding error.
    if variance <= 1e-4 * wide.iter().map(|c| c * c).sum::<f64>() / size as f64 {
        return Ok(centres.to_owned());
    }
    for ((row, column), entry) in within.indexed_iter_mut() {
        let scaled = *entry * (1.0 - shrinkage) / variance + shrinkage * f64::from(row == column);
        *entry = if row <= column { scaled } else { 0.0 };
    }
    let root = definite_root(within, context, |_| ())?;
    Ok(solve_with_root(root.view(), wide.view(), context)?.mapv(|weight| weight as f32))
}
