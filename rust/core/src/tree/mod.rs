//! The tag tree: a root model picks groups of related tags, and each group's model ranks its own.

pub mod beam;
pub mod chunk;
pub mod cluster;
