//! Nyström features for the kernel exp(−d²/s), and the scores of new rows.
//!
//! A row's kernel values at m landmarks are centred, and whitened with the Cholesky factor of the
//! landmarks' own kernel matrix. That differs from its inverse square root only by a rotation,
//! which a ridge penalty cannot see. The cost is rows × m × (features + m), in f32.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use crate::context::ranges;
use crate::error::check_size;
use crate::kernel::{Anchors, Spread, Sums};
use crate::linalg::Kernels;
use crate::matrix::zero_matrix;
use crate::simd::{add_scaled, dispatch, dot};
use crate::{Context, Error, Matrix, Real, Result};

const BLOCK: usize = 192;
/// The whitening matrix is triangular, so it is applied in panels that skip its zeros.
const PANEL: usize = 96;
/// Added to the landmarks' kernel matrix: the first with which it can be factored.
const RIDGES: [f32; 4] = [1e-4, 1e-3, 1e-2, 1.0];

/// `features = (kernel values − mean) · whitening`, with a mean squared row norm of 1.
pub struct FeatureMap {
    pub mean: Vec<f64>,
    pub whitening: Array2<f32>,
    /// s
    pub bandwidth: f64,
}

/// Fills `features`, rows × landmarks. `landmarks` are rows of `x`. With no bandwidth, s is half
/// the mean squared distance between rows.
pub fn nystrom<X: Real>(
    x: Matrix<X>,
    row_weights: &[f64],
    landmarks: &[usize],
    bandwidth: Option<f64>,
    features: &mut [f32],
    context: &Context,
) -> Result<FeatureMap> {
    let (n_rows, size) = (x.n_rows(), landmarks.len());
    check_size("the row weights", row_weights.len(), n_rows)?;
    check_size("the kernel features", features.len(), n_rows.saturating_mul(size))?;
    if size == 0 || landmarks.iter().any(|&row| row >= n_rows) {
        let requirement = "at least 1, and all of them rows of X";
        return Err(Error::Value { what: "the landmark count", value: size as f64, requirement });
    }
    let spread = Spread::of(x, |row| row_weights[row])?;
    let bandwidth = bandwidth.unwrap_or(spread.unit());
    let blocks = [spread.block(x, bandwidth)];
    // f32 is too coarse for rows that are not centred, or for the distances of a narrow kernel.
    if matches!(x, Matrix::Dense(_)) && bandwidth > 0.1 * spread.variance {
        let anchors = Anchors::<f32>::new(&blocks, landmarks, Sums::Regrouped)?;
        kernel_values(x, &anchors, features, context)?;
    } else {
        let anchors = Anchors::<f64>::new(&blocks, landmarks, Sums::Regrouped)?;
        kernel_values(x, &anchors, features, context)?;
    }
    let mut whitening = whitening(features, landmarks)?;

    let total: f64 = row_weights.iter().sum();
    let mut mean = vec![0.0; size];
    dispatch(
        #[inline(always)]
        || {
            for (row, &weight) in features.chunks(size).zip(row_weights) {
                mean.iter_mut().zip(row).for_each(|(mean, v)| *mean += weight / total * v.wide());
            }
        },
    );
    let center: Vec<f32> = mean.iter().map(|&mean| mean as f32).collect();
    let tasks = features.chunks_mut(BLOCK * size).zip(row_weights.chunks(BLOCK));
    let squares = context.map(tasks, |(block, weights)| {
        whiten(block, &center, whitening.view());
        let rows = block.chunks(size).zip(weights);
        Ok(dispatch(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for (row, weight) in rows {
                    total += weight * dot(row, row).wide();
                }
                total
            },
        ))
    })?;
    let mean_square = squares.iter().sum::<f64>() / total;
    // Equal rows leave only rounding errors, which must not be blown up into features.
    let scale = if mean_square > 1e-9 { mean_square.sqrt().recip() as f32 } else { 0.0 };
    features.iter_mut().for_each(|value| *value *= scale);
    whitening *= scale;
    Ok(FeatureMap { mean, whitening, bandwidth })
}

fn distances_of<X: Real, W: Real>(
    x: Matrix<X>,
    rows: Range<usize>,
    anchors: &Anchors<W>,
    context: &Context,
) -> Result<Array2<W>> {
    let mut distances = zero_matrix("the kernel values", rows.len(), anchors.count())?;
    let pieces = anchors.prepare(&[x], &Vec::from_iter(rows))?;
    anchors.measure(&pieces, 0..anchors.count(), distances.view_mut(), &context.serial())?;
    Ok(distances)
}

fn kernel_values<X: Real, W: Real>(
    x: Matrix<X>,
    anchors: &Anchors<W>,
    out: &mut [f32],
    context: &Context,
) -> Result<()> {
    let tasks = ranges(x.n_rows(), BLOCK).zip(out.chunks_mut(BLOCK * anchors.count()));
    context.for_each(tasks, |(rows, out)| {
        let (distances, _) = distances_of(x, rows, anchors, context)?.into_raw_vec_and_offset();
        dispatch(
            #[inline(always)]
            || out.iter_mut().zip(&distances).for_each(|(out, d)| *out = decay(d.cast())),
        );
        Ok(())
    })
}

/// e⁻ᵗ to f32's precision, in a form that vectorises. It stops falling at t = 30.
#[inline(always)]
fn decay(t: f32) -> f32 {
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let t = if t < 30.0 { -t.max(0.0) } else { -30.0 };
    let shifted = t * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = t - twos * LN_2_HIGH - twos * LN_2_LOW;
    let mut series = 1.0 / 5040.0;
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * rest + 1.0 / factorial;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// U⁻¹, where UᵀU is the landmarks' kernel matrix with a ridge.
fn whitening(kernel: &[f32], landmarks: &[usize]) -> Result<Array2<f32>> {
    // One thread, because the rounding of a parallel factorisation depends on the thread count.
    let (size, serial) = (landmarks.len(), Context::unwatched());
    let mut factor = zero_matrix("the landmarks' kernel matrix", size, size)?;
    for ridge in RIDGES {
        for (at, &row) in landmarks.iter().enumerate() {
            factor.row_mut(at).assign(&ndarray::aview1(&kernel[row * size..][..size]));
            factor[[at, at]] = 1.0 + ridge;
        }
        if f32::cholesky(factor.view_mut(), &serial) {
            let mut inverse = zero_matrix("the landmarks' kernel matrix", size, size)?;
            f32::invert_factor(inverse.view_mut(), factor.view(), &serial);
            return Ok(inverse);
        }
    }
    let requirement = "larger, for data of this size";
    Err(Error::Value { what: "the bandwidth's share of the spread", value: 0.0, requirement })
}

fn whiten(block: &mut [f32], center: &[f32], whitening: ArrayView2<f32>) {
    let shape = (block.len() / center.len(), center.len());
    let mut centred = block.to_vec();
    centred.chunks_mut(shape.1).for_each(|row| add_scaled(row, -1.0, center));
    block.fill(0.0);
    let centred = ArrayView2::from_shape(shape, &centred).expect("whole rows");
    let mut out = ArrayViewMut2::from_shape(shape, block).expect("whole rows");
    for start in (0..shape.1).step_by(PANEL) {
        let end = shape.1.min(start + PANEL);
        let (left, right) = (centred.slice_axis(Axis(1), (..end).into()), s![..end, start..end]);
        let panel = out.slice_axis_mut(Axis(1), (start..end).into());
        f32::add_product(panel, 1.0, left, whitening.slice(right), &Context::unwatched());
    }
}

/// Σⱼ exp(−|x − landmarkⱼ|² / s) · coefficientsⱼ for each row x, in f64.
pub fn kernel_scores<X: Real>(
    x: Matrix<X>,
    landmarks: Matrix<f64>,
    bandwidth: f64,
    coefficients: ArrayView2<f64>,
    context: &Context,
) -> Result<Array2<f64>> {
    let size = landmarks.n_rows();
    check_size("a row of X", x.n_cols(), landmarks.n_cols())?;
    check_size("the kernel coefficients", coefficients.nrows(), size.max(1))?;
    check_size("the landmarks", size, size.max(1))?;
    let spread = match landmarks {
        Matrix::Dense(_) => Spread::of(landmarks, |_| 1.0)?,
        Matrix::Sparse(_) => Spread { center: Vec::new(), variance: 0.0 },
    };
    let blocks = [spread.block(landmarks, bandwidth)];
    let anchors = Anchors::<f64>::new(&blocks, &Vec::from_iter(0..size), Sums::InOrder)?;
    let mut scores = zero_matrix("the scores", x.n_rows(), coefficients.ncols())?;
    let tasks = ranges(x.n_rows(), BLOCK).zip(scores.axis_chunks_iter_mut(Axis(0), BLOCK));
    context.for_each(tasks, |(rows, scores)| {
        let mut kernel = distances_of(x, rows, &anchors, context)?;
        // NaN comes from a distance that overflowed, and so means far away.
        kernel.mapv_inplace(|d| if d < 700.0 { (-d.max(0.0)).exp() } else { 0.0 });
        f64::add_product(scores, 1.0, kernel.view(), coefficients, &context.serial());
        Ok(())
    })?;
    Ok(scores)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decay_matches_the_exponential() {
        for t in (0..3000).map(|step| step as f32 * 0.01) {
            assert!((decay(t) / (-t).exp() - 1.0).abs() < 4e-7, "at {t}");
        }
    }
}
