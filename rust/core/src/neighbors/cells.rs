//! Nearly all of each row's nearest neighbours, from an inverted file.
//!
//! k-means cuts the rows into cells, and a row is compared only with those in the cells nearest to
//! it. An exact search for a sample of the rows shows how many cells that must be. The rows that
//! visit a cell are compared with its members together, by a matrix product.

use ndarray::{Array2, ArrayView2, Axis};

use super::best::{Lists, NOBODY, SIDE, SharedLists};
use super::centres::{guide, k_means, nearest_centres};
use super::check_k;
use super::pairs::for_each_tile;
use crate::kernel::{Anchors, Block, Frame, Measure, Sums, n_rows_of};
use crate::matrix::row_of;
use crate::simd::dispatch;
use crate::{Context, Matrix, Result};

const TRIAL_ROWS: usize = 1000;
const GUESTS_PER_TASK: usize = 32 * SIDE;

/// How hard to search.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The share of the true neighbours to find.
    pub recall: f64,
    /// But a row is compared with about this many others at most.
    pub most_compared: usize,
}

/// `k` other rows near each row, and the share of the trial rows' true neighbours among them.
pub fn approximate(
    blocks: &[Block<f32>],
    k: usize,
    effort: Effort,
    context: &Context,
) -> Result<(Lists<f32>, f64)> {
    let n_rows = n_rows_of(blocks.iter().map(|block| block.x.n_rows()))?;
    check_k(k, n_rows.saturating_sub(1))?;
    let (guide, all) = (guide(blocks)?, Vec::from_iter(0..n_rows));
    let (mut shuffled, n_cells) = (all.clone(), n_rows.isqrt());
    fastrand::Rng::with_seed(0).shuffle(&mut shuffled);
    let centres = k_means(guide.view(), &shuffled, n_cells, context)?;
    let nearest =
        |rows: &[usize], count| nearest_centres(guide.view(), rows, centres.view(), count, context);
    let tours = |rows: &[usize], count| Ok(nearest(rows, count)?.mapv(|entry| entry.1));
    let cells = Cells::new(blocks, &nearest(&all, 1)?, n_cells);

    let trial = &shuffled[n_rows.saturating_sub(TRIAL_ROWS)..];
    let whole_tours = tours(trial, n_cells)?;
    let truth = cells.scan(trial, whole_tours.view(), k, context, |_| ())?;
    let (n_visits, recall) = cells.visits_needed(whole_tours.view(), &truth, effort);

    // In the order of the cells, a cell's guests have their lists close together.
    let rows = cells.members.concat();
    let report = |share| context.report(0.1 + 0.9 * share);
    let mut found = cells.scan(&rows, tours(&rows, n_visits)?.view(), k, context, report)?;
    let short: Vec<usize> = (0..n_rows).filter(|&at| found[[at, k - 1]].1 == NOBODY).collect();
    for short in short.chunks(GUESTS_PER_TASK) {
        let rows: Vec<usize> = short.iter().map(|&at| rows[at]).collect();
        let whole = cells.scan(&rows, tours(&rows, n_cells)?.view(), k, context, |_| ())?;
        short.iter().zip(whole.rows()).for_each(|(&at, list)| found.row_mut(at).assign(&list));
    }
    let mut places = all;
    rows.iter().enumerate().for_each(|(at, &row)| places[row] = at);
    Ok((Array2::from_shape_fn((n_rows, k), |(row, at)| found[[places[row], at]]), recall))
}

struct Cells<'a, 'x> {
    blocks: &'a [Block<'x, f32>],
    cell_of: Vec<usize>,
    /// Each cell's rows, rising.
    members: Vec<Vec<usize>>,
    /// The row that is nearest to each cell's centre.
    middles: Vec<usize>,
}

impl<'a, 'x> Cells<'a, 'x> {
    fn new(blocks: &'a [Block<'x, f32>], homes: &Lists<f32>, n_cells: usize) -> Self {
        let cell_of: Vec<usize> = homes.iter().map(|home| home.1 as usize).collect();
        let mut members = vec![Vec::new(); n_cells];
        cell_of.iter().enumerate().for_each(|(row, &cell)| members[cell].push(row));
        let nearer = |a: &usize, b: &usize| homes[[*a, 0]].0.total_cmp(&homes[[*b, 0]].0);
        let middle = |rows: &Vec<usize>| rows.iter().copied().min_by(nearer).unwrap_or(0);
        Self { blocks, cell_of, middles: members.iter().map(middle).collect(), members }
    }

    /// Measured from the cell's middle, f32 can still order rows that are close together.
    fn anchors(&self, cell: usize) -> Result<Anchors<f32>> {
        let mut blocks = self.blocks.to_vec();
        for block in &mut blocks {
            if let (Matrix::Dense(x), Measure::Euclidean) = (block.x, block.measure) {
                let center = row_of(x, self.middles[cell]).iter().map(|&v| v.into()).collect();
                block.frame = Some(Frame { center, scale: 1.0 });
            }
        }
        Anchors::new(&blocks, &self.members[cell], Sums::Regrouped)
    }

    /// For each of `rows`, the `k` nearest others in the cells that its tour lists.
    fn scan(
        &self,
        rows: &[usize],
        tours: ArrayView2<u32>,
        k: usize,
        context: &Context,
        report: impl Fn(f64) + Sync,
    ) -> Result<Lists<f32>> {
        // Every row's nearest cell comes first, so that the later ones rarely change its list.
        let n_cells = self.members.len();
        let mut guests = vec![Vec::new(); 2 * n_cells];
        for ((at, turn), &cell) in tours.indexed_iter() {
            guests[turn.min(1) * n_cells + cell as usize].push(at as u32);
        }
        let mut tasks = Vec::new();
        for (cell, guests) in (0..n_cells).cycle().zip(&guests) {
            tasks.extend(guests.chunks(GUESTS_PER_TASK).map(|guests| (cell, guests)));
        }
        let lists = SharedLists::new(rows.len(), k);
        let x: Vec<_> = self.blocks.iter().map(|block| block.x).collect();
        context.map_reusing(tasks.iter().enumerate(), |(done, &(cell, guests)), room| {
            let anchors = self.anchors(cell)?;
            for guests in guests.chunks(SIDE) {
                let own: Vec<usize> = guests.iter().map(|&at| rows[at as usize]).collect();
                let pieces = anchors.prepare(&x, &own)?;
                for_each_tile(
                    &anchors,
                    (&pieces, own.len()),
                    0,
                    room,
                    context,
                    |span, mut tile| {
                        let members = &self.members[cell][span];
                        for (at, &row) in own.iter().enumerate() {
                            if self.cell_of[row] == cell
                                && let Ok(place) = members.binary_search(&row)
                            {
                                tile[[at, place]] = f32::NAN;
                            }
                        }
                        offer(&lists, guests, members, tile.view());
                    },
                )?;
            }
            report(done as f64 / tasks.len() as f64);
            Ok(())
        })?;
        Ok(lists.finish())
    }

    /// How many cells a row must visit, going by where the trial rows' true neighbours lie, and
    /// the share of those that it then finds.
    fn visits_needed(
        &self,
        tours: ArrayView2<u32>,
        truth: &Lists<f32>,
        effort: Effort,
    ) -> (usize, f64) {
        let (mut found, mut compared, mut n_visits) = (0, 0, 0);
        for cells in tours.axis_iter(Axis(1)) {
            compared += cells.iter().map(|&cell| self.members[cell as usize].len()).sum::<usize>();
            if n_visits > 0 && compared > effort.most_compared.saturating_mul(tours.nrows()) {
                break;
            }
            n_visits += 1;
            for (&cell, list) in cells.iter().zip(truth.rows()) {
                let homes = list.iter().filter_map(|entry| self.cell_of.get(entry.1 as usize));
                found += homes.filter(|&&home| home == cell as usize).count();
            }
            if found as f64 > effort.recall * truth.len() as f64 {
                break;
            }
        }
        (n_visits, found as f64 / truth.len() as f64)
    }
}

fn offer(lists: &SharedLists<f32>, guests: &[u32], members: &[usize], tile: ArrayView2<f32>) {
    dispatch(
        #[inline(always)]
        || {
            let mut at = 0;
            for run in guests.chunk_by(|a, b| a / SIDE as u32 == b / SIDE as u32) {
                let mut best = lists.around(run[0] as usize);
                for &guest in run {
                    best.offer_row(guest as usize % SIDE, row_of(tile, at), |at| members[at]);
                    at += 1;
                }
            }
        },
    );
}
