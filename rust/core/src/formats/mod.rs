//! Parsers of ARFF, LIBSVM and the Extreme Classification format, and of numbers and lists in cells.
//!
//! A file comes in blocks of whole lines, already decoded, so one of any size can be read in
//! pieces. Memory grows with the text alone: no number in a file decides an allocation.

pub mod arff;
pub mod lists;
pub mod numbers;
pub mod svmlight;

use crate::{Error, Result};

/// What is wrong with a line, before its number is known.
type Parsed<T> = std::result::Result<T, String>;

fn at_line<T>(line: usize, parsed: Parsed<T>) -> Result<T> {
    parsed.map_err(|cause| Error::Parse { line, cause })
}

/// A short, printable excerpt for a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A finite number.
#[inline]
fn number(text: &str) -> Option<f64> {
    if let [digit @ b'0'..=b'9'] = text.as_bytes() {
        return Some(f64::from(digit - b'0'));
    }
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// Splits off the leading digits as an index, which saturates rather than wraps.
#[inline]
fn leading_index(text: &str) -> Option<(usize, &str)> {
    let (mut index, mut length) = (0_usize, 0);
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        index = index.saturating_mul(10).saturating_add(usize::from(digit - b'0'));
        length += 1;
    }
    (length > 0).then(|| (index, &text[length..]))
}

/// Sorts a row's entries by index, and returns an index that occurs twice, if any does.
fn sort_entries<T>(entries: &mut [(usize, T)]) -> Option<usize> {
    if entries.is_sorted_by(|a, b| a.0 < b.0) {
        return None;
    }
    entries.sort_by_key(|entry| entry.0);
    entries.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0)
}
