//! BERT and XLM-RoBERTa encoders, read from safetensors and run in float32 or int8.
//!
//! Texts lie end to end, so no work goes to padding. Every step but attention treats each token on
//! its own, and attention each text, so a text's states do not depend on what it is packed with.

mod activation;
mod attention;
mod language;
mod linear;
mod model;
mod norm;
mod weights;

pub use activation::Activation;
pub use language::foreign_language;
pub use model::{Config, Model, Precision};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("model.safetensors cannot be read: {0}")]
    Unreadable(String),
    #[error("model.safetensors does not match config.json: {0}")]
    Mismatched(String),
    #[error("{0}")]
    Invalid(String),
    #[error("could not start a thread: {0}")]
    Thread(#[from] rayon::ThreadPoolBuildError),
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;
