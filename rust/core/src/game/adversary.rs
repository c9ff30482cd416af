//! The adversary's side of the game: the label distributions q, and their part of the gap.

use ndarray::ArrayView2;

use super::lanes::{Lanes, flat};
use super::regularizer::{Coupling, Regularizer};
use super::step::{Distributions, LEAST_MASS, Shape, Stepper};
use super::table::Table;
use super::width::Width;
use crate::Result;
use crate::error::check_size;
use crate::simd::prefetch;

pub struct Adversary<'a, W: Width> {
    pub labels: Distributions<W>,
    pub log_prior: Table<W>,
    /// Whether each row has several candidates.
    pub free: Vec<bool>,
    pub coupling: Coupling<'a, W>,
    pub misses: Table<W>,
    pub row_weights: &'a [f64],
    pub smoothing: f64,
    pub stepper: Stepper<W>,
}

/// Sums over the rows, so n times the values in the objective.
#[derive(Default)]
pub struct Standing {
    /// n R(q)
    pub penalty: f64,
    /// The most that the adversary could still gain against the given scores.
    pub regret: f64,
}

impl<'a, W: Width> Adversary<'a, W> {
    /// Starts from the prior, or from `start` restricted to the candidates.
    #[inline(always)]
    pub fn new(regularizer: &Regularizer<'a>, start: Option<ArrayView2<f64>>) -> Result<Self> {
        let n_rows = regularizer.n_rows();
        let prior = Distributions::new(Table::from_array(regularizer.prior)?, n_rows)?;
        let free = (0..n_rows)
            .map(|row| flat(&prior.mass[row]).iter().filter(|&&mass| mass > 0.0).count() > 1)
            .collect();
        let mut mass = prior.mass;
        if let Some(start) = start {
            check_size("the warm start", start.nrows(), n_rows)?;
            check_size("the warm start", start.ncols(), regularizer.n_classes())?;
            for (mass, &start) in mass.all_mut().iter_mut().zip(Table::from_array(start)?.all()) {
                // A row that was labelled and no longer is needs some mass to grow from.
                *mass = (start.at_least(LEAST_MASS) + *mass * 1e-9).within(*mass);
            }
        }
        let labels = Distributions::new(mass, n_rows)?;
        let coupling = Coupling::new(regularizer)?;
        Ok(Self {
            misses: coupling.misses(&labels.mass)?,
            stepper: Stepper::new(labels.mass.groups()),
            labels,
            log_prior: prior.log,
            free,
            coupling,
            row_weights: regularizer.row_weights,
            smoothing: regularizer.smoothing,
        })
    }

    #[inline(always)]
    pub fn free_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.free.len()).filter(|&row| self.free[row])
    }

    /// Leaves in `stepper` the direction in which a row's labels gain most against `scores`.
    #[inline(always)]
    fn find_force(&mut self, row: usize, scores: &[Lanes<W>]) {
        let (force, scale) = (&mut self.stepper.force, -1.0 / self.row_weights[row]);
        self.coupling.slope(self.labels.mass.all(), &self.misses, row, force);
        for (g, &log) in self.labels.log[row].iter().enumerate() {
            let entropy = (self.log_prior[row][g] - log) * self.smoothing;
            force[g] = force[g].mul_add(scale, entropy) - scores[g];
        }
    }

    /// Steps a free row against `scores`, whose own response has the given curvature. Leaves the
    /// change in `stepper`, and returns an estimate of the row's regret.
    #[inline(always)]
    pub fn respond(&mut self, row: usize, scores: &[Lanes<W>], curvature: f64) -> f64 {
        self.find_force(row, scores);
        let curvature = curvature + self.coupling.curvature[row] / self.row_weights[row];
        let shape = Shape { curvature, entropy: self.smoothing, relaxation: 1.0 };
        let regret = self.stepper.step(&mut self.labels, row, shape);
        self.coupling.shift(&mut self.misses, row, &self.stepper.change);
        regret
    }

    /// Loads what [`Self::respond`] will read for `soon`, and the list of links of `later`.
    #[inline(always)]
    pub fn prefetch(&self, soon: usize, later: usize) {
        let (neighbors, links) = self.coupling.neighbors(later);
        prefetch(neighbors);
        prefetch(links);
        for table in [&self.labels.mass, &self.labels.log, &self.log_prior] {
            prefetch(&table[soon]);
        }
        for &other in self.coupling.neighbors(soon).0 {
            prefetch(&self.labels.mass[other as usize]);
        }
    }

    /// R and the regret, from scratch.
    #[inline(always)]
    pub fn standing(&mut self, scores: &Table<W>) -> Result<Standing> {
        self.misses = self.coupling.misses(&self.labels.mass)?;
        let penalty = self.coupling.value(&self.labels.mass, &self.misses);
        let mut standing = Standing { penalty, regret: 0.0 };
        for row in 0..self.free.len() {
            if !self.free[row] {
                continue;
            }
            self.find_force(row, &scores[row]);
            let (mass, log) = (&self.labels.mass[row], &self.labels.log[row]);
            for group in 0..scores.groups() {
                let divergence = mass[group] * (log[group] - self.log_prior[row][group]);
                standing.penalty += self.row_weights[row] * self.smoothing * divergence.sum();
            }
            let regret = regret(flat(mass), flat(&self.stepper.force), self.smoothing);
            standing.regret += self.row_weights[row] * regret;
        }
        Ok(standing)
    }
}

/// The most that r·dx − τ KL(x + dx ‖ x) can be: τ log Σ x exp(r/τ) − x·r.
pub fn regret(mass: &[f64], force: &[f64], entropy: f64) -> f64 {
    let candidates = || mass.iter().zip(force).filter(|(mass, _)| **mass > 0.0);
    let largest = candidates().fold(f64::NEG_INFINITY, |largest, (_, &force)| force.max(largest));
    let mut regret: f64 = candidates().map(|(mass, force)| mass * (largest - force)).sum();
    if entropy > 0.0 {
        let terms = candidates().map(|(mass, force)| mass * ((force - largest) / entropy).exp());
        regret += entropy * terms.sum::<f64>().ln();
    }
    // Not `max`, which would hide a NaN.
    if regret < 0.0 { 0.0 } else { regret }
}
