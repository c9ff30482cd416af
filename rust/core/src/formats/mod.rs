//! Parsers of text formats and of what cells hold, and the edits that make a file's copy.
//!
//! A file comes in blocks of whole lines, already decoded, so one of any size can be read in
//! pieces. Memory grows with the text alone: no number in a file decides an allocation.

pub mod arff;
pub mod body;
pub mod cells;
pub mod delimited;
pub mod fasttext;
pub mod harmless;
pub mod html;
pub mod json;
pub mod lines;
pub mod lists;
pub mod numbers;
pub mod parquet;
pub mod svmlight;
pub mod tags;
pub mod workbook;

use regex::Regex;

use crate::{Error, Result};

/// What is wrong with a line, before its number is known.
type Parsed<T> = std::result::Result<T, String>;

fn at_line<T>(line: usize, parsed: Parsed<T>) -> Result<T> {
    parsed.map_err(|cause| Error::Parse { line, cause })
}

/// The most that a file may hold of something.
pub struct Limit {
    pub most: usize,
    /// Ends the sentence about what is above it.
    pub above: String,
}

impl Limit {
    fn check(&self, value: usize, what: &str) -> Parsed<()> {
        if value > self.most { Err(format!("{what} {}", self.above)) } else { Ok(()) }
    }

    fn check_length(&self, text: &str, what: &str) -> Parsed<()> {
        if self.is_exceeded_by(text) { self.check(text.len(), what) } else { Ok(()) }
    }

    fn is_exceeded_by(&self, text: &str) -> bool {
        text.len() > self.most && text.chars().count() > self.most
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is written in this module")
}

fn count(text: &str, byte: u8) -> usize {
    memchr::memchr_iter(byte, text.as_bytes()).count()
}

/// As for Python, the separators of records and units are white space.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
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
