//! What a reader that streams a sheet's cells must know beforehand.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::range::column_called;

static FOUND: LazyLock<Regex> = LazyLock::new(|| {
    let merged = r#"mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})""#;
    Regex::new(&format!("(?-u)[<:]f[ >]|{merged}")).expect("the pattern is written here")
});
/// Longer than anything that is looked for.
const OVERLAP: usize = 64;

/// The last row and column of each merged cell, by its first row and column. Columns count from 0.
pub type Merged = BTreeMap<usize, BTreeMap<usize, (usize, usize)>>;

#[derive(Default)]
pub struct Survey {
    pub merged: Merged,
    pub has_formulas: bool,
    tail: Vec<u8>,
}

impl Survey {
    /// Takes the next piece of the sheet's XML.
    pub fn push(&mut self, piece: &[u8]) {
        let text = [&self.tail, piece].concat();
        for found in FOUND.captures_iter(&text) {
            let part = |at| str::from_utf8(found.get(at)?.as_bytes()).ok();
            let corner =
                |at| Some((part(at + 1)?.parse().ok()?, column_called(part(at)?).ok()? - 1));
            match corner(1).zip(corner(3)) {
                Some(((row, column), last)) => {
                    self.merged.entry(row).or_default().insert(column, last);
                }
                None => self.has_formulas = true,
            }
        }
        self.tail = text[text.len().saturating_sub(OVERLAP)..].into();
    }
}
