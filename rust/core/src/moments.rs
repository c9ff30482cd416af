//! Weighted sums over rows, in float64. They are all that the taggers need of the data.
//!
//! Threads share out the entries of each result, never the terms of a sum, so sparse results do
//! not depend on the number of threads.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::linalg::Kernels;
use crate::matrix::{row_of, values_mut, zero_matrix, zeros};
use crate::scatter::add_sparse_gram;
use crate::{Context, Csr, Matrix, Real, Result, simd};

/// Above this density a dense product beats scattering pairs of entries.
const DENSE_ENOUGH: f64 = 0.18;
/// Entries in a batch of sparse rows, which is read in random order and so should stay in cache.
const BATCH_ENTRIES: usize = 1 << 19;
const DENSE_BATCH_ROWS: usize = 512;

/// Σ w x and Σ w x² for each column.
pub fn column_sums<T: Real>(
    x: Matrix<T>,
    weights: &[f64],
    context: &Context,
) -> Result<(Vec<f64>, Vec<f64>)> {
    check_size("sample_weight", weights.len(), x.n_rows())?;
    let mut sums: Vec<[f64; 2]> = zeros("the column sums", x.n_cols())?;
    for rows in ranges(x.n_rows(), 4096) {
        context.check()?;
        for row in rows {
            x.visit_row(row, |column, value| {
                let weighted = weights[row] * value.wide();
                sums[column][0] += weighted;
                sums[column][1] += weighted * value.wide();
            });
        }
    }
    Ok(sums.iter().map(|&[sum, squares]| (sum, squares)).unzip())
}

/// The upper triangle of G = Xᵀ diag(w) X.
pub fn gram<T: Real>(x: Matrix<T>, weights: &[f64], context: &Context) -> Result<Array2<f64>> {
    check_size("sample_weight", weights.len(), x.n_rows())?;
    let (n_rows, size) = (x.n_rows(), x.n_cols());
    let mut gram = zero_matrix("the Gram matrix", size, size)?;
    let scatter = (x.size() as f64) < DENSE_ENOUGH * n_rows as f64 * size as f64;
    let batch = if scatter { BATCH_ENTRIES * n_rows / x.size().max(1) } else { DENSE_BATCH_ROWS };
    for rows in ranges(n_rows, batch) {
        context.check()?;
        let (part, weights) = (x.slice_rows(rows.clone()), &weights[rows.clone()]);
        match part {
            Matrix::Sparse(part) if scatter => add_sparse_gram(&mut gram, part, weights, context)?,
            _ => f64::add_gram(gram.view_mut(), scaled_copy(part, weights)?.view(), context),
        }
        context.report(0.7 * rows.end as f64 / n_rows as f64);
    }
    Ok(gram)
}

/// diag(√w) X as a dense matrix. A dense X may have any layout.
fn scaled_copy<T: Real>(x: Matrix<T>, weights: &[f64]) -> Result<Array2<f64>> {
    let mut copy = zero_matrix("a batch of rows", x.n_rows(), x.n_cols())?;
    for (row, mut target) in copy.rows_mut().into_iter().enumerate() {
        let root = weights[row].sqrt();
        match x {
            Matrix::Dense(x) => target.zip_mut_with(&x.row(row), |t, v| *t = root * v.wide()),
            Matrix::Sparse(x) => x.entries(row).for_each(|(c, v)| target[c] = root * v.wide()),
        }
    }
    Ok(copy)
}

/// Pᵀ = Xᵀ diag(w) Y, with one row a feature.
pub fn cross<T: Real>(
    x: Matrix<T>,
    y: Csr<f64>,
    weights: &[f64],
    context: &Context,
) -> Result<Array2<f64>> {
    check_size("Y", y.n_rows(), x.n_rows())?;
    check_size("sample_weight", weights.len(), x.n_rows())?;
    let mut cross = zero_matrix("the feature-tag sums", x.n_cols(), y.n_cols())?;
    let width = x.n_cols().div_ceil(context.threads()).max(1);
    let tasks = ranges(x.n_cols(), width).zip(cross.axis_chunks_iter_mut(Axis(0), width));
    context.for_each(tasks, |(features, mut target)| {
        match x {
            Matrix::Dense(x) => {
                let sums = dense_cross(x, features, y, weights, context)?;
                target.assign(&sums.t());
            }
            Matrix::Sparse(x) => {
                let target = target.into_slice().expect("rows are contiguous");
                for (row, weight) in weights.iter().enumerate() {
                    context.check()?;
                    let (columns, values) = x.row(row);
                    let place_of = |f| columns.partition_point(|&column| (column as usize) < f);
                    let own = place_of(features.start)..place_of(features.end);
                    for (tag, amount) in y.entries(row) {
                        for (&column, value) in
                            columns[own.clone()].iter().zip(&values[own.clone()])
                        {
                            let place = (column as usize - features.start) * y.n_cols() + tag;
                            target[place] += weight * amount * value.wide();
                        }
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(cross)
}

/// Yᵀ diag(w) X for some features: with one row a tag, the inner loop vectorises.
fn dense_cross<T: Real>(
    x: ArrayView2<T>,
    features: Range<usize>,
    y: Csr<f64>,
    weights: &[f64],
    context: &Context,
) -> Result<Array2<f64>> {
    let width = features.len();
    let mut sums = zero_matrix("the feature-tag sums", y.n_cols(), width)?;
    let flat = values_mut(&mut sums);
    simd::dispatch(
        #[inline(always)]
        || {
            for (row, weight) in weights.iter().enumerate() {
                context.check()?;
                let values = &row_of(x, row)[features.clone()];
                for (tag, amount) in y.entries(row) {
                    for (sum, value) in flat[tag * width..].iter_mut().zip(values) {
                        *sum += weight * amount * value.wide();
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn sparse_and_dense_rows_give_the_sums_worked_by_hand() {
        let context = Context::unwatched();
        let mut dense = Array2::zeros((2, 20));
        dense.slice_mut(ndarray::s![.., ..2]).assign(&array![[1.0, 2.0], [0.0, 3.0]]);
        let sparse = Csr::new(20, &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0]).unwrap();
        let y = Csr::new(1, &[0, 0, 1], &[0], &[1.0]).unwrap();
        for x in [Matrix::Dense(dense.view()), Matrix::Sparse(sparse)] {
            let gram = gram(x, &[1.0, 4.0], &context).unwrap();
            assert_eq!([gram[[0, 0]], gram[[0, 1]], gram[[1, 1]]], [1.0, 2.0, 40.0]);
            assert_eq!(cross(x, y, &[1.0, 4.0], &context).unwrap()[[1, 0]], 12.0);
            let (sums, squares) = column_sums(x, &[1.0, 4.0], &context).unwrap();
            assert_eq!((sums[1], squares[1]), (14.0, 40.0));
        }
    }
}
