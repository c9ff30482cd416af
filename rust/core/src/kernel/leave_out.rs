//! Leaving a set S of rows out of a ridge fit comes down to one system of |S| equations.
//!
//! Its matrix is shift · I + sign · Z_S Z_Sᵀ. In the dual, Z is the root of (K + αW⁻¹)⁻¹. In the
//! primal, Z Zᵀ is the hat matrix, which is taken from I.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::tiled::{Form, TILE, add_product, inverse_root, product};
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix};
use crate::{Context, Error, Real, Result, simd};

/// Set s holds the rows `members[offsets[s]..offsets[s + 1]]`.
#[derive(Clone, Copy)]
pub struct Sets<'a> {
    pub offsets: &'a [usize],
    pub members: &'a [usize],
}

/// Overwrites `sides`, which has a row for each member, with the solutions. `z` is row-major.
pub fn solve_within<T: Real>(
    z: ArrayView2<T>,
    (shift, sign): (T, T),
    sets: Sets,
    mut sides: ArrayViewMut2<T>,
    context: &Context,
) -> Result<()> {
    let Sets { offsets, members } = sets;
    check_size("the right-hand sides", sides.nrows(), members.len())?;
    let covers = offsets.first() == Some(&0) && offsets.last() == Some(&members.len());
    if !(covers && offsets.is_sorted()) || members.iter().any(|&row| row >= z.nrows()) {
        return Err(Error::Structure("the sets of rows are out of range".into()));
    }
    let mut tasks = Vec::new();
    for ends in offsets.windows(2) {
        let own;
        (own, sides) = sides.split_at(Axis(0), ends[1] - ends[0]);
        tasks.push((ends[0]..ends[1], own));
    }
    let solve = |(span, sides): (Range<usize>, ArrayViewMut2<T>), context: &Context| {
        solve_one(z, (shift, sign), &members[span], sides, context)
    };
    let (large, small): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| task.0.len() > TILE);
    context.for_each(small, |task| solve(task, &context.serial()))?;
    large.into_iter().try_for_each(|task| solve(task, context))
}

fn solve_one<T: Real>(
    z: ArrayView2<T>,
    (shift, sign): (T, T),
    rows: &[usize],
    mut sides: ArrayViewMut2<T>,
    context: &Context,
) -> Result<()> {
    use Form::{Full, Lower, Upper};
    let singular = Err(Error::Singular { what: "the fit without some rows" });
    if let &[row] = rows {
        let row = row_of(z, row);
        let pivot = shift
            + sign
                * simd::dispatch(
                    #[inline(always)]
                    || simd::dot(row, row),
                );
        sides.map_inplace(|side| *side /= pivot);
        return if pivot > T::zero() { Ok(()) } else { singular };
    }
    let mut own: Array2<T> = zero_matrix("the rows left out", rows.len(), z.ncols())?;
    own.rows_mut().into_iter().zip(rows).for_each(|(mut own, &row)| own.assign(&z.row(row)));
    let mut root = zero_matrix("the rows left out", rows.len(), rows.len())?;
    root.diag_mut().fill(shift);
    add_product((root.view_mut(), Upper), sign, (own.view(), Full), (own.t(), Full), context)?;
    if !inverse_root(root.view_mut(), context, |_| ())? {
        return singular;
    }
    let half = product(T::one(), (root.t(), Lower), (sides.view(), Full), context)?;
    sides.fill(T::zero());
    add_product((sides, Full), T::one(), (root.view(), Upper), (half.view(), Full), context)
}
