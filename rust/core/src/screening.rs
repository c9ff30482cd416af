//! The best k of X W + b in f64, at about the cost of f32.
//!
//! Scoring sparse rows is bound by reading W. So all tags are scored in f32, and only those that
//! may be among the best k, given its rounding, again in f64. The result is the same, to the bit,
//! as ranking all the scores in f64.

use ndarray::ArrayView2;

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::row_of;
use crate::product::{PANEL, Panels, Product, batch_rows, score_row};
use crate::rank::{Ranking, Selector, demote, keep_best, score_top_k, to_ranking};
use crate::{Context, Csr, Matrix, Real, Result, simd};

/// Scoring one tag again costs about as much as f32 saves on this many.
const TAGS_PER_PLACE: usize = 16;
/// Tags that share a pass over a row.
const GROUP: usize = 5;
/// Products of numbers up to this size neither overflow in f32 nor lose much by underflow.
const LARGEST: f64 = 1e15;

/// The `unseen` tags rank last; see [`demote`].
pub fn linear_top_k<T: Real>(
    x: Matrix<T>,
    (weights, intercept): (ArrayView2<f64>, &[f64]),
    unseen: &[u32],
    k: usize,
    context: &Context,
) -> Result<Ranking<f64>> {
    let pays = Panels::<f32>::are_worthwhile(x, weights.len())
        && (1..=intercept.len() / TAGS_PER_PLACE).contains(&k);
    let (Matrix::Sparse(x), true) = (x, pays) else {
        let product = Product::new(x.reborrow(), weights.view(), intercept, context)?;
        return score_top_k(&product, k, context, |_, scores| demote(scores, unseen));
    };
    check_size("a row of X", x.n_cols(), weights.nrows())?;
    check_size("the intercept", intercept.len(), weights.ncols())?;
    let (n_tags, model) = (intercept.len(), (weights, intercept));
    let panels = Panels::<f32>::new(weights, context)?;
    let largest_weight = simd::dispatch(
        #[inline(always)]
        || panels.largest(),
    );
    let largest_intercept = intercept.iter().fold(0.0, |largest, b| b.abs().max(largest));
    let mut rough_intercept: Vec<f32> = intercept.iter().map(|&b| b as f32).collect();
    // Whole vectors are stored and searched faster than parts of them.
    let width = n_tags.next_multiple_of(PANEL);
    rough_intercept.resize(width, f32::NEG_INFINITY);
    for &tag in unseen.iter().filter(|&&tag| (tag as usize) < n_tags) {
        rough_intercept[tag as usize] = f32::NEG_INFINITY;
    }
    let tasks = ranges(x.n_rows(), batch_rows(n_tags));
    let batches = context.map_reusing(tasks, |rows, rough: &mut Vec<f32>| {
        let (x, mut best) = (x.slice_rows(rows.clone()), Vec::with_capacity(rows.len() * k));
        let (mut screen, mut selector) = (Selector::default(), Selector::default());
        let (mut tags, mut chosen, mut scores) = (Vec::new(), Vec::new(), vec![0.0; n_tags]);
        rough.resize(rows.len() * width, 0.0);
        simd::dispatch(
            #[inline(always)]
            || panels.fill(x, &rough_intercept, rough),
        );
        simd::dispatch(
            #[inline(always)]
            || {
                for (row, rough) in rough.chunks(width).enumerate() {
                    let likely = screen.select(rough, k + 1);
                    let error = most_error(x.row(row).1, largest_weight.into(), largest_intercept);
                    let floor = likely[k - 1].1.wide() - 2.0 * error;
                    if floor.is_finite() {
                        tags.clear();
                        if likely[k].1.wide() < floor {
                            tags.extend(likely[..k].iter().map(|pair| pair.0 as usize));
                        } else {
                            tags.extend((0..n_tags).filter(|&tag| rough[tag].wide() >= floor));
                        }
                        score_again(x, row, model, &tags, &mut chosen);
                        keep_best(&mut chosen, k);
                        best.extend_from_slice(&chosen);
                    } else {
                        score_row(x, row, model, &mut scores);
                        demote(&mut scores, unseen);
                        best.extend_from_slice(selector.select(&scores, k));
                    }
                }
            },
        );
        Ok(best)
    })?;
    Ok(to_ranking(&batches, x.n_rows(), k))
}

/// A bound on how far a row's score in f32 is from that in f64.
#[inline(always)]
fn most_error<T: Real>(values: &[T], largest_weight: f64, largest_intercept: f64) -> f64 {
    let (runs, rest) = values.as_chunks::<8>();
    let mut sizes = [0.0; 8];
    for run in runs {
        sizes.iter_mut().zip(run).for_each(|(size, value)| *size += value.wide().abs());
    }
    let size: f64 = sizes.into_iter().chain(rest.iter().map(|value| value.wide().abs())).sum();
    let n = values.len() as f64;
    if size.max(largest_weight).max(largest_intercept) > LARGEST || n > 1e6 {
        return f64::INFINITY;
    }
    // Each sum, cast and product rounds by at most ε/2 of the terms' sizes, or underflows.
    (n + 4.0) * (f64::from(f32::EPSILON) * (size * largest_weight + largest_intercept) + 1e-29)
}

/// The scores of the `likely` tags, added in the order of [`score_row`].
#[inline(always)]
fn score_again<T: Real>(
    x: Csr<T>,
    row: usize,
    (weights, intercept): (ArrayView2<f64>, &[f64]),
    likely: &[usize],
    chosen: &mut Vec<(u32, f64)>,
) {
    chosen.clear();
    for group in likely.chunks(GROUP) {
        let tags: [_; GROUP] = std::array::from_fn(|at| group[at.min(group.len() - 1)]);
        let mut sums = tags.map(|tag| intercept[tag]);
        for (feature, value) in x.entries(row) {
            let weights = row_of(weights, feature);
            for lane in 0..GROUP {
                sums[lane] += value.wide() * weights[tags[lane]];
            }
        }
        chosen.extend(group.iter().map(|&tag| tag as u32).zip(sums));
    }
}
