//! Each row's nearest neighbours, by comparing all pairs, in memory that grows with the rows.
//!
//! Dense rows are compared in f32 tiles, and each tile serves both its rows and its columns. Rows
//! whose neighbours are too close for f32 to order are searched again in f64. Ties go to the lower
//! index, so the result does not depend on the order in which threads finish.

use std::sync::Mutex;

use ndarray::{Array2, ArrayView2};

use super::best::Best;
use super::distances::{Anchors, Points, Spread, TILE, between, exact};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, values_mut, zero_matrix, zeros};
use crate::simd::dispatch;
use crate::{Context, Error, Matrix, Real, Result};

/// f32 is trusted for squared distances above this share of the row's squared norm.
const TRUSTED: f32 = 1e-3;

/// The `k` nearest other rows of each row, and their squared distances. Both are rows × k.
pub fn nearest_neighbors<X: Real>(
    x: Matrix<X>,
    k: usize,
    context: &Context,
) -> Result<(Array2<u32>, Array2<f64>)> {
    let n_rows = x.n_rows();
    if k == 0 || k >= n_rows {
        let requirement = "at least 1 and below the number of rows";
        return Err(Error::Value { what: "n_neighbors", value: k as f64, requirement });
    }
    let spread = Spread::of(x, |_| 1.0)?;
    let mut doubtful: Vec<usize> = (0..n_rows).collect();
    let mut neighbors: Vec<u32> = zeros("the neighbours", n_rows.saturating_mul(k))?;
    if let Matrix::Dense(_) = x {
        let points = Points::<f32>::new(x, &doubtful, &spread.center, spread.unit())?;
        let found = search_tiles(&points, k, context)?;
        let lists = found.iter().flat_map(Best::neighbors);
        neighbors.iter_mut().zip(lists).for_each(|(slot, other)| *slot = other);
        doubtful.retain(|&row| {
            let list = &neighbors[row * k..][..k];
            let trusted = found[row / TILE].limits[row % TILE] > TRUSTED * points.norms[row];
            !trusted && list.iter().any(|&other| exact(x, row, other as usize) > 0.0)
        });
    }
    if !doubtful.is_empty() {
        let found = search_rows(x, &doubtful, spread, k, context)?;
        let slots = doubtful.iter().flat_map(|row| row * k..(row + 1) * k);
        slots.zip(found.iter().flatten()).for_each(|(slot, &other)| neighbors[slot] = other);
    }
    let neighbors = Array2::from_shape_vec((n_rows, k), neighbors).expect("the length is rows × k");
    let distances = neighbor_distances(x, neighbors.view(), context)?;
    Ok((neighbors, distances))
}

/// The exact squared distance from each row to each row in its list.
pub fn neighbor_distances<X: Real>(
    x: Matrix<X>,
    neighbors: ArrayView2<u32>,
    context: &Context,
) -> Result<Array2<f64>> {
    check_size("the neighbours", neighbors.nrows(), x.n_rows())?;
    if neighbors.iter().any(|&other| other as usize >= x.n_rows()) {
        return Err(Error::Structure("a neighbour is out of range".into()));
    }
    let mut distances = zero_matrix("the neighbours", x.n_rows(), neighbors.ncols())?;
    let k = neighbors.ncols().max(1);
    let tasks = ranges(x.n_rows(), TILE).zip(values_mut(&mut distances).chunks_mut(TILE * k));
    context.for_each(tasks, |(rows, distances)| {
        dispatch(
            #[inline(always)]
            || {
                for (row, distances) in rows.zip(distances.chunks_mut(k)) {
                    for (distance, &other) in distances.iter_mut().zip(row_of(neighbors, row)) {
                        *distance = exact(x, row, other as usize);
                    }
                }
            },
        );
        Ok(())
    })?;
    Ok(distances)
}

fn search_tiles(points: &Points<f32>, k: usize, context: &Context) -> Result<Vec<Best<f32>>> {
    let spans: Vec<_> = ranges(points.norms.len(), TILE).collect();
    let best: Vec<_> = spans.iter().map(|span| Mutex::new(Best::new(span.len(), k))).collect();
    let lock = |block: usize| best[block].lock().expect("no task panics while it holds a list");
    context.for_each(0..spans.len(), |block| {
        let (rows, mut tile) = (&spans[block], vec![0.0; TILE * TILE]);
        for (other_block, columns) in spans.iter().enumerate().skip(block) {
            context.check()?;
            let tile = &mut tile[..rows.len() * columns.len()];
            between(points.slice(rows.clone()), points.slice(columns.clone()), tile);
            if other_block == block {
                // NaN is never offered, so no row is its own neighbour.
                tile.iter_mut().step_by(columns.len() + 1).for_each(|own| *own = f32::NAN);
            }
            dispatch(
                #[inline(always)]
                || {
                    let mut best = lock(block);
                    for (row, distances) in tile.chunks(columns.len()).enumerate() {
                        best.offer_row(row, distances, columns.start);
                    }
                    drop(best);
                    if other_block > block {
                        let mut best = lock(other_block);
                        for (distances, row) in tile.chunks(columns.len()).zip(rows.clone()) {
                            best.offer_column(distances, row);
                        }
                    }
                },
            );
        }
        context.report(1.0 - (1.0 - block as f64 / spans.len() as f64).powi(2));
        Ok(())
    })?;
    Ok(best.into_iter().filter_map(|best| best.into_inner().ok()).collect())
}

/// The neighbours of some rows, in f64, as one list for each block of them.
fn search_rows<X: Real>(
    x: Matrix<X>,
    rows: &[usize],
    spread: Spread,
    k: usize,
    context: &Context,
) -> Result<Vec<Vec<u32>>> {
    let (all, unit): (Vec<usize>, _) = ((0..x.n_rows()).collect(), spread.unit());
    let anchors = Anchors::<f64>::new(x, &all, spread.center, unit)?;
    context.map(ranges(rows.len(), 16), |span| {
        let (block, mut best) = (&rows[span.clone()], Best::new(span.len(), k));
        let mut distances = zeros("the neighbour search", block.len() * all.len())?;
        anchors.measure(x, block, &mut distances)?;
        dispatch(
            #[inline(always)]
            || {
                for (at, distances) in distances.chunks_mut(all.len()).enumerate() {
                    distances[block[at]] = f64::NAN;
                    best.offer_row(at, distances, 0);
                }
            },
        );
        context.report(span.end as f64 / rows.len() as f64);
        Ok(best.neighbors().collect())
    })
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn close_rows_far_from_the_mean_are_ordered_exactly() {
        let x = array![[0.0], [1.0], [3.0], [1e6], [1e6 + 5.0], [1e6 + 3.0]];
        let found = nearest_neighbors(Matrix::Dense(x.view()), 1, &Context::unwatched()).unwrap();
        assert_eq!(found.0.column(0), array![1, 0, 1, 5, 5, 4]);
        assert_eq!(found.1.column(0), array![1.0, 1.0, 4.0, 9.0, 4.0, 4.0]);
    }
}
