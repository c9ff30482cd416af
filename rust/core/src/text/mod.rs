//! Text to tf-idf. A term is known by its 64-bit key, so a vocabulary is one sorted array and a
//! prediction needs no table built.

pub mod digests;
pub mod patterns;
pub mod phrases;
pub mod placeholders;
pub mod separators;
pub mod terms;
pub mod vocabulary;
pub mod weighting;
