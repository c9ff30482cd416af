//! Weka's attribute-relation file format, with dense or sparse rows.
//!
//! [`Header`] reads the declarations. The caller gives each attribute a [`Role`], and the
//! resulting [`Reader`] turns blocks of data lines into [`Rows`].

mod columns;
mod header;
mod rows;
mod tokens;

pub use columns::Role;
pub use header::{Attribute, Header, Kind};
pub use rows::{Reader, Rows};
