//! The adversary's best reply to fixed scores z: the largest (1/n) Σ sᵢ (−qᵢ·zᵢ) − R(q).

use ndarray::{Array2, ArrayView2};

use super::adversary::Adversary;
use super::joint::{JointStep, Opponent};
use super::regularizer::Regularizer;
use super::schedule::{Schedule, Stopping};
use super::table::Table;
use super::width::{Task, Width, with_width};
use crate::error::check_size;
use crate::{Context, Result};

pub struct WorstCase {
    pub labels: Array2<f64>,
    /// The largest value lies between this and this plus `gap`.
    pub value: f64,
    pub gap: f64,
}

pub fn worst_case(
    scores: ArrayView2<f64>,
    regularizer: &Regularizer,
    stopping: Stopping,
    context: &Context,
) -> Result<WorstCase> {
    regularizer.check()?;
    check_size("the scores", scores.nrows(), regularizer.n_rows())?;
    check_size("the scores", scores.ncols(), regularizer.n_classes())?;
    with_width(scores.ncols(), Search { scores: scores.view(), regularizer, stopping, context })
}

struct Search<'a, 'r> {
    scores: ArrayView2<'a, f64>,
    regularizer: &'a Regularizer<'r>,
    stopping: Stopping,
    context: &'a Context<'a>,
}

impl Task for Search<'_, '_> {
    type Output = Result<WorstCase>;

    fn run<W: Width>(self) -> Result<WorstCase> {
        W::run(
            #[inline(always)]
            || reply::<W>(self),
        )
    }
}

#[inline(always)]
fn reply<W: Width>(Search { scores, regularizer, stopping, context }: Search) -> Result<WorstCase> {
    let (n_rows, weights) = (regularizer.n_rows(), regularizer.row_weights);
    let scores = &Table::<W>::from_array(scores)?;
    let mut adversary = Adversary::new(regularizer, None)?;
    let mut joint = JointStep::new(n_rows, regularizer.n_classes())?;
    let mut schedule = Schedule::new(stopping, n_rows);
    loop {
        joint.take(&mut adversary, Opponent::Scores(scores), context)?;
        let mut estimate = 0.0;
        for row in schedule.shuffle().iter().map(|&row| row as usize) {
            if adversary.free[row] {
                estimate += weights[row] * adversary.respond(row, &scores[row], 1e-9);
            }
        }
        if !schedule.wants_certificate(estimate / n_rows as f64, context) {
            continue;
        }
        let standing = adversary.standing(scores)?;
        let gap = standing.regret / n_rows as f64;
        if schedule.is_done(gap)? {
            let mut value = -standing.penalty;
            for (row, weight) in weights.iter().enumerate() {
                for (&mass, &score) in adversary.labels.mass[row].iter().zip(&scores[row]) {
                    value -= weight * (mass * score).sum();
                }
            }
            let labels = adversary.labels.mass.to_array(regularizer.n_classes())?;
            return Ok(WorstCase { labels, value: value / n_rows as f64, gap });
        }
    }
}
