//! Products and factors of large dense matrices, a tile at a time.
//!
//! Each tile is one thread's work of about a tenth of a second. So Ctrl-C is soon seen, and the
//! result does not depend on the number of threads.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::zero_matrix;
use crate::{Context, Error, Real, Result};

/// A multiple of the 96 rows that the matrix product's widest kernel takes at a time.
pub const TILE: usize = 384;
const DEPTH: usize = 32 * TILE;

/// Which part of a matrix counts. A triangular factor must hold zeros elsewhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Full,
    Upper,
    Lower,
}

type Tile<'a, T> = (Range<usize>, Range<usize>, ArrayViewMut2<'a, T>);

fn tiles<T>(mut below: ArrayViewMut2<'_, T>) -> Vec<Tile<'_, T>> {
    let ((n_rows, n_cols), mut found) = (below.dim(), Vec::new());
    for rows in ranges(n_rows, TILE) {
        let mut strip;
        (strip, below) = below.split_at(Axis(0), rows.len());
        for columns in ranges(n_cols, TILE) {
            let tile;
            (tile, strip) = strip.split_at(Axis(1), columns.len());
            found.push((rows.clone(), columns, tile));
        }
    }
    found
}

/// `out += scale · a b`. Where `out` is upper, only the tiles on or above its diagonal change.
pub fn add_product<T: Real>(
    (out, out_form): (ArrayViewMut2<T>, Form),
    scale: T,
    (a, a_form): (ArrayView2<T>, Form),
    (b, b_form): (ArrayView2<T>, Form),
    context: &Context,
) -> Result<()> {
    check_size("the right factor", b.nrows(), a.ncols())?;
    check_size("the product's height", out.nrows(), a.nrows())?;
    check_size("the product's width", out.ncols(), b.ncols())?;
    let mut tasks = tiles(out);
    tasks.retain(|(rows, columns, _)| out_form != Form::Upper || columns.end > rows.start);
    if b_form == Form::Upper {
        // The longest go first.
        tasks.reverse();
    }
    context.for_each(tasks, |(rows, columns, mut tile)| {
        let start = if a_form == Form::Upper { rows.start } else { 0 };
        let mut end = a.ncols();
        if a_form == Form::Lower {
            end = end.min(rows.end);
        }
        if b_form == Form::Upper {
            end = end.min(columns.end);
        }
        for span in ranges(end.saturating_sub(start), DEPTH) {
            context.check()?;
            let inner = start + span.start..start + span.end;
            let (a, b) =
                (a.slice(s![rows.clone(), inner.clone()]), b.slice(s![inner, columns.clone()]));
            T::add_product(tile.view_mut(), scale, a, b, &context.serial());
        }
        Ok(())
    })
}

/// `scale · a b`.
pub fn product<T: Real>(
    scale: T,
    a: (ArrayView2<T>, Form),
    b: (ArrayView2<T>, Form),
    context: &Context,
) -> Result<Array2<T>> {
    let mut out = zero_matrix("a matrix product", a.0.nrows(), b.0.ncols())?;
    add_product((out.view_mut(), Form::Full), scale, a, b, context)?;
    Ok(out)
}

/// [`inverse_root`] of a matrix that must be positive definite.
pub fn definite_root<T: Real>(
    mut a: Array2<T>,
    context: &Context,
    report: impl Fn(f64),
) -> Result<Array2<T>> {
    let definite = inverse_root(a.view_mut(), context, report)?;
    definite.then_some(a).ok_or(Error::Singular { what: "the kernel system" })
}

/// R Rᵀ `sides`, for an upper triangular R.
pub fn solve_with_root<T: Real>(
    root: ArrayView2<T>,
    sides: ArrayView2<T>,
    context: &Context,
) -> Result<Array2<T>> {
    let half = product(T::one(), (root.t(), Form::Lower), (sides.view(), Form::Full), context)?;
    product(T::one(), (root.view(), Form::Upper), (half.view(), Form::Full), context)
}

/// Overwrites a symmetric A with the upper triangular R for which A⁻¹ = R Rᵀ.
///
/// It reads the upper triangle, and the tiles below the diagonal must be zero. The result is false
/// if A is not positive definite in this precision. `report` is told the share that is done.
fn inverse_root<T: Real>(
    mut a: ArrayViewMut2<T>,
    context: &Context,
    report: impl Fn(f64),
) -> Result<bool> {
    use Form::{Full, Lower, Upper};
    let (size, serial) = (a.nrows(), context.serial());
    check_size("a square matrix's width", a.ncols(), size)?;
    let spans: Vec<_> = ranges(size, TILE).collect();
    // Cholesky's U, except that each tile on the diagonal is left as its inverse.
    for span in &spans {
        let (above, rest) = a.slice_mut(s![..span.end, span.start..]).split_at(Axis(0), span.start);
        let (mut strip, above) = (rest, above.view());
        let own = above.slice(s![.., ..span.len()]);
        add_product((strip.view_mut(), Full), -T::one(), (own.t(), Full), (above, Full), context)?;
        let (mut corner, mut beside) = strip.split_at(Axis(1), span.len());
        let mut factor = corner.to_owned();
        if !T::cholesky(factor.view_mut(), &serial) {
            return Ok(false);
        }
        corner.fill(T::zero());
        T::invert_factor(corner.view_mut(), factor.view(), &serial);
        let solved = product(T::one(), (corner.t(), Lower), (beside.view(), Full), context)?;
        beside.assign(&solved);
        let done = span.end as f64 / size as f64;
        report(0.5 * done * done * (3.0 - 2.0 * done));
    }
    for span in spans.iter().rev() {
        let (strip, below) =
            a.slice_mut(s![span.start.., span.start..]).split_at(Axis(0), span.len());
        let (corner, mut beside) = strip.split_at(Axis(1), span.len());
        let scaled = product(-T::one(), (corner.view(), Full), (beside.view(), Full), context)?;
        beside.fill(T::zero());
        let known = below.slice(s![.., span.len()..]);
        add_product((beside, Full), T::one(), (scaled.view(), Full), (known, Upper), context)?;
        report(0.5 + 0.5 * (1.0 - span.start as f64 / size as f64).powi(3));
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_of_a_matrix_of_several_tiles_inverts_it() {
        let (size, context) = (TILE + 9, Context::unwatched());
        let entry = |(i, j): (usize, usize)| 0.9_f64.powi(i.abs_diff(j) as i32);
        let whole = Array2::from_shape_fn((size, size), entry);
        let mut root =
            Array2::from_shape_fn((size, size), |(i, j)| f64::from(i <= j) * entry((i, j)));
        assert_eq!(inverse_root(root.view_mut(), &context, |_| ()), Ok(true));
        let vector = ndarray::Array1::from_shape_fn(size, |i| (i as f64).sin());
        let error = root.dot(&root.t().dot(&whole.dot(&vector))) - vector;
        assert!(error.iter().all(|error| error.abs() < 1e-10));
    }

    #[test]
    fn an_indefinite_matrix_has_no_root() {
        let mut a = ndarray::array![[1.0, 2.0], [0.0, 1.0]];
        assert_eq!(inverse_root(a.view_mut(), &Context::unwatched(), |_| ()), Ok(false));
    }
}
