//! Each row's nearest rows, exactly or nearly, by the distances of [`crate::kernel`].
//!
//! Ties go to the lower index, so no result depends on the order in which threads finish.

mod best;
mod cells;
mod centres;
mod euclidean;
mod pairs;

pub use best::{Lists, NOBODY};
pub use cells::{Effort, approximate};
pub use euclidean::{nearest_neighbors, neighbor_distances};
pub use pairs::{nearest_anchors, nearest_others};

use crate::{Error, Result};

fn check_k(k: usize, n_candidates: usize) -> Result<()> {
    let requirement = "at least 1 and at most the number of other rows";
    let wrong = Error::Value { what: "n_neighbors", value: k as f64, requirement };
    if k == 0 || k > n_candidates { Err(wrong) } else { Ok(()) }
}
