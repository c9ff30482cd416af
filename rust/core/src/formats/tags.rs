//! Cells that list their tags in a notation of their own, and so need no separator.

use std::sync::LazyLock;

use regex::Regex;

use super::lists::{self, List, NULLS};
use super::pattern;

static IN_ANGLES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:<[^<>]+>[\s,;|]*)+$"));
static HASHTAGS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#[^\s,;|]+(?:\s+#[^\s,;|]+)+$"));
static URI: LazyLock<Regex> = LazyLock::new(|| pattern(r"^<?(\w+://[^\s;|<>]+?)>?[,;|]?$"));
static BEFORE_URI: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\s,;|]+)<?\w+://"));
static SERIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((?:.+\n)+)(?:Name: .*, )?(?:Length: \d+, )?dtype: \S+$"));
static AROUND_LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)^(?:(?:dict_keys|dict_values|Series)\((\[.*\])(?:, (?:Name|dtype): .*)?\)",
        r"|(\[.*\])(?:\n|, )(?:Length: \d+\n)?Categories \(\d.*)$",
    ))
});
static BARE_FLAGS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[01](?:\.0?)?(?:[ ,;|]+[01](?:\.0?)?){2,}$"));
const BETWEEN: [char; 4] = [' ', ',', ';', '|'];

/// The list that a trimmed cell surely is, or else its text without what pandas prints around one.
pub fn read(cell: &str) -> Result<List, &str> {
    if let Some(list) = marked(cell).map(list_of).or_else(|| series(cell)) {
        return Ok(list);
    }
    let around = AROUND_LIST.captures(cell);
    let text = around.and_then(|found| found.get(1).or(found.get(2))).map_or(cell, |m| m.as_str());
    if let Some(mut list) = lists::read(text).filter(|list| list.is_sure) {
        // NumPy prints the number 3 as "3." if the array could hold a NaN.
        let is_whole = |digits: &str| digits.parse::<u128>().is_ok() && !digits.starts_with('+');
        for item in &mut list.items {
            if item.strip_suffix('.').is_some_and(is_whole) {
                item.pop();
            }
        }
        return Ok(list);
    }
    let flags = || text.split(BETWEEN).filter(|flag| !flag.is_empty()).collect();
    BARE_FLAGS.is_match(text).then(flags).map(list_of).ok_or(text)
}

fn list_of(items: Vec<&str>) -> List {
    List { items: items.into_iter().map(Into::into).collect(), elided: false, is_sure: true }
}

/// Tags that each bear a mark: `<a> <b>`, `__label__a`, `#a #b`, or the scheme of a URI.
fn marked(cell: &str) -> Option<Vec<&str>> {
    if IN_ANGLES.is_match(cell) && cell != "<NA>" {
        Some(cell.split(['<', '>']).skip(1).step_by(2).collect())
    } else if cell.starts_with("__label__") {
        Some(cell.split("__label__").map(|tag| tag.trim_matches(BETWEEN)).collect())
    } else if HASHTAGS.is_match(cell) {
        Some(cell.split_whitespace().collect())
    } else {
        cell.contains("://").then(|| uris(cell))?
    }
}

/// Annif's brackets are optional, and its URIs may hold commas.
fn uris(cell: &str) -> Option<Vec<&str>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for gap in BEFORE_URI.captures_iter(cell).filter_map(|found| found.get(1)) {
        pieces.push(&cell[start..gap.start()]);
        start = gap.end();
    }
    pieces.push(&cell[start..]);
    pieces.into_iter().map(|piece| Some(URI.captures(piece)?.get(1)?.as_str())).collect()
}

/// pandas prints each value after its index, and dots for those that it leaves out.
fn series(cell: &str) -> Option<List> {
    let lines = SERIES.captures(cell).filter(|_| !cell.starts_with('<'))?.get(1)?.as_str().lines();
    let items: Vec<&str> =
        lines.map(|line| line.split_once("  ").map_or("", |p| p.1.trim())).collect();
    let elided = items.contains(&"...") || items.contains(&"");
    let items = items.into_iter().map(|item| if NULLS.contains(&item) { "" } else { item });
    Some(List { elided, ..list_of(items.collect()) })
}
