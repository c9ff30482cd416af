//! Rows of the form `tag,tag index:value index:value`, which LIBSVM files and the Extreme
//! Classification Repository share.

use super::{Parsed, at_line, excerpt, leading_index, number, sort_entries};
use crate::{CsrBuf, Result};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The first column's index.
    pub index_base: usize,
    /// Indices from here on are refused.
    pub index_end: usize,
    /// How many tags the repository's header declares. Tags are then numbers below that, and an
    /// empty line is a row with no tags and no features.
    pub n_tags: Option<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Rows<'a> {
    /// As wide as the largest index needs. Zeros that the file writes out are kept.
    pub features: CsrBuf<f64>,
    /// The tags of the repository's format.
    pub tags: CsrBuf<u8>,
    /// The tags of each row of a LIBSVM file, with numbers in rising order.
    pub tag_lists: Vec<Vec<&'a str>>,
}

/// `too_large` ends the message about an index at or above `options.index_end`.
pub fn read<'a>(
    block: &'a str,
    first_line: usize,
    options: Options,
    too_large: &str,
) -> Result<Rows<'a>> {
    let tags = CsrBuf::new(options.n_tags.unwrap_or(0));
    let mut rows = Rows { features: CsrBuf::new(0), tags, tag_lists: Vec::new() };
    let mut entries = Vec::new();
    for (offset, line) in block.lines().enumerate() {
        // scikit-learn writes a row with no tags and no features as one space.
        let skipped = line.trim_ascii().is_empty() && line != " " && options.n_tags.is_none();
        if skipped || line.trim_ascii_start().starts_with('#') {
            continue;
        }
        let (names, pairs) = at_line(first_line + offset, split_row(line))?;
        at_line(first_line + offset, read_pairs(pairs, options, too_large, &mut entries))?;
        for (column, value) in entries.drain(..) {
            rows.features.n_cols = rows.features.n_cols.max(column + 1);
            rows.features.push(column, value);
        }
        rows.features.end_row();

        let names = names.split(',').map(str::trim_ascii).filter(|name| !name.is_empty());
        if let Some(n_tags) = options.n_tags {
            let numbers = names.map(|name| tag_number(name, n_tags)).collect();
            let mut numbers: Vec<usize> = at_line(first_line + offset, numbers)?;
            numbers.sort_unstable();
            numbers.dedup();
            numbers.into_iter().for_each(|tag| rows.tags.push(tag, 1));
        } else {
            let mut names: Vec<&str> = names.collect();
            names.sort_unstable_by_key(|&name| (name.len(), name));
            names.dedup();
            rows.tag_lists.push(names);
        }
        rows.tags.end_row();
    }
    Ok(rows)
}

fn tag_number(name: &str, n_tags: usize) -> Parsed<usize> {
    match leading_index(name) {
        Some((number, "")) if number < n_tags => Ok(number),
        _ => {
            let name = excerpt(name).replace('"', "'");
            Err(format!("the tag {name} is not among the {n_tags} of the header"))
        }
    }
}

/// The text of a line's tags, and that of its pairs.
fn split_row(line: &str) -> Parsed<(&str, &str)> {
    let is_space = |character: char| character.is_ascii_whitespace();
    let mut comments = memchr::memchr_iter(b'#', line.as_bytes());
    let line = &line[..comments.find(|&at| line[..at].ends_with(is_space)).unwrap_or(line.len())];
    let start = line.find(':').map_or(line.len(), |at| line[..at].rfind(is_space).unwrap_or(0));
    let (names, pairs) = line.split_at(start);
    match names.split(',').find(|name| name.trim_ascii().contains(is_space)) {
        Some(name) => Err(format!(
            "expected tags with commas between them, then index:value, but found {}",
            excerpt(name.trim_ascii())
        )),
        None => Ok((names, pairs)),
    }
}

fn read_pairs(
    text: &str,
    options: Options,
    too_large: &str,
    entries: &mut Vec<(usize, f64)>,
) -> Parsed<()> {
    // Columns are stored in 31 bits.
    let index_end = options.index_end.min(i32::MAX as usize);
    for pair in text.split_ascii_whitespace().filter(|pair| !pair.starts_with("qid:")) {
        let parts = leading_index(pair).and_then(|(i, rest)| Some((i, rest.strip_prefix(':')?)));
        let Some((index, value)) = parts else {
            return Err(format!("expected index:value, but found {}", excerpt(pair)));
        };
        if index >= index_end {
            return Err(format!("the index of {} is {too_large}", excerpt(pair)));
        }
        let Some(column) = index.checked_sub(options.index_base) else {
            return Err(format!("found index {index}, but the indices were to start at 1"));
        };
        let Some(value) = number(value) else {
            return Err(format!("the value of {} is not a finite number", excerpt(pair)));
        };
        entries.push((column, value));
    }
    match sort_entries(entries) {
        Some(column) => Err(format!("index {} occurs twice", column + options.index_base)),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: Options = Options { index_base: 1, index_end: 10, n_tags: None };

    #[test]
    fn tags_are_optional_and_may_have_spaces_after_commas() {
        let rows = read("7, c# 3:2 1:-1 # note\n\n2:1e3\n7\n", 1, OPTIONS, "").unwrap();
        assert_eq!(rows.tag_lists, [vec!["7", "c#"], vec![], vec!["7"]]);
        assert_eq!(rows.features.indices, [0, 2, 1]);
        assert_eq!(rows.features.values, [-1.0, 2.0, 1000.0]);
    }

    #[test]
    fn bad_pairs_are_refused() {
        for line in ["1 0:1", "1 10:1", "1 2:x", "1 2:1 2:1", "1 2 3:1", "1 2:1 3", "1 2:inf"] {
            assert!(read(line, 1, OPTIONS, "too large").is_err(), "{line}");
        }
    }
}
