//! The kernels that the self-tuning tagger adds to the ridge solvers.

mod arrow;
pub mod calibrator;
pub mod cooccurrence;
pub mod enrichment;
pub mod finder;
pub mod held_out;
mod link;
mod logistic;
mod pairs;
pub mod scored;
mod tail;
