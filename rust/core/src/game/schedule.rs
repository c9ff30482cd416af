//! The order of the rows, and when to stop.

use crate::{Context, Error, Result};

/// Rows between looks at the stop signal.
pub const ROWS_PER_CHECK: usize = 64;
/// A certificate costs about two epochs, so it waits for a promising estimate, or for this long.
const LONGEST_WAIT: usize = 50;

#[derive(Clone, Copy)]
pub struct Stopping {
    /// The certified gap at which to stop.
    pub gap: f64,
    pub max_epochs: usize,
    /// Seeds the order of the rows.
    pub seed: u64,
}

pub struct Schedule {
    pub epochs: usize,
    stopping: Stopping,
    order: Vec<u32>,
    random: fastrand::Rng,
    first_estimate: f64,
    estimate: f64,
    /// The last certified gap over the estimate that came with it.
    correction: f64,
    last_certified: usize,
}

impl Schedule {
    pub fn new(stopping: Stopping, n_rows: usize) -> Self {
        Self {
            epochs: 0,
            stopping,
            order: (0..n_rows as u32).collect(),
            random: fastrand::Rng::with_seed(stopping.seed),
            first_estimate: 0.0,
            estimate: 0.0,
            correction: 1.0,
            last_certified: 0,
        }
    }

    /// The next epoch's order. It is always fresh, because a fixed one stalls.
    pub fn shuffle(&mut self) -> &[u32] {
        self.random.shuffle(&mut self.order);
        &self.order
    }

    /// Counts an epoch that estimated the gap so, and reports the progress.
    pub fn wants_certificate(&mut self, estimate: f64, context: &Context) -> bool {
        self.epochs += 1;
        self.estimate = estimate;
        self.first_estimate = self.first_estimate.max(estimate);
        // The gap falls about geometrically, so its logarithm makes an even progress bar.
        let fallen = (self.first_estimate / estimate).ln();
        context.report(fallen / (self.first_estimate / self.stopping.gap).ln());
        context.report(self.epochs as f64 / self.stopping.max_epochs as f64);
        estimate * self.correction <= self.stopping.gap
            || !estimate.is_finite()
            || self.epochs >= self.stopping.max_epochs.min(self.last_certified + LONGEST_WAIT)
    }

    pub fn is_done(&mut self, gap: f64) -> Result<bool> {
        if !gap.is_finite() {
            let requirement = "finite; scale down the features, C or the weights";
            return Err(Error::Value { what: "the duality gap", value: gap, requirement });
        }
        (self.correction, self.last_certified) = (gap / self.estimate, self.epochs);
        Ok(gap <= self.stopping.gap || self.epochs >= self.stopping.max_epochs)
    }
}
