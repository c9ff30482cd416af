//! Held-out scores beside the truth, as pairs to learn from.
//!
//! A model that was trained on no row of a tag ranks it last exactly where it is right. Learning
//! from such pairs would teach a calibrator to turn the scores upside down, so a pair counts only
//! if it has support: rows of its tag that its score could learn from.

use ndarray::{Array2, ArrayView2};

use super::pairs::{self, CEILINGS, Frequency, Labelled, Term, Terms};
use super::tail;
use crate::error::check_size;
use crate::matrix::zero_matrix;
use crate::rank::top_k;
use crate::{Context, Csr, Error, Result};

/// Where counts leave out a pair's own row, a tag needs this many rows for weights of its own. A
/// rarer tag's deviation would learn what its count gives away.
const FEWEST_TO_DEVIATE: f64 = 30.0;

/// What is known of the held-out rows and of the tags.
pub struct Rows<'a> {
    pub weights: &'a [f64],
    /// Each row's fold, and folds × tags: the rows that could train.
    pub folds: &'a [i64],
    pub trained: ArrayView2<'a, f32>,
    /// For each true pair, 1 more than the rows to take off `trained`.
    pub own: Csr<'a, f64>,
    pub counts: &'a [f64],
    /// The tags that can be learnt from when counts include a pair's own row.
    pub testable: &'a [bool],
}

impl Rows<'_> {
    pub fn check(&self) -> Result<()> {
        for found in [self.folds.len(), self.own.n_rows()] {
            check_size("the held-out rows", found, self.weights.len())?;
        }
        for found in [self.trained.ncols(), self.own.n_cols(), self.testable.len()] {
            check_size("the tags", found, self.counts.len())?;
        }
        check_range(self.folds.iter().map(|&fold| fold as usize), self.trained.nrows())
    }

    /// Whether the pair is true, and its support.
    pub fn at(&self, row: usize, tag: u32) -> (bool, f32) {
        let (tags, values) = self.own.row(row);
        let own = tags.binary_search(&tag).map_or(0.0, |place| values[place] as f32);
        let trained = self.trained[[self.folds[row] as usize, tag as usize]];
        (own > 0.0, trained - (own - 1.0).max(0.0))
    }
}

pub(super) fn check_range(mut indices: impl Iterator<Item = usize>, end: usize) -> Result<()> {
    if indices.any(|index| index >= end) {
        return Err(Error::Structure("a tag, a row or a fold is out of range".into()));
    }
    Ok(())
}

/// One head's scores of the held-out rows.
pub struct Head<'a> {
    /// Each row's best tags and their scores.
    pub tags: ArrayView2<'a, u32>,
    pub scores: ArrayView2<'a, f32>,
    /// Every score. Without it, the other tags have 0.
    pub matrix: Option<ArrayView2<'a, f32>>,
    /// The weights on z, r and m before any evidence.
    pub starts: [f64; 3],
    /// The unit of its scores.
    pub scale: f64,
}

impl Head<'_> {
    /// `place` is where the tag may well be among the row's best.
    fn score(&self, row: usize, tag: u32, place: usize) -> f32 {
        if self.tags.get((row, place)) == Some(&tag) {
            return self.scores[[row, place]];
        }
        if let Some(matrix) = self.matrix {
            return matrix[[row, tag as usize]];
        }
        let place = self.tags.row(row).iter().position(|&other| other == tag);
        place.map_or(0.0, |place| self.scores[[row, place]])
    }
}

/// Some (row, tag) pairs, and how many each stands for.
pub(super) struct Drawn {
    pub rows: Vec<usize>,
    pub tags: Vec<u32>,
    pub weights: Vec<f64>,
}

impl Drawn {
    fn of(best: ArrayView2<u32>) -> Self {
        let (rows, tags) = best.indexed_iter().map(|((row, _), &tag)| (row, tag)).unzip();
        Self { rows, tags, weights: vec![1.0; best.len()] }
    }
}

pub struct Scored<'a> {
    pub rows: Rows<'a>,
    pub heads: Vec<Head<'a>>,
    /// Whether a pair's count leaves out its own row, as that of a new row would.
    pub counts_others: bool,
    /// Whether pairs without support show how the tags of no row will do.
    pub learns_from_unseen: bool,
}

impl Scored<'_> {
    fn check(&self) -> Result<()> {
        self.rows.check()?;
        check_size("the heads", self.heads.len().min(1), 1)?;
        let shape = (self.rows.weights.len(), self.rows.counts.len());
        for head in &self.heads {
            let sound = head.tags.dim() == head.scores.dim()
                && head.tags.nrows() == shape.0
                && !head.tags.is_empty()
                && head.matrix.is_none_or(|matrix| matrix.dim() == shape);
            check_size("a head's scores", sound.into(), 1)?;
            check_range(head.tags.iter().map(|&tag| tag as usize), shape.1)?;
        }
        Ok(())
    }

    /// The heads' scores, summed by their priors alone.
    fn mixed(&self) -> Result<Array2<f32>> {
        let mut sums = zero_matrix("the scores", self.rows.weights.len(), self.rows.counts.len())?;
        for head in &self.heads {
            let weight = ((head.starts[0] + head.starts[1]) / head.scale) as f32;
            if let Some(matrix) = head.matrix {
                sums.scaled_add(weight, &matrix);
                continue;
            }
            for (((row, _), &tag), score) in head.tags.indexed_iter().zip(head.scores) {
                sums[[row, tag as usize]] += weight * score;
            }
        }
        Ok(sums)
    }

    /// Each row's best tags by the priors, then the tail below them; and those best tags.
    /// `offsets` is as for [`tail::sample`].
    pub(super) fn draw(
        &self,
        offsets: &[usize],
        context: &Context,
    ) -> Result<(Drawn, Array2<u32>)> {
        self.check()?;
        let first = &self.heads[0];
        let mixed = (self.heads.len() > 1).then(|| self.mixed()).transpose()?;
        let (best, matrix) = match &mixed {
            Some(sums) => (top_k(sums.view(), first.tags.ncols(), context)?.0, Some(sums.view())),
            None => (first.tags.to_owned(), first.matrix.map(ArrayView2::reborrow)),
        };
        let (mut drawn, width) = (Drawn::of(best.view()), best.ncols());
        let is_plain = |pair: usize| {
            pair % width >= width / 2 && !self.rows.at(drawn.rows[pair], drawn.tags[pair]).0
        };
        pairs::thin(&mut drawn.weights, width, is_plain);
        if let Some(matrix) = matrix.filter(|matrix| matrix.ncols() > width) {
            tail::sample(matrix, self.rows.own, best.view(), offsets, &mut drawn, context)?;
        }
        Ok((drawn, best))
    }

    /// The pairs begin with `width` for each row.
    pub(super) fn labelled(&self, drawn: &Drawn, width: usize) -> Labelled {
        let (rows, of_tags) = (&self.rows, Frequency::new(self.rows.counts));
        let is_rare = |&count: &f64| self.counts_others && count < FEWEST_TO_DEVIATE;
        let pooled: Vec<bool> = rows.counts.iter().map(is_rare).collect();
        let each = || drawn.rows.iter().copied().zip(drawn.tags.iter().copied());
        let (mut labels, mut weights, mut frequency) = (Vec::new(), Vec::new(), Vec::new());
        for ((row, tag), weight) in each().zip(&drawn.weights) {
            let ((label, support), tag) = (rows.at(row, tag), tag as usize);
            let usable = (support > 0.0 || self.learns_from_unseen)
                && (self.counts_others || rows.testable[tag]);
            labels.push(label);
            weights.push(if usable { (weight * rows.weights[row]) as f32 } else { 0.0 });
            frequency.push(if pooled[tag] { of_tags.of_count(support) } else { of_tags.each[tag] });
        }
        let of_head = |head: &Head| {
            let scale = head.scale as f32;
            let scores = each().zip((0..width).cycle());
            let scores = scores.map(|((row, tag), place)| head.score(row, tag, place) / scale);
            (
                scores.collect(),
                drawn.rows.iter().map(|&row| head.scores[[row, 0]] / scale).collect(),
            )
        };
        let heads = self.heads.iter().map(of_head).collect();
        let terms = Terms::new(drawn.tags.clone(), &frequency, heads, Vec::new());
        Labelled { terms, labels, weights, pooled }
    }

    pub(super) fn prior(&self, deviation_penalty: f64) -> Vec<Term> {
        let starts: Vec<_> = self.heads.iter().map(|head| head.starts).collect();
        pairs::prior(&starts, 0, deviation_penalty)
    }

    /// The logits of the first head's best tags by a model that is fitted to just those, and its
    /// ceiling, which is sought if none is given.
    pub fn fitted_logits(
        &self,
        deviation_penalty: f64,
        ceiling: Option<f64>,
        context: &Context,
    ) -> Result<(Array2<f32>, f64)> {
        self.check()?;
        let best = self.heads[0].tags;
        let pairs = self.labelled(&Drawn::of(best), best.ncols());
        let prior = self.prior(deviation_penalty);
        let ceilings = ceiling.as_ref().map_or(CEILINGS.as_slice(), std::slice::from_ref);
        let fitted = pairs.sample(&pairs.weights, context)?.fit(&prior, ceilings, None, context)?;
        let logits = pairs.terms.logits(fitted.weights.view())?;
        Ok((Array2::from_shape_vec(best.dim(), logits).expect("one a pair"), fitted.ceiling))
    }
}
