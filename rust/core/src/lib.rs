//! The numerics and file parsers behind scantly. Nothing here knows of Python.

pub mod calibration;
pub mod classes;
pub mod context;
pub mod error;
pub mod formats;
pub mod game;
pub mod kernel;
pub mod levels;
pub mod linalg;
pub mod matrix;
pub mod moments;
pub mod neighbors;
pub mod outliers;
pub mod product;
pub mod rank;
pub mod ridge;
pub mod rmcv;
pub mod scaling;
mod scatter;
pub mod screening;
mod series;
pub mod simd;
pub mod sparse;
mod symmetric;
pub mod tagger;
pub mod text;
pub mod tree;

pub use context::Context;
pub use error::{Error, Result};
pub use matrix::{Matrix, Real};
pub use sparse::{Csr, CsrBuf};
