//! Squared Euclidean distances from blocks of rows to a fixed set of anchor rows.
//!
//! They are computed as |x|² + |a|² − 2 x·a, so that a matrix product does the work. Dense rows
//! are centred and scaled first, which keeps that sum accurate and within the range of f32.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::matrix::{row_of, zero_matrix, zeros};
use crate::simd::{dispatch, dot};
use crate::{Context, CsrBuf, Matrix, Real, Result};

/// A multiple of the 96 rows that the matrix product's widest kernel takes at a time.
pub const TILE: usize = 288;

/// The weighted mean of some rows, and their mean squared distance from it.
pub struct Spread {
    pub center: Vec<f64>,
    pub variance: f64,
}

impl Spread {
    pub fn of<X: Real>(x: Matrix<X>, weight: impl Fn(usize) -> f64) -> Result<Self> {
        let total: f64 = (0..x.n_rows()).map(&weight).sum();
        let mut center: Vec<f64> = zeros("the mean row", x.n_cols())?;
        let mut squares: Vec<f64> = zeros("the mean row", x.n_cols())?;
        // Measuring from the first row avoids cancellation, and leaves equal rows no variance.
        let origin: &[X] = match x {
            Matrix::Dense(x) if x.nrows() > 0 => row_of(x, 0),
            _ => &[],
        };
        dispatch(
            #[inline(always)]
            || {
                for row in 0..x.n_rows() {
                    let share = weight(row) / total;
                    let add = |sum: &mut f64, square: &mut f64, value: f64| {
                        *sum += share * value;
                        *square += share * value * value;
                    };
                    if let Matrix::Dense(x) = x {
                        let sums = center.iter_mut().zip(&mut squares);
                        for ((sum, square), (a, b)) in sums.zip(row_of(x, row).iter().zip(origin)) {
                            add(sum, square, a.wide() - b.wide());
                        }
                    } else {
                        x.visit_row(row, |at, v| add(&mut center[at], &mut squares[at], v.wide()));
                    }
                }
            },
        );
        let variance =
            squares.iter().zip(&center).map(|(s, mean)| (s - mean * mean).max(0.0)).sum();
        center.iter_mut().zip(origin).for_each(|(mean, first)| *mean += first.wide());
        Ok(Self { center, variance })
    }

    /// A squared length of the data's own size; 1 if the rows are all but equal.
    pub fn unit(&self) -> f64 {
        if self.variance > 1e-280 { self.variance } else { 1.0 }
    }
}

/// Dense rows, centred and scaled, with their squared norms.
pub struct Points<W> {
    pub values: Array2<W>,
    pub norms: Vec<W>,
}

impl<W: Real> Points<W> {
    pub fn new<X: Real>(x: Matrix<X>, rows: &[usize], center: &[f64], unit: f64) -> Result<Self> {
        let mut values = zero_matrix("a centred copy of X", rows.len(), x.n_cols())?;
        let (mut norms, scale) = (Vec::with_capacity(rows.len()), unit.sqrt().recip());
        dispatch(
            #[inline(always)]
            || {
                for (&row, out) in rows.iter().zip(values.rows_mut()) {
                    let out = out.into_slice().expect("a new matrix is row-major");
                    if let Matrix::Dense(x) = x {
                        for ((out, value), mean) in out.iter_mut().zip(row_of(x, row)).zip(center) {
                            *out = W::of((value.wide() - mean) * scale);
                        }
                    } else {
                        out.iter_mut().zip(center).for_each(|(out, c)| *out = W::of(-c * scale));
                        x.visit_row(row, |at, v| out[at] = W::of((v.wide() - center[at]) * scale));
                    }
                    norms.push(dot(out, out));
                }
            },
        );
        Ok(Self { values, norms })
    }

    pub fn slice(&self, rows: Range<usize>) -> (ArrayView2<'_, W>, &[W]) {
        (
            self.values.view().slice_axis_move(ndarray::Axis(0), rows.clone().into()),
            &self.norms[rows],
        )
    }
}

/// Fills the row-major `out` with the squared distances between two slices of [`Points`].
pub fn between<W: Real>(
    (a, a_norms): (ArrayView2<W>, &[W]),
    (b, b_norms): (ArrayView2<W>, &[W]),
    out: &mut [W],
) {
    dispatch(
        #[inline(always)]
        || {
            for (out, &own) in out.chunks_mut(b_norms.len()).zip(a_norms) {
                out.iter_mut().zip(b_norms).for_each(|(out, &theirs)| *out = own + theirs);
            }
        },
    );
    let out = ArrayViewMut2::from_shape((a.nrows(), b.nrows()), out).expect("one cell a pair");
    W::add_product(out, W::of(-2.0), a, b.t(), &Context::unwatched());
}

/// Distances come out in multiples of `unit`, and may be slightly negative.
pub enum Anchors<W> {
    Dense { points: Points<W>, center: Vec<f64>, unit: f64 },
    Sparse { by_feature: CsrBuf<f64>, norms: Vec<f64>, unit: f64 },
}

impl<W: Real> Anchors<W> {
    pub fn new<X: Real>(x: Matrix<X>, rows: &[usize], center: Vec<f64>, unit: f64) -> Result<Self> {
        let Matrix::Sparse(sparse) = x else {
            return Ok(Self::Dense { points: Points::new(x, rows, &center, unit)?, center, unit });
        };
        let (mut chosen, mut norms) = (CsrBuf::new(x.n_cols()), Vec::with_capacity(rows.len()));
        for &row in rows {
            sparse.entries(row).for_each(|(feature, value)| chosen.push(feature, value.wide()));
            chosen.end_row();
            norms.push(sparse.entries(row).map(|(_, value)| value.wide().powi(2)).sum());
        }
        Ok(Self::Sparse { by_feature: chosen.view().transpose()?, norms, unit })
    }

    /// Fills `out`, which is rows × anchors.
    pub fn measure<X: Real>(&self, x: Matrix<X>, rows: &[usize], out: &mut [W]) -> Result<()> {
        match self {
            Self::Dense { points, center, unit } => {
                let queries = Points::new(x, rows, center, *unit)?;
                between(queries.slice(0..rows.len()), points.slice(0..points.norms.len()), out);
            }
            Self::Sparse { by_feature, norms, unit } => {
                let (by_feature, mut sums) = (by_feature.view(), norms.clone());
                for (&row, out) in rows.iter().zip(out.chunks_mut(norms.len())) {
                    let mut own = 0.0;
                    sums.copy_from_slice(norms);
                    x.visit_row(row, |feature, value| {
                        own += value.wide().powi(2);
                        for (anchor, theirs) in by_feature.entries(feature) {
                            sums[anchor] -= 2.0 * value.wide() * theirs;
                        }
                    });
                    let scale = unit.recip();
                    out.iter_mut()
                        .zip(&sums)
                        .for_each(|(out, sum)| *out = W::of((own + sum) * scale));
                }
            }
        }
        Ok(())
    }
}

/// The squared distance between two rows, from their differences, so exactly 0 for equal rows.
#[inline(always)]
pub fn exact<X: Real>(x: Matrix<X>, first: usize, second: usize) -> f64 {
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
