//! Σ sharpness · distance over blocks of features, from some rows to a fixed set of anchor rows.
//!
//! A distance is two terms that belong to the rows alone, less a product, so that a matrix product
//! or an inverted index does the work. It may come out slightly negative.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::tiled::{Form, add_product};
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix, zeros};
use crate::{Context, CsrBuf, Error, Matrix, Real, Result, simd};

/// A sparse column that more than one anchor in this many has is cheaper in the matrix product.
const COMMON: usize = 8;
const RARE: u32 = u32::MAX;
/// Rows may lie anywhere, so they are asked for this many before their turn.
const AHEAD: usize = 6;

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

/// A dense block's rows count as (row − center) · scale.
#[derive(Clone)]
pub struct Frame {
    pub center: Vec<f64>,
    pub scale: f64,
}

/// One block of features, and how its rows are compared.
#[derive(Clone)]
pub struct Block<'a, X> {
    pub x: Matrix<'a, X>,
    pub measure: Measure,
    pub sharpness: f64,
    pub frame: Option<Frame>,
}

/// How the products of sparse rows are summed.
#[derive(Clone, Copy, PartialEq)]
pub enum Sums {
    /// Feature by feature, so that ties fall alike in any batch and on any processor.
    InOrder,
    /// With the common features in a dense product, which pays for many rows.
    Regrouped,
}

/// How a block's rows are made ready for its products.
struct Layout {
    measure: Measure,
    sharpness: f64,
    frame: Option<Frame>,
    n_cols: usize,
    n_dense: usize,
    /// For a sparse block, each feature's dense column or [`RARE`]; empty if all are rare.
    places: Option<Vec<u32>>,
}

/// One block of some rows, scaled, with each row's own term in the distance.
pub struct Piece<T> {
    own: Vec<T>,
    dense: Array2<T>,
    sparse: CsrBuf<T>,
}

impl Layout {
    fn of<X: Real>(block: &Block<X>, rows: &[usize], sums: Sums) -> Result<Self> {
        let Block { x, measure, sharpness, frame } = block.clone();
        let (n_cols, mut n_dense, mut places) = (x.n_cols(), x.n_cols(), None);
        if let Matrix::Sparse(x) = x {
            if measure == Measure::Manhattan {
                return Err(Error::Structure("this block must be dense".into()));
            }
            let mut counts: Vec<u32> = Vec::new();
            if sums == Sums::Regrouped {
                counts = zeros("the anchors", n_cols)?;
                rows.iter().flat_map(|&row| x.row(row).0).for_each(|&at| counts[at as usize] += 1);
            }
            n_dense = 0;
            for count in &mut counts {
                let is_common = *count as usize * COMMON > rows.len();
                *count = if is_common { n_dense as u32 } else { RARE };
                n_dense += usize::from(is_common);
            }
            places = Some(counts);
        }
        Ok(Self { measure, sharpness, frame, n_cols, n_dense, places })
    }

    /// The factor on the values of a row of this squared length, and the row's own term.
    #[inline(always)]
    fn terms(&self, square: f64, weight: f64) -> (f64, f64) {
        match self.measure {
            Measure::Cosine => (weight * square.max(1.0).sqrt().recip(), self.sharpness * 0.5),
            Measure::Euclidean => (weight, self.sharpness * (0.5 * square)),
            Measure::Manhattan => (1.0, 0.0),
        }
    }

    /// `weight` scales one side of the product.
    fn piece<X: Real, T: Real>(
        &self,
        x: Matrix<X>,
        rows: &[usize],
        weight: f64,
    ) -> Result<Piece<T>> {
        check_size("a block's width", x.n_cols(), self.n_cols)?;
        let mut dense = zero_matrix("the rows to compare", rows.len(), self.n_dense)?;
        let (mut own, mut sparse) = (Vec::with_capacity(rows.len()), CsrBuf::new(self.n_cols));
        let mut values = vec![0.0; if self.places.is_none() { self.n_cols } else { 0 }];
        simd::dispatch(
            #[inline(always)]
            || {
                for (at, &row) in rows.iter().enumerate() {
                    let out = dense.row_mut(at).into_slice().expect("rows are contiguous");
                    if let (Matrix::Dense(x), Some(&later)) = (x, rows.get(at + AHEAD)) {
                        simd::prefetch(&row_of(x, later)[..x.ncols().min(128)]);
                    }
                    let Some(places) = &self.places else {
                        self.load(x, row, &mut values);
                        let (factor, term) = self.terms(simd::dot(&values, &values), weight);
                        out.iter_mut().zip(&values).for_each(|(out, v)| *out = T::of(factor * v));
                        own.push(T::of(term));
                        continue;
                    };
                    let mut square = 0.0;
                    x.visit_row(row, |_, value| square += value.wide().powi(2));
                    let (factor, term) = self.terms(square, weight);
                    x.visit_row(row, |feature, value| match places.get(feature) {
                        None | Some(&RARE) => sparse.push(feature, T::of(factor * value.wide())),
                        Some(&place) => out[place as usize] = T::of(factor * value.wide()),
                    });
                    sparse.end_row();
                    own.push(T::of(term));
                }
            },
        );
        Ok(Piece { own, dense, sparse })
    }

    #[inline(always)]
    fn load<X: Real>(&self, x: Matrix<X>, row: usize, values: &mut [f64]) {
        x.copy_row(row, values);
        if let Some(Frame { center, scale }) = &self.frame {
            values.iter_mut().zip(center).for_each(|(value, c)| *value = (*value - c) * scale);
        }
    }
}

/// Works in the precision `T`.
pub struct Anchors<T> {
    /// The sparse part of each piece has a row for each feature.
    blocks: Vec<(Layout, Piece<T>)>,
    /// Each anchor's own terms in the distance.
    pub terms: Vec<T>,
}

impl<T: Real> Anchors<T> {
    /// These `rows` of blocks that have equally many.
    pub fn new<X: Real>(blocks: &[Block<X>], rows: &[usize], sums: Sums) -> Result<Self> {
        let mut anchors = Self { blocks: Vec::new(), terms: vec![T::zero(); rows.len()] };
        for block in blocks {
            let layout = Layout::of(block, rows, sums)?;
            let mut piece = layout.piece(block.x, rows, block.sharpness)?;
            if layout.places.is_some() {
                piece.sparse = piece.sparse.view().transpose()?;
            }
            simd::add_scaled(&mut anchors.terms, T::one(), &piece.own);
            anchors.blocks.push((layout, piece));
        }
        Ok(anchors)
    }

    pub fn count(&self) -> usize {
        self.terms.len()
    }

    pub fn is_dense(&self) -> bool {
        self.blocks.iter().all(|(layout, _)| layout.places.is_none())
    }

    /// The columns that go through a matrix product.
    pub fn dense_width(&self) -> usize {
        self.blocks.iter().map(|(layout, _)| layout.n_dense).sum()
    }

    /// Makes some rows, which come as a matrix for each block, ready for [`Self::measure`].
    pub fn prepare<X: Real>(&self, x: &[Matrix<X>], rows: &[usize]) -> Result<Vec<Piece<T>>> {
        self.blocks.iter().zip(x).map(|((layout, _), &x)| layout.piece(x, rows, 1.0)).collect()
    }

    /// Fills `out`, which is rows × the anchors in `span`.
    pub fn measure(
        &self,
        rows: &[Piece<T>],
        span: Range<usize>,
        mut out: ArrayViewMut2<T>,
        context: &Context,
    ) -> Result<()> {
        for (at, ((layout, anchors), rows)) in self.blocks.iter().zip(rows).enumerate() {
            simd::dispatch(
                #[inline(always)]
                || {
                    for (row, &own) in rows.own.iter().enumerate() {
                        let out = out.row_mut(row).into_slice().expect("rows are contiguous");
                        if at == 0 {
                            let terms = &self.terms[span.clone()];
                            out.iter_mut().zip(terms).for_each(|(out, &term)| *out = term + own);
                        } else {
                            out.iter_mut().for_each(|out| *out += own);
                        }
                        if layout.places.is_some() {
                            context.check()?;
                            subtract_sparse(out, rows, row, anchors, span.clone());
                        }
                    }
                    Ok(())
                },
            )?;
            let (x, anchors) = (rows.dense.view(), anchors.dense.slice(s![span.clone(), ..]));
            if layout.measure == Measure::Manhattan {
                add_manhattan(out.view_mut(), layout.sharpness, x, anchors, context)?;
            } else {
                let (x, anchors) = ((x, Form::Full), (anchors.t(), Form::Full));
                add_product((out.view_mut(), Form::Full), -T::one(), x, anchors, context)?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn subtract_sparse<T: Real>(
    out: &mut [T],
    rows: &Piece<T>,
    row: usize,
    anchors: &Piece<T>,
    span: Range<usize>,
) {
    let by_feature = anchors.sparse.view();
    for (feature, value) in rows.sparse.view().entries(row) {
        let (holders, theirs) = by_feature.row(feature);
        let skip = match span.start {
            0 => 0,
            first => holders.partition_point(|&anchor| (anchor as usize) < first),
        };
        for (&anchor, &theirs) in holders[skip..].iter().zip(&theirs[skip..]) {
            let Some(out) = out.get_mut(anchor as usize - span.start) else { break };
            *out -= value * theirs;
        }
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
