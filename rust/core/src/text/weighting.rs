//! Tf-idf for counts that the user made.

use crate::error::check_size;
use crate::{Context, Csr, Real, Result};

/// 1 + ln(count) from 1 up, and the count itself below.
#[inline(always)]
pub fn damped(count: f32) -> f32 {
    if count > 1.0 { 1.0 + count.ln() } else { count }
}

/// The new values of `x`: damped if asked, times each column's scale, over the row's length to
/// the power `length_power`.
pub fn reweigh<T: Real>(
    x: Csr<T>,
    damp: bool,
    scales: &[f32],
    length_power: f64,
    context: &Context,
) -> Result<Vec<f32>> {
    check_size("the column scales", scales.len(), x.n_cols())?;
    let mut values: Vec<f32> = crate::matrix::zeros("the weighted features", x.nnz())?;
    let mut rest = values.as_mut_slice();
    let tasks = crate::context::ranges(x.n_rows(), 4096).map(|rows| {
        let part = x.slice_rows(rows);
        (part, rest.split_off_mut(..part.nnz()).expect("the parts tile the matrix"))
    });
    context.for_each(tasks, |(part, mut rest)| {
        for row in 0..part.n_rows() {
            let own = rest.split_off_mut(..part.row(row).0.len()).expect("the rows tile the part");
            let mut squares = 0.0;
            for (target, (column, value)) in own.iter_mut().zip(part.entries(row)) {
                *target = if damp { damped(value.cast()) } else { value.cast() } * scales[column];
                squares += target.wide() * target.wide();
            }
            if length_power > 0.0 && squares > 1e-60 {
                let scale = squares.powf(-0.5 * length_power) as f32;
                own.iter_mut().for_each(|value| *value *= scale);
            }
        }
        Ok(())
    })?;
    Ok(values)
}
