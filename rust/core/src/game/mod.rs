//! GAME (Syed and Taskar, 2010): logistic regression against an adversary who picks the labels.

mod adversary;
mod best;
mod cells;
mod distances;
mod joint;
mod lanes;
mod neighbors;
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

pub use best::NOBODY;
pub use cells::Cells;
pub use neighbors::{nearest_neighbors, neighbor_distances};
pub use nystrom::{FeatureMap, kernel_scores, nystrom};
pub use regularizer::Regularizer;
pub use schedule::Stopping;
pub use solver::{Settings, Solution, solve};
pub use worst_case::{WorstCase, worst_case};
