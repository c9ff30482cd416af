//! The best k of each row of scores. Ties go to the lower index.

use ndarray::{Array2, ArrayView2};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix};
use crate::product::Product;
use crate::{Context, Csr, Real, Result, simd};

/// The indices and the scores of the best k of each row, best first.
pub type Ranking<W> = (Array2<u32>, Array2<W>);

/// Selects from one row after another without allocating.
#[derive(Default)]
pub struct Selector<W> {
    best: Vec<(u32, W)>,
}

impl<W: Real> Selector<W> {
    /// The (index, score) of the best `k` scores, best first. NaN ranks last.
    #[inline(always)]
    pub fn select(&mut self, scores: &[W], k: usize) -> &[(u32, W)] {
        let floor = floor_of_best(scores, k, |score| score);
        self.best.clear();
        for start in (0..scores.len()).step_by(64) {
            let hits = reaching(scores, start, floor) | reaching(scores, start + 32, floor) << 32;
            for lane in simd::Bits(hits) {
                self.best.push(((start + lane) as u32, scores[start + lane]));
            }
        }
        if self.best.len() < k.min(scores.len()) {
            self.best.clear();
            self.best.extend((0..).zip(scores.iter().map(|value| value.max(W::neg_infinity()))));
        }
        match self.best.len() {
            0..=8 => sort_few::<W, 8>(&mut self.best),
            9..=16 => sort_few::<W, 16>(&mut self.best),
            _ => keep_best(&mut self.best, k),
        }
        self.best.truncate(k);
        &self.best
    }

    /// What [`Self::select`] last returned.
    pub fn last(&self) -> &[(u32, W)] {
        &self.best
    }
}

/// A bit for each of at most 32 scores from `start` on that reaches `floor`.
#[inline(always)]
fn reaching<W: Real>(scores: &[W], start: usize, floor: W) -> u64 {
    let Some(rest) = scores.get(start..) else { return 0 };
    if let Some(run) = rest.first_chunk::<32>() {
        simd::mask(|lane| run[lane] >= floor).into()
    } else if let Some(last) = scores.last_chunk::<32>() {
        u64::from(simd::mask(|lane| last[lane] >= floor)) >> (32 - rest.len())
    } else {
        rest.iter().rev().fold(0, |bits, &score| bits << 1 | u64::from(score >= floor))
    }
}

/// Sorts at most `N` pairs without NaN, whose indices rise, by counting how many beat each. A sort
/// by comparisons would spend its time on mispredicted branches.
#[inline(always)]
fn sort_few<W: Real, const N: usize>(pairs: &mut [(u32, W)]) {
    let (mut indices, mut scores) = ([0; N], [W::neg_infinity(); N]);
    for (at, pair) in pairs.iter().enumerate() {
        (indices[at], scores[at]) = *pair;
    }
    let mut places = [0_u32; N];
    for (other, &theirs) in scores.iter().enumerate() {
        for lane in 0..N {
            let beaten = (theirs > scores[lane]) | ((theirs == scores[lane]) & (other < lane));
            places[lane] += u32::from(beaten);
        }
    }
    for at in 0..pairs.len() {
        pairs[places[at] as usize] = (indices[at], scores[at]);
    }
}

/// Sorts (index, score) pairs without NaN, best first, and keeps `k` of them.
pub fn keep_best<W: Real>(pairs: &mut Vec<(u32, W)>, k: usize) {
    let order = |a: &(u32, W), b: &(u32, W)| {
        b.1.partial_cmp(&a.1).unwrap_or(std::cmp::Ordering::Equal).then(a.0.cmp(&b.0))
    };
    if pairs.len() > 2 * k + 8 {
        pairs.select_nth_unstable_by(k, order);
        pairs.truncate(k);
    }
    pairs.sort_unstable_by(order);
    pairs.truncate(k);
}

/// A score that at least `k` of the values reach, and few more; −∞ if none is cheap to find.
#[inline(always)]
pub(crate) fn floor_of_best<W: Real>(values: &[W], k: usize, score: impl Fn(W) -> W) -> W {
    match (k, values.len()) {
        (0..=8, 32..) => floor_of_groups::<W, 16>(values, k, score),
        (0..=16, 64..) => floor_of_groups::<W, 32>(values, k, score),
        (0..=40, 128..) => floor_of_groups::<W, 64>(values, k, score),
        _ => W::neg_infinity(),
    }
}

/// The k-th largest of the maxima of `N` interleaved groups. No branch depends on the data.
#[inline(always)]
fn floor_of_groups<W: Real, const N: usize>(values: &[W], k: usize, score: impl Fn(W) -> W) -> W {
    let mut maxima = [W::neg_infinity(); N];
    for block in values.as_chunks::<N>().0 {
        for lane in 0..N {
            let score = score(block[lane]);
            maxima[lane] = if score > maxima[lane] { score } else { maxima[lane] };
        }
    }
    let mut reached_by = [W::zero(); N];
    for other in maxima {
        for lane in 0..N {
            reached_by[lane] += if other >= maxima[lane] { W::one() } else { W::zero() };
        }
    }
    let (wanted, mut floor) = (W::of(k as f64), W::neg_infinity());
    for lane in 0..N {
        let candidate = if reached_by[lane] >= wanted { maxima[lane] } else { W::neg_infinity() };
        floor = if candidate > floor { candidate } else { floor };
    }
    floor
}

/// Joins batches of k pairs a row.
pub fn to_ranking<W: Real>(batches: &[Vec<(u32, W)>], n_rows: usize, k: usize) -> Ranking<W> {
    let mut indices = Vec::with_capacity(n_rows * k);
    let mut scores = Vec::with_capacity(n_rows * k);
    for batch in batches {
        indices.extend(batch.iter().map(|pair| pair.0));
        scores.extend(batch.iter().map(|pair| pair.1));
    }
    let whole = "every row has k pairs";
    (
        Array2::from_shape_vec((n_rows, k), indices).expect(whole),
        Array2::from_shape_vec((n_rows, k), scores).expect(whole),
    )
}

/// Ranks the rows of a matrix of scores.
pub fn top_k<W: Real>(scores: ArrayView2<W>, k: usize, context: &Context) -> Result<Ranking<W>> {
    let k = k.min(scores.ncols());
    let batches = context.map(ranges(scores.nrows(), 512), |rows| {
        let (mut selector, mut best) = (Selector::default(), Vec::new());
        simd::dispatch(
            #[inline(always)]
            || {
                for row in rows {
                    best.extend_from_slice(selector.select(row_of(scores, row), k));
                }
            },
        );
        Ok(best)
    })?;
    Ok(to_ranking(&batches, scores.nrows(), k))
}

/// Ranks the columns of scores without NaN.
pub fn top_k_of_columns(
    scores: ArrayView2<f32>,
    k: usize,
    context: &Context,
) -> Result<Ranking<f32>> {
    let (n_rows, n_cols) = scores.dim();
    let (k, width) = (k.min(n_rows), n_cols.div_ceil(context.threads()));
    let batches = context.map(ranges(n_cols, width), |columns| {
        let mut floors = vec![f32::NEG_INFINITY; columns.len()];
        let mut best = vec![Vec::new(); columns.len()];
        for row in 0..n_rows {
            let blocks = row_of(scores, row)[columns.clone()].chunks(16).zip(floors.chunks_mut(16));
            for ((values, floors), best) in blocks.zip(best.chunks_mut(16)) {
                let passes = |value: &f32, floor: &f32| (value > floor) | (row < k);
                if !values.iter().zip(&*floors).fold(false, |any, (v, f)| any | passes(v, f)) {
                    continue;
                }
                for ((value, floor), best) in values.iter().zip(floors).zip(best) {
                    if passes(value, floor) {
                        best.push((row as u32, *value));
                    }
                    if best.len() > 2 * k {
                        keep_best(best, k);
                        *floor = best.last().map_or(f32::INFINITY, |last| last.1);
                    }
                }
            }
        }
        best.iter_mut().for_each(|best| keep_best(best, k));
        Ok(best.concat())
    })?;
    Ok(to_ranking(&batches, n_cols, k))
}

/// `matrix[i, columns[i, j]]`, or 0 where it has no entry.
pub fn look_up(matrix: Csr<f64>, columns: ArrayView2<u32>) -> Result<Array2<f64>> {
    check_size("the rows to look up", columns.nrows(), matrix.n_rows())?;
    let mut found = zero_matrix("the entries", columns.nrows(), columns.ncols())?;
    for (row, mut out) in found.rows_mut().into_iter().enumerate() {
        let (stored, values) = matrix.row(row);
        out.zip_mut_with(&columns.row(row), |out, column| {
            *out = stored.binary_search(column).map_or(0.0, |place| values[place]);
        });
    }
    Ok(found)
}

/// Scores and ranks in one pass, with `finish(row, its scores)` applied in between.
pub fn score_top_k<T: Real, W: Real>(
    product: &Product<T, W>,
    k: usize,
    context: &Context,
    finish: impl Fn(usize, &mut [W]) + Sync,
) -> Result<Ranking<W>> {
    let k = k.min(product.n_outputs());
    let batches = product.map_batches(context, |rows, scores| {
        let (mut selector, mut best) = (Selector::default(), Vec::with_capacity(rows.len() * k));
        simd::dispatch(
            #[inline(always)]
            || {
                for (row, scores) in rows.zip(scores.chunks_mut(product.n_outputs().max(1))) {
                    finish(row, scores);
                    best.extend_from_slice(selector.select(scores, k));
                }
            },
        );
        Ok(best)
    })?;
    Ok(to_ranking(&batches, product.n_rows(), k))
}

/// Puts the tags in `unseen` just below the rest. No fixed score would be below them all.
#[inline(always)]
pub fn demote<W: Real>(scores: &mut [W], unseen: &[u32]) {
    if unseen.is_empty() {
        return;
    }
    let lowest = scores.iter().fold(W::infinity(), |lowest, &score| lowest.min(score));
    let below = lowest - (lowest.abs() * W::of(1e-3)).max(W::one());
    for &tag in unseen {
        if let Some(score) = scores.get_mut(tag as usize) {
            *score = below;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selection_equals_a_stable_sort() {
        let (mut random, mut selector) = (fastrand::Rng::with_seed(0), Selector::default());
        for _ in 0..500 {
            let (length, k, levels) = (random.usize(1..300), random.usize(1..50), random.u8(1..));
            let scores: Vec<f32> = (0..length).map(|_| random.u8(..levels).into()).collect();
            let mut sorted: Vec<(u32, f32)> = (0..).zip(scores.iter().copied()).collect();
            sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_eq!(selector.select(&scores, k), &sorted[..k.min(length)]);
        }
    }

    #[test]
    fn nan_ranks_last() {
        let mut selector = Selector::default();
        let order: Vec<u32> = selector.select(&[f64::NAN, -1.0], 2).iter().map(|p| p.0).collect();
        assert_eq!(order, [1, 0]);
    }
}
