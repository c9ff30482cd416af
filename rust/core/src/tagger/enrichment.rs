//! RMCV's enrichment B of the tags, for a γ so large that their co-occurrence alone decides it.

use ndarray::{ArrayViewMut2, Axis};

use crate::error::check_size;
use crate::linalg::Kernels;
use crate::matrix::{Lanes, row_of, values_mut, zero_matrix};
use crate::{Context, Csr, CsrBuf, Error, Matrix, Result, moments, simd};

/// Rows that are turned into lanes together, so that each entry of B scales whole vectors.
const TILE: usize = 32;
const BATCH_ROWS: usize = 8 * TILE;

/// Most pairs of tags say next to nothing of each other, and without them B is quick to apply.
const NEGLIGIBLE: f32 = 0.003;

/// With S = Yᵀ diag(w) Y and its diagonal D, B = S ((1 − p) S + p D)⁻¹ = (I − p D (…)⁻¹) / (1 − p).
///
/// Scaled to a unit diagonal, the matrix has no eigenvalue under the dropout p, so f32 is enough.
pub fn fit(y: Csr<f64>, weights: &[f64], dropout: f32, context: &Context) -> Result<CsrBuf<f32>> {
    let (together, size) = (moments::gram(Matrix::Sparse(y), weights, context)?, y.n_cols());
    let length = |&square: &f64| if square > 0.0 { square.sqrt() as f32 } else { 1.0 };
    let lengths: Vec<f32> = together.diag().iter().map(length).collect();
    let mut factor = zero_matrix::<f32>("the enrichment", size, size)?;
    for (i, row) in values_mut(&mut factor).chunks_mut(size.max(1)).enumerate() {
        let sources = row_of(together.view(), i).iter().zip(&lengths);
        for (entry, (&count, other)) in row.iter_mut().zip(sources).skip(i) {
            *entry = count as f32 * (1.0 - dropout) / (lengths[i] * other);
        }
        row[i] = 1.0;
    }
    if !f32::cholesky(factor.view_mut(), context) {
        return Err(Error::Singular { what: "the enrichment" });
    }
    let mut inverse = zero_matrix("the enrichment", size, size)?;
    f32::cholesky_inverse(inverse.view_mut(), factor.view(), context);
    let (mut rows, scale) = (vec![Vec::new(); size], -dropout / (1.0 - dropout));
    for i in 0..size {
        let upper = row_of(inverse.view(), i);
        rows[i].push((i, scale * upper[i] + 1.0 / (1.0 - dropout)));
        for j in i + 1..size {
            let (value, ratio) = (scale * upper[j], lengths[i] / lengths[j]);
            for (row, column, value) in [(i, j, value * ratio), (j, i, value / ratio)] {
                if value.abs() >= NEGLIGIBLE {
                    rows[row].push((column, value));
                }
            }
        }
    }
    let mut b = CsrBuf::new(size);
    for row in rows {
        row.into_iter().for_each(|(column, value)| b.push(column, value));
        b.end_row();
    }
    Ok(b)
}

/// Multiplies `rows` by Bᵀ, in place.
pub fn apply(mut rows: ArrayViewMut2<f32>, b: Csr<f32>, context: &Context) -> Result<()> {
    let n_tags = rows.ncols();
    for found in [b.n_rows(), b.n_cols()] {
        check_size("the enrichment", found, n_tags)?;
    }
    context.for_each(rows.axis_chunks_iter_mut(Axis(0), BATCH_ROWS), |batch| {
        let mut tile = Lanes::<f32, TILE>::zeros("a tile of rows", n_tags)?;
        let (tile, batch) = (tile.rows_mut(), batch.into_slice().expect("rows are contiguous"));
        simd::dispatch(
            #[inline(always)]
            || {
                for rows in batch.chunks_mut(TILE * n_tags.max(1)) {
                    for (lane, row) in rows.chunks(n_tags).enumerate() {
                        let values = tile.iter_mut().zip(row);
                        values.for_each(|(lanes, &value)| lanes[lane] = value);
                    }
                    for tag in 0..n_tags {
                        let mut sums = [0.0; TILE];
                        for (other, share) in b.entries(tag) {
                            sums = simd::plus_scaled(sums, share, &tile[other]);
                        }
                        let column = rows[tag..].iter_mut().step_by(n_tags);
                        column.zip(sums).for_each(|(target, sum)| *target = sum);
                    }
                }
            },
        );
        Ok(())
    })
}
