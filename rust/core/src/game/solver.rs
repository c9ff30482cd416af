//! GAME: block-coordinate exponentiated gradient on the dual.
//!
//! Over the learner's beliefs p and the adversary's labels q, both n × K, it maximises
//!
//!   D(p, q) = (1/n) Σ sᵢ H(pᵢ) − |W|² / (2 C n) − R(q),   W = C Σ sᵢ (qᵢ − pᵢ) xᵢᵀ.
//!
//! An epoch steps qᵢ and pᵢ for every row, at a cost of K × (entries of X + links). Joint steps
//! between the epochs move all rows at once. Memory is K × (rows + features) + links.

use ndarray::{Array2, ArrayView2};

use super::adversary::{Adversary, regret};
use super::joint::{JointStep, Opponent};
use super::lanes::{Lanes, flat, flat_mut};
use super::regularizer::Regularizer;
use super::schedule::{ROWS_PER_CHECK, Schedule, Stopping};
use super::step::{Distributions, Shape, Stepper};
use super::table::Table;
use super::weights::{self, Weights};
use super::width::{Task, Width, with_width};
use crate::error::check_size;
use crate::matrix::zeros;
use crate::simd::prefetch;
use crate::{Context, Matrix, Real, Result};

const EPOCHS_PER_JOINT_STEP: usize = 2;
/// ω for the beliefs. Overshooting saves about a tenth of the epochs.
const RELAXATION: f64 = 1.5;
/// Tables up to this size stay in the nearer caches, and prefetching them only costs time.
const CACHED_BYTES: usize = 1 << 17;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// C
    pub inverse_penalty: f64,
    pub fit_intercept: bool,
    pub stopping: Stopping,
    /// The beliefs and the labels of an earlier solution.
    pub start: Option<(ArrayView2<'a, f64>, ArrayView2<'a, f64>)>,
}

pub struct Solution {
    /// K × (features + 1), with the intercepts last.
    pub weights: Array2<f64>,
    /// p
    pub beliefs: Array2<f64>,
    /// q
    pub labels: Array2<f64>,
    /// W xᵢ for each row.
    pub scores: Array2<f64>,
    /// D. The optimum lies between this and this plus `gap`.
    pub objective: f64,
    pub gap: f64,
    pub epochs: usize,
}

pub fn solve<T: Real>(
    x: Matrix<T>,
    regularizer: &Regularizer,
    settings: &Settings,
    context: &Context,
) -> Result<Solution> {
    regularizer.check()?;
    check_size("X", x.n_rows(), regularizer.n_rows())?;
    with_width(regularizer.n_classes(), Setup::new(x, regularizer, settings, context)?)
}

/// A problem whose features' type is erased, so that the solver is compiled once for each width.
struct Setup<'a, 'r, 's> {
    working: Box<dyn Weights + 'a>,
    exact: Box<dyn Weights + 'a>,
    regularizer: &'a Regularizer<'r>,
    settings: &'a Settings<'s>,
    context: &'a Context<'a>,
}

impl<'a, 'r, 's> Setup<'a, 'r, 's> {
    fn new<'x: 'a, T: Real>(
        x: Matrix<'x, T>,
        regularizer: &'a Regularizer<'r>,
        settings: &'a Settings<'s>,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let (constant, n_classes) = (f64::from(settings.fit_intercept), regularizer.n_classes());
        let working = weights::for_features(x, constant, n_classes, size_of::<T>() == 4)?;
        let exact = weights::for_features(x, constant, n_classes, false)?;
        Ok(Self { working, exact, regularizer, settings, context })
    }
}

impl Task for Setup<'_, '_, '_> {
    type Output = Result<Solution>;

    fn run<W: Width>(self) -> Result<Solution> {
        let Self { working, exact, regularizer, settings, context } = self;
        let game = W::run(
            #[inline(always)]
            || Game::<W>::new(working, exact, regularizer, settings),
        );
        game?.run(regularizer, settings, context)
    }
}

struct Game<'a, 'r, W: Width> {
    adversary: Adversary<'r, W>,
    beliefs: Distributions<W>,
    stepper: Stepper<W>,
    /// W in the features' precision, kept up to date step by step.
    working: Box<dyn Weights + 'a>,
    /// W in f64, rebuilt from p and q for each certificate.
    exact: Box<dyn Weights + 'a>,
    scores: Table<W>,
    /// sᵢ C |xᵢ|²: how far a row's own scores move with its labels.
    leverage: Vec<f64>,
    inverse_penalty: f64,
}

impl<'a, 'r, W: Width> Game<'a, 'r, W> {
    #[inline(always)]
    fn new(
        mut working: Box<dyn Weights + 'a>,
        exact: Box<dyn Weights + 'a>,
        regularizer: &Regularizer<'r>,
        settings: &Settings,
    ) -> Result<Self> {
        let ((n_rows, n_classes), inverse_penalty) =
            (regularizer.prior.dim(), settings.inverse_penalty);
        let adversary = Adversary::<W>::new(regularizer, settings.start.map(|start| start.1))?;
        if let Some((beliefs, _)) = settings.start {
            check_size("the warm start", beliefs.nrows(), n_rows)?;
            check_size("the warm start", beliefs.ncols(), n_classes)?;
        }
        let mut leverage: Vec<f64> = zeros("GAME's working arrays", n_rows)?;
        let mut beliefs = Table::zeros(n_rows, n_classes)?;
        for row in 0..n_rows {
            working.select(row, row);
            let scale = regularizer.row_weights[row] * inverse_penalty;
            leverage[row] = scale * working.squared_norm() + 1e-12;
            // p starts next to q, so that W starts next to zero whatever the features' scale.
            let spread = (0.02 / leverage[row]).clamp(1e-15, 1e-3) / n_classes as f64;
            let labels = flat(&adversary.labels.mass[row]);
            for (class, belief) in flat_mut(&mut beliefs[row])[..n_classes].iter_mut().enumerate() {
                *belief = match settings.start {
                    Some((earlier, _)) => earlier[[row, class]].max(1e-15),
                    None => labels[class] + spread,
                };
            }
        }
        Ok(Self {
            stepper: Stepper::new(beliefs.groups()),
            beliefs: Distributions::new(beliefs, n_rows)?,
            scores: Table::zeros(n_rows, n_classes)?,
            adversary,
            working,
            exact,
            leverage,
            inverse_penalty,
        })
    }

    fn run(
        mut self,
        regularizer: &Regularizer,
        settings: &Settings,
        context: &Context,
    ) -> Result<Solution> {
        let (n_rows, n_classes) = regularizer.prior.dim();
        let mut schedule = Schedule::new(settings.stopping, n_rows);
        let any_free = self.adversary.free.contains(&true);
        let mut joint = any_free.then(|| JointStep::new(n_rows, n_classes)).transpose()?;
        W::run(
            #[inline(always)]
            || self.rebuild(context),
        )?;
        loop {
            if let Some(joint) = &mut joint
                && schedule.epochs.is_multiple_of(EPOCHS_PER_JOINT_STEP)
            {
                joint.take(&mut self.adversary, Opponent::Learner(&mut self.beliefs), context)?;
            }
            let order = schedule.shuffle();
            let estimate = W::run(
                #[inline(always)]
                || self.epoch(order, context),
            )?;
            if !schedule.wants_certificate(estimate, context) {
                continue;
            }
            let weights = W::run(
                #[inline(always)]
                || self.rebuild(context),
            )?;
            let (objective, gap) = W::run(
                #[inline(always)]
                || self.certify(weights.view(), context),
            )?;
            if schedule.is_done(gap)? {
                return Ok(Solution {
                    weights,
                    beliefs: self.beliefs.mass.to_array(n_classes)?,
                    labels: self.adversary.labels.mass.to_array(n_classes)?,
                    scores: self.scores.to_array(n_classes)?,
                    objective,
                    gap,
                    epochs: schedule.epochs,
                });
            }
        }
    }

    /// Steps every row once, and returns an estimate of the gap on the way.
    #[inline(always)]
    fn epoch(&mut self, order: &[u32], context: &Context) -> Result<f64> {
        let Self { adversary, beliefs, stepper, working, .. } = self;
        let width = beliefs.mass.groups();
        let (mut scores, mut amounts) = (vec![Lanes::zero(); width], vec![Lanes::zero(); width]);
        let ahead = |position: usize| order[position.min(order.len() - 1)] as usize;
        let mut estimate = 0.0;
        for (position, &row) in order.iter().enumerate() {
            if position % ROWS_PER_CHECK == 0 {
                context.check()?;
            }
            let (row, next) = (row as usize, ahead(position + 1));
            let (leverage, weight) = (self.leverage[row], adversary.row_weights[row]);
            working.select(row, ahead(position + 2));
            working.scores(flat_mut(&mut scores));
            if size_of_val(beliefs.mass.all()) > CACHED_BYTES {
                adversary.prefetch(next, ahead(position + 3));
                prefetch(&beliefs.mass[next]);
                prefetch(&beliefs.log[next]);
            }
            let free = adversary.free[row];
            if free {
                estimate += weight * adversary.respond(row, &scores, leverage);
            }
            for (g, amount) in amounts.iter_mut().enumerate() {
                *amount = if free { adversary.stepper.change[g] } else { Lanes::zero() };
                stepper.force[g] = scores[g] + *amount * leverage - beliefs.log[row][g];
            }
            let shape = Shape { curvature: leverage, entropy: 1.0, relaxation: RELAXATION };
            estimate += weight * stepper.step(beliefs, row, shape);
            for (amount, &change) in amounts.iter_mut().zip(&stepper.change[..width]) {
                *amount = (*amount - change) * (self.inverse_penalty * weight);
            }
            working.add(flat(&amounts));
        }
        Ok(estimate / order.len() as f64)
    }

    /// Computes W afresh from p and q, which also clears the working copy's rounding errors.
    #[inline(always)]
    fn rebuild(&mut self, context: &Context) -> Result<Array2<f64>> {
        let mut amounts = vec![Lanes::<W>::zero(); self.scores.groups()];
        self.exact.clear();
        for (row, &weight) in self.adversary.row_weights.iter().enumerate() {
            context.check()?;
            for (g, amount) in amounts.iter_mut().enumerate() {
                let difference = self.adversary.labels.mass[row][g] - self.beliefs.mass[row][g];
                *amount = difference * (self.inverse_penalty * weight);
            }
            self.exact.select(row, row);
            self.exact.add(flat(&amounts));
        }
        let weights = self.exact.to_array()?;
        self.working.assign(weights.view());
        Ok(weights)
    }

    /// D and the duality gap, for weights that were just rebuilt.
    #[inline(always)]
    fn certify(&mut self, weights: ArrayView2<f64>, context: &Context) -> Result<(f64, f64)> {
        let mut force = vec![Lanes::zero(); self.scores.groups()];
        let (mut entropy, mut gap) = (0.0, 0.0);
        for (row, &weight) in self.adversary.row_weights.iter().enumerate() {
            context.check()?;
            self.exact.select(row, row);
            self.exact.scores(flat_mut(&mut self.scores[row]));
            let (mass, log) = (&self.beliefs.mass[row], &self.beliefs.log[row]);
            for (g, force) in force.iter_mut().enumerate() {
                *force = self.scores[row][g] - log[g];
                entropy -= weight * (mass[g] * log[g]).sum();
            }
            gap += weight * regret(flat(mass), flat(&force), 1.0);
        }
        let standing = self.adversary.standing(&self.scores)?;
        let ridge = weights.iter().map(|w| w * w).sum::<f64>() / (2.0 * self.inverse_penalty);
        let n_rows = self.leverage.len() as f64;
        Ok(((entropy - ridge - standing.penalty) / n_rows, (gap + standing.regret) / n_rows))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::super::width::with_fallbacks;
    use super::*;
    use crate::Csr;

    #[test]
    fn every_width_finds_the_optimum_that_a_conic_solver_does() {
        let x = array![[-2.0, 1.0], [-1.0, 1.0], [0.0, 1.0], [1.0, 1.0], [2.0, 1.0]];
        let prior = array![[1., 0., 0.], [1., 1., 0.], [1., 1., 1.], [0., 1., 0.], [0., 0., 1.]];
        let (ones, shares) = (Array2::ones((5, 1)), array![[0.4], [0.4], [0.2]]);
        let path = Csr::new(5, &[0, 1, 3, 5, 7, 8], &[1, 0, 2, 1, 3, 2, 4, 3], &[1.0; 8]);
        let regularizer = Regularizer {
            prior: prior.view(),
            row_weights: &[1.0; 5],
            graph: path.unwrap(),
            graph_weight: 1.0,
            expectation_features: ones.view(),
            expectation_targets: shares.view(),
            expectation_weight: 2.0,
            smoothing: 0.1,
        };
        let stopping = Stopping { gap: 1e-11, max_epochs: 500, seed: 0 };
        let settings =
            Settings { inverse_penalty: 1.0, fit_intercept: false, stopping, start: None };
        let (x, context) = (Matrix::Dense(x.view()), Context::unwatched());
        let mut found =
            with_fallbacks(|| Setup::new(x, &regularizer, &settings, &context).unwrap());
        found.push(solve(x, &regularizer, &settings, &context));
        for solution in found {
            assert!((solution.unwrap().objective - 0.239480931).abs() < 1e-9);
        }
    }
}
