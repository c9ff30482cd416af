//! Naive Bayes: a term adds ln(1 + count / usual) to a class, where `usual` is the class's share of
//! some extra rows that have the term.

use ndarray::Array2;

use crate::error::check_size;
use crate::matrix::{zero_matrix, zeros};
use crate::{Context, Csr, Error, Result};

pub struct WordCounts<'a> {
    /// Terms × classes.
    pub counts: Csr<'a, f32>,
    /// Each example's class, and how much it counted.
    pub believed: &'a [i64],
    pub masses: &'a [f32],
    /// A term has so many extra rows, and this share of its own more.
    pub extra_rows: f64,
    pub extra_share: f64,
}

impl WordCounts<'_> {
    /// `itself` has the example that each row is, or −1. Its own words are then not counted, or they
    /// would hold it to whichever class it began in.
    pub fn scores(&self, x: Csr<f32>, itself: &[i64], context: &Context) -> Result<Array2<f64>> {
        let Self { counts, believed, masses, .. } = *self;
        check_size("a row of X", x.n_cols(), counts.n_rows())?;
        check_size("the rows", itself.len(), x.n_rows())?;
        check_size("the examples", masses.len(), believed.len())?;
        let known = believed.iter().all(|&class| (class as usize) < counts.n_cols());
        if !known || itself.iter().any(|&example| example >= believed.len() as i64) {
            return Err(Error::Structure("an example is out of range".into()));
        }
        let mut shares = vec![1.0; counts.n_cols()];
        believed.iter().zip(masses).for_each(|(&class, &m)| shares[class as usize] += f64::from(m));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);

        let (offsets, _, stored) = counts.parts();
        let mut extras: Vec<f64> = zeros("the counts of words", counts.n_rows())?;
        let mut gains: Vec<f64> = zeros("the counts of words", stored.len())?;
        let mut scores = zero_matrix("the scores", x.n_rows(), counts.n_cols())?;
        for (row, mut scores) in scores.rows_mut().into_iter().enumerate() {
            context.check()?;
            for (term, value) in x.entries(row) {
                let (classes, found) = counts.row(term);
                let (gains, value) = (&mut gains[offsets[term]..], f64::from(value));
                // Only the terms that occur are worked out, so that one row costs little.
                if extras[term] == 0.0 {
                    let sum: f64 = found.iter().copied().map(f64::from).sum();
                    extras[term] = self.extra_rows + self.extra_share * sum;
                    for (gain, (class, count)) in gains.iter_mut().zip(counts.entries(term)) {
                        *gain = (f64::from(count) / (extras[term] * shares[class])).ln_1p();
                    }
                }
                for (&class, gain) in classes.iter().zip(&*gains) {
                    scores[class as usize] += value * gain;
                }
                let Ok(example) = usize::try_from(itself[row]) else { continue };
                let class = believed[example] as usize;
                if let Ok(at) = classes.binary_search(&(class as u32)) {
                    let others = (f64::from(found[at]) - f64::from(masses[example])).max(0.0);
                    let gain = (others / (extras[term] * shares[class])).ln_1p();
                    scores[class] += value * (gain - gains[at]);
                }
            }
        }
        Ok(scores)
    }
}
