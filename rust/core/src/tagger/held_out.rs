//! Scores for rows that a model has not seen.

use ndarray::Array2;

use crate::context::ranges;
use crate::error::check_size;
use crate::product::Product;
use crate::{Context, Csr, CsrBuf, Error, Matrix, Real, Result};

/// The training rows. Those past the end of `copies` are never left out.
pub struct Training<'a> {
    pub y: Csr<'a, f64>,
    pub weights: &'a [f64],
    /// A number for each row, equal for duplicates.
    pub copies: &'a [i64],
}

/// Exact scores with each row and its duplicates left out: z = (fit − ℓ Σ w y) / (1 − ℓ Σ w).
///
/// ℓ is the row's leverage for a unit of weight, and the sums run over the rows left out. Given
/// the tags' base `rates` among all the rows, the scores are moved back to those.
pub fn leave_one_out(
    fitted: &Product<f32, f32>,
    rows: &[usize],
    leverage: &[f64],
    Training { y, weights, copies }: Training,
    rates: Option<&[f32]>,
    context: &Context,
) -> Result<Array2<f32>> {
    for found in [leverage.len(), rows.len()] {
        check_size("the rows left out", found, fitted.n_rows())?;
    }
    check_size("the tags", y.n_cols(), fitted.n_outputs())?;
    check_size("the weights", weights.len(), y.n_rows())?;
    if copies.len() > weights.len() || rows.iter().any(|&row| row >= copies.len()) {
        return Err(Error::Structure("a row to leave out is out of range".into()));
    }
    // For each set of duplicates, Σ w and the entries of Σ w y.
    let (mut order, mut set_of) = (Vec::from_iter(0..copies.len()), vec![0; copies.len()]);
    order.sort_by_key(|&row| copies[row]);
    let (mut set_weights, mut sums) = (Vec::new(), CsrBuf::new(y.n_cols()));
    let mut entries = Vec::new();
    for set in order.chunk_by(|&a, &b| copies[a] == copies[b]) {
        entries.clear();
        for &row in set {
            set_of[row] = set_weights.len();
            entries.extend(y.entries(row).map(|(tag, value)| (tag, weights[row] * value)));
        }
        entries.sort_by_key(|entry| entry.0);
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            sums.push(run[0].0, run.iter().map(|entry| entry.1).sum::<f64>());
        }
        sums.end_row();
        set_weights.push(set.iter().map(|&row| weights[row]).sum::<f64>());
    }
    let (sums, total) = (sums.view(), weights.iter().sum::<f64>());
    fitted.to_matrix(context, |at, scores| {
        let set = set_of[rows[at]];
        sums.entries(set).for_each(|(tag, sum)| scores[tag] -= (leverage[at] * sum) as f32);
        let scale = (1.0 - leverage[at] * set_weights[set]).max(1e-4).recip() as f32;
        scores.iter_mut().for_each(|score| *score *= scale);
        if let Some(rates) = rates {
            let others = (total - set_weights[set]) as f32;
            let share = (set_weights[set] / f64::from(others)) as f32;
            sums.entries(set).for_each(|(tag, sum)| scores[tag] += sum as f32 / others);
            scores.iter_mut().zip(rates).for_each(|(score, rate)| *score -= rate * share);
        }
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
