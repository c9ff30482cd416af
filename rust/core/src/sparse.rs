//! Compressed sparse rows. A [`Csr`] is checked when it is made, so kernels may trust it.

use crate::matrix::zeros;
use crate::{Error, Real, Result};

/// A borrowed CSR matrix whose column indices are in range and rise strictly in each row.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a, T> {
    n_cols: usize,
    offsets: &'a [usize],
    indices: &'a [u32],
    values: &'a [T],
}

/// Checks offsets and indices, and says whether each row's indices rise strictly.
pub fn check_structure(n_cols: usize, offsets: &[usize], indices: &[u32]) -> Result<bool> {
    if offsets.first() != Some(&0) || !offsets.is_sorted() {
        return Err(Error::Structure("its offsets (indptr) do not rise from 0".into()));
    }
    let (end, stored) = (offsets[offsets.len() - 1], indices.len());
    if end > stored {
        return Err(Error::Structure(format!(
            "its last offset is {end}, but it has {stored} entries"
        )));
    }
    let indices = &indices[..end];
    let (largest, falls) = crate::simd::dispatch(
        #[inline(always)]
        || {
            let pairs = indices.iter().zip(indices.get(1..).unwrap_or_default());
            (indices.iter().fold(0, |a, &b| a.max(b)), pairs.filter(|(a, b)| a >= b).count())
        },
    );
    if end > 0 && largest as usize >= n_cols {
        let index = largest as i32;
        return Err(Error::Structure(format!("index {index} is out of range for size {n_cols}")));
    }
    let starts = offsets.windows(2).filter(|row| 0 < row[0] && row[0] < row[1]);
    Ok(falls == starts.filter(|row| indices[row[0] - 1] >= indices[row[0]]).count())
}

impl<'a, T: Copy> Csr<'a, T> {
    pub fn new(
        n_cols: usize,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self> {
        if indices.len() != values.len() {
            return Err(Error::Structure("it has unequal numbers of indices and values".into()));
        }
        if !check_structure(n_cols, offsets, indices)? {
            return Err(Error::Structure("its indices are unsorted or repeated".into()));
        }
        Ok(Self { n_cols, offsets, indices, values })
    }

    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn n_cols(&self) -> usize {
        self.n_cols
    }

    pub fn nnz(&self) -> usize {
        self.offsets[self.n_rows()] - self.offsets[0]
    }

    /// Where each row starts, and the column indices and values that those places refer to.
    pub fn parts(&self) -> (&'a [usize], &'a [u32], &'a [T]) {
        (self.offsets, self.indices, self.values)
    }

    /// The column indices and the values of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [u32], &'a [T]) {
        let span = self.offsets[row]..self.offsets[row + 1];
        (&self.indices[span.clone()], &self.values[span])
    }

    #[inline(always)]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, T)> + use<'a, T> {
        let (indices, values) = self.row(row);
        indices.iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }

    pub fn slice_rows(&self, rows: std::ops::Range<usize>) -> Self {
        Self { offsets: &self.offsets[rows.start..=rows.end], ..*self }
    }
}

impl<T: Real> Csr<'_, T> {
    pub fn transpose(&self) -> Result<CsrBuf<T>> {
        let mut offsets: Vec<usize> = zeros("a transposed matrix", self.n_cols + 1)?;
        for &column in &self.indices[self.offsets[0]..self.offsets[self.n_rows()]] {
            offsets[column as usize + 1] += 1;
        }
        for column in 0..self.n_cols {
            offsets[column + 1] += offsets[column];
        }
        let mut next = offsets.clone();
        let mut indices = zeros("a transposed matrix", self.nnz())?;
        let mut values = zeros("a transposed matrix", self.nnz())?;
        for row in 0..self.n_rows() {
            for (column, value) in self.entries(row) {
                (indices[next[column]], values[next[column]]) = (row as u32, value);
                next[column] += 1;
            }
        }
        Ok(CsrBuf { n_cols: self.n_rows(), offsets, indices, values })
    }
}

/// An owned CSR matrix, built a row at a time with rising column indices.
#[derive(Clone, Debug, PartialEq)]
pub struct CsrBuf<T> {
    pub n_cols: usize,
    pub offsets: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Copy> CsrBuf<T> {
    pub fn new(n_cols: usize) -> Self {
        Self { n_cols, offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, column: usize, value: T) {
        self.indices.push(column as u32);
        self.values.push(value);
    }

    #[inline(always)]
    pub fn end_row(&mut self) {
        self.offsets.push(self.indices.len());
    }

    /// Adds the rows of `other` below.
    pub fn append(&mut self, other: &Self) {
        let start = self.indices.len();
        self.offsets.extend(other.offsets[1..].iter().map(|offset| start + offset));
        self.indices.extend_from_slice(&other.indices);
        self.values.extend_from_slice(&other.values);
    }

    /// The rows of all the `parts`, in order.
    pub fn stack(n_cols: usize, parts: Vec<Self>) -> Self {
        let (mut whole, nnz) =
            (Self::new(n_cols), parts.iter().map(|part| part.values.len()).sum());
        whole.indices.reserve_exact(nnz);
        whole.values.reserve_exact(nnz);
        parts.into_iter().for_each(|part| whole.append(&part));
        whole
    }

    pub fn view(&self) -> Csr<'_, T> {
        let Self { n_cols, offsets, indices, values } = self;
        Csr { n_cols: *n_cols, offsets, indices, values }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structure_check_tells_sorted_from_unsorted_and_damaged() {
        assert_eq!(check_structure(3, &[0, 2, 2, 3], &[0, 2, 1]), Ok(true));
        assert_eq!(check_structure(3, &[0, 2, 3], &[2, 0, 1]), Ok(false));
        assert_eq!(check_structure(3, &[0, 2], &[1, 1]), Ok(false));
        assert!(check_structure(3, &[0, 1], &[3]).is_err());
        assert!(check_structure(3, &[0, 2], &[1]).is_err());
        assert!(check_structure(3, &[0, 1, 0], &[1]).is_err());
        assert!(check_structure(3, &[], &[]).is_err());
    }

    #[test]
    fn transpose_swaps_rows_and_columns() {
        let x = Csr::new(3, &[0, 2, 3], &[0, 2, 2], &[1.0, 2.0, 3.0]).unwrap();
        let t = x.transpose().unwrap();
        assert_eq!((t.offsets, t.indices), (vec![0, 1, 1, 3], vec![0, 0, 1]));
        assert_eq!(t.values, [1.0, 2.0, 3.0]);
    }
}
