//! The pairs below each row's best tags: all the true ones, and a weighted sample of the false.

use ndarray::ArrayView2;

use crate::error::check_size;
use crate::rank::top_k_of_columns;
use crate::{Context, Csr, Error, Result};

/// Of each tag's scores, the highest few are all kept.
const HIGHEST: usize = 24;
/// The rest are sampled, about 6 for each row. Every tag gets as many: one that drew few false
/// pairs by chance would seem to be certain.
const PER_ROW: usize = 6;
const FEWEST: usize = 32;

#[derive(Default)]
pub struct Tail {
    pub rows: Vec<u32>,
    pub tags: Vec<u32>,
    /// How many pairs each stands for.
    pub weights: Vec<f64>,
}

/// Whether one (index, score) ranks after another. Ties go to the lower index.
fn is_below(pair: (usize, f32), other: (usize, f32)) -> bool {
    pair.1 < other.1 || (pair.1 == other.1 && pair.0 > other.0)
}

/// `last` is the last of each row's best tags. A tag's sample is of evenly spaced rows, shifted by
/// its entry in `offsets`, which is random and below the number of rows.
pub fn sample(
    scores: ArrayView2<f32>,
    truth: Csr<f64>,
    last: &[usize],
    offsets: &[usize],
    context: &Context,
) -> Result<Tail> {
    let (n_rows, n_tags) = scores.dim();
    check_size("the truth's rows", truth.n_rows(), n_rows)?;
    check_size("the truth's tags", truth.n_cols(), n_tags)?;
    check_size("the rows' last tags", last.len(), n_rows)?;
    check_size("the offsets", offsets.len(), n_tags)?;
    if last.iter().any(|&tag| tag >= n_tags) || offsets.iter().any(|&row| row >= n_rows) {
        return Err(Error::Structure("a tag or a row is out of range".into()));
    }
    let mut tail = Tail::default();
    let mut add = |row: usize, tag: usize, weight: f64| {
        if is_below((tag, scores[[row, tag]]), (last[row], scores[[row, last[row]]])) {
            tail.rows.push(row as u32);
            tail.tags.push(tag as u32);
            tail.weights.push(weight);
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
        let drawn = (0..size).map(|at| (offset + at * n_rows) / size);
        let rest = drawn.filter(|&row| is_below(scored(row), floor));
        let highest = highest.iter().map(|&row| (row as usize, 1.0));
        for (row, weight) in highest.chain(rest.map(|row| (row, n_rows as f64 / size as f64))) {
            if !truth.row(row).0.contains(&(tag as u32)) {
                add(row, tag, weight);
            }
        }
    }
    Ok(tail)
}
