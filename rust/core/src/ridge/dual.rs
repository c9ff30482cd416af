//! Solves (X̃ X̃ᵀ + I) A = Ỹ, with X̃ = diag(√w) X diag(v)^(−½) and Ỹ = diag(√w) Y.
//!
//! An intercept projects u = √w out of both sides. The matrix is rows × rows, so this takes about
//! rows³/3 + 2 rows² tags operations, whatever the number of features. With v = 0 throughout, it
//! drops the I and finds the minimum-norm least-squares fit.

use ndarray::{Array2, ArrayView1};

use super::{Linear, Problem};
use crate::matrix::{row_of, zero_matrix};
use crate::product::Product;
use crate::symmetric::{System, combine_rows};
use crate::{Context, Matrix, Real, Result, moments, simd};

/// How exactly to solve.
#[derive(Clone, Copy)]
pub enum Precision {
    Within(f64),
    /// Single precision, with each row's leverage for a unit of weight.
    Rough {
        leverage: bool,
    },
}

pub fn solve<T: Real>(
    problem: Problem<T>,
    precision: Precision,
    context: &Context,
) -> Result<(Linear<f64>, Option<Vec<f64>>)> {
    problem.check()?;
    let Problem { x, y, weights, variance, fit_intercept } = problem;
    let noiseless = variance.iter().all(|&v| v == 0.0);
    let of_variance = |&v: &f64| if v > 0.0 { v.recip() } else { f64::from(u8::from(noiseless)) };
    let spread: Vec<f64> = variance.iter().map(of_variance).collect();
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    let centring = if fit_intercept { weights.iter().sum::<f64>().recip() } else { 0.0 };

    let transposed;
    let columns = match x {
        Matrix::Dense(x) => Matrix::Dense(x.reversed_axes()),
        Matrix::Sparse(x) => {
            transposed = x.transpose()?;
            Matrix::Sparse(transposed.view())
        }
    };
    let mut kernel = moments::gram(columns, &spread, context)?;
    for (mut row, &root) in kernel.rows_mut().into_iter().zip(&roots) {
        row.zip_mut_with(&ArrayView1::from(&roots), |entry, other| *entry *= root * other);
    }
    let system = centred(&kernel, &roots, centring, if noiseless { 0.0 } else { 1.0 });

    let tag_sums = moments::column_sums(Matrix::Sparse(y), weights, context)?.0;
    let mut targets = zero_matrix("the tags", y.n_rows(), y.n_cols())?;
    for (i, mut row) in targets.rows_mut().into_iter().enumerate() {
        row.scaled_add(-roots[i] * centring, &ArrayView1::from(&tag_sums));
        y.entries(i).for_each(|(tag, amount)| row[tag] += roots[i] * amount);
    }
    let (mut duals, root) = match precision {
        Precision::Within(tol) => (system.solve(targets.view(), tol, context)?, None),
        Precision::Rough { leverage } => system.solve_roughly(targets.view(), leverage, context)?,
    };

    let drift = combine_rows(&roots, &duals);
    for (mut row, &root) in duals.rows_mut().into_iter().zip(&roots) {
        row.scaled_add(-root * centring, &drift);
        row *= root;
    }
    let none = vec![0.0; y.n_cols()];
    let coefficients = Product::new(columns.reborrow(), duals.view(), &none, context)?
        .to_matrix(context, |feature, row| row.iter_mut().for_each(|w| *w *= spread[feature]))?;
    let explained = combine_rows(&moments::column_sums(x, weights, context)?.0, &coefficients);
    let intercept = tag_sums.iter().zip(explained).map(|(y, x)| (y - x) * centring).collect();
    let leverage = root.map(|root| unit_leverage(&root, weights, centring));
    Ok((Linear { weights: coefficients, intercept }, leverage))
}

/// H K H + ridge · I, where H = I − centring · u uᵀ.
fn centred<'a>(kernel: &'a Array2<f64>, u: &[f64], centring: f64, ridge: f64) -> System<'a> {
    let mut image = vec![0.0; u.len()];
    for i in 0..u.len() {
        let row = &row_of(kernel.view(), i)[i..];
        image[i] += simd::dot(row, &u[i..]);
        simd::add_scaled(&mut image[i + 1..], u[i], &row[1..]);
    }
    let along = 0.5 * centring * simd::dot(u, &image);
    let right = image.iter().zip(u).map(|(image, u)| centring * (image - along * u)).collect();
    System { upper: kernel.view(), diagonal: vec![ridge; u.len()], left: u.to_vec(), right }
}

/// hᵢ/wᵢ, from 1 − hᵢ = (R Rᵀ)ᵢᵢ − wᵢ/Σw.
fn unit_leverage(root: &Array2<f32>, weights: &[f64], centring: f64) -> Vec<f64> {
    let of_row = |(i, &weight): (usize, &f64)| {
        let row = &row_of(root.view(), i)[i..];
        if weight > 0.0 { (1.0 - simd::dot(row, row).wide()) / weight + centring } else { 0.0 }
    };
    weights.iter().enumerate().map(of_row).collect()
}
