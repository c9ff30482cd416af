//! Finds where the records of JSON Lines, or of a JSON list, start and end.
//!
//! The caller decodes each record, and so reports what is wrong within one. A record that is plainly
//! broken is therefore ended at once, rather than left to swallow the rest of the file.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Limit, at_line, count, is_space, pattern};
use crate::Result;

/// A pair of surrogates, one alone, or an escaped backslash, which a `u` may follow.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\\\")
});

pub struct RecordScanner {
    longest: Limit,
    deepest: Limit,
    /// Whether the file's list is open. `None` until its first mark is seen.
    in_list: Option<bool>,
    line: usize,
    /// The start of a record that has not ended yet, which is on `line`.
    held: String,
    depth: usize,
    /// The last byte of the record that is not white space.
    last: u8,
}

impl RecordScanner {
    pub fn new(longest: Limit, deepest: Limit) -> Self {
        Self { longest, deepest, in_list: None, line: 1, held: String::new(), depth: 0, last: b',' }
    }

    pub fn in_list(&self) -> bool {
        self.in_list == Some(true)
    }

    /// The records that a block of whole lines completes, each after its first line's number.
    /// `None` ends the file, and gives what there is of a record that was cut off.
    pub fn push(&mut self, block: Option<&str>) -> Result<Vec<(usize, String)>> {
        let Some(mut rest) = block else {
            return Ok(Vec::from_iter((!self.held.is_empty()).then(|| self.take_record())));
        };
        let mut records = Vec::new();
        loop {
            if self.held.is_empty() {
                rest = self.next_record(rest);
            }
            if rest.is_empty() {
                return Ok(records);
            }
            let end = self.end_of_record(rest)?;
            let (within, after) = rest.split_at(end.unwrap_or(rest.len()));
            self.held.push_str(within);
            at_line(self.line, self.longest.check_length(&self.held, "the record's length is"))?;
            records.extend(end.map(|_| self.take_record()));
            rest = after;
        }
    }

    /// Passes over commas, comments and the brackets of the file's list.
    fn next_record<'a>(&mut self, mut text: &'a str) -> &'a str {
        loop {
            let rest = text.trim_start_matches(|mark| is_space(mark) || mark == ',');
            self.line += count(&text[..text.len() - rest.len()], b'\n');
            text = match (rest.bytes().next(), self.in_list) {
                (None, _) => return rest,
                _ if rest.starts_with('#') || rest.starts_with("//") => {
                    rest.trim_start_matches(|mark| mark != '\n')
                }
                (Some(b'['), None) | (Some(b']'), Some(true)) => {
                    self.in_list = Some(self.in_list.is_none());
                    &rest[1..]
                }
                _ => {
                    self.in_list.get_or_insert(false);
                    return rest;
                }
            };
        }
    }

    fn end_of_record(&mut self, text: &str) -> Result<Option<usize>> {
        if self.depth == 0 && !text.starts_with(['{', '[', '"']) {
            let marks = text.match_indices([',', ']', '\n']).map(|(at, _)| at);
            return Ok(Some(marks.into_iter().find(|&at| at > 0).unwrap_or(text.len())));
        }
        let end_of_line = |at: usize| text[at..].find('\n').map_or(text.len(), |n| at + n + 1);
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            match byte {
                b'"' => match closing_quote(text.as_bytes(), at) {
                    Some(closing) => at = closing,
                    None => return Ok(Some(end_of_line(at))),
                },
                b'{' | b'[' if self.depth > 0 && !b",:[".contains(&self.last) => {
                    return Ok(Some(end_of_line(at)));
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at_line(self.line, self.deepest.check(self.depth, "its nesting is"))?;
            at += 1;
            if self.depth == 0 {
                return Ok(Some(at));
            }
            if !byte.is_ascii_whitespace() {
                self.last = byte;
            }
        }
        Ok(None)
    }

    fn take_record(&mut self) -> (usize, String) {
        let (line, record) = (self.line, std::mem::take(&mut self.held));
        self.line += count(&record, b'\n');
        self.depth = 0;
        if !(record.contains("\\ud") || record.contains("\\uD")) {
            return (line, record);
        }
        // Half of an emoji, left by a program that cut the text short, is not valid Unicode.
        let mended = |found: &Captures| found.get(1).map_or(&found[0], |_| "\\ufffd").to_owned();
        (line, ESCAPES.replace_all(&record, mended).into())
    }
}

/// `None` if the string does not end on its line.
fn closing_quote(text: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', text.get(at..)?)?;
        match text[at] {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}
