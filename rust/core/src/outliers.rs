//! Finds the few values, such as a mistyped number, that would swamp the rest of their column.

use crate::matrix::{row_of, zeros};
use crate::{Matrix, Real, Result, simd};

/// Wild values lie this many times as far from their column's median as any other. Long tails have
/// no such gap, but a few rows or very many columns show one by chance, and so need a wider one.
const GAP: f64 = 10.0;
const FEW_ROWS: f64 = 30.0;
const MANY_COLUMNS: f64 = 100.0;
const SAMPLE_ROWS: usize = 128;
const MOST_EXAMINED: usize = 20;

pub struct Wild {
    pub column: usize,
    /// The row and the value of the wildest.
    pub row: usize,
    pub value: f64,
    pub n_values: usize,
    /// The range of the rest of the column.
    pub low: f64,
    pub high: f64,
}

/// A column's median, and the upper quartile and the greatest of the distances from it.
#[derive(Clone, Copy)]
struct Survey {
    column: usize,
    centre: f64,
    usual: f64,
    farthest: f64,
}

/// The columns with wild values, the wildest first. NaN is a missing value.
pub fn wild_values<T: Real>(x: Matrix<T>) -> Result<Vec<Wild>> {
    if x.n_rows() < 5 || is_narrow(x) {
        return Ok(Vec::new());
    }
    let (surveys, n_columns) = survey(x)?;
    let mut farthest: Vec<f64> = surveys.iter().map(|survey| survey.farthest).collect();
    let Some(last) = farthest.len().checked_sub(1) else { return Ok(Vec::new()) };
    let gap = GAP
        * (FEW_ROWS / x.n_rows() as f64).max(1.0).powi(2)
        * (n_columns as f64 / MANY_COLUMNS).max(1.0).sqrt();
    // A nearly constant column, such as a rare word's counts, has no scale but that of the others.
    let borrowed = 10.0 * GAP * *farthest.select_nth_unstable_by(9 * last / 10, f64::total_cmp).1;
    let limit = |survey: &Survey| if survey.usual > 0.0 { gap * survey.usual } else { borrowed };
    let mut suspects: Vec<_> = surveys.iter().filter(|&s| s.farthest > limit(s)).collect();
    suspects.sort_by(|a, b| (limit(a) / a.farthest).total_cmp(&(limit(b) / b.farthest)));
    let examined = suspects.into_iter().take(MOST_EXAMINED);
    Ok(examined.filter_map(|survey| examine(x, survey, limit(survey), gap)).collect())
}

/// Whether the stored values of a sparse matrix are all positive and alike, as flags are.
fn is_narrow<T: Real>(x: Matrix<T>) -> bool {
    let Matrix::Sparse(x) = x else { return false };
    let values = x.parts().2;
    let Some(first) = values.first().map(|value| value.wide()) else { return true };
    let (mut least, mut most) = (first, first);
    values.iter().all(|value| {
        (least, most) = (least.min(value.wide()), most.max(value.wide()));
        value.wide() > 0.0 && most <= GAP * least
    })
}

/// The columns that vary, and the number of those that could.
fn survey<T: Real>(x: Matrix<T>) -> Result<(Vec<Survey>, usize)> {
    let step = (x.n_rows() - 1) as f64 / (SAMPLE_ROWS - 1) as f64;
    let mut sample: Vec<usize> = (0..SAMPLE_ROWS - 1).map(|i| (i as f64 * step) as usize).collect();
    sample.push(x.n_rows() - 1);
    sample.dedup();
    // Of a very wide matrix, only the columns in use get a place.
    let used = match x {
        Matrix::Sparse(x) if x.n_cols() > x.nnz() => {
            let mut used = x.parts().1.to_vec();
            used.sort_unstable();
            used.dedup();
            Some(used)
        }
        _ => None,
    };
    let place = |column: usize| match &used {
        Some(used) => used.partition_point(|&other| (other as usize) < column),
        None => column,
    };
    let size = used.as_ref().map_or(x.n_cols(), Vec::len);
    let column_at = |at: usize| used.as_ref().map_or(at, |used| used[at] as usize);
    let mut counts: Vec<u8> = zeros("the columns' ranges", size)?;
    sample.iter().for_each(|&row| x.visit_row(row, |column, _| counts[place(column)] += 1));
    let [mut centres, mut usual, mut farthest]: [Vec<f64>; 3] = [
        zeros("the columns' ranges", size)?,
        zeros("the columns' ranges", size)?,
        zeros("the columns' ranges", size)?,
    ];
    for at in (0..size).filter(|&at| 4 * usize::from(counts[at]) >= sample.len()) {
        let values = sample.iter().map(|&row| value_at(x, row, column_at(at)));
        (centres[at], usual[at]) = centre_and_spread(values.filter(|v| !v.is_nan()).collect());
    }
    let widen = |farthest: &mut f64, value: T, centre: f64| {
        let distance = (value.wide() - centre).abs();
        *farthest = if distance > *farthest { distance } else { *farthest };
    };
    simd::dispatch(
        #[inline(always)]
        || {
            for row in 0..x.n_rows() {
                if let Matrix::Dense(x) = x {
                    let columns = farthest.iter_mut().zip(row_of(x, row)).zip(&centres);
                    columns
                        .for_each(|((farthest, &value), &centre)| widen(farthest, value, centre));
                } else {
                    x.visit_row(row, |column, value| {
                        let at = place(column);
                        widen(&mut farthest[at], value, centres[at]);
                    });
                }
            }
        },
    );
    let surveys = (0..size).filter(|&at| farthest[at] > 0.0).map(|at| Survey {
        column: column_at(at),
        centre: centres[at],
        usual: usual[at],
        farthest: farthest[at],
    });
    Ok((surveys.collect(), size))
}

fn value_at<T: Real>(x: Matrix<T>, row: usize, column: usize) -> f64 {
    match x {
        Matrix::Dense(x) => x[[row, column]].wide(),
        Matrix::Sparse(x) => {
            let (columns, values) = x.row(row);
            columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at].wide())
        }
    }
}

fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    let Some(last) = values.len().checked_sub(1) else { return (f64::NAN, f64::NAN) };
    let centre = *values.select_nth_unstable_by(last / 2, f64::total_cmp).1;
    values.iter_mut().for_each(|value| *value = (*value - centre).abs());
    (centre, *values.select_nth_unstable_by(3 * last / 4, f64::total_cmp).1)
}

fn examine<T: Real>(x: Matrix<T>, survey: &Survey, limit: f64, gap: f64) -> Option<Wild> {
    let Survey { column, centre, .. } = *survey;
    let values = (0..x.n_rows()).map(|row| (row, value_at(x, row, column)));
    let mut known: Vec<(usize, f64)> = values.filter(|(_, value)| !value.is_nan()).collect();
    let distance = |entry: &(usize, f64)| (entry.1 - centre).abs();
    let farther = |a: &_, b: &_| distance(b).total_cmp(&distance(a)).then(a.0.cmp(&b.0));
    // More than one value in twenty is a part of the data, not a slip.
    let most = (known.len() / 20).max(3).min(known.len() - 1);
    known.select_nth_unstable_by(most, farther).0.sort_unstable_by(farther);
    let is_apart = |&n: &usize| distance(&known[n - 1]) > limit.max(gap * distance(&known[n]));
    let n_values = (1..=most).rfind(is_apart)?;
    let others = || known[n_values..].iter().map(|entry| entry.1);
    let (low, high) = (others().reduce(f64::min)?, others().reduce(f64::max)?);
    Some(Wild { column, row: known[0].0, value: known[0].1, n_values, low, high })
}
