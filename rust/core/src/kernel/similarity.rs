//! K(a, b) = exp(−Σ sharpness · distance), summed over blocks, between rows and anchor rows.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::distances::{Anchors, Block, Piece, Sums};
use super::tiled::{Form, TILE, add_product};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::zero_matrix;
use crate::series::exp_of_negative;
use crate::{Context, Matrix, Real, Result, simd};

/// Rows and the anchors with which they are compared, in the precision `T`.
pub struct Kernel<'a, T, X = f32> {
    pub anchors: Anchors<T>,
    /// A matrix for each block.
    rows: Vec<Matrix<'a, X>>,
}

impl<'a, T: Real, X: Real> Kernel<'a, T, X> {
    pub fn new(rows: Vec<Matrix<'a, X>>, anchors: &[Block<X>], sums: Sums) -> Result<Self> {
        check_size("the blocks", rows.len(), anchors.len().max(1))?;
        let all = Vec::from_iter(0..n_rows_of(anchors.iter().map(|block| block.x.n_rows()))?);
        n_rows_of(rows.iter().map(Matrix::n_rows))?;
        Ok(Self { anchors: Anchors::new(anchors, &all, sums)?, rows })
    }

    /// The rows are the anchors too.
    pub fn among(blocks: &[Block<'a, X>]) -> Result<Self> {
        Self::new(blocks.iter().map(|block| block.x).collect(), blocks, Sums::Regrouped)
    }

    pub fn n_rows(&self) -> usize {
        self.rows[0].n_rows()
    }

    pub fn prepare(&self, rows: impl IntoIterator<Item = usize>) -> Result<Vec<Piece<T>>> {
        self.anchors.prepare(&self.rows, &Vec::from_iter(rows))
    }

    /// K among the rows, which must be the anchors too, in the tiles on or above the diagonal.
    pub fn gram(&self, context: &Context) -> Result<Array2<T>> {
        let size = self.n_rows();
        check_size("the anchors", self.anchors.count(), size)?;
        let mut gram = zero_matrix("the kernel matrix", size, size)?;
        let tasks = ranges(size, TILE).zip(gram.axis_chunks_iter_mut(Axis(0), TILE));
        context.for_each(tasks, |(rows, strip)| {
            let (span, mut strip) = (rows.start..size, strip.slice_move(s![.., rows.start..]));
            self.anchors.measure(
                &self.prepare(rows)?,
                span,
                strip.view_mut(),
                &context.serial(),
            )?;
            exponentiate(strip);
            Ok(())
        })?;
        Ok(gram)
    }

    /// K times `coefficients`, which has a row for each anchor.
    pub fn times(
        &self,
        coefficients: (ArrayView2<T>, Form),
        context: &Context,
    ) -> Result<Array2<T>> {
        let (n_rows, n_anchors, serial) = (self.n_rows(), self.anchors.count(), context.serial());
        let mut scores = zero_matrix("the scores", n_rows, coefficients.0.ncols())?;
        let tasks = ranges(n_rows, TILE).zip(scores.axis_chunks_iter_mut(Axis(0), TILE));
        context.for_each(tasks, |(rows, out)| {
            let mut values = zero_matrix("the kernel values", rows.len(), n_anchors)?;
            let pieces = self.prepare(rows.clone())?;
            self.anchors.measure(&pieces, 0..n_anchors, values.view_mut(), &serial)?;
            exponentiate(values.view_mut());
            let values = (values.view(), Form::Full);
            add_product((out, Form::Full), T::one(), values, coefficients, &serial)?;
            context.report(rows.end as f64 / n_rows as f64);
            Ok(())
        })?;
        Ok(scores)
    }
}

/// The number of rows that all the blocks have.
pub(crate) fn n_rows_of(mut blocks: impl Iterator<Item = usize>) -> Result<usize> {
    let first = blocks.next().unwrap_or(0);
    blocks.try_for_each(|n_rows| check_size("a block's rows", n_rows, first))?;
    Ok(first)
}

/// Turns −log K into K. Rounding can leave a distance just below 0.
fn exponentiate<T: Real>(mut distances: ArrayViewMut2<T>) {
    for row in distances.rows_mut() {
        let row = row.into_slice().expect("rows are contiguous");
        simd::dispatch(
            #[inline(always)]
            || {
                for value in row {
                    let distance = value.max(T::zero());
                    *value = if size_of::<T>() == size_of::<f32>() {
                        exp_of_negative(distance.cast()).cast()
                    } else {
                        (-distance).exp()
                    };
                }
            },
        );
    }
}
