//! The Gram matrix of sparse rows.

use std::ops::Range;

use ndarray::Array2;

use crate::context::balanced_ranges;
use crate::matrix::{values_mut, zeros};
use crate::{Context, Csr, Real, Result, simd};

/// Adds Xᵀ diag(w) X to the upper triangle of `gram`.
///
/// G fills a row at a time, from the tails of the data rows that have that feature, so that the
/// scattered additions stay in the first-level cache.
pub fn add_sparse_gram<T: Real>(
    gram: &mut Array2<f64>,
    x: Csr<T>,
    weights: &[f64],
    context: &Context,
) -> Result<()> {
    let size = x.n_cols();
    let (mut counts, mut costs) = (vec![0; size], vec![0; size]);
    for row in 0..x.n_rows() {
        let columns = x.row(row).0;
        for (place, &column) in columns.iter().enumerate() {
            counts[column as usize] += 1;
            // Starting a tail costs about as much as this many additions.
            costs[column as usize] += columns.len() - place + 16;
        }
    }
    let (offsets, columns, values) = x.parts();
    let (columns, values) = (&columns[offsets[0]..], &values[offsets[0]..]);
    let mut rest = values_mut(gram);
    let tasks = balanced_ranges(&costs, context.threads()).into_iter().map(|features| {
        let targets = rest.split_off_mut(..features.len() * size).expect("the ranges tile G");
        (features, targets)
    });
    context.for_each(tasks, |(features, targets)| {
        let tails = tails_by_feature(x, features.clone(), &counts)?;
        let mut tails = tails.as_slice();
        for (feature, target) in features.zip(targets.chunks_mut(size)) {
            let own = tails.split_off(..counts[feature]).expect("the counts match the tails");
            for (index, &[start, end, row]) in own.iter().enumerate() {
                if let Some(&[ahead, ..]) = own.get(index + 6) {
                    simd::prefetch_lines::<1, _>(&columns[ahead as usize..]);
                    simd::prefetch_lines::<2, _>(&values[ahead as usize..]);
                }
                let tail = start as usize..end as usize;
                let (columns, values) = (&columns[tail.clone()], &values[tail]);
                let scale = weights[row as usize] * values[0].wide();
                let (columns, values) = (columns.as_chunks::<4>(), values.as_chunks::<4>());
                for (columns, values) in columns.0.iter().zip(values.0) {
                    // SAFETY: a `Csr` has only columns below `size`, the length of `target`.
                    unsafe {
                        // A row's columns differ, so four loads need not wait for the stores.
                        let old = columns.map(|column| *target.get_unchecked(column as usize));
                        for at in 0..4 {
                            let sum = old[at] + scale * values[at].wide();
                            *target.get_unchecked_mut(columns[at] as usize) = sum;
                        }
                    }
                }
                for (&column, &value) in columns.1.iter().zip(values.1) {
                    target[column as usize] += scale * value.wide();
                }
            }
        }
        Ok(())
    })
}

/// For each entry in `features`, sorted by feature: its place, its row's end, and its row.
fn tails_by_feature<T: Real>(
    x: Csr<T>,
    features: Range<usize>,
    counts: &[usize],
) -> Result<Vec<[u32; 3]>> {
    let (mut total, offsets) = (0, x.parts().0);
    let starts = counts[features.clone()].iter().map(|count| {
        total += count;
        total - count
    });
    let mut next: Vec<usize> = starts.collect();
    let mut tails = zeros("a batch of rows", total)?;
    for row in 0..x.n_rows() {
        let (columns, start) = (x.row(row).0, offsets[row] - offsets[0]);
        let place_of = |feature| columns.partition_point(|&column| (column as usize) < feature);
        for place in place_of(features.start)..place_of(features.end) {
            let slot = &mut next[columns[place] as usize - features.start];
            tails[*slot] = [start + place, start + columns.len(), row].map(|number| number as u32);
            *slot += 1;
        }
    }
    Ok(tails)
}
