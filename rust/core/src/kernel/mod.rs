//! Distances over several blocks of features at once, and the heavy parts of kernel ridge.

mod distances;
mod held_out;
mod leave_out;
mod ridge;
mod similarity;
mod spread;
mod tiled;

pub use distances::{Anchors, Block, Frame, Measure, Piece, Sums};
pub use held_out::held_out;
pub use ridge::{Ridge, RidgeFit};
pub use similarity::Kernel;
pub(crate) use similarity::n_rows_of;
pub use spread::Spread;
pub use tiled::{Form, add_product, definite_root, product, solve_with_root};
