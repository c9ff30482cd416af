//! From rows of scores to chances.

use ndarray::{Array2, ArrayView2};

use crate::error::check_size;
use crate::matrix::{row_of, values_mut, zero_matrix};
use crate::series::exp_of_negative;
use crate::{Real, Result, simd};

/// By how much the best score of a row leads the second, on average.
pub fn mean_lead<T: Real>(scores: ArrayView2<T>) -> f64 {
    let mut total = 0.0;
    for row in 0..scores.nrows() {
        let (mut best, mut second) = (T::neg_infinity(), T::neg_infinity());
        for &score in row_of(scores, row) {
            let lower = if score < best { score } else { best };
            second = if lower > second { lower } else { second };
            best = if score > best { score } else { best };
        }
        total += (best - second).wide();
    }
    total / scores.nrows() as f64
}

/// The softmax of `sharpness` times each row's scores, among its candidates.
pub fn posterior<T: Real>(
    scores: ArrayView2<T>,
    candidates: ArrayView2<bool>,
    sharpness: f64,
) -> Result<Array2<f32>> {
    check_size("the candidates' rows", candidates.nrows(), scores.nrows())?;
    check_size("the candidates' classes", candidates.ncols(), scores.ncols())?;
    let mut chances = zero_matrix("the chances", scores.nrows(), scores.ncols())?;
    let (sharpness, ones) = (T::of(sharpness), vec![1.0; scores.ncols()]);
    simd::dispatch(
        #[inline(always)]
        || {
            for (row, out) in values_mut(&mut chances).chunks_mut(ones.len().max(1)).enumerate() {
                let pairs = || row_of(scores, row).iter().zip(row_of(candidates, row));
                let best = pairs().fold(T::neg_infinity(), |best, (&score, &allowed)| {
                    if allowed & (score > best) { score } else { best }
                });
                for (out, (&score, &allowed)) in out.iter_mut().zip(pairs()) {
                    let mass = exp_of_negative(((best - score) * sharpness).abs().cast());
                    *out = if allowed { mass } else { 0.0 };
                }
                let scale = simd::dot(out, &ones).max(1.0).recip();
                out.iter_mut().for_each(|out| *out *= scale);
            }
        },
    );
    Ok(chances)
}
