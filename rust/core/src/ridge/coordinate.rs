//! Solves the dual system by coordinate descent, with no square matrix at all.
//!
//! Blocks of tags are independent tasks whose size does not depend on the number of threads, so
//! neither does the result. See [`super::descent`] for the cost.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::Axis;

use super::descent::{Block, Design};
use super::{Linear, Problem};
use crate::context::ranges;
use crate::matrix::{values_mut, zero_matrix};
use crate::{Context, Real, Result, simd};

/// From this tolerance up, f32 has digits to spare and is twice as fast.
const LOOSE_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy)]
pub struct Stopping {
    /// Stop when ‖Ỹ − K A‖ ≤ tol · ‖Ỹ‖.
    pub tol: f64,
    pub max_epochs: usize,
    /// Whether to measure that residual, or to trust its estimate.
    pub verify: bool,
    pub seed: u64,
}

/// The worst block's epochs and relative residual.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub epochs: usize,
    pub residual: f64,
}

/// Fits in whichever precision `stopping.tol` needs, and returns the model in precision `O`.
pub fn solve<T: Real, O: Real>(
    problem: Problem<T>,
    stopping: Stopping,
    context: &Context,
) -> Result<(Linear<O>, Outcome)> {
    problem.check()?;
    match (stopping.tol >= LOOSE_TOLERANCE, problem.y.n_cols() < 16) {
        (true, true) => solve_blocks::<T, f32, O, 16>(problem, stopping, context),
        (true, false) => solve_blocks::<T, f32, O, 64>(problem, stopping, context),
        (false, true) => solve_blocks::<T, f64, O, 16>(problem, stopping, context),
        (false, false) => solve_blocks::<T, f64, O, 32>(problem, stopping, context),
    }
}

fn solve_blocks<T: Real, W: Real, O: Real, const N: usize>(
    problem: Problem<T>,
    stopping: Stopping,
    context: &Context,
) -> Result<(Linear<O>, Outcome)> {
    let n_tags = problem.y.n_cols();
    let weighted = (0..).zip(problem.weights).filter(|&(_, &weight)| weight > 0.0);
    let rows: Vec<u32> = weighted.map(|(row, _)| row).collect();
    let design = Design::<W>::new(&problem, &rows, context)?;
    let mut weights = zero_matrix::<O>("the weights", problem.x.n_cols(), n_tags)?;
    if context.threads() > 1 && problem.x.size() >= problem.x.n_cols() {
        // Every block writes to every page, so the first ones would wait on each other's faults.
        context.for_each(values_mut(&mut weights).chunks_mut(1 << 20), |part| {
            part.iter_mut().step_by(512).for_each(|value| *value = black_box(O::zero()));
            Ok(())
        })?;
    }
    let mut intercept = vec![O::zero(); n_tags];
    let (width, done) = (Block::<W, N>::TAGS, AtomicUsize::new(0));
    let outputs = weights.axis_chunks_iter_mut(Axis(1), width).zip(intercept.chunks_mut(width));
    let tasks = ranges(n_tags, width).zip(outputs);
    let outcomes = context.map(tasks, |(tags, (mut weights, intercept))| {
        let lane_of = |tag| tags.contains(&tag).then(|| tag - tags.start);
        let mut block = Block::<W, N>::new(&design, &problem, lane_of)?;
        let outcome = descend(&mut block, design.n_rows(), stopping, context)?;
        let found = block.intercept();
        intercept.iter_mut().zip(found).for_each(|(target, value)| *target = value.cast());
        simd::dispatch(
            #[inline(always)]
            || {
                block.visit_weights(
                    &found,
                    #[inline(always)]
                    |feature, lanes| {
                        let row = weights.row_mut(feature).into_slice().expect("contiguous");
                        row.iter_mut()
                            .zip(lanes)
                            .for_each(|(target, value)| *target = value.cast());
                    },
                );
            },
        );
        context.report((done.fetch_add(tags.len(), Relaxed) + tags.len()) as f64 / n_tags as f64);
        Ok(outcome)
    })?;
    let worst = outcomes.into_iter().fold(Outcome::default(), |a, b| Outcome {
        epochs: a.epochs.max(b.epochs),
        residual: a.residual.max(b.residual),
    });
    Ok((Linear { weights, intercept }, worst))
}

/// Sweeps the first `n_rows` rows of the block's design until `stopping` is met.
pub fn descend<W: Real, const N: usize>(
    block: &mut Block<W, N>,
    n_rows: usize,
    stopping: Stopping,
    context: &Context,
) -> Result<Outcome> {
    let size = block.target_size();
    let mut outcome = Outcome::default();
    let mut random = fastrand::Rng::with_seed(stopping.seed);
    let mut order: Vec<u32> = (0..n_rows as u32).collect();
    let (mut last, mut optimism) = (f64::INFINITY, 1.0);
    while size > 0.0 && outcome.epochs < stopping.max_epochs {
        random.shuffle(&mut order);
        let met = (block.sweep(&order, context)? / size).sqrt();
        outcome.epochs += 1;
        // The sweep met its residuals half an epoch ago, on average.
        let rate = if last.is_finite() && last > 0.0 { (met / last).min(1.0) } else { 1.0 };
        let estimate = met * rate.sqrt();
        (outcome.residual, last) = (estimate * optimism, met);
        if stopping.verify
            && (outcome.residual <= stopping.tol || outcome.epochs == stopping.max_epochs)
        {
            outcome.residual = (block.squared_residual(context)? / size).sqrt();
            optimism = (outcome.residual / estimate).clamp(0.1, 10.0);
        }
        if outcome.residual <= stopping.tol {
            break;
        }
    }
    Ok(outcome)
}
