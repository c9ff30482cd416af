//! The core's parsers, compiled on their own: instrumenting its linear algebra takes minutes.

#[path = "../../core/src/error.rs"]
pub mod error;
#[path = "../../core/src/formats/mod.rs"]
pub mod formats;

pub use error::{Error, Result};

/// Stands in for the core's matrix builder, and asserts what that one takes on trust.
#[derive(Debug, PartialEq)]
pub struct CsrBuf<T> {
    pub n_cols: usize,
    pub offsets: Vec<usize>,
    pub entries: Vec<(usize, T)>,
}

impl<T> CsrBuf<T> {
    pub fn new(n_cols: usize) -> Self {
        Self { n_cols, offsets: vec![0], entries: Vec::new() }
    }

    pub fn push(&mut self, column: usize, value: T) {
        let row = &self.entries[self.offsets[self.n_rows()]..];
        assert!(row.last().is_none_or(|last| last.0 < column), "columns must rise");
        self.entries.push((column, value));
    }

    pub fn end_row(&mut self) {
        self.offsets.push(self.entries.len());
    }

    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn assert_in_range(&self) {
        assert!(self.entries.iter().all(|entry| entry.0 < self.n_cols));
        assert!(i32::try_from(self.n_cols).is_ok());
    }
}
