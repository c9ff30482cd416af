//! Which labels are wrong, judged by logits from models that did not know them.

use ndarray::ArrayView2;

use crate::Result;
use crate::error::check_size;

/// Whoever asks for wrong labels suspects at least a few.
const LEAST_SUSPECTED: f64 = 0.02;
const MOST_SUSPECTED: f64 = 0.6;
const SHARES_TRIED: i32 = 30;
/// A good model makes at most this share of the errors of one that always gives the commonest class.
const GOOD: f64 = 0.4;
/// So many more disputes are counted as the model's own errors, since a handful prove little.
const DOUBT: f64 = 3.0;

/// What the logits say of one row's label.
struct Verdict {
    best: usize,
    /// Whether the best class is no candidate.
    disputed: bool,
    /// The chance of the best class, and that of the candidates.
    sureness: f64,
    inside: f64,
    /// The candidates, over the classes that a wrong label may be.
    reach: f64,
    /// By how much the best class leads the best candidate.
    lead: f64,
}

impl Verdict {
    /// Bayes' rule, if that share of the labels are any other class with equal chances.
    fn wrong_chance(&self, suspected: f64) -> f64 {
        let wrong = suspected * (1.0 - self.inside) * self.reach;
        wrong / (wrong + (1.0 - suspected) * self.inside)
    }
}

fn verdicts(logits: ArrayView2<f64>, candidates: ArrayView2<bool>) -> Result<Vec<Verdict>> {
    check_size("the candidates' rows", candidates.nrows(), logits.nrows())?;
    check_size("the candidates' classes", candidates.ncols(), logits.ncols().max(2))?;
    check_size("the classes", logits.ncols(), candidates.ncols())?;
    let each = logits.rows().into_iter().zip(candidates.rows()).map(|(logits, candidates)| {
        let best = (0..logits.len()).fold(0, |b, at| if logits[at] > logits[b] { at } else { b });
        let own = || logits.iter().zip(candidates).filter(|pair| *pair.1).map(|pair| *pair.0);
        let odds = |logit: f64| (logit - logits[best]).exp();
        let total: f64 = logits.iter().copied().map(odds).sum();
        Verdict {
            best,
            disputed: !candidates[best],
            sureness: total.recip(),
            inside: own().map(odds).sum::<f64>() / total,
            reach: own().count() as f64 / (logits.len() - 1) as f64,
            lead: logits[best] - own().fold(f64::NEG_INFINITY, f64::max),
        }
    });
    Ok(each.collect())
}

/// The share of wrong labels to assume, given the share of labels that look random, `noise`.
///
/// Labels that err in one direction look like overlap, and not like noise. But a good model's own
/// errors are among the rows of which it is least sure, while wrong labels are among all alike.
pub fn suspected_share(
    logits: ArrayView2<f64>,
    candidates: ArrayView2<bool>,
    noise: f64,
) -> Result<f64> {
    let (all, least) = (verdicts(logits, candidates)?, noise.max(LEAST_SUSPECTED));
    let disputed: Vec<&Verdict> = all.iter().filter(|row| row.disputed).collect();
    let sizes = candidates.columns().into_iter().map(|own| own.iter().filter(|&&is| is).count());
    let blind_errors = all.len() - sizes.max().unwrap_or(0);
    if disputed.is_empty() || disputed.len() as f64 > GOOD * blind_errors as f64 {
        return Ok(least);
    }
    let mut sureness: Vec<f64> = all.iter().map(|row| row.sureness).collect();
    sureness.sort_unstable_by(f64::total_cmp);
    let median = sureness[(all.len() - 1) / 2].midpoint(sureness[all.len() / 2]);
    let n_sure = disputed.iter().filter(|row| row.sureness > median).count();
    let wrong = 2.0 * n_sure as f64 / (disputed.len() as f64 + DOUBT);
    let explains = |&share: &f64| {
        let chances = disputed.iter().map(|row| row.wrong_chance(share));
        chances.sum::<f64>() >= wrong * disputed.len() as f64
    };
    let step = (MOST_SUSPECTED / least).powf(f64::from(SHARES_TRIED - 1).recip());
    let mut shares = (0..SHARES_TRIED - 1).map(|at| least * step.powi(at));
    Ok(shares.find(explains).unwrap_or(MOST_SUSPECTED))
}

/// (row, better class, chance that the label is wrong) where the best class is no candidate, the
/// most doubtful first.
pub fn wrong_labels(
    logits: ArrayView2<f64>,
    candidates: ArrayView2<bool>,
    suspected: f64,
    limit: usize,
) -> Result<Vec<(usize, usize, f64)>> {
    let all = verdicts(logits, candidates)?;
    let disputed = (0..all.len()).filter(|&row| all[row].disputed);
    let mut found: Vec<_> =
        disputed.map(|row| (row, all[row].best, all[row].wrong_chance(suspected))).collect();
    found.sort_by(|a, b| b.2.total_cmp(&a.2).then(all[b.0].lead.total_cmp(&all[a.0].lead)));
    found.truncate(limit);
    Ok(found)
}
