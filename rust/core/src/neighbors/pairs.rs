//! The exact search, which compares all pairs a tile at a time.

use std::ops::Range;

use ndarray::{ArrayViewMut2, s};

use super::best::{Lists, SIDE, SharedLists};
use super::check_k;
use crate::context::ranges;
use crate::error::check_size;
use crate::kernel::{Anchors, Kernel, Piece};
use crate::matrix::row_of;
use crate::simd::dispatch;
use crate::{Context, Real, Result};

/// Sparse rows look up each of their features anew for every tile, so their tiles are wide.
const WIDE: usize = 16 * SIDE;
/// With so few dense columns, a tile's height saves no work, and a low one stays in the cache.
const FEW_COLUMNS: usize = 32;
const LOW: usize = SIDE / 18;

/// Calls `take(some anchors, the distances to them)` for the anchors from `first` on.
pub(super) fn for_each_tile<T: Real>(
    anchors: &Anchors<T>,
    (pieces, n_rows): (&[Piece<T>], usize),
    first: usize,
    room: &mut Vec<T>,
    context: &Context,
    mut take: impl FnMut(Range<usize>, ArrayViewMut2<T>),
) -> Result<()> {
    for span in ranges(anchors.count() - first, if anchors.is_dense() { SIDE } else { WIDE }) {
        let (span, size) = (first + span.start..first + span.end, n_rows * span.len());
        room.resize(size.max(room.len()), T::zero());
        let mut tile = ArrayViewMut2::from_shape((n_rows, span.len()), &mut room[..size])
            .expect("one cell a pair");
        anchors.measure(pieces, span.clone(), tile.view_mut(), &context.serial())?;
        take(span, tile);
    }
    Ok(())
}

/// The `k` nearest anchors of some of the kernel's rows. `report` is told the share that is done.
pub fn nearest_anchors<T: Real, X: Real>(
    kernel: &Kernel<T, X>,
    rows: &[usize],
    k: usize,
    context: &Context,
    report: impl Fn(f64) + Sync,
) -> Result<Lists<T>> {
    check_k(k, kernel.anchors.count())?;
    let lists = SharedLists::new(rows.len(), k);
    context.map_reusing(ranges(rows.len(), SIDE), |strip, room| {
        let pieces = kernel.prepare(&rows[strip.clone()])?;
        for_each_tile(&kernel.anchors, (&pieces, strip.len()), 0, room, context, |span, tile| {
            offer_rows(&lists, strip.start, span, &tile);
        })?;
        report(strip.end as f64 / rows.len() as f64);
        Ok(())
    })?;
    Ok(lists.finish())
}

/// Each row's `k` nearest others, where the rows are the anchors too. A distance serves both rows.
pub fn nearest_others<T: Real, X: Real>(
    kernel: &Kernel<T, X>,
    k: usize,
    context: &Context,
) -> Result<Lists<T>> {
    let n_rows = kernel.n_rows();
    check_size("the anchors", kernel.anchors.count(), n_rows)?;
    check_k(k, n_rows.saturating_sub(1))?;
    let lists = SharedLists::new(n_rows, k);
    let is_low = !kernel.anchors.is_dense() && kernel.anchors.dense_width() <= FEW_COLUMNS;
    context.map_reusing(ranges(n_rows, if is_low { LOW } else { SIDE }), |strip, room| {
        let pieces = kernel.prepare(&Vec::from_iter(strip.clone()))?;
        let first = strip.start / SIDE * SIDE;
        let rows = (&pieces[..], strip.len());
        for_each_tile(&kernel.anchors, rows, first, room, context, |span, mut tile| {
            if span.start == first {
                tile.slice_mut(s![.., strip.start - first..]).diag_mut().fill(T::nan());
            }
            offer_rows(&lists, strip.start, span.clone(), &tile);
            for columns in ranges(span.len(), SIDE).skip(usize::from(span.start == first)) {
                let mut best = lists.around(span.start + columns.start);
                dispatch(
                    #[inline(always)]
                    || {
                        for (at, row) in strip.clone().enumerate() {
                            best.offer_column(&row_of(tile.view(), at)[columns.clone()], row);
                        }
                    },
                );
            }
        })?;
        context.report(1.0 - (1.0 - first as f64 / n_rows as f64).powi(2));
        Ok(())
    })?;
    Ok(lists.finish())
}

fn offer_rows<T: Real>(
    lists: &SharedLists<T>,
    first: usize,
    span: Range<usize>,
    tile: &ArrayViewMut2<T>,
) {
    let (mut best, tile) = (lists.around(first), tile.as_slice().expect("a tile is contiguous"));
    dispatch(
        #[inline(always)]
        || {
            for (row, distances) in tile.chunks(span.len()).enumerate() {
                best.offer_row(first % SIDE + row, distances, |at| span.start + at);
            }
        },
    );
}
