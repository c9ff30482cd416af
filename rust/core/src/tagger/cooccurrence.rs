//! What the tags that a row already has say about the ones that it may lack.
//!
//! Each candidate is described without reference to its own label, so that a calibrator can learn
//! from known tags how hidden ones would look.

use ndarray::{Array2, Array3, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::row_of;
use crate::rank::keep_best;
use crate::series::logarithm;
use crate::{Context, Csr, Error, Result};

/// The score, then the five terms that [`Cooccurrence::describe`] lists.
pub(super) const TERMS: usize = 6;
/// Marks a spare place that no candidate filled.
pub const NO_TAG: u32 = u32::MAX;
/// Pseudo-counts that steady the estimates for rare tags.
const CONDITIONAL_PRIOR: f32 = 3.0;
const LIFT_PRIOR: f32 = 1.5;
const BATCH_ROWS: usize = 1024;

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

/// What a row's other known tags say of one candidate.
#[derive(Clone, Copy)]
struct Evidence {
    /// The row's own share of the tables: 1 if it has the candidate, and the candidate's chance.
    own_label: f32,
    own_chance: f32,
    others: u32,
    largest: f32,
    sum: f32,
    lift: f64,
}

impl Evidence {
    const NONE: Self =
        Self { own_label: 0.0, own_chance: 0.0, others: 0, largest: 0.0, sum: 0.0, lift: 1.0 };

    fn terms(&self, score: f32) -> [f32; TERMS] {
        let others = self.others as f32;
        [
            score,
            logarithm(1.0 + others),
            f32::from(self.others == 0),
            self.largest.sqrt(),
            (self.sum / others.max(1.0)).sqrt(),
            logarithm(self.lift.clamp(1e-12, 1e12) as f32) / 3.0,
        ]
    }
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
        let mut terms = Array3::zeros((TERMS, n_rows, width));
        let blocks = tags.axis_chunks_iter_mut(Axis(0), BATCH_ROWS);
        let blocks = blocks.zip(terms.axis_chunks_iter_mut(Axis(1), BATCH_ROWS));
        context.for_each(
            ranges(n_rows, BATCH_ROWS).zip(blocks),
            |(rows, (mut tags, mut terms))| {
                let (mut support, mut implied) = (vec![0.0; self.counts.len()], Vec::new());
                let mut evidence = Array2::from_elem(tags.dim(), Evidence::NONE);
                for (place, row) in rows.clone().enumerate() {
                    let (has, listed) = (known.row(row).0, row_of(candidates.tags, row));
                    let own = candidates.own_chances.map(|chances| row_of(chances, row));
                    self.implied(has, listed, own.is_some(), &mut support, &mut implied);
                    keep_best(&mut implied, n_extra);
                    let all = listed.iter().copied().chain(implied.iter().map(|pair| pair.0));
                    for (rank, tag) in all.enumerate() {
                        tags[[place, rank]] = tag;
                        if let Some(own) = own {
                            let found = &mut evidence[[place, rank]];
                            found.own_label = has.contains(&tag).into();
                            found.own_chance = own.get(rank).copied().unwrap_or(0.0);
                        }
                    }
                }
                let counted = candidates.own_chances.is_some();
                self.weigh(known.slice_rows(rows.clone()), tags.view(), counted, &mut evidence);
                for ((place, rank), found) in evidence.indexed_iter() {
                    if tags[[place, rank]] != NO_TAG {
                        let score = candidates.scores.get((rows.start + place, rank));
                        let values = found.terms(score.copied().unwrap_or(0.0));
                        (0..TERMS).for_each(|term| terms[[term, place, rank]] = values[term]);
                    }
                }
                Ok(())
            },
        )?;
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

    /// Goes a known tag at a time, so that its rows of the tables are spread out only once.
    fn weigh(
        &self,
        known: Csr<f64>,
        tags: ArrayView2<u32>,
        counted: bool,
        evidence: &mut Array2<Evidence>,
    ) {
        let of_row = |row: usize| known.entries(row).map(move |(tag, _)| (tag, row));
        let mut uses: Vec<(usize, usize)> = (0..known.n_rows()).flat_map(of_row).collect();
        uses.sort_unstable();
        let tables = [self.together, self.observed, self.expected];
        let mut spread = vec![[0.0_f32; 3]; self.counts.len()];
        for run in uses.chunk_by(|a, b| a.0 == b.0) {
            let tag = run[0].0;
            for (at, table) in tables.iter().enumerate() {
                table.entries(tag).for_each(|(other, value)| spread[other][at] = value);
            }
            let rows_with_tag = self.counts[tag] - f32::from(counted) + CONDITIONAL_PRIOR;
            for &(_, row) in run {
                for (&other, found) in row_of(tags, row).iter().zip(evidence.row_mut(row)) {
                    if other == NO_TAG || other as usize == tag {
                        continue;
                    }
                    let [together, observed, expected] = spread[other as usize];
                    let usual = CONDITIONAL_PRIOR * (self.counts[other as usize] / self.n_rows);
                    let chance = ((together - found.own_label).max(0.0) + usual) / rows_with_tag;
                    let observed = (observed - found.own_label).max(0.0) + LIFT_PRIOR;
                    let expected = (expected - found.own_chance).max(0.0) + LIFT_PRIOR;
                    (found.others, found.sum) = (found.others + 1, found.sum + chance);
                    found.largest = found.largest.max(chance);
                    found.lift *= f64::from(observed / expected);
                }
            }
            for table in tables {
                table.entries(tag).for_each(|(other, _)| spread[other] = [0.0; 3]);
            }
        }
    }
}
