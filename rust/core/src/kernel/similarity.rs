//! K(a, b) = exp(−Σ sharpness · distance), summed over blocks, between rows and anchor rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::tiled::{Form, TILE, add_product};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix};
use crate::series::exp_of_negative;
use crate::{Context, CsrBuf, Error, Matrix, Real, Result, simd};

/// The first two agree for rows of length 1.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// 1 − a·b, once rows longer than 1 are shortened to 1.
    Cosine,
    /// |a − b|² / 2.
    Euclidean,
    /// |a − b|₁, for dense blocks.
    Manhattan,
}

/// One block's rows and anchors, which are both dense or both sparse.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub rows: Matrix<'a, f32>,
    pub anchors: Matrix<'a, f32>,
    pub measure: Measure,
    pub sharpness: f64,
}

impl Part<'_> {
    /// A row's factor on the product a·b, and its own term in the distance.
    fn terms(&self, x: Matrix<f32>, row: usize) -> (f64, f64) {
        let mut square = 0.0;
        x.visit_row(row, |_, value| square += value.wide().powi(2));
        match self.measure {
            Measure::Cosine => (square.max(1.0).sqrt().recip(), 0.5),
            Measure::Euclidean => (1.0, 0.5 * square),
            Measure::Manhattan => (1.0, 0.0),
        }
    }
}

/// A block's anchors, scaled and laid out for its product.
enum Anchors<T> {
    Dense(Array2<T>),
    ByFeature(CsrBuf<T>),
}

/// Works in the precision `T`.
pub struct Kernel<'a, T> {
    parts: Vec<(Part<'a>, Anchors<T>)>,
    /// Each anchor's own terms in the distance.
    offsets: Vec<T>,
    n_rows: usize,
}

impl<'a, T: Real> Kernel<'a, T> {
    pub fn new(parts: &[Part<'a>]) -> Result<Self> {
        let (n_rows, n_anchors) =
            parts.first().map_or((0, 0), |part| (part.rows.n_rows(), part.anchors.n_rows()));
        let mut offsets = vec![T::zero(); n_anchors];
        let mut prepare = |part: &Part<'a>| {
            check_size("a block's rows", part.rows.n_rows(), n_rows)?;
            check_size("a block's anchors", part.anchors.n_rows(), n_anchors)?;
            check_size("a block's width", part.rows.n_cols(), part.anchors.n_cols())?;
            let mut scale_of = |anchor: usize| {
                let (factor, own) = part.terms(part.anchors, anchor);
                offsets[anchor] += T::of(part.sharpness * own);
                if part.measure == Measure::Manhattan { 1.0 } else { part.sharpness * factor }
            };
            let anchors = match (part.rows, part.anchors) {
                (Matrix::Dense(_), Matrix::Dense(x)) => {
                    let mut scaled = zero_matrix("the anchors", n_anchors, x.ncols())?;
                    for (anchor, mut out) in scaled.rows_mut().into_iter().enumerate() {
                        let scale = scale_of(anchor);
                        out.zip_mut_with(&x.row(anchor), |out, v| *out = T::of(scale * v.wide()));
                    }
                    Anchors::Dense(scaled)
                }
                (Matrix::Sparse(_), Matrix::Sparse(x)) if part.measure != Measure::Manhattan => {
                    let mut scaled = CsrBuf::new(x.n_cols());
                    for anchor in 0..n_anchors {
                        let scale = scale_of(anchor);
                        x.entries(anchor)
                            .for_each(|(at, v)| scaled.push(at, T::of(scale * v.wide())));
                        scaled.end_row();
                    }
                    Anchors::ByFeature(scaled.view().transpose()?)
                }
                _ => return Err(Error::Structure("this block must be dense".into())),
            };
            Ok((*part, anchors))
        };
        let parts = parts.iter().map(&mut prepare).collect::<Result<_>>()?;
        Ok(Self { parts, offsets, n_rows })
    }

    pub fn n_anchors(&self) -> usize {
        self.offsets.len()
    }

    /// Writes −log K for `rows` and the anchors from `first` on.
    fn distances(
        &self,
        rows: Range<usize>,
        first: usize,
        mut out: ArrayViewMut2<T>,
        context: &Context,
    ) -> Result<()> {
        out.assign(&ndarray::ArrayView1::from(&self.offsets[first..]));
        for (part, anchors) in &self.parts {
            let mut factors = Vec::with_capacity(rows.len());
            for (row, mut out) in rows.clone().zip(out.rows_mut()) {
                let (factor, own) = part.terms(part.rows, row);
                let own = T::of(part.sharpness * own);
                out.map_inplace(|out| *out += own);
                factors.push(factor);
            }
            match (part.rows.slice_rows(rows.clone()), anchors) {
                (Matrix::Dense(x), Anchors::Dense(anchors)) => {
                    let scaled = |(row, at)| T::of(factors[row] * x[[row, at]].wide());
                    let x = Array2::from_shape_fn(x.dim(), scaled);
                    let anchors = anchors.slice(s![first.., ..]);
                    if part.measure == Measure::Manhattan {
                        add_manhattan(out.view_mut(), part.sharpness, x.view(), anchors, context)?;
                    } else {
                        let (x, anchors) = ((x.view(), Form::Full), (anchors.t(), Form::Full));
                        add_product((out.view_mut(), Form::Full), -T::one(), x, anchors, context)?;
                    }
                }
                (x, Anchors::ByFeature(by_feature)) => {
                    let by_feature = by_feature.view();
                    for (row, out) in out.rows_mut().into_iter().enumerate() {
                        context.check()?;
                        let out = out.into_slice().expect("rows are contiguous");
                        x.visit_row(row, |feature, value| {
                            let value = T::of(factors[row] * value.wide());
                            let (anchors, theirs) = by_feature.row(feature);
                            let skip = anchors.partition_point(|&anchor| (anchor as usize) < first);
                            for (&anchor, &theirs) in anchors[skip..].iter().zip(&theirs[skip..]) {
                                out[anchor as usize - first] -= value * theirs;
                            }
                        });
                    }
                }
                (Matrix::Sparse(_), Anchors::Dense(_)) => unreachable!("`new` pairs the forms"),
            }
        }
        Ok(())
    }

    /// Calls `work(rows, their part of out, a serial context)` for each strip of rows.
    fn strips<O: Send>(
        &self,
        mut out: ArrayViewMut2<O>,
        context: &Context,
        work: impl Fn(Range<usize>, ArrayViewMut2<O>, &Context) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks = ranges(self.n_rows, TILE).zip(out.axis_chunks_iter_mut(Axis(0), TILE));
        context.for_each(tasks, |(rows, out)| work(rows, out, &context.serial()))
    }

    /// K among the rows, which must be the anchors too, in the tiles on or above the diagonal.
    pub fn gram(&self, context: &Context) -> Result<Array2<T>> {
        check_size("the anchors", self.n_anchors(), self.n_rows)?;
        let mut gram = zero_matrix("the kernel matrix", self.n_rows, self.n_rows)?;
        self.strips(gram.view_mut(), context, |rows, strip, context| {
            let mut strip = strip.slice_move(s![.., rows.start..]);
            self.distances(rows.clone(), rows.start, strip.view_mut(), context)?;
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
        let mut scores = zero_matrix("the scores", self.n_rows, coefficients.0.ncols())?;
        self.strips(scores.view_mut(), context, |rows, out, context| {
            let mut values = zero_matrix("the kernel values", rows.len(), self.n_anchors())?;
            self.distances(rows.clone(), 0, values.view_mut(), context)?;
            exponentiate(values.view_mut());
            let values = (values.view(), Form::Full);
            add_product((out, Form::Full), T::one(), values, coefficients, context)?;
            context.report(rows.end as f64 / self.n_rows as f64);
            Ok(())
        })?;
        Ok(scores)
    }

    /// Each row's `k` nearest anchors, nearest first, with −log K. Ties go to the lower number.
    /// With `others`, row i is anchor i, and is not its own neighbour.
    pub fn nearest(&self, k: usize, others: bool, context: &Context) -> Result<Array2<(T, u32)>> {
        if k == 0 || k + usize::from(others) > self.n_anchors() {
            let requirement = "at least 1 and at most the number of other rows";
            return Err(Error::Value { what: "k", value: k as f64, requirement });
        }
        let mut found = Array2::from_elem((self.n_rows, k), (T::infinity(), 0));
        self.strips(found.view_mut(), context, |rows, mut lists, context| {
            let mut distances = zero_matrix("the distances", rows.len(), self.n_anchors())?;
            self.distances(rows.clone(), 0, distances.view_mut(), context)?;
            for (at, list) in lists.rows_mut().into_iter().enumerate() {
                let list = list.into_slice().expect("rows are contiguous");
                let mut limit = T::infinity();
                for (anchor, &distance) in row_of(distances.view(), at).iter().enumerate() {
                    if distance < limit && !(others && anchor == rows.start + at) {
                        let place = list.partition_point(|entry| entry.0 <= distance);
                        list.copy_within(place..k - 1, place + 1);
                        list[place] = (distance, anchor as u32);
                        limit = list[k - 1].0;
                    }
                }
            }
            context.report(rows.end as f64 / self.n_rows as f64);
            Ok(())
        })?;
        Ok(found)
    }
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

fn add_manhattan<T: Real>(
    mut out: ArrayViewMut2<T>,
    sharpness: f64,
    x: ArrayView2<T>,
    anchors: ArrayView2<T>,
    context: &Context,
) -> Result<()> {
    const LANES: usize = 16;
    for anchor in 0..anchors.nrows() {
        context.check()?;
        let (theirs, their_rest) = row_of(anchors, anchor).as_chunks::<LANES>();
        simd::dispatch(
            #[inline(always)]
            || {
                for (row, out) in out.column_mut(anchor).into_iter().enumerate() {
                    let (ours, our_rest) = row_of(x, row).as_chunks::<LANES>();
                    let mut sums = [T::zero(); LANES];
                    for (a, b) in ours.iter().zip(theirs) {
                        for lane in 0..LANES {
                            sums[lane] += (a[lane] - b[lane]).abs();
                        }
                    }
                    let rest = our_rest.iter().zip(their_rest).map(|(&a, &b)| (a - b).abs());
                    *out += T::of(sharpness) * sums.into_iter().chain(rest).sum();
                }
            },
        );
    }
    Ok(())
}
