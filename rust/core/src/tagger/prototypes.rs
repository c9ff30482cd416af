//! Each tag's prototype: the unit vector from the mean of all rows to the mean of its own.
//!
//! This is the limit of endless noise, at a length that does not fall with the tag's rarity.

use crate::matrix::values_mut;
use crate::rmcv::Linear;
use crate::{Context, Csr, Matrix, Result, moments, simd};

/// The model that scores (x − mean) · prototype.
pub fn fit(x: Matrix<f32>, y: Csr<f64>, weights: &[f64], context: &Context) -> Result<Linear<f32>> {
    let n_tags = y.n_cols();
    let mut directions = moments::cross::<_, f32>(x, y, weights, context)?;
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let (sums, _) = moments::column_sums(x, weights, context)?;
    let (tag_sums, _) = moments::column_sums(Matrix::Sparse(y), weights, context)?;
    let counts: Vec<f32> = tag_sums.iter().map(|&sum| sum as f32).collect();
    let (mut squares, mut intercept) = (vec![0.0_f32; n_tags], vec![0.0; n_tags]);
    simd::dispatch(
        #[inline(always)]
        || {
            for (row, sum) in values_mut(&mut directions).chunks_mut(n_tags.max(1)).zip(&sums) {
                let mean = (sum / total) as f32;
                simd::add_scaled(row, -mean, &counts);
                simd::add_scaled(&mut intercept, -mean, row);
                squares.iter_mut().zip(row).for_each(|(square, value)| *square += *value * *value);
            }
            // A tag on every row has only rounding error for a direction.
            let scale_of = |(square, count): (&f32, &f32)| {
                if square.sqrt() > 1e-3 * count { square.sqrt().recip() } else { 0.0 }
            };
            let scales: Vec<f32> = squares.iter().zip(&counts).map(scale_of).collect();
            let rows = values_mut(&mut directions).chunks_mut(n_tags.max(1));
            for row in rows.chain([intercept.as_mut_slice()]) {
                row.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
            }
        },
    );
    Ok(Linear { weights: directions, intercept })
}
