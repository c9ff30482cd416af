//! Tests whether the labelled rows look like a random sample of a graph.

use crate::error::check_size;
use crate::{Context, Csr, Result};

/// Each row has a bit for each permutation, so that one word tests 64 of them against a link.
const WORDS: usize = 4;

/// By how many standard deviations the links between labelled rows exceed chance, which is a random
/// choice of as many rows in each stratum.
pub fn clustering_score(
    graph: Csr<f64>,
    labelled: &[bool],
    strata: &[i64],
    seed: u64,
    context: &Context,
) -> Result<f64> {
    for size in [graph.n_cols(), labelled.len(), strata.len()] {
        check_size("the graph", graph.n_rows(), size)?;
    }
    let (mut rows, mut random) = (Vec::from_iter(0..strata.len()), fastrand::Rng::with_seed(seed));
    rows.sort_by_key(|&row| strata[row]);
    let mut marks = vec![[0_u64; WORDS]; rows.len()];
    for stratum in rows.chunk_by_mut(|&a, &b| strata[a] == strata[b]) {
        let n_labelled = stratum.iter().filter(|&&row| labelled[row]).count();
        for permutation in 0..64 * WORDS {
            context.check()?;
            for at in 0..n_labelled {
                stratum.swap(at, random.usize(at..stratum.len()));
                marks[stratum[at]][permutation / 64] |= 1 << (permutation % 64);
            }
        }
    }
    let (mut observed, mut counts) = (0.0, [[0.0; 64]; WORDS]);
    for row in 0..graph.n_rows() {
        context.check()?;
        for (other, _) in graph.entries(row).filter(|&(other, _)| other > row) {
            observed += f64::from(labelled[row] && labelled[other]);
            for (word, counts) in counts.iter_mut().enumerate() {
                let both = crate::simd::Bits(marks[row][word] & marks[other][word]);
                both.for_each(|bit| counts[bit] += 1.0);
            }
        }
    }
    let counts: &[f64] = counts.as_flattened();
    let mean = counts.iter().sum::<f64>() / counts.len() as f64;
    let variance = counts.iter().map(|n| (n - mean).powi(2)).sum::<f64>() / counts.len() as f64;
    Ok((observed - mean) / variance.sqrt().max(1.0))
}
