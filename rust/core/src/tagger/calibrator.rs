//! Learns from held-out scores the tables that [`crate::calibration`] applies.
//!
//! A logistic model combines the heads and puts all the tags on one scale, and so decides the
//! ranking. A link is then fitted to logits that each come from the other half of the rows.

use ndarray::{Array2, ArrayView1, Axis, aview1};

use super::link::{self, Link};
use super::logistic::Fitted;
use super::pairs::{self, CEILINGS, CONSTANT, FREQUENCY, Frequency, Labelled, Sample, Term};
use super::scored::{Head, Scored};
use crate::error::check_size;
use crate::{Context, Result};

/// How firmly the tags are held alike. A tree gives only its best scores, of few rows.
const DEVIATION_PENALTY: f64 = 3.0;
const TREE_DEVIATION_PENALTY: f64 = 12.0;
/// If a typical best score adds less than this to a logit, a share of the priors stands instead.
const LEAST_LIFT: f64 = 1.0;
const DOUBT: f64 = 0.25;
/// The slope that breaks ties where a curve has stopped rising.
const TIE_SLOPE: f64 = 0.02;

/// The unit of a head's scores, and the range of its rows' largest.
#[derive(Clone, Copy)]
pub struct Range {
    pub scale: f64,
    pub least: f64,
    pub greatest: f64,
}

impl Range {
    fn of(head: &Head) -> Self {
        let largest = head.scores.column(0);
        let least = largest.fold(f32::INFINITY, |least, &score| least.min(score));
        let greatest = largest.fold(f32::NEG_INFINITY, |greatest, &score| greatest.max(score));
        Self { scale: head.scale, least: least.into(), greatest: greatest.into() }
    }
}

#[derive(Default)]
pub struct Calibrated {
    /// One for each head.
    pub tables: Vec<Array2<f32>>,
    pub ranges: Vec<Range>,
    /// How much each head counts, out of 1.
    pub shares: Vec<f64>,
    pub link: Link,
    pub ceiling: f64,
    /// Each held-out row's best tags; their chances, from a model of the other half of the rows;
    /// and whether a model without that row could have given them.
    pub tags: Array2<u32>,
    pub chances: Array2<f32>,
    pub predictable: Array2<bool>,
}

pub struct Calibrator<'a> {
    heads: Vec<Range>,
    counts: &'a [f64],
    frequency: Vec<f32>,
    /// Whether tags that no row has are to be predicted.
    by_name: bool,
}

impl<'a> Calibrator<'a> {
    fn new(heads: Vec<Range>, counts: &'a [f64], by_name: bool) -> Self {
        Self { heads, counts, frequency: Frequency::new(counts).each, by_name }
    }

    /// For when no row could be held out: each head's `starts` stand.
    pub fn uninformed(
        starts: &[[f64; 3]],
        scales: &[f64],
        counts: &'a [f64],
        by_name: bool,
    ) -> Result<Calibrated> {
        check_size("the heads", scales.len(), starts.len().max(1))?;
        check_size("the heads", starts.len(), scales.len())?;
        let heads = scales.iter().map(|&scale| Range { scale, least: 0.0, greatest: 1.0 });
        let weights = pairs::starts(&pairs::prior(starts, 0, 0.0), counts.len());
        let calibrator = Self::new(heads.collect(), counts, by_name);
        Ok(calibrator.finish(Fitted { weights, ceiling: 1.0 }, link::for_ceiling(1.0)))
    }

    /// `sides` is the half that each row is in, and `offsets` is for [`Scored::draw`].
    pub fn fit(
        scored: &'a Scored,
        by_name: bool,
        sides: &[bool],
        offsets: &[usize],
        context: &Context,
    ) -> Result<Calibrated> {
        check_size("the rows' sides", sides.len(), scored.rows.weights.len())?;
        let (drawn, tags) = scored.draw(offsets, context)?;
        let pairs = scored.labelled(&drawn, tags.ncols());
        let sides = Vec::from_iter(drawn.rows.iter().map(|&row| sides[row]));
        let is_tree = matches!(scored.heads[..], [Head { matrix: None, .. }]);
        let penalty = if is_tree { TREE_DEVIATION_PENALTY } else { DEVIATION_PENALTY };
        let (ranges, usual) = (scored.heads.iter().map(Range::of), scored.prior(penalty));
        let calibrator = Self::new(ranges.collect(), scored.rows.counts, by_name);

        let sample = pairs.sample(&pairs.weights, context)?;
        let (fitted, prior) = calibrator.fit_rising(sample, &usual, context)?;
        let logits = cross_fitted(&pairs, &sides, &fitted, &prior, context)?;
        let link = link::fit(&logits, &pairs.labels, &pairs.weights, fitted.ceiling)?;
        let chances = Array2::from_shape_fn(tags.dim(), |(row, place)| {
            link::chance(&link, logits[row * tags.ncols() + place])
        });
        let predictable = Array2::from_shape_fn(tags.dim(), |(row, place)| {
            by_name || scored.rows.at(row, tags[[row, place]]).1 > 0.0
        });
        Ok(Calibrated { tags, chances, predictable, ..calibrator.finish(fitted, link) })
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

    fn finish(&self, fitted: Fitted, link: Link) -> Calibrated {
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
        Calibrated {
            tables,
            ranges: self.heads.clone(),
            shares,
            link,
            ceiling,
            ..Default::default()
        }
    }

    fn table(&self, weights: &Array2<f64>, head: usize) -> Array2<f32> {
        let Range { scale, greatest, .. } = self.heads[head];
        let mut table = Array2::zeros((7, weights.nrows()));
        for (tag, own) in weights.rows().into_iter().enumerate() {
            let [z, r, m, zf, rf] = pairs::places(head).map(|place| own[place]);
            let f = f64::from(self.frequency[tag]);
            let (a, b) = ((z + zf * f) / scale, (r + rf * f) / scale.sqrt());
            let constant = if head == 0 { own[CONSTANT] + own[FREQUENCY] * f } else { 0.0 };
            let turn = if b > 0.0 { b / (-2.0 * a).max(1e-9) } else { greatest.abs().sqrt() };
            let limit = if a < 0.0 { turn.min(1e4) } else { 1e4 };
            let factor = f64::from(self.counts[tag] > 0.0 || self.by_name);
            let curve = [a, b, m / scale, constant, TIE_SLOPE / scale, limit, factor];
            table.column_mut(tag).assign(&aview1(&curve.map(|value| value as f32)));
        }
        table
    }
}

/// Each pair's logit, from a model fitted to the pairs on the other side.
fn cross_fitted(
    pairs: &Labelled,
    sides: &[bool],
    whole: &Fitted,
    prior: &[Term],
    context: &Context,
) -> Result<Vec<f32>> {
    // The tags' own deviations would carry over what the other side showed.
    let mean = whole.weights.mean_axis(Axis(0));
    let near = mean.as_ref().and_then(|mean| mean.broadcast(whole.weights.dim()));
    let without = context.map([false, true], |left_out| {
        let kept = |(&weight, &side): (&f32, &bool)| if side == left_out { 0.0 } else { weight };
        let weights: Vec<f32> = pairs.weights.iter().zip(sides).map(kept).collect();
        let fitted =
            pairs.sample(&weights, context)?.fit(prior, &[whole.ceiling], near, context)?;
        pairs.terms.logits(fitted.weights.view())
    })?;
    Ok(sides.iter().enumerate().map(|(pair, &side)| without[usize::from(side)][pair]).collect())
}
