//! The terms that describe (row, tag) pairs to the logistic model, and the prior on their weights.
//!
//! With a score z, its signed root r, its row's largest score m and its tag's centred log count f,
//! the first head gives the terms z, r, m, 1, f, z·f and r·f. Each further head gives the five that
//! depend on its scores, and any extra terms come last. Saved models depend on this order.

use ndarray::{Array2, ArrayView2, Axis};

use super::logistic::{self, Fitted, Prior};
use crate::{Context, Real, Result};

/// Those on a chance that are tried, in turn.
pub const CEILINGS: [f64; 9] = [1.0, 0.85, 0.7, 0.58, 0.48, 0.38, 0.3, 0.22, 0.15];
/// How firmly the shared weights are held to their starts.
const START_PENALTY: f64 = 0.3;
/// With several heads, the weights on their scores are held this many times as firmly.
const FIRMNESS: f64 = 3.0;
const CONSTANT_START: f64 = -5.0;
const FREQUENCY_START: f64 = 0.3;
/// The places of the terms 1 and f, which belong to no head.
pub const CONSTANT: usize = 3;
pub const FREQUENCY: usize = 4;
/// Among at least so many pairs, one plain pair stands for this many.
const FEWEST_TO_THIN: usize = 200_000;
const THINNING: usize = 4;

/// Of many pairs, `width` a row, a few of the plainly false ones stand for the rest.
pub fn thin<W: Real>(weights: &mut [W], width: usize, is_plain: impl Fn(usize) -> bool) {
    if weights.len() < FEWEST_TO_THIN {
        return;
    }
    for (pair, weight) in weights.iter_mut().enumerate().filter(|(pair, _)| is_plain(*pair)) {
        let has_turn = pair / width % THINNING == pair % width % THINNING;
        *weight = W::of(if has_turn { weight.wide() * THINNING as f64 } else { 0.0 });
    }
}

/// The log of a count, less that of a typical given tag's.
pub struct Frequency {
    centre: f64,
    /// That of each tag.
    pub each: Vec<f32>,
}

impl Frequency {
    pub fn new(counts: &[f64]) -> Self {
        let logs = || counts.iter().map(|count| (count + 0.5).ln());
        let worth = || counts.iter().map(|count| count + 1e-9);
        let total: f64 = logs().zip(worth()).map(|(log, worth)| log * worth).sum();
        let centre = total / worth().sum::<f64>();
        Self { centre, each: logs().map(|log| (log - centre) as f32).collect() }
    }

    pub fn of_count(&self, count: f32) -> f32 {
        (f64::from((count + 0.5).ln()) - self.centre) as f32
    }
}

/// Some pairs' tags and terms.
pub struct Terms {
    tags: Vec<u32>,
    terms: Vec<Vec<f32>>,
}

impl Terms {
    /// `heads` has each one's z and m. Every list has a value for each pair.
    pub fn new(
        tags: Vec<u32>,
        frequency: &[f32],
        heads: Vec<(Vec<f32>, Vec<f32>)>,
        extra: Vec<Vec<f32>>,
    ) -> Self {
        let by_frequency = |term: &[f32]| -> Vec<f32> {
            term.iter().zip(frequency).map(|(value, f)| value * f).collect()
        };
        let mut terms = Vec::new();
        for (head, (scores, largest)) in heads.into_iter().enumerate() {
            let roots: Vec<f32> = scores.iter().map(|&z| z.abs().sqrt().copysign(z)).collect();
            let products = [by_frequency(&scores), by_frequency(&roots)];
            terms.extend([scores, roots, largest]);
            if head == 0 {
                terms.extend([vec![1.0; tags.len()], frequency.to_vec()]);
            }
            terms.extend(products);
        }
        terms.extend(extra);
        Self { tags, terms }
    }

    fn slices(&self) -> Vec<&[f32]> {
        self.terms.iter().map(Vec::as_slice).collect()
    }

    /// `weights` has a row for each tag.
    pub fn logits(&self, weights: ArrayView2<f64>) -> Result<Vec<f32>> {
        logistic::logits(&self.slices(), &self.tags, weights)
    }
}

pub struct Labelled {
    pub terms: Terms,
    pub labels: Vec<bool>,
    pub weights: Vec<f32>,
    /// The tags that have one deviation between them.
    pub pooled: Vec<bool>,
}

impl Labelled {
    /// With its own `weights`, or others.
    pub fn sample(&self, weights: &[f32], context: &Context) -> Result<Sample> {
        let (pooled, terms) = (&self.pooled, self.terms.slices());
        let first = pooled.iter().position(|&is_pooled| is_pooled).unwrap_or(0);
        let owners: Vec<usize> =
            (0..pooled.len()).map(|tag| if pooled[tag] { first } else { tag }).collect();
        let tags = Vec::from_iter(self.terms.tags.iter().map(|&tag| owners[tag as usize] as u32));
        let pairs =
            logistic::Pairs::new(&terms, &tags, &self.labels, weights, owners.len(), context)?;
        Ok(Sample { pairs, owners })
    }
}

/// Pairs in the form that a fit reads.
pub struct Sample {
    pairs: logistic::Pairs,
    owners: Vec<usize>,
}

impl Sample {
    /// The best of `ceilings`, and the weights under it. Those `near`, of a like fit, save steps.
    pub fn fit(
        &self,
        prior: &[Term],
        ceilings: &[f64],
        near: Option<ArrayView2<f64>>,
        context: &Context,
    ) -> Result<Fitted> {
        let each = |part: fn(&Term) -> f64| -> Vec<f64> { prior.iter().map(part).collect() };
        let prior = Prior {
            shared_start: &each(|term| term.start),
            shared_penalties: &each(|term| term.start_penalty),
            penalties: &each(|term| term.deviation_penalty),
        };
        let Fitted { weights, ceiling } = self.pairs.fit(&prior, ceilings, near, context)?;
        Ok(Fitted { weights: weights.select(Axis(0), &self.owners), ceiling })
    }
}

/// What is believed of one term's weight.
#[derive(Clone, Copy)]
pub struct Term {
    pub head: Option<usize>,
    pub start: f64,
    start_penalty: f64,
    deviation_penalty: f64,
}

impl Term {
    /// One weight for all the tags.
    fn shared(start: f64) -> Self {
        Self { head: None, start, start_penalty: START_PENALTY, deviation_penalty: f64::INFINITY }
    }

    pub fn fixed(self, value: f64) -> Self {
        Self { head: self.head, start_penalty: 1e9 * START_PENALTY, ..Self::shared(value) }
    }
}

/// From each head's starts for z, r and m, and how firmly the tags are held alike.
pub fn prior(heads: &[[f64; 3]], n_extra: usize, deviation_penalty: f64) -> Vec<Term> {
    let start_penalty = START_PENALTY * if heads.len() > 1 { FIRMNESS } else { 1.0 };
    let mut terms = Vec::new();
    for (head, starts) in heads.iter().enumerate() {
        let own = |start| Term { head: Some(head), start_penalty, ..Term::shared(start) };
        terms.extend(starts.map(|start| Term { deviation_penalty, ..own(start) }));
        if head == 0 {
            terms.push(Term { deviation_penalty, ..Term::shared(CONSTANT_START) });
            terms.push(Term::shared(FREQUENCY_START));
        }
        terms.extend([own(0.0); 2]);
    }
    terms.extend(std::iter::repeat_n(Term::shared(0.0), n_extra));
    terms
}

/// Every tag's weights before any evidence.
pub fn starts(prior: &[Term], n_tags: usize) -> Array2<f64> {
    Array2::from_shape_fn((n_tags, prior.len()), |(_, term)| prior[term].start)
}

/// Where a head's terms z, r, m, z·f and r·f are.
pub fn places(head: usize) -> [usize; 5] {
    if head == 0 { [0, 1, 2, 5, 6] } else { std::array::from_fn(|term| 2 + 5 * head + term) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinned_pairs_keep_their_total_weight_in_each_place() {
        let mut weights = vec![1.0_f32; FEWEST_TO_THIN];
        thin(&mut weights, 10, |pair| pair % 10 >= 5);
        for place in 0..10 {
            let own = || weights.iter().skip(place).step_by(10);
            assert_eq!(own().sum::<f32>(), 20_000.0);
            assert_eq!(own().filter(|&&w| w > 0.0).count(), if place < 5 { 20_000 } else { 5000 });
        }
    }
}
