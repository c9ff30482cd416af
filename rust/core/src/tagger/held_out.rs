//! Scores for rows that a model has not seen.

use ndarray::Array2;

use crate::context::ranges;
use crate::error::check_size;
use crate::product::Product;
use crate::{Context, Csr, Matrix, Real, Result};

/// Exact scores with each row and its duplicates left out: z = (fit − ℓ Σ w y) / (1 − ℓ Σ w).
///
/// ℓ is the row's leverage for a unit of weight, and the sums run over the rows left out.
pub fn leave_one_out(
    fitted: &Product<f32, f32>,
    leverage: &[f64],
    left_weights: &[f64],
    left_tags: Csr<f64>,
    context: &Context,
) -> Result<Array2<f32>> {
    for found in [leverage.len(), left_weights.len(), left_tags.n_rows()] {
        check_size("the rows left out", found, fitted.n_rows())?;
    }
    check_size("the tags left out", left_tags.n_cols(), fitted.n_outputs())?;
    fitted.to_matrix(context, |row, scores| {
        left_tags.entries(row).for_each(|(tag, sum)| scores[tag] -= (leverage[row] * sum) as f32);
        let scale = (1.0 - leverage[row] * left_weights[row]).max(1e-4).recip() as f32;
        scores.iter_mut().for_each(|score| *score *= scale);
    })
}

/// Equal for rows with equal values, and almost surely different otherwise. Saved models hold
/// these values, so the mixing (SplitMix64's) must never change.
pub fn row_hashes<T: Real>(x: Matrix<T>, context: &Context) -> Result<Vec<u64>> {
    let mix = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    let hash_of = |row| {
        let mut hash = 0_u64;
        x.visit_row(row, |column, value| {
            if !value.is_zero() {
                let bits =
                    if value.wide().is_nan() { u32::MAX } else { (value.wide() as f32).to_bits() };
                hash = hash.wrapping_add(mix((column as u64) << 32 | u64::from(bits)));
            }
        });
        hash
    };
    let parts =
        context.map(ranges(x.n_rows(), 4096), |rows| Ok(rows.map(hash_of).collect::<Vec<_>>()));
    Ok(parts?.concat())
}
