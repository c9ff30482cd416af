//! Where some rows lie, and how far apart.

use super::{Block, Frame, Measure};
use crate::matrix::{row_of, zeros};
use crate::simd::dispatch;
use crate::{Matrix, Real, Result};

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

    /// A block whose distances are squared Euclidean ones, in multiples of `unit`. Dense rows are
    /// centred and scaled, which keeps them accurate and within the range of f32.
    pub fn block<'a, X>(&self, x: Matrix<'a, X>, unit: f64) -> Block<'a, X> {
        let measure = Measure::Euclidean;
        if let Matrix::Sparse(_) = x {
            return Block { x, measure, sharpness: 2.0 / unit, frame: None };
        }
        let frame = Frame { center: self.center.clone(), scale: unit.sqrt().recip() };
        Block { x, measure, sharpness: 2.0, frame: Some(frame) }
    }
}
