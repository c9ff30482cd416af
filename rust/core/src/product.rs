//! X W + b, a batch of rows at a time, so that callers need no rows × tags matrix.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{Lanes, row_of, zero_matrix};
use crate::{Context, Csr, Matrix, Real, Result, simd};

/// Columns of W whose sums stay in registers while a sparse row is read.
pub(crate) const PANEL: usize = 32;
/// Scores in a batch: few enough to stay in cache beside a panel.
const BATCH_SCORES: usize = 1 << 16;
/// Packing copies W, which pays once each of its rows is read about this often.
const READS_TO_PACK: usize = 8;
const LARGEST_PACKED: usize = 1 << 25;

/// W in strips of columns, each of which stays in cache while a batch of sparse rows is read.
pub(crate) struct Panels<W>(Vec<Lanes<W, PANEL>>);

impl<W: Real> Panels<W> {
    pub fn are_worthwhile<T: Real>(x: Matrix<T>, n_weights: usize) -> bool {
        matches!(x, Matrix::Sparse(_))
            && x.size() >= READS_TO_PACK * x.n_cols()
            && n_weights <= LARGEST_PACKED
    }

    pub fn new<U: Real>(weights: ArrayView2<U>, context: &Context) -> Result<Self> {
        let pack = |span: Range<usize>| {
            let mut panel = Lanes::zeros("the packed weights", weights.nrows())?;
            simd::dispatch(
                #[inline(always)]
                || {
                    for (feature, lanes) in panel.rows_mut().iter_mut().enumerate() {
                        let own = &row_of(weights, feature)[span.clone()];
                        lanes.iter_mut().zip(own).for_each(|(lane, weight)| *lane = weight.cast());
                    }
                },
            );
            Ok(panel)
        };
        context.map(ranges(weights.ncols(), PANEL), pack).map(Self)
    }

    /// The largest absolute weight.
    #[inline(always)]
    pub fn largest(&self) -> W {
        let mut largest = [W::zero(); PANEL];
        for panel in &self.0 {
            for lanes in panel.rows() {
                for (largest, weight) in largest.iter_mut().zip(lanes) {
                    *largest = if weight.abs() > *largest { weight.abs() } else { *largest };
                }
            }
        }
        largest.into_iter().fold(W::zero(), W::max)
    }

    /// Writes X W + b into `out`, row by row.
    #[inline(always)]
    pub fn fill<T: Real>(&self, x: Csr<T>, intercept: &[W], out: &mut [W]) {
        let (offsets, features, values) = x.parts();
        let stored = offsets[0]..offsets[x.n_rows()];
        let mut cast = vec![W::zero(); stored.len()];
        cast.iter_mut().zip(&values[stored.clone()]).for_each(|(out, v)| *out = v.cast());
        for (span, panel) in ranges(intercept.len(), PANEL).zip(&self.0) {
            let (mut start, panel) = ([W::zero(); PANEL], panel.rows());
            start[..span.len()].copy_from_slice(&intercept[span.clone()]);
            for (ends, scores) in offsets.windows(2).zip(out.chunks_mut(intercept.len())) {
                let (mut sums, values) = (start, &cast[ends[0] - stored.start..]);
                for (&feature, &value) in features[ends[0]..ends[1]].iter().zip(values) {
                    sums = simd::plus_scaled(sums, value, &panel[feature as usize]);
                }
                match <&mut [W; PANEL]>::try_from(&mut scores[span.clone()]) {
                    Ok(whole) => *whole = sums,
                    Err(_) => scores[span.clone()].copy_from_slice(&{ sums }[..span.len()]),
                }
            }
        }
    }
}

/// One sparse row's scores. It adds in the order of [`Panels::fill`], so a lone row scores as it
/// does in a batch.
#[inline(always)]
pub(crate) fn score_row<T: Real, W: Real>(
    x: Csr<T>,
    row: usize,
    (weights, intercept): (ArrayView2<W>, &[W]),
    scores: &mut [W],
) {
    scores.copy_from_slice(intercept);
    for (feature, value) in x.entries(row) {
        simd::add_scaled(scores, value.cast(), row_of(weights, feature));
    }
}

pub(crate) fn batch_rows(n_outputs: usize) -> usize {
    (BATCH_SCORES / n_outputs.max(1)).clamp(128, 1024)
}

/// X, with W (features × outputs) and b in the precision of the result.
pub struct Product<'a, T, W> {
    x: Matrix<'a, T>,
    weights: ArrayView2<'a, W>,
    intercept: &'a [W],
    panels: Option<Panels<W>>,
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
        let pack = Panels::<W>::are_worthwhile(x, weights.len());
        let panels = pack.then(|| Panels::new(weights, context)).transpose()?;
        Ok(Self { x, weights, intercept, panels })
    }

    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    pub fn n_outputs(&self) -> usize {
        self.intercept.len()
    }

    pub fn batch_rows(&self) -> usize {
        batch_rows(self.n_outputs())
    }

    /// Writes the scores of `rows` into `out`, row by row.
    pub fn fill(&self, rows: Range<usize>, out: &mut [W], context: &Context) {
        let width = self.n_outputs().max(1);
        match self.x.slice_rows(rows) {
            Matrix::Sparse(x) => simd::dispatch(
                #[inline(always)]
                || match &self.panels {
                    Some(panels) => panels.fill(x, self.intercept, out),
                    None => {
                        for (row, scores) in out.chunks_mut(width).enumerate() {
                            score_row(x, row, (self.weights, self.intercept), scores);
                        }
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
