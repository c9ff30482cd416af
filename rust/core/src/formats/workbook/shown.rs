//! A cell as its author saw it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::formats::{harmless, pattern};

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| pattern("(?:_x[0-9A-Fa-f]{4}_)+"));
/// Colours and padding.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\]]*\]|[_*]."));
/// Text, the digits before the point, those after it, and text.
static NUMBER_FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#"((?:"[^"]*"|\\.|[-$€£¥%() ])*)"#;
    pattern(&format!(r#"^{literal}((?:[#0,]|\\?[- /]0|\\\.|"\.")+)(\.[0#]*)?{literal}$"#))
});
const LONGEST_TEXT: usize = (1 << 15) - 1;
/// From here on, not every whole number is a float.
const LARGEST: f64 = (1_u64 << 53) as f64;

/// A stored string, in which `_x0041_` is a character's code.
pub fn text(stored: &str) -> String {
    let decoded = |found: &Captures| {
        let codes = found[0].split(['_', 'x']).filter_map(|hex| u16::from_str_radix(hex, 16).ok());
        String::from_utf16_lossy(&codes.collect::<Vec<_>>())
    };
    ESCAPES.replace_all(stored, decoded).replace("\r\n", "\n")
}

/// The number 7 in the format `000` is what its author knows as 007, and 1.1 in `0.00` is 1.10.
/// `None` for a format that is not one of plain digits.
pub fn number(value: f64, format: &str) -> Option<String> {
    let format = UNSEEN.replace_all(format, "");
    let found =
        NUMBER_FORMAT.captures(format.split(';').next()?).filter(|_| value.abs() < LARGEST)?;
    let part = |at| found.get(at).map_or("", |part| part.as_str()).replace(['"', '\\'], "");
    let [before, whole, fraction, after] = [1, 2, 3, 4].map(part);
    let n_places = fraction.len().saturating_sub(1);
    let shift = if after.contains('%') { 2 } else { 0 };
    let digits = rounded(value.abs(), n_places + shift);
    let (digits, decimals) = digits.split_at(digits.len() - n_places);
    let decimals = decimals.trim_end_matches('0');
    let decimals = decimals.to_owned() + &zeros(fraction.matches('0').count(), decimals);
    let point = if decimals.is_empty() { "" } else { "." };
    let sign = if value < 0.0 { "-" } else { "" };
    let digits = laid_out(digits.trim_start_matches('0'), &whole);
    Some(format!("{sign}{before}{digits}{point}{decimals}{after}").trim().into())
}

/// The zeros that bring `digits` up to a `length`.
fn zeros(length: usize, digits: &str) -> String {
    "0".repeat(length.saturating_sub(digits.len()))
}

/// The digits up to `n_places` after the point, without the point. Halves go up, as they do on paper.
fn rounded(size: f64, n_places: usize) -> String {
    let shortest = size.to_string();
    let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
    let fraction = fraction.to_owned() + &zeros(n_places + 1, fraction);
    let digits = format!("0{whole}{}", &fraction[..n_places]);
    if fraction.as_bytes()[n_places] < b'5' {
        return digits;
    }
    let (kept, raised) = digits.split_at(digits.trim_end_matches('9').len() - 1);
    format!("{kept}{}{}", char::from(raised.as_bytes()[0] + 1), "0".repeat(raised.len() - 1))
}

fn laid_out(digits: &str, mask: &str) -> String {
    let n_zeros = mask.matches('0').count();
    if mask.contains(',') {
        let digits = zeros(1, digits) + digits;
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        return groups.collect::<Vec<_>>().join(",");
    }
    let digits = zeros(n_zeros.max(1), digits) + digits;
    if mask.contains('#') {
        return digits;
    }
    // In a mask such as 00-000, any digits that are left over come first.
    let (spare, placed) = digits.split_at(digits.len() - n_zeros);
    let mut placed = placed.chars();
    let filled =
        mask.chars().filter_map(|mark| if mark == '0' { placed.next() } else { Some(mark) });
    spare.chars().chain(filled).collect()
}

/// The reverse of [`text`], for what a cell and XML can hold.
pub fn stored(text: &str) -> String {
    let shown = harmless::visible(text, true).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let mut stored = String::with_capacity(shown.len());
    for (at, mark) in shown.char_indices().take(LONGEST_TEXT) {
        stored.push(mark);
        if mark == '_' && shown.get(at..at + 7).is_some_and(|code| ESCAPES.is_match(code)) {
            stored.push_str("x005F_");
        }
    }
    stored
}
