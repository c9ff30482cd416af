//! The kernels that the self-tuning tagger adds to RMCV's solvers.

mod arrow;
pub mod calibration;
pub mod companions;
pub mod held_out;
pub mod logistic;
mod series;
