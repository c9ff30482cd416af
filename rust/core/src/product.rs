//! X W + b, a batch of rows at a time, so that callers need no rows × tags matrix.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{Lanes, row_of, zero_matrix};
use crate::{Context, Csr, Matrix, Real, Result, simd};

/// Columns of W whose sums stay in registers while a sparse row is read.
const PANEL: usize = 32;
/// Scores in a batch: few enough to stay in cache beside a panel.
const BATCH_SCORES: usize = 1 << 16;
/// Packing copies W, which pays once each of its rows is read about this often.
const READS_TO_PACK: usize = 8;
const LARGEST_PACKED: usize = 1 << 25;

/// X, with W (features × outputs) and b in the precision of the result.
pub struct Product<'a, T, W> {
    x: Matrix<'a, T>,
    weights: ArrayView2<'a, W>,
    intercept: &'a [W],
    panels: Vec<Lanes<W, PANEL>>,
}

impl<'a, T: Real, W: Real> Product<'a, T, W> {
    pub fn new(
        x: Matrix<'a, T>,
        weights: ArrayView2<'a, W>,
        intercept: &'a [W],
        context: &Context,
    ) -> Result<Self> {
        check_size("a row of X", x.n_cols(), weights.nrows())?;
        check_size("the intercept", intercept.len(), weights.ncols())?;
        let pack = matches!(x, Matrix::Sparse(_))
            && x.size() >= READS_TO_PACK * x.n_cols()
            && weights.len() <= LARGEST_PACKED;
        let panels =
            context.map(ranges(if pack { weights.ncols() } else { 0 }, PANEL), |span| {
                let mut panel = Lanes::zeros("the packed weights", weights.nrows())?;
                for (feature, lanes) in panel.rows_mut().iter_mut().enumerate() {
                    lanes[..span.len()].copy_from_slice(&row_of(weights, feature)[span.clone()]);
                }
                Ok(panel)
            })?;
        Ok(Self { x, weights, intercept, panels })
    }

    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    pub fn n_outputs(&self) -> usize {
        self.intercept.len()
    }

    pub fn batch_rows(&self) -> usize {
        (BATCH_SCORES / self.n_outputs().max(1)).clamp(128, 1024)
    }

    /// Writes the scores of `rows` into `out`, row by row.
    pub fn fill(&self, rows: Range<usize>, out: &mut [W], context: &Context) {
        let width = self.n_outputs().max(1);
        match self.x.slice_rows(rows) {
            Matrix::Sparse(x) => simd::dispatch(
                #[inline(always)]
                || {
                    if self.panels.is_empty() {
                        self.fill_unpacked(x, out);
                    }
                    for (span, panel) in ranges(width, PANEL).zip(&self.panels) {
                        self.fill_panel(x, panel.rows(), span, out);
                    }
                },
            ),
            Matrix::Dense(x) => {
                out.chunks_mut(width).for_each(|row| row.copy_from_slice(self.intercept));
                let shape = (x.nrows(), self.n_outputs());
                let out = ArrayViewMut2::from_shape(shape, out).expect("one score an output");
                let x = x.mapv(Real::cast);
                W::add_product(out, W::one(), x.view(), self.weights, &context.serial());
            }
        }
    }

    /// Adds in the same order as [`Self::fill_panel`], so a lone row scores as it does in a batch.
    #[inline(always)]
    fn fill_unpacked(&self, x: Csr<T>, out: &mut [W]) {
        for (row, scores) in out.chunks_mut(self.n_outputs().max(1)).enumerate() {
            scores.copy_from_slice(self.intercept);
            for (feature, value) in x.entries(row) {
                simd::add_scaled(scores, value.cast(), row_of(self.weights, feature));
            }
        }
    }

    #[inline(always)]
    fn fill_panel(&self, x: Csr<T>, panel: &[[W; PANEL]], span: Range<usize>, out: &mut [W]) {
        let mut start = [W::zero(); PANEL];
        start[..span.len()].copy_from_slice(&self.intercept[span.clone()]);
        for (row, scores) in out.chunks_mut(self.n_outputs()).enumerate() {
            let mut sums = start;
            for (feature, value) in x.entries(row) {
                sums = simd::plus_scaled(sums, value.cast(), &panel[feature]);
            }
            match <&mut [W; PANEL]>::try_from(&mut scores[span.clone()]) {
                Ok(whole) => *whole = sums,
                Err(_) => scores[span.clone()].copy_from_slice(&{ sums }[..span.len()]),
            }
        }
    }

    /// Calls `visit(rows, their scores)` for each batch, in parallel, and keeps what it returns.
    pub fn map_batches<O: Send>(
        &self,
        context: &Context,
        visit: impl Fn(Range<usize>, &mut [W]) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let spare = std::sync::Mutex::new(Vec::<Vec<W>>::new());
        let buffers = || spare.lock().expect("the lock is never held during work");
        context.map(ranges(self.n_rows(), self.batch_rows()), |rows| {
            let mut scores = buffers().pop().unwrap_or_default();
            scores.resize(rows.len() * self.n_outputs(), W::zero());
            self.fill(rows.clone(), &mut scores, context);
            let output = visit(rows, &mut scores);
            buffers().push(scores);
            output
        })
    }

    /// The whole result, with `finish(row, its scores)` applied while each row is in cache.
    pub fn to_matrix(
        &self,
        context: &Context,
        finish: impl Fn(usize, &mut [W]) + Sync,
    ) -> Result<Array2<W>> {
        let mut scores = zero_matrix("the scores", self.n_rows(), self.n_outputs())?;
        let batch = self.batch_rows();
        let tasks = ranges(self.n_rows(), batch).zip(scores.axis_chunks_iter_mut(Axis(0), batch));
        context.for_each(tasks, |(rows, out)| {
            let out = out.into_slice().expect("rows are contiguous");
            self.fill(rows.clone(), out, context);
            simd::dispatch(
                #[inline(always)]
                || {
                    for (row, scores) in rows.zip(out.chunks_mut(self.n_outputs().max(1))) {
                        finish(row, scores);
                    }
                },
            );
            Ok(())
        })?;
        Ok(scores)
    }
}
