//! The logistic model that finds missing tags, among candidates that [`super::cooccurrence`] has
//! described. It learns to find each held-out row's tags again, with one hidden at a time.

use ndarray::{Array2, ArrayView2, ArrayView3, Axis, s};

use super::cooccurrence::{NO_TAG, TERMS};
use super::pairs::{self, Frequency, Labelled, Terms};
use super::scored::{Rows, check_range};
use crate::error::check_size;
use crate::{Context, Csr, Result};

/// The weights on z, r and m before any evidence.
const STARTS: [f64; 3] = [0.0, 5.0, 0.0];
/// Beside those of the score: five terms from the row's other tags, and two on the score's share.
const N_EXTRA: usize = 7;
/// Where a description has log(1 + the other tags), and the root of the largest chance given one.
const OTHERS: usize = 1;
const CONDITIONAL: usize = 3;
/// The weight on that root, when no row could be held out.
const USUAL_CONDITIONAL: f32 = 2.0;
/// A score's share is among so many of the row's best, and this much more.
const RIVALS: usize = 16;
const SHARE_PRIOR: f32 = 0.3;
/// Loose deviations find more tags, and firm ones keep the very first guesses sound: both are used.
const LOOSE: f64 = 0.1;
const FIRM: f64 = 3.0;
/// With weights of its own, a rarer tag would be suggested wherever it scored as on one of its rows.
const FEWEST_TO_DEVIATE: f64 = 10.0;
/// A false pair is plain if its chance is under these, by its features and by any other tag.
const PLAIN_CHANCE: f32 = 0.02;
const PLAIN_CONDITIONAL: f32 = 0.1;

/// One tag's weights when there is nothing to learn from.
pub fn usual_weights() -> Vec<f32> {
    let prior = pairs::prior(&[STARTS], N_EXTRA, 0.0);
    let mut weights: Vec<f32> = prior.iter().map(|term| term.start as f32).collect();
    weights[prior.len() - N_EXTRA + CONDITIONAL - 1] = USUAL_CONDITIONAL;
    weights
}

/// What [`super::cooccurrence::Cooccurrence::describe`] gave, and the unit of the scores in it.
pub struct Described<'a> {
    pub tags: ArrayView2<'a, u32>,
    pub description: ArrayView3<'a, f32>,
    pub scale: f32,
}

impl Described<'_> {
    /// Row after row, with tag 0 in the spare places.
    fn filled_tags(&self, n_tags: usize) -> Result<Vec<u32>> {
        let (n_rows, width) = self.tags.dim();
        let sound = self.description.dim() == (TERMS, n_rows, width) && width > 0;
        check_size("the candidates' description", sound.into(), 1)?;
        let tags = Vec::from_iter(self.tags.iter().map(|&tag| if tag == NO_TAG { 0 } else { tag }));
        check_range(tags.iter().map(|&tag| tag as usize), n_tags)?;
        Ok(tags)
    }

    fn terms(&self, tags: Vec<u32>, frequency: &[f32]) -> Terms {
        let flat = |values: ArrayView2<f32>| Vec::from_iter(values.iter().copied());
        let scores = &self.description.index_axis(Axis(0), 0) / self.scale;
        let largest = scores.slice(s![.., ..1]);
        let largest = flat(largest.broadcast(scores.dim()).expect("a column fits any width"));
        // A high score means less where the row's other tags score high too.
        let mut shares = scores.mapv(|score| score.max(0.0));
        for mut row in shares.rows_mut() {
            row /= row.iter().take(RIVALS).sum::<f32>() + SHARE_PRIOR;
        }
        let by_others = &shares * &self.description.index_axis(Axis(0), OTHERS);
        let mut extra = Vec::from_iter(self.description.outer_iter().skip(1).map(flat));
        extra.extend([flat(shares.view()), flat(by_others.view())]);
        Terms::new(tags, frequency, vec![(flat(scores.view()), largest)], extra)
    }

    /// Each tag's weights, from the first of the held-out `rows`. `chances` are those of each
    /// row's first candidates, by their features. With `counts_others`, a tag's count leaves out
    /// the pair's own row, as a tag that is really missing is missing from its count too.
    pub fn fit(
        &self,
        rows: &Rows,
        chances: ArrayView2<f32>,
        counts_others: bool,
        ceiling: f64,
        context: &Context,
    ) -> Result<Array2<f32>> {
        rows.check()?;
        check_size("the rows", self.tags.nrows().max(rows.weights.len()), rows.weights.len())?;
        let (tags, of_tags) = (self.filled_tags(rows.counts.len())?, Frequency::new(rows.counts));
        let pooled = Vec::from_iter(rows.counts.iter().map(|&count| count < FEWEST_TO_DEVIATE));
        let (mut labels, mut weights, mut frequency) = (Vec::new(), Vec::new(), Vec::new());
        for (((row, _), &listed), &tag) in self.tags.indexed_iter().zip(&tags) {
            let ((label, support), tag) = (rows.at(row, tag), tag as usize);
            // A tag of one row cannot be found again once it is hidden, so it teaches nothing.
            let usable = if counts_others { support > 0.0 } else { rows.testable[tag] };
            let leaves_out = counts_others && pooled[tag];
            labels.push(label);
            weights.push(if usable && listed != NO_TAG { rows.weights[row] as f32 } else { 0.0 });
            frequency.push(if leaves_out { of_tags.of_count(support) } else { of_tags.each[tag] });
        }
        let width = self.tags.ncols();
        pairs::thin(&mut weights, width, |pair| {
            let (row, place) = (pair / width, pair % width);
            !labels[pair]
                && self.description[[CONDITIONAL, row, place]] < PLAIN_CONDITIONAL.sqrt()
                && chances.get((row, place)).is_none_or(|&chance| chance < PLAIN_CHANCE)
        });
        let pairs = Labelled { terms: self.terms(tags, &frequency), labels, weights, pooled };
        let sample = pairs.sample(&pairs.weights, context)?;
        let fit = |penalty, near| {
            sample.fit(&pairs::prior(&[STARTS], N_EXTRA, penalty), &[ceiling], near, context)
        };
        let firm = fit(FIRM, None)?.weights;
        let loose = fit(LOOSE, Some(firm.view()))?.weights;
        Ok(((&firm + &loose) / 2.0).mapv(|weight| weight as f32))
    }

    /// The chance that each row lacks each candidate; 0 for spare places and `known` tags. `given`
    /// is the share of the tags that apply which people give.
    pub fn chances(
        &self,
        weights: ArrayView2<f32>,
        counts: &[f64],
        given: f64,
        known: Csr<f64>,
    ) -> Result<Array2<f64>> {
        check_size("the rows", known.n_rows(), self.tags.nrows())?;
        let (tags, of_tags) = (self.filled_tags(counts.len())?, Frequency::new(counts));
        let frequency = Vec::from_iter(tags.iter().map(|&tag| of_tags.each[tag as usize]));
        let logits = self.terms(tags, &frequency).logits(weights.mapv(f64::from).view())?;
        Ok(Array2::from_shape_fn(self.tags.dim(), |(row, place)| {
            let tag = self.tags[[row, place]];
            // That nobody gave a tag is itself evidence against it.
            let logit = f64::from(logits[row * self.tags.ncols() + place]) + (-given).ln_1p();
            let is_wanted = tag != NO_TAG && !known.row(row).0.contains(&tag);
            if is_wanted { (1.0 + (-logit).exp()).recip() } else { 0.0 }
        }))
    }
}
