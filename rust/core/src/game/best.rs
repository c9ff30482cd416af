//! Keeps each row's nearest rows while distances go by. Ties go to the lower index.

use crate::Real;

/// Distances are tested against the current limit this many at a time.
const RUN: usize = 16;
/// Fills a list that has been offered too few rows.
pub const NOBODY: u32 = u32::MAX;

/// The best `k` so far for a block of rows, each list in rising order.
pub struct Best<W> {
    k: usize,
    /// Each row's k-th distance.
    pub limits: Vec<W>,
    lists: Vec<(W, u32)>,
}

impl<W: Real> Best<W> {
    pub fn new(n_rows: usize, k: usize) -> Self {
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
            self.limits[row] = list[self.k - 1].0;
        }
    }

    /// Offers one row the rows from `first` on, at these distances.
    #[inline(always)]
    pub fn offer_row(&mut self, row: usize, distances: &[W], first: usize) {
        let (runs, rest) = distances.as_chunks::<RUN>();
        for (run, start) in runs.iter().zip((first..).step_by(RUN)) {
            for lane in Hits::of(run, &[self.limits[row]; RUN]) {
                self.offer(row, run[lane], start + lane);
            }
        }
        for (&distance, other) in rest.iter().zip(first + runs.len() * RUN..) {
            self.offer(row, distance, other);
        }
    }

    /// Offers every row the row `other`, at these distances.
    #[inline(always)]
    pub fn offer_column(&mut self, distances: &[W], other: usize) {
        let (runs, rest) = distances.as_chunks::<RUN>();
        for (at, run) in runs.iter().enumerate() {
            for lane in Hits::of(run, &self.limits.as_chunks().0[at]) {
                self.offer(at * RUN + lane, run[lane], other);
            }
        }
        for (&distance, row) in rest.iter().zip(runs.len() * RUN..) {
            self.offer(row, distance, other);
        }
    }

    pub fn neighbors(&self) -> impl Iterator<Item = u32> {
        self.lists.iter().map(|&(_, other)| other)
    }
}

/// The lanes of a run that are within their limits.
struct Hits(u32);

impl Hits {
    #[inline(always)]
    fn of<W: Real>(run: &[W; RUN], limits: &[W; RUN]) -> Self {
        let mut bits = 0;
        for lane in 0..RUN {
            bits |= u32::from(run[lane] <= limits[lane]) << lane;
        }
        Self(bits)
    }
}

impl Iterator for Hits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}
