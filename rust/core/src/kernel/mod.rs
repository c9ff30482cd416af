//! Distances over several blocks of features at once, and the heavy parts of kernel ridge.

mod distances;
mod leave_out;
mod similarity;
mod spread;
mod tiled;

pub use distances::{Anchors, Block, Frame, Measure, Piece, Sums};
pub use leave_out::{Sets, solve_within};
pub use similarity::Kernel;
pub(crate) use similarity::n_rows_of;
pub use spread::Spread;
pub use tiled::{Form, add_product, inverse_root};
