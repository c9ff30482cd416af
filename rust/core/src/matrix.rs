//! The feature matrix that kernels take, dense or sparse, and fallible allocation.

use std::fmt::Debug;
use std::iter::Sum;

use ndarray::{Array2, ArrayView2};

use crate::{Csr, Error, Result};

/// `f32` or `f64`.
pub trait Real:
    num_traits::Float
    + num_traits::NumAssign
    + bytemuck::Pod
    + crate::linalg::Kernels
    + Default
    + Debug
    + Sum
    + Send
    + Sync
{
    fn of(value: f64) -> Self;
    fn wide(self) -> f64;

    #[inline(always)]
    fn cast<U: Real>(self) -> U {
        U::of(self.wide())
    }
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
    #[inline(always)]
    fn wide(self) -> f64 {
        f64::from(self)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn wide(self) -> f64 {
        self
    }
}

/// A borrowed matrix, read a row at a time. Dense ones are in row-major order.
#[derive(Clone, Copy, Debug)]
pub enum Matrix<'a, T> {
    Dense(ArrayView2<'a, T>),
    Sparse(Csr<'a, T>),
}

impl<'a, T: Real> Matrix<'a, T> {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Dense(x) => x.nrows(),
            Self::Sparse(x) => x.n_rows(),
        }
    }

    pub fn n_cols(&self) -> usize {
        match self {
            Self::Dense(x) => x.ncols(),
            Self::Sparse(x) => x.n_cols(),
        }
    }

    /// The number of stored entries.
    pub fn size(&self) -> usize {
        match self {
            Self::Dense(x) => x.len(),
            Self::Sparse(x) => x.nnz(),
        }
    }

    /// The same matrix with a shorter lifetime, which ndarray's views do not take by themselves.
    pub fn reborrow<'b>(self) -> Matrix<'b, T>
    where
        'a: 'b,
    {
        match self {
            Self::Dense(x) => Matrix::Dense(x.reborrow()),
            Self::Sparse(x) => Matrix::Sparse(x),
        }
    }

    pub fn slice_rows(&self, rows: std::ops::Range<usize>) -> Self {
        match self {
            Self::Dense(x) => Self::Dense(x.slice_move(ndarray::s![rows, ..])),
            Self::Sparse(x) => Self::Sparse(x.slice_rows(rows)),
        }
    }

    /// Writes a whole row, with its zeros, into `values`.
    #[inline(always)]
    pub fn copy_row(&self, row: usize, values: &mut [f64]) {
        if let Self::Dense(x) = self {
            values.iter_mut().zip(row_of(*x, row)).for_each(|(value, own)| *value = own.wide());
        } else {
            values.fill(0.0);
            self.visit_row(row, |column, own| values[column] = own.wide());
        }
    }

    /// Calls `visit(column, value)` for each stored entry of a row, in column order.
    #[inline(always)]
    pub fn visit_row(&self, row: usize, mut visit: impl FnMut(usize, T)) {
        match self {
            Self::Dense(x) => {
                for (column, &value) in row_of(*x, row).iter().enumerate() {
                    visit(column, value);
                }
            }
            Self::Sparse(x) => {
                for (column, value) in x.entries(row) {
                    visit(column, value);
                }
            }
        }
    }
}

/// One row of a row-major matrix.
#[inline(always)]
pub fn row_of<'a, T>(matrix: ArrayView2<'a, T>, row: usize) -> &'a [T] {
    matrix.index_axis_move(ndarray::Axis(0), row).to_slice().expect("rows are contiguous")
}

/// `length` zeros, or an error where `vec!` would abort the process.
pub fn zeros<T: bytemuck::Zeroable>(what: &'static str, length: usize) -> Result<Vec<T>> {
    let bytes = length as u128 * size_of::<T>() as u128;
    let mut values =
        bytemuck::allocation::try_zeroed_vec(length).map_err(|()| Error::Memory { what, bytes })?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Faulting a large buffer in small pages can take longer than the sums that fill it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside `values`, and the advice leaves its contents alone.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// A row-major matrix of zeros; see [`zeros`].
pub fn zero_matrix<T: bytemuck::Zeroable>(
    what: &'static str,
    n_rows: usize,
    n_cols: usize,
) -> Result<Array2<T>> {
    let values = zeros(what, n_rows.saturating_mul(n_cols))?;
    Ok(Array2::from_shape_vec((n_rows, n_cols), values).expect("the length is rows × columns"))
}

/// All the values of a row-major matrix.
pub fn values_mut<T>(matrix: &mut Array2<T>) -> &mut [T] {
    matrix.as_slice_mut().expect("the matrix is row-major")
}

const LINE: usize = 64;

/// Like [`Lanes`], but in `room`, which grows if it must and can then serve again.
pub fn lanes_in<'a, T: Real, const N: usize>(
    room: &'a mut Vec<T>,
    what: &'static str,
    n_rows: usize,
) -> Result<&'a mut [[T; N]]> {
    let length = n_rows.saturating_mul(N).saturating_add(LINE);
    if room.len() < length {
        *room = zeros(what, length)?;
    }
    let start = room.as_ptr().align_offset(LINE).min(LINE);
    let values = &mut room[start..start + n_rows * N];
    // New room is written too: a page that is read first faults twice, and stalls every thread.
    values.fill(T::zero());
    Ok(values.as_chunks_mut().0)
}

/// Rows of `N` zeros that start on cache lines, so that no vector load straddles two.
pub struct Lanes<T, const N: usize> {
    buffer: Vec<T>,
    span: std::ops::Range<usize>,
}

impl<T: Real, const N: usize> Lanes<T, N> {
    pub fn zeros(what: &'static str, n_rows: usize) -> Result<Self> {
        let buffer: Vec<T> = zeros(what, n_rows.saturating_mul(N).saturating_add(LINE))?;
        let start = buffer.as_ptr().align_offset(LINE).min(LINE);
        Ok(Self { buffer, span: start..start + n_rows * N })
    }

    #[inline(always)]
    pub fn rows(&self) -> &[[T; N]] {
        self.buffer[self.span.clone()].as_chunks().0
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> &mut [[T; N]] {
        self.buffer[self.span.clone()].as_chunks_mut().0
    }
}
