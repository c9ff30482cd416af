//! A list within a cell, as JSON, Python, NumPy, pandas, PostgreSQL or R prints it.

use super::number;

/// What may stand before a list's opening bracket, as in `array([1, 2], dtype=int8)`.
const WRAPPERS: [&str; 7] =
    ["array(", "np.array(", "tensor(", "list(", "set(", "frozenset(", "Index("];
pub(super) const NULLS: [&str; 7] = ["None", "null", "NULL", "nan", "NaN", "<NA>", "np.nan"];
const WORDS: [&str; 8] = ["True", "False", "true", "false", "inf", "-inf", "...", "…"];

#[derive(Debug, Default, PartialEq)]
pub struct List {
    /// The text of each item, which is empty for a null. Nested lists are flattened.
    pub items: Vec<String>,
    /// Whether the printer left items out, and wrote `...` in their place.
    pub elided: bool,
    /// False for one bare phrase in brackets, such as `[draft]`, which may be mere text.
    pub is_sure: bool,
}

/// `None` if the cell is not a list, or holds objects.
pub fn read(cell: &str) -> Option<List> {
    if matches!(cell, "set()" | "frozenset()" | "character(0)") {
        return Some(List { is_sure: true, ..List::default() });
    }
    let (mut rest, wrapped) = unwrap(cell);
    let open = rest.chars().next()?;
    let close = [']', ')', '}'][['[', '(', '{'].iter().position(|&mark| mark == open)?];
    let (mut list, mut depth, mut n_phrases, mut may_be_phrase) = (List::default(), 0, 0, true);
    loop {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        if [open, close, ','].contains(&first) {
            depth += i64::from(first == open) - i64::from(first == close);
            (rest, may_be_phrase) = (&rest[1..], first != close);
            if depth == 0 {
                break;
            }
            continue;
        }
        if let Some((item, after)) = value(rest, close) {
            list.elided |= rest.starts_with("...") || rest.starts_with('…');
            list.items.push(item);
            rest = after;
        } else {
            let (phrase, after) = rest.split_at(rest.find([',', close])?);
            if !may_be_phrase || open == '(' || "[{\"".contains(first) || phrase.contains(open) {
                return None;
            }
            list.items.push(phrase.trim_end().into());
            (rest, n_phrases) = (after, n_phrases + 1);
        }
        may_be_phrase = false;
    }
    // "(5)" is a number or a remark, and "(5,)" a tuple.
    let is_remark = cell.starts_with('(') && cell != "()" && !cell.contains([',', '\'', '"']);
    list.is_sure = n_phrases == 0 || list.items.len() > 1;
    let ends = if wrapped { rest.starts_with([',', ')', '\n']) } else { rest.is_empty() };
    (ends && !is_remark).then_some(list)
}

/// The cell from its opening bracket on, and whether more may follow the closing one.
fn unwrap(cell: &str) -> (&str, bool) {
    let of_pandas = || Some(cell.strip_prefix('<')?.split_once("Array>\n")?.1);
    match WRAPPERS.iter().find_map(|wrapper| cell.strip_prefix(wrapper)).or_else(of_pandas) {
        Some(inner) => (inner, true),
        None if cell.starts_with("c(") => (&cell[1..], false),
        None => (cell.strip_prefix("ARRAY").unwrap_or(cell), false),
    }
}

/// A quoted string, a number, a truth value or a null, and what follows it.
fn value(text: &str, close: char) -> Option<(String, &str)> {
    if let Some(found) = in_numpy_scalar(text).or_else(|| quoted(text)) {
        return Some(found);
    }
    let (word, after) = literal(text, close)?;
    // The number in "[2020 election]" is a part of a phrase.
    let next = after.trim_start();
    let stands_alone = next.starts_with([',', close, '\'', '"']) || literal(next, close).is_some();
    stands_alone.then(|| (word.into(), after))
}

fn literal(text: &str, close: char) -> Option<(&str, &str)> {
    let end = text.find(|mark: char| mark.is_whitespace() || mark == ',' || mark == close)?;
    let (word, after) = text.split_at(end);
    match word {
        "np.True_" | "np.False_" => Some((&word[3..end - 1], after)),
        _ if NULLS.contains(&word) => Some(("", after)),
        _ => (number(word).is_some() || WORDS.contains(&word)).then_some((word, after)),
    }
}

/// The value in `np.str_('a')` or `np.float32(0.5)`.
fn in_numpy_scalar(text: &str) -> Option<(String, &str)> {
    let rest = text.strip_prefix("np.")?;
    let rest = rest.trim_start_matches(|mark: char| mark.is_ascii_alphanumeric() || mark == '_');
    let inner = rest.strip_prefix('(')?;
    let bare = || literal(inner, ')').map(|(word, after)| (word.into(), after));
    let (item, after) = quoted(inner).or_else(bare)?;
    Some((item, after.strip_prefix(')')?))
}

pub(super) fn quoted(text: &str) -> Option<(String, &str)> {
    let body = text.strip_prefix(['u', 'b']).unwrap_or(text);
    let quote = body.chars().next().filter(|mark| matches!(mark, '\'' | '"'))?;
    // UTF-16, since JSON escapes a rare character as a pair of surrogates.
    let (mut rest, mut units) = (&body[1..], Vec::new());
    loop {
        let (plain, after) = rest.split_at(rest.find([quote, '\\'])?);
        units.extend(plain.encode_utf16());
        rest = &after[1..];
        if after.starts_with(quote) {
            break;
        }
        rest = &rest[unescape(rest, &mut units)..];
    }
    if text.starts_with('b') {
        let bytes: Vec<u8> = units.iter().map(|&unit| unit as u8).collect();
        return Some((String::from_utf8_lossy(&bytes).into(), rest));
    }
    Some((String::from_utf16_lossy(&units), rest))
}

/// Appends what a backslash and the start of `text` stand for, and returns the bytes used.
fn unescape(text: &str, units: &mut Vec<u16>) -> usize {
    let hex = |end: usize| Some((u32::from_str_radix(text.get(1..end)?, 16).ok()?, end));
    let known = match text.bytes().next() {
        Some(b'n') => Some((10, 1)),
        Some(b'r') => Some((13, 1)),
        Some(b't') => Some((9, 1)),
        Some(b'b') => Some((8, 1)),
        Some(b'f') => Some((12, 1)),
        Some(byte @ (b'\\' | b'\'' | b'"' | b'/')) => Some((byte.into(), 1)),
        Some(b'x') => hex(3),
        Some(b'u') => hex(5),
        Some(b'U') => hex(9),
        _ => None,
    };
    let (code, length) = known.unwrap_or((b'\\'.into(), 0));
    match char::from_u32(code) {
        Some(character) => units.extend(&*character.encode_utf16(&mut [0; 2])),
        None => units.push(u16::try_from(code).unwrap_or(0xfffd)),
    }
    length
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn every_notation_gives_the_same_items() {
        for cell in [
            r#"["rye bread", "2"]"#,
            "['rye bread'\n '2']",
            "array(['rye bread', '2'], dtype='<U9')",
            "[np.str_('rye bread'), np.int64(2)]",
            "[rye bread, 2]",
            r#"{"rye bread",2}"#,
            r"('rye\x20bread', 2)",
        ] {
            assert_eq!(read(cell).unwrap().items, ["rye bread", "2"], "{cell}");
        }
    }

    #[test]
    fn doubts_are_reported() {
        assert!(read("[0.1 0.2 ... 0.9]").unwrap().elided);
        assert!(!read("[2020 election]").unwrap().is_sure);
        for cell in ["[a] [b]", "(Doe, Jane)", "(5)", r#"{"a": 1}"#, r#"[{"a": 1}]"#, "[a", "a"] {
            assert_eq!(read(cell), None, "{cell}");
        }
    }
}
