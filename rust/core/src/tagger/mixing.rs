//! A Bᵀ for dense rows A and a sparse, square B, which mixes each row's tags.

use ndarray::{Array2, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{Lanes, row_of, zero_matrix};
use crate::{Context, Csr, Result, simd};

/// Rows that are turned into lanes together, so that each entry of B scales whole vectors.
const TILE: usize = 32;
const BATCH_ROWS: usize = 8 * TILE;

pub fn mix(rows: ArrayView2<f32>, b: Csr<f32>, context: &Context) -> Result<Array2<f32>> {
    let (n_rows, n_tags) = rows.dim();
    for found in [b.n_rows(), b.n_cols()] {
        check_size("the enrichment", found, n_tags)?;
    }
    let mut mixed = zero_matrix("the enriched rows", n_rows, n_tags)?;
    let tasks = ranges(n_rows, BATCH_ROWS).zip(mixed.axis_chunks_iter_mut(Axis(0), BATCH_ROWS));
    context.for_each(tasks, |(batch, out)| {
        let mut tile = Lanes::<f32, TILE>::zeros("a tile of rows", n_tags)?;
        let (tile, out) = (tile.rows_mut(), out.into_slice().expect("rows are contiguous"));
        simd::dispatch(
            #[inline(always)]
            || {
                for (first, out) in batch.step_by(TILE).zip(out.chunks_mut(TILE * n_tags.max(1))) {
                    for lane in 0..TILE.min(n_rows - first) {
                        let values = tile.iter_mut().zip(row_of(rows, first + lane));
                        values.for_each(|(lanes, &value)| lanes[lane] = value);
                    }
                    for tag in 0..n_tags {
                        let mut sums = [0.0; TILE];
                        for (other, share) in b.entries(tag) {
                            sums = simd::plus_scaled(sums, share, &tile[other]);
                        }
                        let column = out[tag..].iter_mut().step_by(n_tags);
                        column.zip(sums).for_each(|(target, sum)| *target = sum);
                    }
                }
            },
        );
        Ok(())
    })?;
    Ok(mixed)
}
