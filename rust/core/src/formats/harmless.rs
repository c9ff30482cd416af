//! Users' text as it is written out, so that it never becomes a formula or a terminal command.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{is_space, pattern};

/// Control characters, and the marks that reverse the direction of what follows.
static CONTROLS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"));
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?$"));

fn respelt(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    CONTROLS.replace_all(text, |found: &Captures| found[0].chars().map(&spell).collect::<String>())
}

/// With its control characters spelt out as Python would, but for any line feeds that it keeps.
pub fn visible(text: &str, keeps_lines: bool) -> Cow<'_, str> {
    respelt(text, |mark| match mark {
        '\n' if keeps_lines => mark.into(),
        '\t' | '\n' | '\r' => mark.escape_default().collect(),
        ..='\u{ff}' => format!("\\x{:02x}", u32::from(mark)),
        _ => format!("\\u{:04x}", u32::from(mark)),
    })
}

/// JSON on one line, with the control characters that JSON allows escaped too.
pub fn json(text: &str) -> Cow<'_, str> {
    respelt(text, |mark| format!("\\u{:04x}", u32::from(mark)))
}

/// As [`visible`], after an apostrophe if a spreadsheet would take it for a formula.
pub fn cell(text: &str, keeps_lines: bool) -> String {
    let opens_formula =
        text.trim_start_matches(is_space).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_signs = || text.chars().all(|mark| "+-/|".contains(mark));
    let is_numbers = || text.split('|').all(|piece| NUMBER.is_match(piece));
    let guard = if opens_formula && !is_signs() && !is_numbers() { "'" } else { "" };
    guard.to_owned() + &visible(text, keeps_lines)
}
