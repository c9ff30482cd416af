//! Nearest neighbours by the plain Euclidean distance, for rows of any scale.
//!
//! Dense rows are compared in f32. Those whose neighbours are too close for f32 to order are
//! searched again in f64, and the distances that are returned come from the rows' differences.

use ndarray::{Array2, ArrayView2};

use super::best::SIDE;
use super::{Effort, approximate, nearest_anchors, nearest_others};
use crate::context::ranges;
use crate::error::check_size;
use crate::kernel::{Block, Kernel, Measure, Spread};
use crate::matrix::{row_of, values_mut, zero_matrix};
use crate::simd::dispatch;
use crate::{Context, Error, Matrix, Real, Result};

/// f32 is trusted for squared distances above this share of the row's squared norm.
const TRUSTED: f32 = 1e-3;
const SAMPLE_ROWS: usize = 500;
const FARTHEST: f64 = 1e9;

/// The `k` nearest other rows of each row, and the share of the true ones that they are. With an
/// `effort`, the search of dense rows is approximate.
pub fn nearest_neighbors<X: Real>(
    x: Matrix<X>,
    k: usize,
    effort: Option<Effort>,
    context: &Context,
) -> Result<(Array2<u32>, f64)> {
    super::check_k(k, x.n_rows().saturating_sub(1))?;
    match (x, effort) {
        (Matrix::Sparse(_), _) => {
            let found = nearest_others(&Kernel::<f64, X>::among(&[plain(x)])?, k, context)?;
            Ok((found.mapv(|entry| entry.1), 1.0))
        }
        (Matrix::Dense(x), Some(effort)) => {
            let scaled = on_the_usual_scale(x)?;
            let block = plain(Matrix::Dense(scaled.view()));
            let (found, recall) = approximate(&[block], k, effort, context)?;
            Ok((found.mapv(|entry| entry.1), recall))
        }
        (Matrix::Dense(_), None) => Ok((search_dense(x, k, context)?, 1.0)),
    }
}

fn plain<X>(x: Matrix<X>) -> Block<X> {
    Block { x, measure: Measure::Euclidean, sharpness: 2.0, frame: None }
}

fn search_dense<X: Real>(x: Matrix<X>, k: usize, context: &Context) -> Result<Array2<u32>> {
    let spread = Spread::of(x, |_| 1.0)?;
    let blocks = [spread.block(x, spread.unit())];
    let rough = Kernel::<f32, X>::among(&blocks)?;
    let found = nearest_others(&rough, k, context)?;
    let is_doubtful = |&row: &usize| {
        let trusted = found[[row, k - 1]].0 > TRUSTED * rough.anchors.terms[row];
        !trusted && found.row(row).iter().any(|entry| exact(x, row, entry.1 as usize) > 0.0)
    };
    let doubtful: Vec<usize> = (0..x.n_rows()).filter(is_doubtful).collect();
    drop(rough);
    let mut neighbors = found.mapv(|entry| entry.1);
    if !doubtful.is_empty() {
        let fine = Kernel::<f64, X>::among(&blocks)?;
        let found = nearest_anchors(&fine, &doubtful, k + 1, context, |_| ())?;
        for (&row, list) in doubtful.iter().zip(found.rows()) {
            let others = list.iter().map(|entry| entry.1).filter(|&other| other as usize != row);
            neighbors.row_mut(row).iter_mut().zip(others).for_each(|(slot, other)| *slot = other);
        }
    }
    Ok(neighbors)
}

/// The rows in f32, centred and scaled by medians, so that a wild value costs no precision.
fn on_the_usual_scale<X: Real>(x: ArrayView2<X>) -> Result<Array2<f32>> {
    let median = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    };
    let mut random = fastrand::Rng::with_seed(0);
    let sample = Vec::from_iter((0..SAMPLE_ROWS).map(|_| row_of(x, random.usize(..x.nrows()))));
    let column = |at: usize| sample.iter().map(|row| row[at].wide()).collect();
    let center: Vec<f64> = (0..x.ncols()).filter_map(|at| median(column(at))).collect();
    let reach =
        |row: &&[X]| row.iter().zip(&center).map(|(v, c)| (v.wide() - c).abs()).fold(0.0, f64::max);
    let unit = median(sample.iter().map(reach).filter(|&r| r > 0.0).collect()).unwrap_or(1.0);
    let mut scaled = zero_matrix("a scaled copy of X", x.nrows(), x.ncols())?;
    for (row, out) in values_mut(&mut scaled).chunks_mut(x.ncols().max(1)).enumerate() {
        for ((out, v), c) in out.iter_mut().zip(row_of(x, row)).zip(&center) {
            *out = ((v.wide() - c) / unit).clamp(-FARTHEST, FARTHEST) as f32;
        }
    }
    Ok(scaled)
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
    let tasks = ranges(x.n_rows(), SIDE).zip(values_mut(&mut distances).chunks_mut(SIDE * k));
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

/// The squared distance between two rows, from their differences, so exactly 0 for equal rows.
#[inline(always)]
fn exact<X: Real>(x: Matrix<X>, first: usize, second: usize) -> f64 {
    let square = |a: X, b: X| (a.wide() - b.wide()).powi(2);
    match x {
        Matrix::Dense(x) => {
            const LANES: usize = 16;
            let (a, a_rest) = row_of(x, first).as_chunks::<LANES>();
            let (b, b_rest) = row_of(x, second).as_chunks::<LANES>();
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    sums[lane] += square(a[lane], b[lane]);
                }
            }
            let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| square(a, b));
            sums.into_iter().chain(rest).sum()
        }
        Matrix::Sparse(x) => {
            let (mut others, mut sum) = (x.entries(second).peekable(), 0.0);
            for (feature, value) in x.entries(first) {
                while let Some((_, alone)) = others.next_if(|other| other.0 < feature) {
                    sum += square(alone, X::zero());
                }
                let shared = others.next_if(|other| other.0 == feature);
                sum += square(value, shared.map_or(X::zero(), |other| other.1));
            }
            others.fold(sum, |sum, (_, alone)| sum + square(alone, X::zero()))
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn close_rows_far_from_the_mean_are_ordered_exactly() {
        let x = array![[0.0], [1.0], [3.0], [1e6], [1e6 + 5.0], [1e6 + 3.0]];
        let (x, context) = (Matrix::Dense(x.view()), Context::unwatched());
        let (found, _) = nearest_neighbors(x, 1, None, &context).unwrap();
        assert_eq!(found.column(0), array![1, 0, 1, 5, 5, 4]);
        let distances = neighbor_distances(x, found.view(), &context).unwrap();
        assert_eq!(distances.column(0), array![1.0, 1.0, 4.0, 9.0, 4.0, 4.0]);
    }
}
