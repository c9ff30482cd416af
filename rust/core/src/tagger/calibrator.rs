//! Learns from held-out scores the tables that [`crate::calibration`] applies.
//!
//! A logistic model combines the heads and puts all the tags on one scale, and so decides the
//! ranking. A link is then fitted to logits that each come from the other half of the rows.

use ndarray::{Array2, ArrayView1, Axis, aview1};

use super::link::{self, Link};
use super::logistic::Fitted;
use super::pairs::{self, CONSTANT, FREQUENCY, Sample, Term, Terms};
use crate::error::check_size;
use crate::{Context, Result};

/// Those on a chance that are tried, in turn.
pub const CEILINGS: [f64; 9] = [1.0, 0.85, 0.7, 0.58, 0.48, 0.38, 0.3, 0.22, 0.15];
/// If a typical best score adds less than this to a logit, a share of the priors stands instead.
const LEAST_LIFT: f64 = 1.0;
const DOUBT: f64 = 0.25;
/// The slope that breaks ties where a curve has stopped rising.
const TIE_SLOPE: f64 = 0.02;

pub struct Head {
    /// The weights on z, r and m before any evidence.
    pub starts: [f64; 3],
    /// The unit of its scores.
    pub scale: f64,
    /// The greatest of its held-out scores.
    pub greatest: f64,
}

/// The heads, and what is known of each tag.
pub struct Calibrator<'a> {
    pub heads: &'a [Head],
    pub counts: &'a [f64],
    pub frequency: &'a [f32],
    /// Whether the tag may be predicted at all.
    pub predictable: &'a [bool],
}

pub struct HeldOut<'a> {
    pub terms: Terms,
    pub labels: Vec<bool>,
    pub weights: Vec<f32>,
    /// The half of the rows that each pair is in.
    pub sides: Vec<bool>,
    /// The tags that have one deviation between them, and how firmly the tags are held alike.
    pub pooled: &'a [bool],
    pub deviation_penalty: f64,
}

pub struct Calibrated {
    /// One for each head.
    pub tables: Vec<Array2<f32>>,
    pub link: Link,
    /// How much each head counts, out of 1.
    pub shares: Vec<f64>,
    pub ceiling: f64,
    /// Each pair's logit, before the link, from a model of the other half of the rows.
    pub logits: Vec<f32>,
}

impl Calibrator<'_> {
    /// With no pairs, the priors stand.
    pub fn fit(&self, held: Option<&HeldOut>, context: &Context) -> Result<Calibrated> {
        check_size("the heads", self.heads.len().min(1), 1)?;
        let pooled = held.map_or(self.predictable, |held| held.pooled);
        for found in [self.frequency.len(), self.predictable.len(), pooled.len()] {
            check_size("the tags", found, self.counts.len())?;
        }
        let starts: Vec<_> = self.heads.iter().map(|head| head.starts).collect();
        let Some(held) = held else {
            let weights = pairs::starts(&pairs::prior(&starts, 0, 0.0), self.counts.len());
            let fitted = Fitted { weights, ceiling: 1.0 };
            return Ok(self.finish(fitted, link::for_ceiling(1.0), Vec::new()));
        };
        check_size("the pairs' sides", held.sides.len(), held.weights.len())?;
        let usual = pairs::prior(&starts, 0, held.deviation_penalty);
        let sample = held.terms.labelled(&held.labels, &held.weights, held.pooled, context)?;
        let (fitted, prior) = self.fit_rising(sample, &usual, context)?;
        let logits = held.cross_fitted(&fitted, &prior, context)?;
        let link = link::fit(&logits, &held.labels, &held.weights, fitted.ceiling)?;
        Ok(self.finish(fitted, link, logits))
    }

    /// The fit, and a prior under which no head counts against its own scores.
    fn fit_rising(
        &self,
        sample: Sample,
        usual: &[Term],
        context: &Context,
    ) -> Result<(Fitted, Vec<Term>)> {
        let (mut prior, mut dropped) = (usual.to_vec(), Vec::new());
        loop {
            let fitted = sample.fit(&prior, &CEILINGS, None, context)?;
            let lifts = self.mean_lifts(&fitted.weights);
            let worst = (0..lifts.len()).min_by(|&a, &b| lifts[a].total_cmp(&lifts[b]));
            let may_drop =
                |head: &usize| dropped.len() + 1 < lifts.len() && !dropped.contains(head);
            if let Some(head) = worst.filter(|&head| lifts[head] < 0.0).filter(may_drop) {
                dropped.push(head);
                let own = prior.iter_mut().filter(|term| term.head == Some(head));
                own.for_each(|term| *term = term.fixed(0.0));
            } else if lifts.iter().sum::<f64>() < LEAST_LIFT {
                // The rows show nothing, so the priors rank the tags. The link keeps the chances
                // sober.
                let doubted =
                    |&term: &Term| term.head.map_or(term, |_| term.fixed(DOUBT * term.start));
                prior = usual.iter().map(doubted).collect();
                return Ok((sample.fit(&prior, &CEILINGS, None, context)?, prior));
            } else {
                return Ok((fitted, prior));
            }
        }
    }

    /// What a head's score of one unit adds to the logit of a tag with these weights.
    fn lift(&self, weights: ArrayView1<f64>, tag: usize, head: usize) -> f64 {
        let [z, r, _, zf, rf] = pairs::places(head).map(|place| weights[place]);
        z + r + (zf + rf) * f64::from(self.frequency[tag])
    }

    /// Each head's, with the tags weighted by their counts.
    fn mean_lifts(&self, weights: &Array2<f64>) -> Vec<f64> {
        let worth = aview1(self.counts).mapv(|count| count + 1e-9);
        let mean = |head| {
            let parts = (0..worth.len()).map(|t| worth[t] * self.lift(weights.row(t), t, head));
            parts.sum::<f64>() / worth.sum()
        };
        (0..self.heads.len()).map(mean).collect()
    }

    fn finish(&self, fitted: Fitted, link: Link, logits: Vec<f32>) -> Calibrated {
        let Fitted { mut weights, ceiling } = fitted;
        let lifts: Vec<f64> = self.mean_lifts(&weights).iter().map(|l| l.max(1e-12)).collect();
        let shares = lifts.iter().map(|lift| lift / lifts.iter().sum::<f64>()).collect();
        let (heads, [_, root, ..]) = (0..self.heads.len(), pairs::places(0));
        // A tag's own deviation must not turn it over either.
        for (tag, mut own) in weights.rows_mut().into_iter().enumerate() {
            let lift: f64 = heads.clone().map(|head| self.lift(own.view(), tag, head)).sum();
            own[root] += (DOUBT * LEAST_LIFT - lift).max(0.0);
        }
        let tables = heads.map(|head| self.table(&weights, head)).collect();
        Calibrated { tables, link, shares, ceiling, logits }
    }

    fn table(&self, weights: &Array2<f64>, head: usize) -> Array2<f32> {
        let Head { scale, greatest, .. } = self.heads[head];
        let mut table = Array2::zeros((7, weights.nrows()));
        for (tag, own) in weights.rows().into_iter().enumerate() {
            let [z, r, m, zf, rf] = pairs::places(head).map(|place| own[place]);
            let f = f64::from(self.frequency[tag]);
            let (a, b) = ((z + zf * f) / scale, (r + rf * f) / scale.sqrt());
            let constant = if head == 0 { own[CONSTANT] + own[FREQUENCY] * f } else { 0.0 };
            let turn = if b > 0.0 { b / (-2.0 * a).max(1e-9) } else { greatest.abs().sqrt() };
            let limit = if a < 0.0 { turn.min(1e4) } else { 1e4 };
            let factor = f64::from(self.predictable[tag]);
            let curve = [a, b, m / scale, constant, TIE_SLOPE / scale, limit, factor];
            table.column_mut(tag).assign(&aview1(&curve.map(|value| value as f32)));
        }
        table
    }
}

impl HeldOut<'_> {
    /// Each pair's logit, from a model fitted to the pairs on the other side.
    fn cross_fitted(&self, whole: &Fitted, prior: &[Term], context: &Context) -> Result<Vec<f32>> {
        // The tags' own deviations would carry over what the other side showed.
        let mean = whole.weights.mean_axis(Axis(0));
        let near = mean.as_ref().and_then(|mean| mean.broadcast(whole.weights.dim()));
        let without = context.map([false, true], |left_out| {
            let kept =
                |(&weight, &side): (&f32, &bool)| if side == left_out { 0.0 } else { weight };
            let weights: Vec<f32> = self.weights.iter().zip(&self.sides).map(kept).collect();
            let sample = self.terms.labelled(&self.labels, &weights, self.pooled, context)?;
            self.terms.logits(sample.fit(prior, &[whole.ceiling], near, context)?.weights.view())
        })?;
        let sides = self.sides.iter().enumerate();
        Ok(sides.map(|(pair, &side)| without[usize::from(side)][pair]).collect())
    }
}
