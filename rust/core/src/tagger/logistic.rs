//! Logistic regression on (row, tag) pairs, with shared weights and a deviation for each tag.
//!
//! The chance of a pair is c · σ((s + d_tag) · x). The ceiling c is below 1 where people omit even
//! the tags that surely apply. This minimises the weighted log loss, plus ½ d_tagᵀ diag(penalty)
//! d_tag for each tag and a pull of s to its start, by Fisher scoring with halved steps. The
//! information matrix is an arrow of small blocks, so a step costs pairs · terms² operations.

use ndarray::{Array2, ArrayView2};

use super::arrow::{Arrow, newton_step};
use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix, zeros};
use crate::series::{exp_of_negative, logarithm};
use crate::{Context, Error, Result, simd};

const LANES: usize = 16;
type Lane = [f32; LANES];

const MOST_STEPS: usize = 60;
/// Stop when a step would lower the loss by less than this share of it.
const SMALLEST_GAIN: f64 = 2e-5;
/// The fall in loss that a lower ceiling must bring.
const GAIN_TO_LOWER: f64 = 1.0;

/// The training pairs, sorted by tag into runs of vectors: each term, then label, then weight.
pub struct Pairs {
    n_terms: usize,
    /// Where each tag's vectors start.
    starts: Vec<usize>,
    vectors: Vec<Lane>,
}

pub struct Prior<'a> {
    pub shared_start: &'a [f64],
    pub shared_penalties: &'a [f64],
    /// For each term; infinity allows no deviation.
    pub penalties: &'a [f64],
}

pub struct Fitted {
    /// s + d_tag, a row for each tag.
    pub weights: Array2<f64>,
    pub ceiling: f64,
}

impl Pairs {
    pub fn new(
        terms: ArrayView2<f32>,
        tags: &[u32],
        labels: &[bool],
        weights: &[f32],
        n_tags: usize,
    ) -> Result<Self> {
        for found in [tags.len(), labels.len(), weights.len()] {
            check_size("the pairs", found, terms.nrows())?;
        }
        let (n_terms, mut counts) = (terms.ncols(), vec![0_usize; n_tags]);
        for &tag in tags {
            let bad = Error::Value { what: "a tag", value: tag.into(), requirement: "a known one" };
            *counts.get_mut(tag as usize).ok_or(bad)? += 1;
        }
        let mut starts = vec![0];
        for (tag, count) in counts.iter().enumerate() {
            starts.push(starts[tag] + count.div_ceil(LANES) * (n_terms + 2));
        }
        let mut vectors: Vec<Lane> = zeros("the calibration pairs", starts[n_tags])?;
        counts.fill(0);
        for (pair, &tag) in tags.iter().enumerate() {
            let (place, start) = (counts[tag as usize], starts[tag as usize]);
            counts[tag as usize] += 1;
            let run = &mut vectors[start + place / LANES * (n_terms + 2)..][..n_terms + 2];
            for (vector, &value) in run.iter_mut().zip(row_of(terms, pair)) {
                vector[place % LANES] = value;
            }
            run[n_terms][place % LANES] = labels[pair].into();
            run[n_terms + 1][place % LANES] = weights[pair];
        }
        Ok(Self { n_terms, starts, vectors })
    }

    fn n_tags(&self) -> usize {
        self.starts.len() - 1
    }

    /// One tag's loss. Its Hessian goes in `system`, with the gradient as a last column.
    #[inline(always)]
    fn local(
        &self,
        tag: usize,
        coefficients: &[f32],
        ceiling: f32,
        sums: &mut [Lane],
        system: &mut [f64],
    ) -> f64 {
        let (n, mut loss) = (self.n_terms, [0.0_f64; LANES]);
        sums.fill([0.0; LANES]);
        for run in self.vectors[self.starts[tag]..self.starts[tag + 1]].chunks_exact(n + 2) {
            let (terms, labels, weights) = (&run[..n], &run[n], &run[n + 1]);
            let mut logits = [0.0; LANES];
            for (term, &coefficient) in terms.iter().zip(coefficients) {
                logits = simd::plus_scaled(logits, coefficient, term);
            }
            let (mut slopes, mut bends) = ([0.0; LANES], [0.0; LANES]);
            for lane in 0..LANES {
                let (logit, small) = (logits[lane], exp_of_negative(logits[lane].abs()));
                let likelier = (1.0 + small).recip();
                let applies = if logit > 0.0 { likelier } else { small * likelier };
                let does_not = if logit > 0.0 { small * likelier } else { likelier };
                let (given, absent) = (ceiling * applies, does_not + (1.0 - ceiling) * applies);
                let (label, reach) = (labels[lane], weights[lane] * does_not / absent);
                let chance = if label > 0.0 { given } else { absent };
                loss[lane] -= f64::from(weights[lane] * logarithm(chance));
                slopes[lane] = reach * if label > 0.0 { -absent } else { given };
                bends[lane] = reach * given * does_not;
            }
            for (i, (term, sums)) in terms.iter().zip(sums.chunks_exact_mut(n + 1)).enumerate() {
                sums[n] = plus_product(sums[n], term, &slopes);
                let bent = plus_product([0.0; LANES], term, &bends);
                for (sum, other) in sums.iter_mut().zip(&terms[..=i]) {
                    *sum = plus_product(*sum, &bent, other);
                }
            }
        }
        for i in 0..n {
            system[i * (n + 1) + n] = total(&sums[i * (n + 1) + n]);
            for j in 0..=i {
                let entry = total(&sums[i * (n + 1) + j]);
                (system[i * (n + 1) + j], system[j * (n + 1) + i]) = (entry, entry);
            }
        }
        loss.iter().sum()
    }

    /// `point` has a row of deviations for each tag, and the shared weights last.
    fn evaluate(
        &self,
        point: &Array2<f64>,
        ceiling: f64,
        prior: &Prior,
        context: &Context,
    ) -> Result<(f64, Vec<Arrow>)> {
        let (n, shared) = (self.n_terms, row_of(point.view(), self.n_tags()));
        let parts = context.map(ranges(self.n_tags(), self.n_tags().div_ceil(32)), |tags| {
            let (mut sums, mut system) = (vec![[0.0; LANES]; n * (n + 1)], vec![0.0; n * (n + 1)]);
            let (mut loss, mut arrow, mut whole) = (0.0, Arrow::new(prior.penalties), vec![0.0; n]);
            simd::dispatch(
                #[inline(always)]
                || {
                    for tag in tags {
                        let own = row_of(point.view(), tag);
                        (0..n).for_each(|i| whole[i] = (own[i] + shared[i]) as f32);
                        loss += self.local(tag, &whole, ceiling as f32, &mut sums, &mut system);
                        loss += arrow.eliminate(&system, own);
                    }
                },
            );
            Ok((loss, arrow))
        })?;
        let (losses, arrows): (Vec<f64>, _) = parts.into_iter().unzip();
        let pull =
            |i: usize| prior.shared_penalties[i] * (shared[i] - prior.shared_start[i]).powi(2);
        Ok((losses.iter().sum::<f64>() + 0.5 * (0..n).map(pull).sum::<f64>(), arrows))
    }

    /// Tries the `ceilings` in turn, each from the last one's weights, while the loss falls.
    pub fn fit(&self, prior: &Prior, ceilings: &[f64], context: &Context) -> Result<Fitted> {
        check_size("the prior", prior.shared_start.len(), self.n_terms)?;
        for penalties in [prior.penalties, prior.shared_penalties] {
            check_size("the penalties", penalties.len(), self.n_terms)?;
        }
        let mut point = zero_matrix("the calibrator", self.n_tags() + 1, self.n_terms)?;
        point.row_mut(self.n_tags()).assign(&ndarray::aview1(prior.shared_start));
        let (mut ceiling, mut loss) = (1.0, f64::INFINITY);
        for &next in ceilings {
            let (next_point, next_loss) = self.descend(point.clone(), next, prior, context)?;
            if next_loss >= loss - GAIN_TO_LOWER {
                break;
            }
            (point, ceiling, loss) = (next_point, next, next_loss);
        }
        let (deviations, shared) = point.view().split_at(ndarray::Axis(0), self.n_tags());
        Ok(Fitted { weights: &deviations + &shared, ceiling })
    }

    fn descend(
        &self,
        mut point: Array2<f64>,
        ceiling: f64,
        prior: &Prior,
        context: &Context,
    ) -> Result<(Array2<f64>, f64)> {
        let (mut loss, mut arrows) = self.evaluate(&point, ceiling, prior, context)?;
        'steps: for _ in 0..MOST_STEPS {
            let shared = point.row(self.n_tags()).into_iter().zip(prior.shared_start);
            let pull: Vec<f64> = shared.map(|(s, start)| s - start).collect();
            let (step, gain) = newton_step(&arrows, &pull, prior.shared_penalties);
            if gain <= SMALLEST_GAIN * loss + 1e-9 {
                break;
            }
            for halvings in 0..20 {
                let trial = &point + &(&step * 0.5_f64.powi(halvings));
                let (trial_loss, trial_arrows) = self.evaluate(&trial, ceiling, prior, context)?;
                if trial_loss < loss {
                    (point, loss, arrows) = (trial, trial_loss, trial_arrows);
                    continue 'steps;
                }
            }
            break;
        }
        Ok((point, loss))
    }
}

#[inline(always)]
fn total(lanes: &Lane) -> f64 {
    let mut wide = lanes.map(f64::from);
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| wide[lane] += wide[lane + half]);
    }
    wide[0]
}

#[inline(always)]
fn plus_product(mut sums: Lane, a: &Lane, b: &Lane) -> Lane {
    for lane in 0..LANES {
        sums[lane] += a[lane] * b[lane];
    }
    sums
}
