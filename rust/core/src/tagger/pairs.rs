//! The terms that describe (row, tag) pairs to the logistic model, and the prior on their weights.
//!
//! With a score z, its signed root r, its row's largest score m and its tag's centred log count f,
//! the first head gives the terms z, r, m, 1, f, z·f and r·f. Each further head gives the five that
//! depend on its scores, and any extra terms come last. Saved models depend on this order.

use ndarray::{Array2, ArrayView2, Axis};

pub use super::logistic::Fitted;
use super::logistic::{self, Prior};
use crate::error::check_size;
use crate::{Context, Result};

/// How firmly the shared weights are held to their starts.
const START_PENALTY: f64 = 0.3;
/// With several heads, the weights on their scores are held this many times as firmly.
const FIRMNESS: f64 = 3.0;
const CONSTANT_START: f64 = -5.0;
const FREQUENCY_START: f64 = 0.3;
/// The places of the terms 1 and f, which belong to no head.
pub const CONSTANT: usize = 3;
pub const FREQUENCY: usize = 4;

/// Some rows' pairs, equally many for each. Every slice but `largest` has a value for each pair.
pub struct Block<'a> {
    pub width: usize,
    pub tags: &'a [u32],
    pub frequency: &'a [f32],
    /// Each head's, in units of a typical row's largest.
    pub scores: Vec<&'a [f32]>,
    /// Each head's, for each row.
    pub largest: Vec<&'a [f32]>,
    pub extra: Vec<&'a [f32]>,
}

impl Block<'_> {
    fn terms(&self) -> Result<Vec<Vec<f32>>> {
        check_size("the heads", self.largest.len(), self.scores.len())?;
        check_size("the pairs", self.frequency.len(), self.tags.len())?;
        let by_frequency = |term: &[f32]| -> Vec<f32> {
            term.iter().zip(self.frequency).map(|(value, f)| value * f).collect()
        };
        let mut terms = Vec::new();
        for (head, (&scores, largest)) in self.scores.iter().zip(&self.largest).enumerate() {
            let roots: Vec<f32> = scores.iter().map(|&z| z.abs().sqrt().copysign(z)).collect();
            let products = [by_frequency(scores), by_frequency(&roots)];
            terms.extend([scores.to_vec(), roots, for_each_pair(largest, self.width)]);
            if head == 0 {
                terms.extend([vec![1.0; scores.len()], self.frequency.to_vec()]);
            }
            terms.extend(products);
        }
        terms.extend(self.extra.iter().map(|term| term.to_vec()));
        Ok(terms)
    }
}

/// Each row's value, once for each of its `width` pairs.
pub fn for_each_pair<T: Copy>(of_rows: &[T], width: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(of_rows.len() * width);
    of_rows.iter().for_each(|&value| values.extend(std::iter::repeat_n(value, width)));
    values
}

/// The pairs of one block after another.
pub struct Terms {
    tags: Vec<u32>,
    terms: Vec<Vec<f32>>,
}

impl Terms {
    pub fn new(first: &Block, others: &[Block]) -> Result<Self> {
        let (mut tags, mut terms) = (first.tags.to_vec(), first.terms()?);
        for block in others {
            let more = block.terms()?;
            check_size("the terms", more.len(), terms.len())?;
            terms.iter_mut().zip(more).for_each(|(term, more)| term.extend(more));
            tags.extend(block.tags);
        }
        Ok(Self { tags, terms })
    }

    fn slices(&self) -> Vec<&[f32]> {
        self.terms.iter().map(Vec::as_slice).collect()
    }

    /// `weights` has a row for each tag.
    pub fn logits(&self, weights: ArrayView2<f64>) -> Result<Vec<f32>> {
        logistic::logits(&self.slices(), &self.tags, weights)
    }

    /// The tags that `pooled` marks have one deviation between them.
    pub fn labelled(
        &self,
        labels: &[bool],
        weights: &[f32],
        pooled: &[bool],
        context: &Context,
    ) -> Result<Sample> {
        let first = pooled.iter().position(|&is_pooled| is_pooled).unwrap_or(0);
        let owners: Vec<usize> =
            (0..pooled.len()).map(|tag| if pooled[tag] { first } else { tag }).collect();
        let owner_of = |&tag: &u32| owners.get(tag as usize).map_or(tag, |&owner| owner as u32);
        let tags: Vec<u32> = self.tags.iter().map(owner_of).collect();
        let pairs =
            logistic::Pairs::new(&self.slices(), &tags, labels, weights, owners.len(), context)?;
        Ok(Sample { pairs, owners })
    }
}

/// Pairs to learn from.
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
