//! K(a, b) = exp(−Σ sharpness · distance), summed over blocks, between rows and anchor rows.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::distances::{Anchors, Block, Piece, Sums};
use super::tiled::{Form, TILE, add_product, definite_root};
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

    pub fn prepare(&self, rows: &[usize]) -> Result<Vec<Piece<T>>> {
        self.anchors.prepare(&self.rows, rows)
    }

    /// Some rows of the blocks are the anchors.
    pub fn onto(blocks: &[Block<'a, X>], anchors: &[usize]) -> Result<Self> {
        let rows = blocks.iter().map(|block| block.x).collect();
        Ok(Self { anchors: Anchors::new(blocks, anchors, Sums::Regrouped)?, rows })
    }

    /// The upper triangular R with R Rᵀ = (K + diag(ridge))⁻¹, where `rows` are the anchors.
    pub fn inverse_root(
        &self,
        rows: &[usize],
        ridge: impl Fn(usize) -> T,
        context: &Context,
        report: impl Fn(f64),
    ) -> Result<Array2<T>> {
        let size = rows.len();
        check_size("the anchors", self.anchors.count(), size)?;
        let mut gram = zero_matrix("the kernel matrix", size, size)?;
        let tasks = ranges(size, TILE).zip(gram.axis_chunks_iter_mut(Axis(0), TILE));
        context.for_each(tasks, |(own, strip)| {
            let (span, mut strip) = (own.start..size, strip.slice_move(s![.., own.start..]));
            let pieces = self.prepare(&rows[own])?;
            self.anchors.measure(&pieces, span, strip.view_mut(), &context.serial())?;
            exponentiate(strip);
            Ok(())
        })?;
        gram.diag_mut().iter_mut().zip(rows).for_each(|(entry, &row)| *entry += ridge(row));
        definite_root(gram, context, report)
    }

    /// K for some `rows`, times `coefficients`, which has a row for each anchor.
    pub fn times(
        &self,
        rows: &[usize],
        coefficients: (ArrayView2<T>, Form),
        context: &Context,
        report: impl Fn(f64) + Sync,
    ) -> Result<Array2<T>> {
        let (n_anchors, serial) = (self.anchors.count(), context.serial());
        let mut scores = zero_matrix("the scores", rows.len(), coefficients.0.ncols())?;
        let tasks = ranges(rows.len(), TILE).zip(scores.axis_chunks_iter_mut(Axis(0), TILE));
        context.for_each(tasks, |(own, out)| {
            let mut values = zero_matrix("the kernel values", own.len(), n_anchors)?;
            let pieces = self.prepare(&rows[own.clone()])?;
            self.anchors.measure(&pieces, 0..n_anchors, values.view_mut(), &serial)?;
            exponentiate(values.view_mut());
            let values = (values.view(), Form::Full);
            add_product((out, Form::Full), T::one(), values, coefficients, &serial)?;
            report(own.end as f64 / rows.len() as f64);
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
