//! The heavy parts of kernel ridge regression, over several blocks of features at once.

mod leave_out;
mod similarity;
mod tiled;

pub use leave_out::{Sets, solve_within};
pub use similarity::{Kernel, Measure, Part};
pub use tiled::{Form, add_product, inverse_root};
