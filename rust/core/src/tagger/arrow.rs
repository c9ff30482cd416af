//! Newton's step for shared weights plus a penalised deviation for each tag.
//!
//! Tags touch only through the shared weights, so each tag's deviations are eliminated alone, which
//! leaves one small system. A system here has a row for each term: its Hessian, then its gradient.

use ndarray::Array2;

use crate::simd;

/// Some consecutive tags, with their deviations eliminated.
pub struct Arrow {
    n_terms: usize,
    /// The terms that may deviate, with their penalties.
    free: Vec<(usize, f64)>,
    /// These tags' share of the system for the shared weights.
    reduced: Vec<f64>,
    /// For each tag and free term, how its step follows from the shared step.
    solved: Vec<f64>,
    n_tags: usize,
    /// Twice the fall in loss if only the deviations moved.
    gain: f64,
    block: Vec<f64>,
}

impl Arrow {
    /// An infinite penalty allows no deviation.
    pub fn new(penalties: &[f64]) -> Self {
        let n_terms = penalties.len();
        let free = penalties.iter().copied().enumerate().filter(|p| p.1.is_finite()).collect();
        let (reduced, solved, block) = (vec![0.0; n_terms * (n_terms + 1)], vec![], vec![]);
        Self { n_terms, free, reduced, solved, n_tags: 0, gain: 0.0, block }
    }

    /// Takes in the next tag, and returns the penalty on its `deviations`.
    #[inline(always)]
    pub fn eliminate(&mut self, system: &[f64], deviations: &[f64]) -> f64 {
        let (n, start) = (self.n_terms, self.solved.len());
        let row = |term: usize| &system[term * (n + 1)..][..n + 1];
        let gradient = |term: usize, penalty: f64| row(term)[n] + penalty * deviations[term];
        self.block.clear();
        for &(term, penalty) in &self.free {
            let entries = self.free.iter().map(|&(other, _)| (other, row(term)[other]));
            self.block.extend(entries.map(|(other, h)| h + f64::from(other == term) * penalty));
            self.solved.extend_from_slice(&row(term)[..n]);
            self.solved.push(gradient(term, penalty));
        }
        let (solved, mut cost) = (&mut self.solved[start..], 0.0);
        solve_small(&mut self.block, solved, self.free.len());
        simd::add_scaled(&mut self.reduced, 1.0, system);
        for (&(term, penalty), solved) in self.free.iter().zip(solved.chunks(n + 1)) {
            for (reduced, entry) in self.reduced.chunks_mut(n + 1).zip(row(term)) {
                simd::add_scaled(reduced, -entry, solved);
            }
            self.gain += solved[n] * gradient(term, penalty);
            cost += 0.5 * penalty * deviations[term].powi(2);
        }
        self.n_tags += 1;
        cost
    }
}

/// The step, a row for each tag and the shared weights last, and the fall in loss that it
/// predicts. The shared weights are `pull` away from where `penalties` hold them.
pub fn newton_step(arrows: &[Arrow], pull: &[f64], penalties: &[f64]) -> (Array2<f64>, f64) {
    let n = pull.len();
    let (mut hessian, mut gradient) = (vec![0.0; n * n], vec![0.0; n]);
    for i in 0..n {
        (hessian[i * n + i], gradient[i]) = (penalties[i], penalties[i] * pull[i]);
        for row in arrows.iter().map(|arrow| &arrow.reduced[i * (n + 1)..]) {
            simd::add_scaled(&mut hessian[i * n..][..n], 1.0, &row[..n]);
            gradient[i] += row[n];
        }
    }
    let mut shared: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    solve_small(&mut hessian, &mut shared, n);
    let mut step = Array2::zeros((arrows.iter().map(|arrow| arrow.n_tags).sum::<usize>() + 1, n));
    let (mut first, mut gain) = (0, -simd::dot(&shared, &gradient));
    for arrow in arrows {
        for (place, solved) in arrow.solved.chunks(n + 1).enumerate() {
            let (tag, term) = (place / arrow.free.len(), arrow.free[place % arrow.free.len()].0);
            step[[first + tag, term]] = -solved[n] - simd::dot(&solved[..n], &shared);
        }
        (first, gain) = (first + arrow.n_tags, gain + arrow.gain);
    }
    step.row_mut(first).assign(&ndarray::aview1(&shared));
    (step, 0.5 * gain)
}

/// Overwrites `b` (n rows) with a⁻¹ b. The damping covers the rounding of sums made in f32.
#[inline(always)]
fn solve_small(a: &mut [f64], b: &mut [f64], n: usize) {
    let width = b.len() / n.max(1);
    (0..n).for_each(|i| a[i * n + i] *= 1.0 + 1e-6);
    for pivot in 0..n {
        let inverse = a[pivot * n + pivot].max(1e-12).recip();
        for (matrix, width) in [(&mut *b, width), (&mut *a, n)] {
            matrix[pivot * width..][..width].iter_mut().for_each(|value| *value *= inverse);
        }
        for row in (0..n).filter(|&row| row != pivot) {
            let factor = -a[row * n + pivot];
            for (matrix, width) in [(&mut *b, width), (&mut *a, n)] {
                let spans = [row, pivot].map(|row| row * width..(row + 1) * width);
                let [target, source] = matrix.get_disjoint_mut(spans).expect("two rows");
                simd::add_scaled(target, factor, source);
            }
        }
    }
}
