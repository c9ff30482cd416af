//! Places in a sheet, as in `B2:D9`. Rows and columns count from 1.

use std::fmt;

use super::markup::Element;
use crate::{Error, Result};

pub const LAST_COLUMN: usize = 1 << 14;
const LAST_ROW: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Range {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Range {
    /// What an element refers to: one cell, a block, or whole columns or rows.
    pub fn of(element: &Element) -> Result<Self> {
        let name = element.required("ref")?.replace('$', "");
        let (first, last) = name.split_once(':').unwrap_or((&name, &name));
        let (left, top) = corner(first, (1, 1))?;
        let (right, bottom) = corner(last, (LAST_COLUMN, LAST_ROW))?;
        Ok(Self { left, top, right, bottom })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}:{}{}", letters(self.left), self.top, letters(self.right), self.bottom)
    }
}

/// A cell's column and row. Either may be left out, and is then that of `otherwise`.
fn corner(name: &str, otherwise: (usize, usize)) -> Result<(usize, usize)> {
    let (column, row) = name.split_at(name.trim_end_matches(char::is_numeric).len());
    Ok((
        if column.is_empty() { otherwise.0 } else { column_called(column)? },
        if row.is_empty() { otherwise.1 } else { row.parse().map_err(|_| no_place(name))? },
    ))
}

pub fn letters(column: usize) -> String {
    let Some(before) = column.checked_sub(1) else { return String::new() };
    format!("{}{}", letters(before / 26), char::from(b'A' + (before % 26) as u8))
}

pub fn column_called(name: &str) -> Result<usize> {
    if name.len() > 3 || !name.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return Err(no_place(name));
    }
    let values = name.bytes().map(|letter| usize::from(letter.to_ascii_uppercase() - b'A') + 1);
    Ok(values.fold(0, |column, value| 26 * column + value))
}

pub fn no_place(name: &str) -> Error {
    Error::Format(format!("the sheet has no row or column {name:?}"))
}
