//! The pairs below each row's best tags: all the true ones, and a weighted sample of the false.

use ndarray::ArrayView2;

use super::scored::{Drawn, check_range};
use crate::error::check_size;
use crate::rank::top_k_of_columns;
use crate::{Context, Csr, Result};

/// Of each tag's scores, the highest few are all kept.
const HIGHEST: usize = 24;
/// The rest are sampled, about 6 for each row. Every tag gets as many: one that drew few false
/// pairs by chance would seem to be certain.
const PER_ROW: usize = 6;
const FEWEST: usize = 32;

/// Whether one (index, score) ranks after another. Ties go to the lower index.
fn is_below(pair: (usize, f32), other: (usize, f32)) -> bool {
    pair.1 < other.1 || (pair.1 == other.1 && pair.0 > other.0)
}

/// Adds the tail to `drawn`. A tag's sample is of evenly spaced rows, shifted by its entry in
/// `offsets`, which is random and below the number of rows.
pub fn sample(
    scores: ArrayView2<f32>,
    truth: Csr<f64>,
    best: ArrayView2<u32>,
    offsets: &[usize],
    drawn: &mut Drawn,
    context: &Context,
) -> Result<()> {
    let (n_rows, n_tags) = scores.dim();
    check_size("the offsets", offsets.len(), n_tags)?;
    check_range(offsets.iter().copied(), n_rows)?;
    let mut add = |row: usize, tag: usize, weight: f64| {
        let last = best[[row, best.ncols() - 1]] as usize;
        if is_below((tag, scores[[row, tag]]), (last, scores[[row, last]])) {
            drawn.rows.push(row);
            drawn.tags.push(tag as u32);
            drawn.weights.push(weight);
        }
    };
    for row in 0..n_rows {
        truth.entries(row).for_each(|(tag, _)| add(row, tag, 1.0));
    }
    let highest = top_k_of_columns(scores, HIGHEST, context)?.0;
    let size = (PER_ROW * n_rows / n_tags.max(1)).max(FEWEST).min(n_rows);
    for (tag, (highest, offset)) in highest.rows().into_iter().zip(offsets).enumerate() {
        let scored = |row: usize| (row, scores[[row, tag]]);
        let floor = scored(highest[highest.len() - 1] as usize);
        let spaced = (0..size).map(|at| (offset + at * n_rows) / size);
        let rest = spaced.filter(|&row| is_below(scored(row), floor));
        let highest = highest.iter().map(|&row| (row as usize, 1.0));
        for (row, weight) in highest.chain(rest.map(|row| (row, n_rows as f64 / size as f64))) {
            if !truth.row(row).0.contains(&(tag as u32)) {
                add(row, tag, weight);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::CsrBuf;
    use crate::rank::top_k;

    #[test]
    fn the_sample_of_each_tags_scores_stands_for_all_of_them() {
        let (n_rows, n_tags, context) = (3000, 40, &Context::unwatched());
        let scattered = |at: usize| ((at * at * 31 + at * 7) % 10_007) as f32;
        let scores =
            Array2::from_shape_fn((n_rows, n_tags), |(row, tag)| scattered(row * 41 + tag));
        let mut truth = CsrBuf::new(n_tags);
        (0..n_rows).for_each(|_| truth.end_row());
        let best = top_k(scores.view(), 1, context).unwrap().0;
        let mut drawn = Drawn { rows: vec![], tags: vec![], weights: vec![] };
        let offsets = Vec::from_iter(0..n_tags);
        sample(scores.view(), truth.view(), best.view(), &offsets, &mut drawn, context).unwrap();
        for tag in 0..n_tags as u32 {
            let own = drawn.tags.iter().zip(&drawn.weights).filter(|pair| *pair.0 == tag);
            let below = best.iter().filter(|&&first| first != tag).count() as f64;
            assert!((own.map(|pair| pair.1).sum::<f64>() / below - 1.0).abs() < 0.03);
        }
    }
}
