//! What the tags that a row already has say about the ones that it may lack.
//!
//! Each candidate is described without reference to its own label, so that a calibrator can learn
//! from known tags how hidden ones would look.

use ndarray::{Array2, Array3, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::row_of;
use crate::rank::keep_best;
use crate::{Context, Csr, Error, Result};

/// The score, then the five terms that [`Cooccurrence::describe`] lists.
const TERMS: usize = 6;
/// Marks a spare place that no candidate filled.
pub const NO_TAG: u32 = u32::MAX;
/// Pseudo-counts that steady the estimates for rare tags.
const CONDITIONAL_PRIOR: f32 = 3.0;
const LIFT_PRIOR: f32 = 1.5;

/// Tables with a row for each known tag and a column for each candidate.
pub struct Cooccurrence<'a> {
    /// How many training rows have both.
    pub together: Csr<'a, f32>,
    /// The same over the held-out rows, and how many their features alone would predict.
    pub observed: Csr<'a, f32>,
    pub expected: Csr<'a, f32>,
    pub counts: &'a [f32],
    pub n_rows: f32,
}

/// Each row's best tags by its features.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    pub tags: ArrayView2<'a, u32>,
    pub scores: ArrayView2<'a, f32>,
    /// Given for the rows behind the tables, whose own share of them must be taken out.
    pub own_chances: Option<ArrayView2<'a, f32>>,
}

fn entry(table: Csr<f32>, row: usize, column: u32) -> f32 {
    let (columns, values) = table.row(row);
    columns.binary_search(&column).map_or(0.0, |place| values[place])
}

impl Cooccurrence<'_> {
    /// Adds up to `n_extra` candidates that the known tags imply, with a score of 0, and gives for
    /// all of them: the score; log(1 + the number of other known tags); whether there are none;
    /// the roots of the largest and of the mean chance given one of those; and their log lift.
    pub fn describe(
        &self,
        known: Csr<f64>,
        candidates: Candidates,
        n_extra: usize,
        context: &Context,
    ) -> Result<(Array2<u32>, Array3<f32>)> {
        self.check(known, candidates)?;
        let (n_rows, width) = (known.n_rows(), candidates.tags.ncols() + n_extra);
        let mut tags = Array2::from_elem((n_rows, width), NO_TAG);
        let mut terms = Array3::zeros((n_rows, width, TERMS));
        let blocks = tags.axis_chunks_iter_mut(Axis(0), 256);
        let tasks = ranges(n_rows, 256).zip(blocks.zip(terms.axis_chunks_iter_mut(Axis(0), 256)));
        context.for_each(tasks, |(rows, (mut tags, mut terms))| {
            let (mut support, mut implied) = (vec![0.0; self.counts.len()], Vec::new());
            for (place, row) in rows.enumerate() {
                let (has, listed) = (known.row(row).0, row_of(candidates.tags, row));
                let own = candidates.own_chances.map(|chances| row_of(chances, row));
                self.implied(has, listed, own.is_some(), &mut support, &mut implied);
                keep_best(&mut implied, n_extra);
                let all = listed.iter().copied().chain(implied.iter().map(|pair| pair.0));
                for (rank, tag) in all.enumerate() {
                    let score = row_of(candidates.scores, row).get(rank).copied().unwrap_or(0.0);
                    let own = own.map(|chances| chances.get(rank).copied().unwrap_or(0.0));
                    tags[[place, rank]] = tag;
                    for (term, value) in self.terms(has, tag, score, own).into_iter().enumerate() {
                        terms[[place, rank, term]] = value;
                    }
                }
            }
            Ok(())
        })?;
        Ok((tags, terms))
    }

    fn check(&self, known: Csr<f64>, candidates: Candidates) -> Result<()> {
        let n_tags = self.counts.len();
        check_size("the known tags", known.n_cols(), n_tags)?;
        for table in [self.together, self.observed, self.expected] {
            check_size("a tags × tags table", table.n_rows(), n_tags)?;
            check_size("a tags × tags table", table.n_cols(), n_tags)?;
        }
        check_size("the candidates", candidates.tags.nrows(), known.n_rows())?;
        for values in [Some(candidates.scores), candidates.own_chances].into_iter().flatten() {
            check_size("the candidates' scores", values.nrows(), known.n_rows())?;
        }
        match candidates.tags.iter().find(|&&tag| tag as usize >= n_tags) {
            Some(&tag) => {
                Err(Error::Value { what: "a tag", value: tag.into(), requirement: "known" })
            }
            None => Ok(()),
        }
    }

    /// Lists the unlisted tags that occur with known ones. `support` is zero before and after.
    fn implied(
        &self,
        has: &[u32],
        listed: &[u32],
        counted: bool,
        support: &mut [f32],
        implied: &mut Vec<(u32, f32)>,
    ) {
        implied.clear();
        for &known in has {
            let share = (self.counts[known as usize] + CONDITIONAL_PRIOR).recip();
            let others = self.together.entries(known as usize).filter(|e| e.0 != known as usize);
            for (tag, count) in others {
                if support[tag] == 0.0 {
                    implied.push((tag as u32, 0.0));
                }
                support[tag] += count * share;
            }
            for &tag in has.iter().filter(|&&tag| counted && tag != known) {
                support[tag as usize] -= share;
            }
        }
        listed.iter().for_each(|&tag| support[tag as usize] = 0.0);
        for (tag, value) in implied.iter_mut() {
            *value = std::mem::take(&mut support[*tag as usize]);
        }
        has.iter().for_each(|&tag| support[tag as usize] = 0.0);
        implied.retain(|pair| pair.1 > 1e-3);
    }

    fn terms(&self, has: &[u32], tag: u32, score: f32, own_chance: Option<f32>) -> [f32; TERMS] {
        let counted = f32::from(own_chance.is_some());
        let own_label = counted * f32::from(has.contains(&tag));
        let base_rate = self.counts[tag as usize] / self.n_rows;
        let (mut others, mut largest, mut sum, mut lift) = (0.0_f32, 0.0_f32, 0.0, 1.0_f64);
        for known in has.iter().filter(|&&known| known != tag).map(|&known| known as usize) {
            let together = (entry(self.together, known, tag) - own_label).max(0.0);
            let chance = (together + CONDITIONAL_PRIOR * base_rate)
                / (self.counts[known] - counted + CONDITIONAL_PRIOR);
            let observed = (entry(self.observed, known, tag) - own_label).max(0.0);
            let expected = (entry(self.expected, known, tag) - own_chance.unwrap_or(0.0)).max(0.0);
            (others, largest, sum) = (others + 1.0, largest.max(chance), sum + chance);
            lift *= f64::from((observed + LIFT_PRIOR) / (expected + LIFT_PRIOR));
        }
        let (mean, lift) = (sum / others.max(1.0), lift.clamp(1e-12, 1e12) as f32);
        [
            score,
            others.ln_1p(),
            f32::from(others == 0.0),
            largest.sqrt(),
            mean.sqrt(),
            lift.ln() / 3.0,
        ]
    }
}
