//! Scans the cells of an inverted file. The points that visit a cell are compared with its rows
//! together, by a matrix product, which is several times as fast as one point at a time.

use ndarray::{Array2, ArrayView2, s};

use super::best::Best;
use super::distances::{TILE, between};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, zeros};
use crate::simd::{dispatch, dot};
use crate::{Context, Error, Result};

/// Rows in the order of their cells.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub centres: ArrayView2<'a, f32>,
    /// Each cell's first row, and then the number of rows.
    pub starts: &'a [u32],
    /// Each row less its centre. On these, f32 can still order rows that are close together.
    pub offsets: ArrayView2<'a, f32>,
}

impl Cells<'_> {
    /// Each point's `k` nearest rows in the cells that its tour lists, nearest first.
    pub fn search(
        &self,
        points: ArrayView2<f32>,
        tours: ArrayView2<u32>,
        k: usize,
        context: &Context,
    ) -> Result<Array2<u32>> {
        self.check(points, tours, k)?;
        let mut best = Best::new(points.nrows(), k);
        let (mut seen, mut tile) =
            (zeros("the neighbour search", TILE * points.ncols())?, vec![0.0; TILE * TILE]);
        // Nearest cells come first, so that the later ones rarely change a list.
        let mut visits: Vec<_> =
            tours.indexed_iter().map(|((point, turn), &cell)| (turn > 0, cell, point)).collect();
        visits.sort_unstable();
        for guests in visits.chunk_by(|a, b| a.1 == b.1).flat_map(|run| run.chunks(TILE)) {
            let cell = guests[0].1 as usize;
            let seen = &mut seen[..guests.len() * points.ncols()];
            for (seen, guest) in seen.chunks_mut(points.ncols()).zip(guests) {
                let pairs = row_of(points, guest.2).iter().zip(row_of(self.centres, cell));
                seen.iter_mut().zip(pairs).for_each(|(seen, (own, centre))| *seen = own - centre);
            }
            let seen = ArrayView2::from_shape((guests.len(), points.ncols()), &*seen)
                .expect("a row for each guest");
            let (norms, start) = (norms_of(seen), self.starts[cell] as usize);
            for span in ranges(self.starts[cell + 1] as usize - start, TILE) {
                context.check()?;
                let first = start + span.start;
                let rows = self.offsets.slice(s![first..start + span.end, ..]);
                let tile = &mut tile[..guests.len() * span.len()];
                between((seen, &norms), (rows, &norms_of(rows)), tile);
                dispatch(
                    #[inline(always)]
                    || {
                        for (guest, distances) in guests.iter().zip(tile.chunks(span.len())) {
                            best.offer_row(guest.2, distances, first);
                        }
                    },
                );
            }
        }
        let found = best.neighbors().collect();
        Ok(Array2::from_shape_vec((points.nrows(), k), found).expect("k for each point"))
    }

    fn check(&self, points: ArrayView2<f32>, tours: ArrayView2<u32>, k: usize) -> Result<()> {
        check_size("the cells", self.starts.len(), self.centres.nrows() + 1)?;
        check_size("the tours", tours.nrows(), points.nrows())?;
        for width in [self.centres.ncols(), self.offsets.ncols(), points.ncols().max(1)] {
            check_size("a point", points.ncols(), width)?;
        }
        let within = self.starts.iter().all(|&start| start as usize <= self.offsets.nrows());
        let known = tours.iter().all(|&cell| (cell as usize) < self.centres.nrows());
        if k > 0 && within && known && self.starts.is_sorted() {
            return Ok(());
        }
        Err(Error::Structure("the cells, the tours or k are out of range".into()))
    }
}

fn norms_of(rows: ArrayView2<f32>) -> Vec<f32> {
    let mut norms = vec![0.0; rows.nrows()];
    dispatch(
        #[inline(always)]
        || {
            for (row, norm) in norms.iter_mut().enumerate() {
                *norm = dot(row_of(rows, row), row_of(rows, row));
            }
        },
    );
    norms
}
