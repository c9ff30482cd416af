//! Storage for the solver: aligned to cache lines, and padded so that loops have no remainder.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use ndarray::{Array2, ArrayView2};

use super::lanes::{Lanes, flat, flat_mut};
use super::width::Width;
use crate::Result;
use crate::matrix::{row_of, zero_matrix, zeros};

const CACHE_LINE: usize = 64;

/// Numbers that start on a cache line, since a vector that straddles two costs two loads.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: bytemuck::Zeroable> Aligned<T> {
    pub fn zeros(length: usize) -> Result<Self> {
        let mut storage: Vec<T> =
            zeros("GAME's working arrays", length.saturating_add(CACHE_LINE))?;
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        storage.truncate(start + length);
        Ok(Self { storage, start })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}

/// Rows of whole vectors ("groups" of classes), padded with zeros.
pub struct Table<W> {
    values: Aligned<f64>,
    groups: usize,
    width: PhantomData<W>,
}

impl<W: Width> Table<W> {
    pub fn zeros(n_rows: usize, n_cols: usize) -> Result<Self> {
        let groups = n_cols.div_ceil(W::LANES);
        assert_eq!(groups, W::groups(groups), "a single vector must hold a whole row");
        let values = Aligned::zeros(n_rows.saturating_mul(groups * W::LANES))?;
        Ok(Self { values, groups, width: PhantomData })
    }

    pub fn from_array(array: ArrayView2<f64>) -> Result<Self> {
        let mut table = Self::zeros(array.nrows(), array.ncols())?;
        for row in 0..array.nrows() {
            flat_mut(&mut table[row])[..array.ncols()].copy_from_slice(row_of(array, row));
        }
        Ok(table)
    }

    pub fn to_array(&self, n_cols: usize) -> Result<Array2<f64>> {
        let mut array = zero_matrix("GAME's results", self.all().len() / self.groups, n_cols)?;
        for (row, mut out) in array.rows_mut().into_iter().enumerate() {
            out.iter_mut().zip(flat(&self[row])).for_each(|(out, &value)| *out = value);
        }
        Ok(array)
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        W::groups(self.groups)
    }

    /// Every group of every row.
    #[inline(always)]
    pub fn all(&self) -> &[Lanes<W>] {
        bytemuck::cast_slice(&self.values)
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [Lanes<W>] {
        bytemuck::cast_slice_mut(&mut self.values)
    }
}

impl<W: Width> Index<usize> for Table<W> {
    type Output = [Lanes<W>];

    #[inline(always)]
    fn index(&self, row: usize) -> &Self::Output {
        let width = self.groups() * W::LANES;
        bytemuck::cast_slice(&self.values.storage[self.values.start + row * width..][..width])
    }
}

impl<W: Width> IndexMut<usize> for Table<W> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut Self::Output {
        let width = self.groups() * W::LANES;
        let start = self.values.start + row * width;
        bytemuck::cast_slice_mut(&mut self.values.storage[start..][..width])
    }
}
