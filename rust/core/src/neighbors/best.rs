//! Keeps each row's nearest rows while distances go by. Ties go to the lower index.

use std::sync::{Mutex, MutexGuard};

use ndarray::Array2;

use crate::Real;
use crate::context::ranges;
use crate::rank::floor_of_best;
use crate::simd::{Bits, mask};

/// Rows that are compared together: a multiple of the 96 that the widest matrix kernel takes.
pub const SIDE: usize = 288;
/// Distances are tested against the current limit this many at a time.
const RUN: usize = 32;
/// Fills a list that has been offered too few rows.
pub const NOBODY: u32 = u32::MAX;

/// For each row, (distance, other row) in rising order.
pub type Lists<W> = Array2<(W, u32)>;

/// Lists for many rows, which threads can fill in any order with the same result.
pub struct SharedLists<W> {
    k: usize,
    blocks: Vec<Mutex<Best<W>>>,
}

impl<W: Real> SharedLists<W> {
    pub fn new(n_rows: usize, k: usize) -> Self {
        let blocks = ranges(n_rows, SIDE).map(|rows| Mutex::new(Best::new(rows.len(), k)));
        Self { k, blocks: blocks.collect() }
    }

    /// The block that has this row, at `row % SIDE`.
    pub fn around(&self, row: usize) -> MutexGuard<'_, Best<W>> {
        self.blocks[row / SIDE].lock().expect("no task panics while it holds a list")
    }

    pub fn finish(self) -> Lists<W> {
        let blocks = self.blocks.into_iter().filter_map(|block| block.into_inner().ok());
        let entries: Vec<_> = blocks.flat_map(|block| block.lists).collect();
        Array2::from_shape_vec((entries.len() / self.k, self.k), entries).expect("k for each row")
    }
}

/// The best `k` so far for a block of rows.
pub struct Best<W> {
    k: usize,
    /// At least each row's k-th distance.
    limits: Vec<W>,
    lists: Vec<(W, u32)>,
}

impl<W: Real> Best<W> {
    fn new(n_rows: usize, k: usize) -> Self {
        let lists = vec![(W::infinity(), NOBODY); n_rows * k];
        Self { k, limits: vec![W::infinity(); n_rows], lists }
    }

    #[inline(always)]
    fn offer(&mut self, row: usize, distance: W, other: usize) {
        let (list, entry) = (&mut self.lists[row * self.k..][..self.k], (distance, other as u32));
        let mut place = self.k;
        while place > 0 && entry < list[place - 1] {
            if place < self.k {
                list[place] = list[place - 1];
            }
            place -= 1;
        }
        if place < self.k {
            list[place] = entry;
            self.limits[row] = self.limits[row].min(list[self.k - 1].0);
        }
    }

    /// Offers one row the rows `other(0)`, `other(1)` and so on. A NaN is never taken.
    #[inline(always)]
    pub fn offer_row(&mut self, row: usize, distances: &[W], other: impl Fn(usize) -> usize) {
        if self.limits[row] == W::infinity() {
            self.limits[row] = -floor_of_best(distances, self.k, |distance| -distance);
        }
        let (runs, rest) = distances.as_chunks::<RUN>();
        for (run, start) in runs.iter().zip((0..).step_by(RUN)) {
            let limit = self.limits[row];
            for lane in Bits(mask(|lane| run[lane] <= limit).into()) {
                self.offer(row, run[lane], other(start + lane));
            }
        }
        for (&distance, at) in rest.iter().zip(runs.len() * RUN..) {
            if distance <= self.limits[row] {
                self.offer(row, distance, other(at));
            }
        }
    }

    /// Offers every row the row `other`, at these distances.
    #[inline(always)]
    pub fn offer_column(&mut self, distances: &[W], other: usize) {
        let (runs, rest) = distances.as_chunks::<RUN>();
        for (at, run) in runs.iter().enumerate() {
            let limits = &self.limits.as_chunks::<RUN>().0[at];
            for lane in Bits(mask(|lane| run[lane] <= limits[lane]).into()) {
                self.offer(at * RUN + lane, run[lane], other);
            }
        }
        for (&distance, row) in rest.iter().zip(runs.len() * RUN..) {
            self.offer(row, distance, other);
        }
    }
}
