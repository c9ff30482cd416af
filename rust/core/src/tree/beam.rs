//! Prediction with the tag tree: each row visits only the groups that the level above ranks best.
//!
//! A tag's score is its group model's score times √(the group's score, kept within [0.001, 1]).
//! Work goes a group at a time, so that its weights stay in cache for all the rows that visit it.

use std::ops::Range;
use std::sync::Mutex;

use ndarray::{ArrayView2, s};

use super::chunk::{Chunks, OUTPUTS, Scores, Workspace, inconsistent, tiles};
use crate::calibration::{Calibration, largest};
use crate::context::ranges;
use crate::error::check_size;
use crate::rank::{Ranking, Selector, keep_best, to_ranking};
use crate::{Context, Csr, Error, Result, simd};

/// Vectors of scores held at once: 64 MB.
const BATCH_VECTORS: usize = 1 << 18;

/// One level of a tree. Above the lowest, its tags are the groups of the level below.
pub struct Level<'a> {
    pub leaves: Chunks<'a>,
    /// The tags, group after group, and where each group starts.
    pub tags: &'a [u32],
    pub group_starts: &'a [u32],
}

/// Scores each listed chunk on its rows, in parallel.
fn score_chunks(
    chunks: Chunks,
    x: Csr<f32>,
    visitors: &[&[u32]],
    context: &Context,
) -> Result<Vec<Vec<Scores>>> {
    let spare = Mutex::new(Vec::<Workspace>::new());
    let workspaces = || spare.lock().expect("the lock is never held during work");
    context.map(visitors.iter().enumerate(), |(chunk, rows)| {
        let mut workspace = workspaces().pop().unwrap_or_default();
        let scores = chunks.score(chunk, x, rows, &mut workspace);
        workspaces().push(workspace);
        scores
    })
}

/// The `width` best of `n_groups` for each row, with their scores. The root's chunk c scores the
/// groups from c · [`OUTPUTS`] on.
pub fn route(
    root: Chunks,
    n_groups: usize,
    x: Csr<f32>,
    width: usize,
    context: &Context,
) -> Result<Ranking<f32>> {
    let (n_chunks, width) = (n_groups.div_ceil(OUTPUTS), width.min(n_groups));
    root.check(n_chunks)?;
    let batch = (BATCH_VECTORS / n_chunks.max(1)).min(x.n_rows().div_ceil(context.threads()));
    let batches = context.map(ranges(x.n_rows(), batch), |rows| {
        let all: Vec<u32> = (rows.start as u32..rows.end as u32).collect();
        let scores = score_chunks(root, x, &vec![all.as_slice(); n_chunks], &context.serial())?;
        let (mut selector, mut joined, mut best) = (Selector::default(), Vec::new(), Vec::new());
        simd::dispatch(
            #[inline(always)]
            || {
                for row in 0..all.len() {
                    joined.clear();
                    scores
                        .iter()
                        .for_each(|chunk| joined.extend_from_slice(&chunk[row][..OUTPUTS]));
                    best.extend_from_slice(selector.select(&joined[..n_groups], width));
                }
            },
        );
        Ok(best)
    })?;
    Ok(to_ranking(&batches, x.n_rows(), width))
}

/// Checks a whole tree, whose `levels` run from the top down.
pub fn verify(root: Chunks, levels: &[Level]) -> Result<()> {
    levels.iter().try_for_each(Level::verify)?;
    if levels.windows(2).any(|pair| pair[0].tags.len() != pair[1].n_groups()) {
        return Err(inconsistent());
    }
    root.verify(levels.first().ok_or_else(inconsistent)?.n_groups().div_ceil(OUTPUTS))
}

impl Level<'_> {
    fn verify(&self) -> Result<()> {
        let mut tags = self.tags.to_vec();
        tags.sort_unstable();
        let sound = tags.iter().copied().eq(0..tags.len() as u32)
            && self.n_groups() > 0
            && tiles(self.group_starts, tags.len())
            && (0..self.n_groups()).all(|group| (1..=OUTPUTS).contains(&self.group(group).len()));
        if sound { self.leaves.verify(self.n_groups()) } else { Err(inconsistent()) }
    }

    /// A tag's weights on some features, in the model of its own group.
    pub fn weights_of(&self, tag: u32, features: &[u32]) -> Result<Vec<f32>> {
        let place = self.tags.iter().position(|&other| other == tag).ok_or_else(inconsistent)?;
        let group = (0..self.n_groups()).find(|&group| self.group(group).contains(&place));
        let group = group.ok_or_else(inconsistent)?;
        let lane = place - self.group(group).start;
        Ok(features.iter().map(|&feature| self.leaves.weight(group, lane, feature)).collect())
    }

    fn n_groups(&self) -> usize {
        self.group_starts.len().saturating_sub(1)
    }

    fn group(&self, group: usize) -> Range<usize> {
        self.group_starts[group] as usize..self.group_starts[group + 1] as usize
    }

    /// The fewest tags that a row can reach.
    fn reach(&self, width: usize) -> Result<usize> {
        self.leaves.check(self.n_groups())?;
        let mut sizes: Vec<usize> = (0..self.n_groups()).map(|g| self.group(g).len()).collect();
        sizes.sort_unstable();
        let ordered = self.group_starts.is_sorted() && sizes.last().is_some_and(|&n| n <= OUTPUTS);
        if !ordered || self.group_starts.last() != Some(&(self.tags.len() as u32)) {
            return Err(Error::Structure("the tag tree's groups do not cover its tags".into()));
        }
        Ok(sizes.iter().take(width).sum())
    }

    /// The best `k` tags among those in each row's distinct `groups`; fewer if a row may reach
    /// fewer. The calibration's columns are in the order of `self.tags`.
    pub fn top_k(
        &self,
        x: Csr<f32>,
        groups: ArrayView2<u32>,
        chances: ArrayView2<f32>,
        k: usize,
        calibration: Option<Calibration>,
        context: &Context,
    ) -> Result<Ranking<f32>> {
        let width = groups.ncols();
        check_size("the rows' groups", groups.nrows(), x.n_rows())?;
        if chances.dim() != groups.dim() || groups.iter().any(|&g| g as usize >= self.n_groups()) {
            return Err(Error::Structure("a row's groups are not those of the tag tree".into()));
        }
        let (k, mut batches) = (k.min(self.reach(width)?), Vec::new());
        for rows in ranges(x.n_rows(), BATCH_VECTORS / width.max(1)) {
            let own = s![rows.start..rows.end, ..];
            let (x, groups, chances) = (x.slice_rows(rows), groups.slice(own), chances.slice(own));
            let mut visitors = vec![Vec::new(); self.n_groups()];
            let mut places = ndarray::Array2::zeros(groups.dim());
            for ((row, rank), &group) in groups.indexed_iter() {
                places[[row, rank]] = visitors[group as usize].len();
                visitors[group as usize].push(row as u32);
            }
            let visitors: Vec<&[u32]> = visitors.iter().map(Vec::as_slice).collect();
            let leaves = score_chunks(self.leaves, x, &visitors, context)?;
            batches.extend(context.map(ranges(x.n_rows(), 512), |rows| {
                let (mut ranker, mut best) = (Ranker::default(), Vec::new());
                simd::dispatch(
                    #[inline(always)]
                    || {
                        for row in rows {
                            let visits = groups.row(row).into_iter().zip(places.row(row));
                            let visits =
                                visits.zip(chances.row(row)).map(|((&g, &place), &chance)| {
                                    (self.group(g as usize), &leaves[g as usize][place], chance)
                                });
                            best.extend_from_slice(ranker.rank(self.tags, visits, k, calibration));
                        }
                    },
                );
                Ok(best)
            })?);
        }
        Ok(to_ranking(&batches, x.n_rows(), k))
    }
}

/// Buffers for ranking one row after another.
#[derive(Default)]
struct Ranker {
    spans: Vec<Range<usize>>,
    tags: Vec<u32>,
    scores: Vec<f32>,
    selector: Selector<f32>,
    best: Vec<(u32, f32)>,
}

impl Ranker {
    #[inline(always)]
    fn rank<'s>(
        &mut self,
        all_tags: &[u32],
        visits: impl Iterator<Item = (Range<usize>, &'s Scores, f32)>,
        k: usize,
        calibration: Option<Calibration>,
    ) -> &[(u32, f32)] {
        let Self { spans, tags, scores, selector, best } = self;
        spans.clear();
        tags.clear();
        scores.clear();
        best.clear();
        for (span, leaf, chance) in visits {
            let factor = chance.clamp(1e-3, 1.0).sqrt();
            scores.extend(leaf[..span.len()].iter().map(|score| score * factor));
            tags.extend_from_slice(&all_tags[span.clone()]);
            spans.push(span);
        }
        if let Some(calibration) = calibration {
            let (largest, mut rest) = (largest(scores), scores.as_mut_slice());
            for span in spans.iter() {
                let own = rest.split_off_mut(..span.len()).expect("the spans tile the scores");
                calibration.apply_from(span.start, own, largest);
            }
        }
        // The selector breaks ties by place, but the tags are not in order: take all that tie.
        let found = selector.select(scores, k + 1);
        let cut = found.get(k).zip(found.get(k.wrapping_sub(1)));
        let tied = cut.is_some_and(|(next, last)| next.1 == last.1);
        let found = if tied { selector.select(scores, scores.len()) } else { selector.last() };
        best.extend(found.iter().map(|&(place, score)| (tags[place as usize], score)));
        keep_best(best, k);
        best
    }
}
