//! One exponentiated-gradient step on one row's distribution x over the classes.
//!
//! The step lowers φ = −r·dx + c|dx|²/2 + τ KL(x + dx ‖ x), where r is the force on x, c a bound
//! on the curvature of the quadratic terms and τ the weight of the entropy. Each class has its
//! own step size, 1/(τ + c xₖ), which is Newton's. Classes with xₖ = 0 are not candidates.

use super::lanes::{Lanes, flat};
use super::table::Table;
use super::width::Width;
use crate::Result;

/// Candidates keep this much mass, so that a multiplicative update can revive them.
pub const LEAST_MASS: f64 = 4e-18;
const ROUNDING: f64 = 1e-15;
const HALVINGS: usize = 20;

/// One distribution a row, with its logarithm (0 where the mass is 0).
pub struct Distributions<W> {
    pub mass: Table<W>,
    pub log: Table<W>,
}

impl<W: Width> Distributions<W> {
    /// Normalises the rows of `mass`.
    #[inline(always)]
    pub fn new(mut mass: Table<W>, n_rows: usize) -> Result<Self> {
        let mut log = Table::zeros(n_rows, mass.groups() * W::LANES)?;
        for row in 0..n_rows {
            let total: f64 = flat(&mass[row]).iter().sum();
            for (mass, log) in mass[row].iter_mut().zip(&mut log[row]) {
                *mass = (*mass / total).at_least(LEAST_MASS).within(*mass);
                *log = mass.ln();
            }
        }
        Ok(Self { mass, log })
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// c
    pub curvature: f64,
    /// τ
    pub entropy: f64,
    /// ω: above 1, the step overshoots in the classes where the quadratic terms dominate.
    pub relaxation: f64,
}

/// Scratch rows. Fill `force`, call [`Self::step`], and read `change`.
pub struct Stepper<W: Width> {
    pub force: Vec<Lanes<W>>,
    pub change: Vec<Lanes<W>>,
    rate: Vec<Lanes<W>>,
    trial: Vec<Lanes<W>>,
    trial_log: Vec<Lanes<W>>,
}

/// About eᵗ for t from −5 to 40, and exact to second order at 0. That is enough, because the
/// step is checked afterwards with an exact logarithm.
#[inline(always)]
fn rough_exp<W: Width>(t: Lanes<W>) -> Lanes<W> {
    let t = t.at_least(-5.0).at_most(40.0);
    let mut power = t.mul_add(1.0 / 512.0, 1.0 / 16.0).mul_add(t, 1.0);
    for _ in 0..4 {
        power = power * power;
    }
    power
}

impl<W: Width> Stepper<W> {
    pub fn new(groups: usize) -> Self {
        let row = || vec![Lanes::zero(); groups];
        Self { force: row(), change: row(), rate: row(), trial: row(), trial_log: row() }
    }

    /// Moves one row of `x`, and returns an estimate of its part of the duality gap beforehand.
    #[inline(always)]
    pub fn step(&mut self, x: &mut Distributions<W>, row: usize, shape: Shape) -> f64 {
        let Shape { curvature, entropy, relaxation } = shape;
        let n = W::groups(self.force.len());
        let (mass, log) = (&mut x.mass[row][..n], &mut x.log[row][..n]);
        let (force, rate, change) = (&self.force[..n], &mut self.rate[..n], &mut self.change[..n]);
        let (trial, trial_log) = (&mut self.trial[..n], &mut self.trial_log[..n]);

        for g in 0..n {
            rate[g] = mass[g].mul_add(curvature, entropy + 1e-100).recip();
        }
        let level = balance(mass, force, rate);
        let excess = excess(mass, force, entropy);

        let (mut length, compliance) = (1.0, 1.0 / curvature);
        for _ in 0..HALVINGS {
            let mut total = Lanes::zero();
            for g in 0..n {
                let overshoot = mass[g] * rate[g] * (curvature * (relaxation - 1.0)) + 1.0;
                let push = (force[g] - level) * (overshoot * length);
                let grown = mass[g] * rough_exp(push * rate[g]);
                // Growth cannot pass the point where the quadratic terms alone would stop it.
                let limit = mass[g] + push.at_least(0.0) * compliance;
                trial[g] = grown.at_most(limit);
                total += trial[g];
            }
            let (scale, mut rise) = (1.0 / total.sum(), Lanes::zero());
            for g in 0..n {
                trial[g] = (trial[g] * scale).at_least(LEAST_MASS).within(mass[g]);
                trial_log[g] = trial[g].ln();
                change[g] = trial[g] - mass[g];
                rise += change[g] * (change[g] * (0.5 * curvature) - (force[g] - level));
                rise += (trial[g] * (trial_log[g] - log[g]) - change[g]) * entropy;
            }
            if rise.sum() <= ROUNDING * (1.0 + entropy) {
                for g in 0..n {
                    (mass[g], log[g]) = (trial[g], trial_log[g]);
                }
                return excess;
            }
            length *= 0.5;
        }
        change.fill(Lanes::zero());
        excess
    }
}

/// λ, the level of force at which the linearised step keeps the total mass. A class that the
/// step would empty can give up only the mass that it has.
#[inline(always)]
fn balance<W: Width>(mass: &[Lanes<W>], force: &[Lanes<W>], rate: &[Lanes<W>]) -> f64 {
    let n = mass.len();
    let (mut pushed, mut mobility) = (Lanes::zero(), Lanes::zero());
    for g in 0..n {
        pushed += force[g] * (mass[g] * rate[g]);
        mobility += mass[g] * rate[g];
    }
    let mut level = pushed.sum() / mobility.sum();
    for _ in 0..n * W::LANES {
        let (mut pushed, mut mobility, mut emptied) = (Lanes::zero(), Lanes::zero(), Lanes::zero());
        for g in 0..n {
            let survives = (force[g] - level) * rate[g] + 1.0;
            let moving = mass[g].within(survives);
            pushed += force[g] * (moving * rate[g]);
            mobility += moving * rate[g];
            emptied += mass[g] - moving;
        }
        let emptied = emptied.sum();
        if emptied == 0.0 {
            break;
        }
        let next = (pushed.sum() - emptied) / mobility.sum();
        if next > level { level = next } else { break }
    }
    level
}

/// The row's part of the gap: to second order, or by the bound that holds with no entropy.
#[inline(always)]
fn excess<W: Width>(mass: &[Lanes<W>], force: &[Lanes<W>], entropy: f64) -> f64 {
    let (mut mean, mut spread, mut rises) = (Lanes::zero(), Lanes::zero(), Lanes::zero());
    for g in 0..mass.len() {
        mean += mass[g] * force[g];
    }
    let mean = mean.sum();
    for g in 0..mass.len() {
        let offset = (force[g] - mean).within(mass[g]);
        spread += mass[g] * offset * offset;
        rises += offset.at_least(0.0);
    }
    (0.5 * spread.sum() / (entropy + 1e-100)).min(rises.sum())
}
