//! GAME (Syed and Taskar, 2010): logistic regression against an adversary who picks the labels.

mod adversary;
mod joint;
mod lanes;
mod newton;
mod nystrom;
mod regularizer;
mod schedule;
mod solver;
mod step;
mod table;
mod weights;
mod width;
mod worst_case;

pub use nystrom::{FeatureMap, kernel_scores, nystrom};
pub use regularizer::Regularizer;
pub use schedule::Stopping;
pub use solver::{Settings, Solution, solve};
pub use worst_case::{WorstCase, worst_case};
