//! The rising link, the same for every tag, that bends logits to fit the rates that were seen.

use super::logistic::{Pairs, Prior};
use crate::calibration::KNOTS;
use crate::{Context, Result};

/// Its value at 0, then its slope between each two [`KNOTS`].
pub type Link = [f64; KNOTS.len()];

const LEAST_SLOPE: f64 = 0.001;
/// How firmly the link is held to that of its ceiling.
const PENALTY: f64 = 10.0;
/// Pairs with one label and logits this close count as one, which leaves a few thousand.
const STEP: f64 = 0.02;

/// What each part of a link multiplies.
fn terms(logit: f64) -> Link {
    std::array::from_fn(|at| {
        let Some(before) = at.checked_sub(1) else { return 1.0 };
        let (low, high) = (KNOTS[before].into(), KNOTS[at].into());
        logit.clamp(low, high) - 0.0_f64.clamp(low, high)
    })
}

pub fn chance(link: &Link, logit: f32) -> f32 {
    let linked: f64 = terms(logit.into()).iter().zip(link).map(|(term, part)| term * part).sum();
    (1.0 + (-linked as f32).exp()).recip()
}

/// The link that gives ceiling · σ(logit) at the knots.
pub fn for_ceiling(ceiling: f64) -> Link {
    let height = |logit: f64| ceiling.ln() - (1.0 - ceiling + (-logit).exp()).ln();
    std::array::from_fn(|at| {
        let Some(before) = at.checked_sub(1) else { return height(0.0) };
        let (low, high) = (KNOTS[before].into(), KNOTS[at].into());
        ((height(high) - height(low)) / (high - low)).max(LEAST_SLOPE)
    })
}

/// A stretch that would fall is held flat, and the others are fitted again.
pub fn fit(logits: &[f32], labels: &[bool], weights: &[f32], ceiling: f64) -> Result<Link> {
    let (lowest, highest) = (KNOTS[0], KNOTS[KNOTS.len() - 1]);
    let step_of = |logit: f32| {
        ((logit.clamp(lowest, highest) - lowest) / STEP as f32).round_ties_even() as usize
    };
    let mut totals = vec![0.0; 2 * step_of(highest) + 2];
    for ((&logit, &label), &weight) in logits.iter().zip(labels).zip(weights) {
        totals[2 * step_of(logit) + usize::from(label)] += f64::from(weight);
    }
    let cells: Vec<usize> = (0..totals.len()).filter(|&cell| totals[cell] != 0.0).collect();
    let labels: Vec<bool> = cells.iter().map(|cell| cell % 2 == 1).collect();
    let weights: Vec<f32> = cells.iter().map(|&cell| totals[cell] as f32).collect();
    let of_cells: Vec<Link> =
        cells.iter().map(|cell| terms((cell / 2) as f64 * STEP + f64::from(lowest))).collect();
    let columns: [Vec<f32>; KNOTS.len()] =
        std::array::from_fn(|at| of_cells.iter().map(|terms| terms[at] as f32).collect());

    let (usual, context) = (for_ceiling(ceiling), &Context::unwatched());
    let (mut link, mut free) = (usual, Vec::from_iter(0..KNOTS.len()));
    loop {
        let terms: Vec<&[f32]> = free.iter().map(|&at| columns[at].as_slice()).collect();
        let prior = Prior {
            shared_start: &Vec::from_iter(free.iter().map(|&at| usual[at])),
            shared_penalties: &vec![PENALTY; free.len()],
            penalties: &vec![f64::INFINITY; free.len()],
        };
        let pairs = Pairs::new(&terms, &vec![0; cells.len()], &labels, &weights, 1, context)?;
        let fitted = pairs.fit(&prior, &[1.0], None, context)?.weights;
        let mut rising = Vec::new();
        for (&at, &value) in free.iter().zip(&fitted) {
            let falls = at > 0 && value < LEAST_SLOPE;
            link[at] = if falls { LEAST_SLOPE } else { value };
            rising.extend((!falls).then_some(at));
        }
        if rising.len() == free.len() {
            return Ok(link);
        }
        free = rising;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_of_a_ceiling_meets_it_at_the_knots() {
        for knot in [-5.0_f32, -1.5, 0.0, 2.0] {
            let wanted = 0.6 / (1.0 + (-knot).exp());
            assert!((chance(&for_ceiling(0.6), knot) - wanted).abs() < 1e-6);
        }
    }

    #[test]
    fn a_bent_curve_is_recovered() {
        let bent = |logit: f32| 1.0 / (1.0 + (0.5 - logit.min(0.3 * logit)).exp());
        let grid = Vec::from_iter((-60..80).map(|step| step as f32 / 10.0));
        let logits = Vec::from_iter(grid.iter().flat_map(|&logit| [logit; 2]));
        let weights = grid.iter().flat_map(|&at| [1e3 * (1.0 - bent(at)), 1e3 * bent(at)]);
        let labels = [false, true].repeat(grid.len());
        let link = fit(&logits, &labels, &Vec::from_iter(weights), 1.0).unwrap();
        assert!(grid.iter().all(|&logit| (chance(&link, logit) - bent(logit)).abs() < 0.01));
    }

    #[test]
    fn a_link_rises_though_the_rates_fall() {
        let link = fit(&[-1.0, 1.0], &[true, false], &[1e3, 1e3], 1.0).unwrap();
        assert!(link[1..].iter().all(|&slope| slope >= LEAST_SLOPE));
        assert!(chance(&link, 1.0) - chance(&link, -1.0) < 0.01);
    }
}
