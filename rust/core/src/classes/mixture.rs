//! The weights of a classifier's heads, and the share of labels that are drawn at random.
//!
//! A row's candidates have the chance (1 − ε) Σ softmax(Σ wₕ scoresₕ) + ε · their share of the
//! classes. This minimises the weighted sum of −ln of those chances, plus Gaussian priors on the
//! weights w ≥ 0 and on ln ε, by Newton's method with Levenberg's damping.

use ndarray::{Array2, ArrayView2, ArrayView3};

use crate::error::check_size;
use crate::linalg::Kernels;
use crate::matrix::row_of;
use crate::{Context, Error, Result};

const NOISE_RANGE: (f64, f64) = (1e-4, 0.6);
const MOST_STEPS: usize = 100;
/// In the loss of one row.
const TOLERANCE: f64 = 1e-8;
/// A class with less than this chance is left out of the curvature, which spares most of the work.
const NEGLIGIBLE: f64 = 1e-5;

/// Its point is the heads' weights, and then ln ε.
pub struct Mixture<'a> {
    /// Heads × rows × classes.
    pub scores: ArrayView3<'a, f32>,
    pub candidates: ArrayView2<'a, bool>,
    pub row_weights: &'a [f64],
    /// The prior's mean and standard deviation for each coordinate.
    pub usual: &'a [f64],
    pub spreads: &'a [f64],
}

/// The loss near a point. Only the lower triangle of the curvature is filled.
struct Expansion {
    value: f64,
    slopes: Vec<f64>,
    curvature: Array2<f64>,
}

impl Mixture<'_> {
    pub fn fit(&self, start: &[f64], context: &Context) -> Result<Vec<f64>> {
        let (n_heads, n_rows, n_classes) = self.scores.dim();
        check_size("the candidates' rows", self.candidates.nrows(), n_rows)?;
        check_size("the candidates' classes", self.candidates.ncols(), n_classes)?;
        check_size("the rows' weights", self.row_weights.len(), n_rows)?;
        for given in [self.usual, self.spreads, start] {
            check_size("the mixture's coordinates", given.len(), n_heads + 1)?;
        }
        let mut bounds = vec![(0.0, f64::INFINITY); n_heads];
        bounds.push((NOISE_RANGE.0.ln(), NOISE_RANGE.1.ln()));
        let enough = TOLERANCE * self.row_weights.iter().sum::<f64>();

        let (mut point, mut here, mut damping) = (start.to_vec(), self.expand(start)?, 0.0);
        for _ in 0..MOST_STEPS {
            context.check()?;
            if let Some(next) = here.step(&point, &bounds, damping) {
                let there = self.expand(&next)?;
                let gain = here.value - there.value;
                if gain.abs() <= enough {
                    return Ok(next);
                }
                if gain > 0.0 {
                    (point, here, damping) = (next, there, damping / 4.0);
                    continue;
                }
            }
            damping = (4.0 * damping).max(1.0);
        }
        Ok(point)
    }

    fn expand(&self, point: &[f64]) -> Result<Expansion> {
        let (n_heads, n_rows, n_classes) = self.scores.dim();
        let Some(scores) = self.scores.as_slice() else {
            return Err(Error::Structure("the scores must be contiguous".into()));
        };
        let mut total = self.prior(point);
        let noise = point[n_heads].exp();
        let (mut chances, mut leads) = (vec![0.0; n_classes], vec![0.0; n_heads]);
        let mut heads: Vec<&[f32]> = Vec::new();
        for (row, &weight) in self.row_weights.iter().enumerate() {
            heads.clear();
            heads.extend(
                (0..n_heads).map(|h| &scores[(h * n_rows + row) * n_classes..][..n_classes]),
            );
            softmax_of_sum(&heads, point, &mut chances);
            let candidates = row_of(self.candidates, row);
            let inside = || (0..n_classes).filter(|&class| candidates[class]);
            let explained = inside().map(|class| chances[class]).sum::<f64>().max(1e-300);
            let by_chance = inside().count() as f64 / n_classes as f64;
            let likelihood = (1.0 - noise) * explained + noise * by_chance;
            // The chance that this label was not drawn at random.
            let honest = (1.0 - noise) * explained / likelihood;

            let among_all = chances.iter().copied().enumerate();
            let means = total.add_covariance(&heads, among_all, weight * honest);
            let among_candidates = inside().map(|class| (class, chances[class] / explained));
            let own = total.add_covariance(&heads, among_candidates, -weight * honest);
            let by_noise = noise * (by_chance - explained) / likelihood;
            let doubt = weight * honest * (1.0 - honest);
            total.value -= weight * likelihood.ln();
            for head in 0..n_heads {
                leads[head] = own[head] - means[head];
                total.slopes[head] -= weight * honest * leads[head];
                total.curvature[(n_heads, head)] += doubt * leads[head] / (1.0 - noise);
                for other in 0..=head {
                    total.curvature[(head, other)] -= doubt * leads[head] * leads[other];
                }
            }
            total.slopes[n_heads] -= weight * by_noise;
            total.curvature[(n_heads, n_heads)] -= weight * by_noise * (1.0 - by_noise);
        }
        Ok(total)
    }

    fn prior(&self, point: &[f64]) -> Expansion {
        let size = point.len();
        let mut prior =
            Expansion { value: 0.0, slopes: vec![], curvature: Array2::zeros((size, size)) };
        for (at, (coordinate, usual)) in point.iter().zip(self.usual).enumerate() {
            let (offset, firmness) = (coordinate - usual, self.spreads[at].powi(-2));
            prior.value += firmness * offset * offset / 2.0;
            prior.slopes.push(firmness * offset);
            prior.curvature[(at, at)] = firmness;
        }
        prior
    }
}

fn softmax_of_sum(heads: &[&[f32]], weights: &[f64], chances: &mut [f64]) {
    chances.fill(0.0);
    for (scores, weight) in heads.iter().zip(weights) {
        chances.iter_mut().zip(*scores).for_each(|(sum, &score)| *sum += weight * f64::from(score));
    }
    let best = chances.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    chances.iter_mut().for_each(|logit| *logit = (*logit - best).exp());
    let factor = chances.iter().sum::<f64>().recip();
    chances.iter_mut().for_each(|chance| *chance *= factor);
}

impl Expansion {
    /// Adds `factor` times the covariance of the heads' scores when classes have these chances.
    /// The result is their means.
    fn add_covariance(
        &mut self,
        heads: &[&[f32]],
        chances: impl Iterator<Item = (usize, f64)> + Clone,
        factor: f64,
    ) -> Vec<f64> {
        let mean = |scores: &&[f32]| chances.clone().map(|(c, p)| p * f64::from(scores[c])).sum();
        let means: Vec<f64> = heads.iter().map(mean).collect();
        for (class, chance) in chances.filter(|&(_, chance)| chance > NEGLIGIBLE) {
            let offset = |head: usize| f64::from(heads[head][class]) - means[head];
            for head in 0..heads.len() {
                let scaled = factor * chance * offset(head);
                for other in 0..=head {
                    self.curvature[(head, other)] += scaled * offset(other);
                }
            }
        }
        means
    }

    /// None if the damped curvature is not positive. A coordinate that leans on its bound stays.
    fn step(&self, point: &[f64], bounds: &[(f64, f64)], damping: f64) -> Option<Vec<f64>> {
        let is_free = |&at: &usize| {
            if self.slopes[at] > 0.0 { point[at] > bounds[at].0 } else { point[at] < bounds[at].1 }
        };
        let free = Vec::from_iter((0..point.len()).filter(is_free));
        let mut factor = Array2::from_shape_fn((free.len(), free.len()), |(i, j)| {
            self.curvature[(free[j], free[i])] + if i == j { damping } else { 0.0 }
        });
        let mut moves = Array2::from_shape_fn((free.len(), 1), |(i, _)| self.slopes[free[i]]);
        if !f64::cholesky(factor.view_mut(), &Context::unwatched()) {
            return None;
        }
        f64::cholesky_solve(factor.view(), moves.view_mut(), &Context::unwatched());
        let mut next = point.to_vec();
        for (i, &at) in free.iter().enumerate() {
            next[at] = (point[at] - moves[(i, 0)]).clamp(bounds[at].0, bounds[at].1);
        }
        Some(next)
    }
}
