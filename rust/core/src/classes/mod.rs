//! The loops of `Classifier`'s heads and of its report.

mod discriminant;
mod doubt;
mod mixture;
mod posterior;
mod randomness;
mod word_counts;

pub use discriminant::{Covariance, Discriminant, discriminant};
pub use doubt::{suspected_share, wrong_labels};
pub use mixture::Mixture;
pub use posterior::{mean_lead, posterior};
pub use randomness::clustering_score;
pub use word_counts::WordCounts;
