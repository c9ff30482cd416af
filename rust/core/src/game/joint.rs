//! A Newton step on all rows at once that never reads the features.
//!
//! A step on one row is held back by the row's links, so a change that spans much of the graph
//! takes hundreds of epochs. But moving q and p by the same d leaves W as it is, and the dual then
//! changes only through R(q) and p's entropy. The step is kept only if the dual rises. From a cold
//! start, the first few steps bring q close to the graph's harmonic solution.

use super::adversary::Adversary;
use super::lanes::Lanes;
use super::newton::NewtonSystem;
use super::step::{Distributions, LEAST_MASS};
use super::table::Table;
use super::width::Width;
use crate::{Context, Result};

/// With no smoothing, this much is assumed, which holds still the masses that are near zero.
const LEAST_SMOOTHING: f64 = 0.01;
/// The largest share of a mass that one step may take away.
const REACH: f64 = 0.9;

/// What q plays against.
pub enum Opponent<'a, W> {
    /// p, which moves with q.
    Learner(&'a mut Distributions<W>),
    /// Scores that stay fixed.
    Scores(&'a Table<W>),
}

pub struct JointStep<W> {
    system: NewtonSystem<W>,
    /// The gradient of the quadratic terms.
    slope: Table<W>,
    change: Table<W>,
}

impl<W: Width> JointStep<W> {
    pub fn new(n_rows: usize, n_classes: usize) -> Result<Self> {
        let table = || Table::zeros(n_rows, n_classes);
        Ok(Self {
            system: NewtonSystem::new(n_rows, n_classes)?,
            slope: table()?,
            change: table()?,
        })
    }

    pub fn take(
        &mut self,
        adversary: &mut Adversary<W>,
        mut opponent: Opponent<W>,
        context: &Context,
    ) -> Result<()> {
        W::run(
            #[inline(always)]
            || self.linearize(adversary, &opponent),
        );
        self.system.solve(&adversary.coupling, context)?;
        W::run(
            #[inline(always)]
            || {
                for length in [1.0, 0.5, 0.2] {
                    context.check()?;
                    self.limit(adversary, &opponent, length);
                    if self.cost(adversary, &opponent)? < 0.0 {
                        shift(&mut adversary.labels, &self.change);
                        adversary.misses = adversary.coupling.misses(&adversary.labels.mass)?;
                        if let Opponent::Learner(beliefs) = &mut opponent {
                            shift(beliefs, &self.change);
                        }
                        break;
                    }
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn linearize(&mut self, adversary: &Adversary<W>, opponent: &Opponent<W>) {
        let Adversary { labels, log_prior, coupling, misses, smoothing, .. } = adversary;
        let assumed_smoothing = Lanes::from(smoothing.max(LEAST_SMOOTHING));
        for row in adversary.free_rows() {
            let weight = adversary.row_weights[row];
            coupling.look_ahead(&labels.mass, row);
            coupling.slope(labels.mass.all(), misses, row, &mut self.slope[row]);
            for (g, &mass) in labels.mass[row].iter().enumerate() {
                let mut stiffness = assumed_smoothing / mass;
                let scores = match opponent {
                    Opponent::Scores(scores) => scores[row][g],
                    Opponent::Learner(beliefs) => {
                        stiffness += beliefs.mass[row][g].recip();
                        beliefs.log[row][g]
                    }
                };
                let stiffness = (stiffness * weight).within(mass);
                let entropies = (log_prior[row][g] - labels.log[row][g]) * *smoothing - scores;
                self.system.residual[row][g] = entropies * weight - self.slope[row][g];
                self.system.mobility[row][g] =
                    (stiffness + coupling.curvature[row]).recip().within(mass);
                self.system.stiffness[row][g] = stiffness;
            }
        }
    }

    /// Cuts the direction down to a change that keeps every row a distribution.
    #[inline(always)]
    fn limit(&mut self, adversary: &Adversary<W>, opponent: &Opponent<W>, length: f64) {
        for row in adversary.free_rows() {
            let change = &mut self.change[row];
            let (mut given, mut taken) = (Lanes::zero(), Lanes::zero());
            for (g, change) in change.iter_mut().enumerate() {
                let mut room = adversary.labels.mass[row][g];
                if let Opponent::Learner(beliefs) = opponent {
                    room = room.at_most(beliefs.mass[row][g]);
                }
                *change = (self.system.direction[row][g] * length).at_least(room * -REACH);
                given += change.at_least(0.0);
                taken += change.at_most(0.0);
            }
            let (given, taken) = (given.sum() + 1e-300, 1e-300 - taken.sum());
            let (giving, taking) = (given.min(taken) / given, given.min(taken) / taken);
            for change in change {
                *change = change.at_least(0.0) * giving + change.at_most(0.0) * taking;
            }
        }
    }

    /// The exact fall in n times the objective that the change would bring.
    #[inline(always)]
    fn cost(&self, adversary: &Adversary<W>, opponent: &Opponent<W>) -> Result<f64> {
        let Adversary { labels, log_prior, coupling, smoothing, .. } = adversary;
        let moments = coupling.moments(&self.change)?;
        let (mut cost, mut bend) = (Lanes::zero(), vec![Lanes::zero(); self.change.groups()]);
        for row in adversary.free_rows() {
            coupling.look_ahead(&self.change, row);
            coupling.slope(self.change.all(), &moments, row, &mut bend);
            for (g, &change) in self.change[row].iter().enumerate() {
                let divergence = entropy_cost(labels, row, g, change) - change * log_prior[row][g];
                let response = match opponent {
                    Opponent::Scores(scores) => change * scores[row][g],
                    Opponent::Learner(beliefs) => entropy_cost(beliefs, row, g, change),
                };
                cost += change * (self.slope[row][g] + bend[g] * 0.5);
                cost += (divergence * *smoothing + response) * adversary.row_weights[row];
            }
        }
        Ok(cost.sum())
    }
}

/// The change in x log x.
#[inline(always)]
fn entropy_cost<W: Width>(
    x: &Distributions<W>,
    row: usize,
    group: usize,
    change: Lanes<W>,
) -> Lanes<W> {
    let (moved, log) = (x.mass[row][group] + change, x.log[row][group]);
    moved * (moved.ln() - log) + change * log
}

#[inline(always)]
fn shift<W: Width>(x: &mut Distributions<W>, change: &Table<W>) {
    let entries = x.mass.all_mut().iter_mut().zip(x.log.all_mut());
    for ((mass, log), &change) in entries.zip(change.all()) {
        *mass = (*mass + change).at_least(LEAST_MASS).within(*mass);
        *log = mass.ln();
    }
}
