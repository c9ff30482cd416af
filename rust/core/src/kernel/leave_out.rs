//! Leaving a set S of rows out of a ridge fit comes down to one system of |S| equations.
//!
//! Its matrix is shift · I + sign · Z_S Z_Sᵀ. In the dual, Z is the root of (K + αW⁻¹)⁻¹. In the
//! primal, Z Zᵀ is the hat matrix, which is taken from I.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::tiled::{Form, TILE, add_product, definite_root, solve_with_root};
use crate::matrix::{row_of, zero_matrix};
use crate::{Context, Error, Real, Result, simd};

/// Overwrites `sides`, which has a row for each member of each set of rows of the row-major `z`.
pub fn solve_within<T: Real>(
    z: ArrayView2<T>,
    (shift, sign): (T, T),
    sets: &[&[usize]],
    mut sides: ArrayViewMut2<T>,
    context: &Context,
) -> Result<()> {
    let mut tasks = Vec::new();
    for &set in sets {
        let own;
        (own, sides) = sides.split_at(Axis(0), set.len());
        tasks.push((set, own));
    }
    let solve = |(set, sides), context: &Context| solve_one(z, (shift, sign), set, sides, context);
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
    use Form::{Full, Upper};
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
    let root = definite_root(root, context, |_| ())?;
    let solved = solve_with_root(root.view(), sides.view(), context)?;
    sides.assign(&solved);
    Ok(())
}
