//! The centres of the cells, by k-means.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};

use super::best::{Lists, NOBODY};
use super::pairs::nearest_anchors;
use crate::kernel::{Block, Kernel, Measure, Sums};
use crate::matrix::{row_of, zero_matrix};
use crate::{Context, Error, Matrix, Result};

const ROUNDS: usize = 8;
const ROWS_PER_CENTRE: usize = 30;
/// A wider sparse block is hashed into this many columns.
const SKETCH: usize = 256;

/// One dense matrix whose Euclidean distances rise roughly as those of the blocks do. It only
/// chooses the cells, so a poor likeness costs visits, and not neighbours.
pub fn guide<'a>(blocks: &[Block<'a, f32>]) -> Result<CowArray<'a, f32, Ix2>> {
    if let [Block { x: Matrix::Dense(x), .. }] = blocks {
        return Ok((*x).into());
    }
    let width_of = |block: &Block<f32>| match block.x {
        Matrix::Dense(x) => x.ncols(),
        Matrix::Sparse(x) => x.n_cols().min(SKETCH),
    };
    let (n_rows, width) = (blocks[0].x.n_rows(), blocks.iter().map(width_of).sum());
    let (mut guide, mut start) = (zero_matrix("the neighbour search", n_rows, width)?, 0);
    for block in blocks {
        let width = width_of(block);
        let weight = match block.measure {
            Measure::Manhattan => block.sharpness * (width as f64).sqrt(),
            Measure::Cosine | Measure::Euclidean => block.sharpness.sqrt(),
        } as f32;
        for (row, mut out) in guide.rows_mut().into_iter().enumerate() {
            block.x.visit_row(row, |feature, value| {
                if width == block.x.n_cols() {
                    out[start + feature] = weight * value;
                } else {
                    let hash = fastrand::Rng::with_seed(feature as u64).u32(..) as usize;
                    let sign = if hash.is_multiple_of(2) { 1.0 } else { -1.0 };
                    out[start + hash / 2 % SKETCH] += sign * weight * value;
                }
            });
        }
        start += width;
    }
    Ok(guide.into())
}

/// The `count` nearest centres of each of `rows`.
pub fn nearest_centres(
    x: ArrayView2<f32>,
    rows: &[usize],
    centres: ArrayView2<f32>,
    count: usize,
    context: &Context,
) -> Result<Lists<f32>> {
    let (measure, centres) = (Measure::Euclidean, Matrix::Dense(centres));
    let block = Block { x: centres, measure, sharpness: 1.0, frame: None };
    let kernel = Kernel::new(vec![Matrix::Dense(x)], &[block], Sums::InOrder)?;
    let found = nearest_anchors(&kernel, rows, count, context, |_| ())?;
    if found.iter().any(|entry| entry.1 == NOBODY) {
        let requirement = "finite; scale down the features";
        return Err(Error::Value { what: "a distance", value: f64::NAN, requirement });
    }
    Ok(found)
}

/// Lloyd's method on the first of the `shuffled` rows.
pub fn k_means(
    x: ArrayView2<f32>,
    shuffled: &[usize],
    n_centres: usize,
    context: &Context,
) -> Result<Array2<f32>> {
    let sample = &shuffled[..shuffled.len().min(ROWS_PER_CENTRE * n_centres)];
    let mut centres = x.select(Axis(0), &sample[..n_centres]);
    let mut spare = sample.iter().rev().cycle();
    for _ in 0..ROUNDS {
        let homes = nearest_centres(x, sample, centres.view(), 1, context)?;
        let (mut sums, mut counts) = (Array2::<f64>::zeros(centres.dim()), vec![0; n_centres]);
        for (&row, &(_, home)) in sample.iter().zip(&homes) {
            let sums = sums.row_mut(home as usize).into_slice().expect("rows are contiguous");
            sums.iter_mut().zip(row_of(x, row)).for_each(|(sum, &v)| *sum += f64::from(v));
            counts[home as usize] += 1;
        }
        for (at, mut centre) in centres.rows_mut().into_iter().enumerate() {
            match counts[at] {
                0 => centre.assign(&x.row(*spare.next().expect("the sample has rows"))),
                n => centre.zip_mut_with(&sums.row(at), |c, sum| *c = (sum / f64::from(n)) as f32),
            }
        }
    }
    Ok(centres)
}
