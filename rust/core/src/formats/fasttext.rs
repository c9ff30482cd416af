//! fastText's lines, in which a tag is any word that starts with `__label__`.

use std::sync::LazyLock;

use regex::Regex;

use super::{at_line, is_in_word, is_space, pattern};
use crate::Result;

/// A comma or semicolon may stand between tags that have no space between them.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern("(?i-u)[,;]?(?:__label__|$)"));
const MARK: &str = "__label__";

#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    pub lines: Vec<usize>,
    pub texts: Vec<String>,
    pub tags: Vec<Vec<String>>,
}

/// Empty lines are no rows.
pub fn read(block: &str, first_line: usize) -> Result<Rows> {
    let mut rows = Rows::default();
    for (number, line) in (first_line..).zip(block.split('\n')) {
        let (mut words, mut tags) = (Vec::new(), String::new());
        for word in line.split(is_space) {
            let (text, tag) = word.split_at(start_of_tag(word).unwrap_or(word.len()));
            if tag.trim_end_matches([',', ';']).to_ascii_lowercase().ends_with(MARK) {
                return at_line(number, Err(format!("{MARK} has no tag joined to it")));
            }
            words.extend((!text.is_empty()).then_some(text));
            tags.push_str(tag);
        }
        if !(words.is_empty() && tags.is_empty()) {
            rows.lines.push(number);
            rows.texts.push(words.join(" "));
            rows.tags.push(PREFIX.split(&tags).filter(|t| !t.is_empty()).map(Into::into).collect());
        }
    }
    Ok(rows)
}

/// Punctuation may come before a tag, but not a letter.
fn start_of_tag(word: &str) -> Option<usize> {
    memchr::memchr_iter(b'_', word.as_bytes()).find(|&at| {
        let is_mark = |start: &str| start.eq_ignore_ascii_case(MARK);
        word.get(at..at + MARK.len()).is_some_and(is_mark) && !word[..at].ends_with(is_in_word)
    })
}
