//! Finds where the records of JSON Lines, or of a JSON list, start and end, and adds keys to them.
//!
//! The caller decodes each record, and so reports what is wrong within one. A record that is plainly
//! broken is therefore ended at once, rather than left to swallow the rest of the file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Limit, at_line, count, is_space, lists, pattern};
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
            let marks = text.match_indices([',', ']', '}', '\n']).map(|(at, _)| at);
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

/// The value that `text` starts with.
fn first_value(text: &str) -> &str {
    let none = || Limit { most: usize::MAX, above: String::new() };
    let end = RecordScanner::new(none(), none()).end_of_record(text).ok().flatten();
    text[..end.unwrap_or(text.len())].trim_end()
}

/// Where the records of a whole file stand, in its text as it is written.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(|mark| is_space(mark) || ",[]\x1a\u{feff}".contains(mark));
        if rest.is_empty() {
            return spans;
        } else if ["//", "#", "```"].iter().any(|remark| rest.starts_with(remark)) {
            rest = rest.trim_start_matches(|mark| mark != '\n');
        } else {
            let (start, length) = (text.len() - rest.len(), first_value(rest).len());
            spans.push(start..start + length);
            rest = &rest[length..];
        }
    }
}

struct Member {
    key: String,
    start: usize,
    value: Range<usize>,
}

fn members(object: &str) -> Vec<Member> {
    let (mut members, mut rest) = (Vec::new(), object.strip_prefix('{').unwrap_or(""));
    loop {
        rest = rest.trim_start_matches(|mark| is_space(mark) || mark == ',');
        let Some((key, after)) = lists::quoted(rest) else { return members };
        let start = object.len() - rest.len();
        rest = after.trim_start_matches(|mark| is_space(mark) || mark == ':');
        let (at, length) = (object.len() - rest.len(), first_value(rest).len());
        members.push(Member { key, start, value: at..at + length });
        rest = &rest[length..];
    }
}

/// The file with the members of one of the `new` objects in each record. A bare string becomes an
/// object's "text".
pub fn with_members(text: &str, new: &[String]) -> String {
    let (mut copy, mut done) = (String::with_capacity(2 * text.len()), 0);
    for (span, new) in spans(text).into_iter().zip(new) {
        copy.push_str(&text[done..span.start]);
        done = span.end;
        copy.push_str(&match &text[span] {
            record if record.starts_with('{') => merged(record, new),
            bare => merged(&format!("{{\"text\": {bare}}}"), new),
        });
    }
    copy + &text[done..]
}

/// A key that the record has keeps its place, and the others go before the closing brace.
fn merged(record: &str, new: &str) -> String {
    let (mut copy, mut waiting) = (record.to_owned(), members(new));
    for old in members(record).into_iter().rev() {
        if let Some(at) = waiting.iter().position(|member| member.key == old.key) {
            copy.replace_range(old.value, &new[waiting.remove(at).value]);
        }
    }
    let end = copy.strip_suffix('}').unwrap_or(&copy).trim_end().len();
    let added: Vec<&str> = waiting.iter().map(|each| &new[each.start..each.value.end]).collect();
    let comma = if added.is_empty() || end == 1 { "" } else { ", " };
    copy.insert_str(end, &format!("{comma}{}", added.join(", ")));
    copy
}
