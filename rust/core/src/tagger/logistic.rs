//! Logistic regression on (row, tag) pairs, with shared weights and a deviation for each tag.
//!
//! The chance of a pair is c · σ((s + d_tag) · x). The ceiling c is below 1 where people omit even
//! the tags that surely apply. This minimises the weighted log loss, plus ½ d_tagᵀ diag(penalty)
//! d_tag for each tag and a pull of s to its start, by Fisher scoring with halved steps. The
//! information matrix is an arrow of small blocks, so a step costs pairs · terms² operations.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::arrow::{Arrow, newton_step};
use crate::context::{balanced_ranges, ranges};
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
    /// Each of the `terms` has a value for each pair.
    pub fn new(
        terms: &[&[f32]],
        tags: &[u32],
        labels: &[bool],
        weights: &[f32],
        n_tags: usize,
        context: &Context,
    ) -> Result<Self> {
        for found in terms.iter().map(|term| term.len()).chain([labels.len(), weights.len()]) {
            check_size("the pairs", found, tags.len())?;
        }
        let (n_terms, mut counts) = (terms.len(), vec![0_usize; n_tags]);
        for (&tag, &weight) in tags.iter().zip(weights) {
            *counts.get_mut(tag as usize).ok_or_else(|| unknown(tag))? +=
                usize::from(weight != 0.0);
        }
        let mut starts = vec![0];
        for (tag, count) in counts.iter().enumerate() {
            starts.push(starts[tag] + count.div_ceil(LANES) * (n_terms + 2));
        }
        let mut vectors: Vec<Lane> = zeros("the calibration pairs", starts[n_tags])?;
        let mut rest = vectors.as_mut_slice();
        let tasks = balanced_ranges(&counts, context.threads()).into_iter().map(|own| {
            let size = starts[own.end] - starts[own.start];
            (own, rest.split_off_mut(..size).expect("the tags tile the vectors"))
        });
        context.for_each(tasks, |(own, vectors)| {
            let mut filled = vec![0; n_tags];
            for (pair, tag) in tags.iter().map(|&tag| tag as usize).enumerate() {
                if weights[pair] == 0.0 || !own.contains(&tag) {
                    continue;
                }
                let (place, start) = (filled[tag], starts[tag] - starts[own.start]);
                filled[tag] += 1;
                let run = &mut vectors[start + place / LANES * (n_terms + 2)..][..n_terms + 2];
                for (vector, term) in run.iter_mut().zip(terms) {
                    vector[place % LANES] = term[pair];
                }
                run[n_terms][place % LANES] = labels[pair].into();
                run[n_terms + 1][place % LANES] = weights[pair];
            }
            Ok(())
        })?;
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
        let mut runs =
            self.vectors[self.starts[tag]..self.starts[tag + 1]].chunks_exact(4 * (n + 2));
        for four in &mut runs {
            add_runs::<4>(four, coefficients, ceiling, sums, &mut loss);
        }
        for run in runs.remainder().chunks_exact(n + 2) {
            add_runs::<1>(run, coefficients, ceiling, sums, &mut loss);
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

    /// Tries the `ceilings` in turn, each from the last one's weights, while the loss falls. It
    /// sets out from the weights `near`, if some are known that should be close.
    pub fn fit(
        &self,
        prior: &Prior,
        ceilings: &[f64],
        near: Option<ArrayView2<f64>>,
        context: &Context,
    ) -> Result<Fitted> {
        check_size("the prior", prior.shared_start.len(), self.n_terms)?;
        for penalties in [prior.penalties, prior.shared_penalties] {
            check_size("the penalties", penalties.len(), self.n_terms)?;
        }
        let mut point = self.first_point(prior, near)?;
        let (mut ceiling, mut loss) = (1.0, f64::INFINITY);
        for &next in ceilings {
            let (next_point, next_loss) = self.descend(point.clone(), next, prior, context)?;
            if next_loss >= loss - GAIN_TO_LOWER {
                break;
            }
            (point, ceiling, loss) = (next_point, next, next_loss);
        }
        let (deviations, shared) = point.view().split_at(Axis(0), self.n_tags());
        Ok(Fitted { weights: &deviations + &shared, ceiling })
    }

    fn first_point(&self, prior: &Prior, near: Option<ArrayView2<f64>>) -> Result<Array2<f64>> {
        let mut point = zero_matrix("the calibrator", self.n_tags() + 1, self.n_terms)?;
        let (mut deviations, mut shared) = point.view_mut().split_at(Axis(0), self.n_tags());
        shared.assign(&ndarray::aview1(prior.shared_start));
        if let Some((near, mean)) = near.and_then(|near| Some((near, near.mean_axis(Axis(0))?))) {
            check_size("the weights to start from", near.nrows(), self.n_tags())?;
            check_size("the weights to start from", near.ncols(), self.n_terms)?;
            let free: Array1<f64> =
                prior.penalties.iter().map(|p| f64::from(p.is_finite())).collect();
            deviations.assign(&((&near - &mean) * free));
            shared.assign(&mean);
        }
        Ok(point)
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

/// Each pair's terms times its tag's row of `weights`.
pub fn logits(terms: &[&[f32]], tags: &[u32], weights: ArrayView2<f64>) -> Result<Vec<f32>> {
    check_size("a tag's weights", weights.ncols(), terms.len())?;
    if let Some(&tag) = tags.iter().max().filter(|&&tag| tag as usize >= weights.nrows()) {
        return Err(unknown(tag));
    }
    let mut logits = vec![0.0; tags.len()];
    for (&term, weights) in terms.iter().zip(weights.columns()) {
        check_size("the pairs", term.len(), tags.len())?;
        let weights: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
        for ((logit, value), &tag) in logits.iter_mut().zip(term).zip(tags) {
            *logit += value * weights[tag as usize];
        }
    }
    Ok(logits)
}

fn unknown(tag: u32) -> Error {
    Error::Value { what: "a tag", value: tag.into(), requirement: "a known one" }
}

/// Adds `R` runs to a tag's `loss`, and to the `sums` of its Hessian and gradient. Several at once
/// need fewer trips to the sums in memory.
#[inline(always)]
fn add_runs<const R: usize>(
    runs: &[Lane],
    coefficients: &[f32],
    ceiling: f32,
    sums: &mut [Lane],
    loss: &mut [f64; LANES],
) {
    let n = coefficients.len();
    let runs: [&[Lane]; R] = std::array::from_fn(|at| &runs[at * (n + 2)..][..n + 2]);
    let (mut slopes, mut bends) = ([[0.0; LANES]; R], [[0.0; LANES]; R]);
    for (run, (slopes, bends)) in runs.iter().zip(slopes.iter_mut().zip(&mut bends)) {
        let (labels, weights, mut logits) = (&run[n], &run[n + 1], [0.0; LANES]);
        for (term, &coefficient) in run.iter().zip(coefficients) {
            logits = simd::plus_scaled(logits, coefficient, term);
        }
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
    }
    for (i, sums) in (0..n).zip(sums.chunks_exact_mut(n + 1)) {
        let mut bent = [[0.0; LANES]; R];
        for at in 0..R {
            sums[n] = plus_product(sums[n], &runs[at][i], &slopes[at]);
            bent[at] = std::array::from_fn(|lane| runs[at][i][lane] * bends[at][lane]);
        }
        for (j, sum) in (0..=i).zip(sums) {
            let mut own = *sum;
            for at in 0..R {
                own = plus_product(own, &bent[at], &runs[at][j]);
            }
            *sum = own;
        }
    }
}

#[inline(always)]
fn total(lanes: &Lane) -> f64 {
    let eight: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [f64; 4] = std::array::from_fn(|lane| f64::from(eight[lane] + eight[lane + 4]));
    (four[0] + four[2]) + (four[1] + four[3])
}

#[inline(always)]
fn plus_product(mut sums: Lane, a: &Lane, b: &Lane) -> Lane {
    for lane in 0..LANES {
        sums[lane] += a[lane] * b[lane];
    }
    sums
}
