//! RMCV (Li, Yang, Xu and Zhang 2016): tagging with marginalised corrupted features and labels.
//!
//! The noise on the features becomes the penalty of a [`crate::ridge`] problem, and the noise on
//! the tags a linear map of that problem's solution.

pub mod enrich;
pub mod noise;
