//! Puts dense columns of numbers on one scale. NaN is a missing value.
//!
//! Rows are read in f64, which centring needs when values are far from zero.

use ndarray::{Array2, ArrayView2};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, values_mut, zero_matrix, zeros};
use crate::{Context, Matrix, Real, Result, simd};

const BATCH_VALUES: usize = 1 << 17;

fn inverse(size: f64) -> f64 {
    if size > 1e-30 { size.recip() } else { 0.0 }
}

#[inline(always)]
fn load<T: Real>(x: Matrix<T>, row: usize, unit_rows: bool, values: &mut [f64]) {
    x.copy_row(row, values);
    if unit_rows {
        let square: f64 = values.iter().filter(|value| !value.is_nan()).map(|v| v * v).sum();
        let scale = inverse(square.sqrt());
        values.iter_mut().for_each(|value| *value *= scale);
    }
}

/// Each column's mean and standard deviation. With `unit_rows`, rows first get the length 1.
pub fn centre_and_spreads<T: Real>(
    x: Matrix<T>,
    unit_rows: bool,
    context: &Context,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let column = || zeros::<f64>("the columns' means", x.n_cols());
    // Each column's mean of its distances from `origin`, or of their squares.
    let mean_of = |origin: &[f64], squared: bool| -> Result<Vec<f64>> {
        let (mut values, mut counts, mut sums) = (column()?, column()?, column()?);
        for row in 0..x.n_rows() {
            context.check()?;
            simd::dispatch(
                #[inline(always)]
                || {
                    load(x, row, unit_rows, &mut values);
                    let totals = sums.iter_mut().zip(&mut counts);
                    for ((sum, count), (value, origin)) in totals.zip(values.iter().zip(origin)) {
                        let term = if squared { (value - origin).powi(2) } else { value - origin };
                        *sum += if value.is_nan() { 0.0 } else { term };
                        *count += f64::from(!value.is_nan());
                    }
                },
            );
        }
        Ok(sums.iter().zip(counts).map(|(sum, count)| sum * inverse(count)).collect())
    };
    let centre = mean_of(&column()?, false)?;
    let spreads = mean_of(&centre, true)?.into_iter().map(f64::sqrt).collect();
    Ok((centre, spreads))
}

/// Calls `finish(a row, its result)` for each row, in parallel.
fn map_rows<T: Real>(
    x: Matrix<T>,
    unit_rows: bool,
    context: &Context,
    finish: impl Fn(&[f64], &mut [f32]) + Sync,
) -> Result<Array2<f32>> {
    let mut result = zero_matrix("the rescaled features", x.n_rows(), x.n_cols())?;
    let width = x.n_cols().max(1);
    let batch = BATCH_VALUES.div_ceil(width);
    let tasks = ranges(x.n_rows(), batch).zip(values_mut(&mut result).chunks_mut(batch * width));
    context.for_each(tasks, |(rows, out)| {
        let mut values = zeros("the rescaled features", width)?;
        simd::dispatch(
            #[inline(always)]
            || {
                for (row, out) in rows.zip(out.chunks_mut(width)) {
                    load(x, row, unit_rows, &mut values);
                    finish(&values, out);
                }
            },
        );
        Ok(())
    })?;
    Ok(result)
}

/// (x − centre) · scales, with 0 for a missing value.
pub fn rescale<T: Real>(
    x: Matrix<T>,
    unit_rows: bool,
    (centre, scales): (&[f64], &[f32]),
    context: &Context,
) -> Result<Array2<f32>> {
    check_size("the centre", centre.len(), x.n_cols())?;
    check_size("the scales", scales.len(), x.n_cols())?;
    map_rows(
        x,
        unit_rows,
        context,
        #[inline(always)]
        |values, out| {
            for ((out, value), (centre, &scale)) in
                out.iter_mut().zip(values).zip(centre.iter().zip(scales))
            {
                let scaled = (value - centre) * f64::from(scale);
                *out = if scaled.is_nan() { 0.0 } else { scaled as f32 };
            }
        },
    )
}

/// Columns × `n_levels`: each column's values at even steps from its least to its greatest.
pub fn quantiles<T: Real>(
    x: ArrayView2<T>,
    n_levels: usize,
    context: &Context,
) -> Result<Array2<f64>> {
    let mut quantiles = zero_matrix("the quantiles", x.ncols(), n_levels)?;
    context.for_each(x.columns().into_iter().zip(quantiles.rows_mut()), |(column, mut out)| {
        let mut values: Vec<f64> =
            column.iter().map(|v| v.wide()).filter(|v| !v.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        let step = values.len().saturating_sub(1) as f64 / (n_levels - 1).max(1) as f64;
        for (level, out) in out.iter_mut().enumerate() {
            *out = *values.get((level as f64 * step).round_ties_even() as usize).unwrap_or(&0.0);
        }
        Ok(())
    })?;
    Ok(quantiles)
}

/// Each value's place among its column's `quantiles`, from −½ to ½, and 0 for a missing value.
/// Equal quantiles share the mean of their places.
pub fn ranks<T: Real>(
    x: Matrix<T>,
    quantiles: ArrayView2<f64>,
    context: &Context,
) -> Result<Array2<f32>> {
    check_size("the quantiles", quantiles.nrows(), x.n_cols())?;
    check_size("a column's quantiles", quantiles.ncols(), quantiles.ncols().max(2))?;
    let knots_of = |column| {
        let (mut knots, mut first) = (Vec::new(), 0);
        for run in row_of(quantiles, column).chunk_by(|a, b| a == b) {
            let middle = first as f64 + (run.len() - 1) as f64 / 2.0;
            knots.push((run[0], middle / (quantiles.ncols() - 1) as f64 - 0.5));
            first += run.len();
        }
        knots
    };
    let knots: Vec<Vec<(f64, f64)>> = (0..x.n_cols()).map(knots_of).collect();
    map_rows(x, false, context, |values, out| {
        for ((out, &value), knots) in out.iter_mut().zip(values).zip(&knots) {
            let above = knots.partition_point(|knot| knot.0 <= value);
            let (low, high) = (knots[above.saturating_sub(1)], knots[above.min(knots.len() - 1)]);
            let slope = if high.0 > low.0 { (high.1 - low.1) / (high.0 - low.0) } else { 0.0 };
            *out = if value.is_nan() { 0.0 } else { (low.1 + slope * (value - low.0)) as f32 };
        }
    })
}
