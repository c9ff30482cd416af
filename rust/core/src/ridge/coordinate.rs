//! Solves the dual system by coordinate descent, with no square matrix at all.
//!
//! Blocks of tags are independent tasks whose size does not depend on the number of threads, so
//! neither does the result. See [`super::descent`] for the cost.

use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{Array2, ArrayViewMut2, Axis};

use super::descent::{Arranged, Block, Design};
use super::{Linear, Problem};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{values_mut, zero_matrix};
use crate::{Context, Matrix, Real, Result, simd};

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
    let mut weights = zero_matrix::<O>("the weights", problem.x.n_cols(), problem.y.n_cols())?;
    if context.threads() > 1 && problem.x.size() >= problem.x.n_cols() {
        // Every block writes to every page, so the first ones would wait on each other's faults.
        context.for_each(values_mut(&mut weights).chunks_mut(1 << 20), |part| {
            part.iter_mut().step_by(512).for_each(|value| *value = black_box(O::zero()));
            Ok(())
        })?;
    }
    let blocks = if stopping.tol >= LOOSE_TOLERANCE {
        let design = &design_of::<T, f32>(&problem, context)?;
        Descent { problem, design, stopping, scored: None }.fill(&mut weights, context)?
    } else {
        let design = &design_of::<T, f64>(&problem, context)?;
        Descent { problem, design, stopping, scored: None }.fill(&mut weights, context)?
    };
    let worst = blocks.iter().fold(Outcome::default(), |worst, block| Outcome {
        epochs: worst.epochs.max(block.outcome.epochs),
        residual: worst.residual.max(block.outcome.residual),
    });
    let intercept = blocks.into_iter().flat_map(|block| block.intercept).collect();
    Ok((Linear { weights, intercept }, worst))
}

/// What a fit gives the rows `x`, and the length of each feature's weights. The weights themselves
/// are never gathered, which on short texts would take a third of the time.
pub fn scores_of_fit(
    problem: Problem<f32>,
    x: Matrix<f32>,
    stopping: Stopping,
    context: &Context,
) -> Result<(Array2<f32>, Vec<f64>)> {
    problem.check()?;
    check_size("a row to score", x.n_cols(), problem.x.n_cols())?;
    let design = &design_of::<f32, f32>(&problem, context)?;
    let mut scores = zero_matrix::<f32>("the scores", x.n_rows(), problem.y.n_cols())?;
    let scored = Some(&design.arrange(x));
    let blocks = Descent { problem, design, stopping, scored }.fill(&mut scores, context)?;
    let squares = |feature: usize| blocks.iter().map(|b| b.squares[feature].wide()).sum::<f64>();
    Ok((scores, (0..x.n_cols()).map(|feature| squares(feature).sqrt()).collect()))
}

fn design_of<T: Real, W: Real>(problem: &Problem<T>, context: &Context) -> Result<Design<W>> {
    let weighted = (0..).zip(problem.weights).filter(|&(_, &weight)| weight > 0.0);
    Design::new(problem, &weighted.map(|(row, _)| row).collect::<Vec<u32>>(), context)
}

struct Descent<'a, 'p, T, W> {
    problem: Problem<'p, T>,
    design: &'a Design<W>,
    stopping: Stopping,
    /// The rows whose scores are wanted in place of the weights.
    scored: Option<&'a Arranged<W>>,
}

struct Solved<O> {
    outcome: Outcome,
    intercept: Vec<O>,
    /// Each feature's sum of squared weights, if scores were wanted.
    squares: Vec<O>,
}

impl<T: Real, W: Real> Descent<'_, '_, T, W> {
    /// Writes the weights or the scores, a column for each tag.
    fn fill<O: Real>(&self, out: &mut Array2<O>, context: &Context) -> Result<Vec<Solved<O>>> {
        let (n_tags, done) = (out.ncols(), AtomicUsize::new(0));
        // The lanes of a block fill half of AVX2's registers, and one is for the intercept.
        let width = 256 / size_of::<W>() - 1;
        let tasks = ranges(n_tags, width).zip(out.axis_chunks_iter_mut(Axis(1), width));
        context.map_reusing(tasks, |(tags, out), room| {
            let count = tags.len();
            let solved = match (size_of::<W>(), count) {
                (_, ..16) => self.block::<O, 16>(tags, out, room, context),
                (8, _) => self.block::<O, 32>(tags, out, room, context),
                (_, ..48) => self.block::<O, 48>(tags, out, room, context),
                _ => self.block::<O, 64>(tags, out, room, context),
            };
            context.report((done.fetch_add(count, Relaxed) + count) as f64 / n_tags as f64);
            solved
        })
    }

    fn block<O: Real, const N: usize>(
        &self,
        tags: Range<usize>,
        mut out: ArrayViewMut2<O>,
        room: &mut Vec<W>,
        context: &Context,
    ) -> Result<Solved<O>> {
        let lane_of = |tag| tags.contains(&tag).then(|| tag - tags.start);
        let mut block = Block::<W, N>::new(self.design, &self.problem, lane_of, room)?;
        let outcome = descend(&mut block, self.design.n_rows(), self.stopping, context)?;
        let (found, n_rows) = (block.intercept(), out.nrows());
        let mut squares = vec![O::zero(); self.scored.map_or(0, |_| self.problem.x.n_cols())];
        simd::dispatch(
            #[inline(always)]
            || match self.scored {
                None => block.visit_weights(
                    &found,
                    #[inline(always)]
                    |feature, lanes| copy_into(&mut out, feature, lanes),
                ),
                Some(rows) => {
                    for row in 0..n_rows {
                        copy_into(&mut out, row, &block.score(rows, row, &found));
                    }
                    block.visit_weights(
                        &found,
                        #[inline(always)]
                        |feature, lanes| squares[feature] = simd::dot(lanes, lanes).cast(),
                    );
                }
            },
        );
        let intercept = found[..tags.len()].iter().map(|value| value.cast()).collect();
        Ok(Solved { outcome, intercept, squares })
    }
}

#[inline(always)]
fn copy_into<W: Real, O: Real>(out: &mut ArrayViewMut2<O>, row: usize, lanes: &[W]) {
    let row = out.row_mut(row).into_slice().expect("rows are contiguous");
    row.iter_mut().zip(lanes).for_each(|(target, value)| *target = value.cast());
}

/// Sweeps the first `n_rows` rows of the block's design until `stopping` is met.
pub fn descend<W: Real, const N: usize>(
    block: &mut Block<W, N>,
    n_rows: usize,
    stopping: Stopping,
    context: &Context,
) -> Result<Outcome> {
    let size = block.target_size;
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
