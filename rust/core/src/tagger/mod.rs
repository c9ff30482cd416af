//! The kernels that the self-tuning tagger adds to the ridge solvers.

mod arrow;
pub mod calibrator;
pub mod cooccurrence;
pub mod enrichment;
pub mod held_out;
pub mod link;
mod logistic;
pub mod pairs;
pub mod tail;
