//! What a kernel ridge fit without some rows would score them, without fitting it again.
//!
//! Exactly, with A = (K + αW⁻¹)⁻¹ and coefficients C, a set S gets Y_S − (A_SS)⁻¹ C_S. With
//! landmarks, its residuals are divided by I less its own part of the hat matrix.

use ndarray::{Array2, Axis};

use super::leave_out::solve_within;
use super::ridge::{BATCH_ROWS, Moments, Ridge, RidgeFit, dense_rows};
use super::tiled::Form::{Full, Upper};
use super::tiled::solve_with_root;
use super::{Block, Kernel};
use crate::matrix::zero_matrix;
use crate::{Context, Error, Real, Result};

/// The scores of the distinct `rows`, each from a fit without every row of its unit. `units` has a
/// number for each row, but rows past its end always train.
pub fn held_out<T: Real>(
    (ridge, fit): (&Ridge<T>, &RidgeFit<T>),
    blocks: &[Block<f32>],
    units: &[i64],
    rows: &[usize],
    context: &Context,
) -> Result<Array2<T>> {
    ridge.check(blocks)?;
    if units.len() > ridge.weights.len() || rows.iter().any(|&row| row >= units.len()) {
        return Err(Error::Structure("the rows left out are out of range".into()));
    }
    let mut places = vec![None; units.len()];
    rows.iter().enumerate().for_each(|(at, &row)| places[row] = Some(at));
    let mut members = Vec::from_iter(0..units.len());
    members.sort_by_key(|&row| units[row]);
    let sets = members.chunk_by(|&a, &b| units[a] == units[b]);
    let sets = sets.filter(|set| set.iter().any(|&row| places[row].is_some()));
    // For a larger set, its own system is larger than that of a new fit.
    let largest = ridge.landmarks.as_ref().map_or(ridge.weights.len() / 2, Vec::len);
    let (small, large): (Vec<_>, Vec<_>) = sets.partition(|set| set.len() <= largest);

    let kernel = ridge.landmarks.as_ref().map(|rows| Kernel::onto(blocks, rows)).transpose()?;
    let solved = Solved { ridge, fit, blocks, kernel, context };
    let n_outputs = fit.targets.n_cols - usize::from(fit.sums.is_some());
    let mut out = zero_matrix("the held-out scores", rows.len(), n_outputs)?;
    let mut store = |set: &[usize], rows: &[usize], scores: &Array2<T>, first: usize| {
        let means = solved.means_without(set);
        for (at, &row) in (first..).zip(rows) {
            let Some(place) = places[row] else { continue };
            let mut out = out.row_mut(place);
            out.iter_mut().zip(scores.row(at)).for_each(|(out, &score)| *out = score);
            if let Some(means) = &means {
                let unexplained = T::one() - scores[[at, n_outputs]];
                out.iter_mut().zip(means).for_each(|(out, &mean)| *out += unexplained * mean);
            }
        }
    };
    for set in large {
        let wanted: Vec<usize> = set.iter().copied().filter(|&row| places[row].is_some()).collect();
        store(set, &wanted, &solved.by_a_new_fit(set, &wanted)?, 0);
    }
    let mut n_rows = 0;
    let batches = small.split_inclusive(|set| {
        n_rows = if n_rows >= BATCH_ROWS { set.len() } else { n_rows + set.len() };
        n_rows >= BATCH_ROWS
    });
    for batch in batches {
        let (scores, mut first) = (solved.in_closed_form(batch)?, 0);
        for set in batch {
            store(set, set, &scores, first);
            first += set.len();
        }
    }
    Ok(out)
}

struct Solved<'a, 'x, T> {
    ridge: &'a Ridge<T>,
    fit: &'a RidgeFit<T>,
    blocks: &'a [Block<'x, f32>],
    /// Onto the landmarks, if there are any.
    kernel: Option<Kernel<'x, T>>,
    context: &'a Context<'a>,
}

impl<T: Real> Solved<'_, '_, T> {
    fn means_without(&self, set: &[usize]) -> Option<Vec<T>> {
        let (total, sums) = self.fit.sums.as_ref()?.split_last()?;
        let own = self.ridge.sums_of(self.fit.targets.view(), set);
        let left = total - own[sums.len()];
        let scale = if left > 1e-9 * total { left.recip() } else { 0.0 };
        Some(sums.iter().zip(own).map(|(sum, own)| T::of((sum - own) * scale)).collect())
    }

    /// The scores of all the members of the sets, in order.
    fn in_closed_form(&self, sets: &[&[usize]]) -> Result<Array2<T>> {
        let Self { ridge, fit, context, .. } = *self;
        let members = sets.concat();
        let targets = dense_rows::<T>(fit.targets.view(), &members)?;
        let (Some(kernel), Some((_, to_hat))) = (&self.kernel, &fit.primal) else {
            let mut errors = fit.coefficients.select(Axis(0), &members);
            let terms = (T::zero(), T::one());
            solve_within(ridge.root.view(), terms, sets, errors.view_mut(), context)?;
            return Ok(targets - errors);
        };
        let fitted = kernel.times(&members, (fit.coefficients.view(), Full), context, |_| ())?;
        let mut errors = &targets - fitted;
        let mut z = kernel.times(&members, (to_hat.view(), Upper), context, |_| ())?;
        ridge.weigh(&mut errors, &members);
        ridge.weigh(&mut z, &members);
        let numbers = Vec::from_iter(0..members.len());
        let mut rest = &numbers[..];
        let within: Vec<_> = sets.iter().filter_map(|set| rest.split_off(..set.len())).collect();
        solve_within(z.view(), (T::one(), -T::one()), &within, errors.view_mut(), context)?;
        for (mut errors, &row) in errors.rows_mut().into_iter().zip(&members) {
            let root = T::of(ridge.weight(row).sqrt());
            errors.mapv_inplace(|error| error / root);
        }
        Ok(targets - errors)
    }

    /// The scores of the `wanted` members of a rising `set`.
    fn by_a_new_fit(&self, set: &[usize], wanted: &[usize]) -> Result<Array2<T>> {
        let Self { ridge, fit, context, .. } = *self;
        let (targets, n_rows) = (fit.targets.view(), ridge.weights.len());
        let left: Vec<usize> = (0..n_rows).filter(|row| set.binary_search(row).is_err()).collect();
        if left.is_empty() {
            return zero_matrix("the held-out scores", wanted.len(), targets.n_cols());
        }
        let (Some(kernel), Some((all, _))) = (&self.kernel, &fit.primal) else {
            let kernel = Kernel::onto(self.blocks, &left)?;
            let root = ridge.dual_root(&kernel, &left, context, |_| ())?;
            let sides = dense_rows(targets, &left)?;
            let coefficients = solve_with_root(root.view(), sides.view(), context)?;
            return kernel.times(wanted, (coefficients.view(), Full), context, |_| ());
        };
        let moments = if left.len() < set.len() {
            ridge.moments(kernel, targets, &left, context, |_| ())?
        } else {
            let own = ridge.moments(kernel, targets, set, context, |_| ())?;
            Moments { gram: &all.gram - own.gram, cross: &all.cross - own.cross }
        };
        let (_, coefficients) = ridge.primal(&moments, context)?;
        kernel.times(wanted, (coefficients.view(), Full), context, |_| ())
    }
}
