//! CSV and its kin. The reader and the writer of a copy split rows by the same function.
//!
//! A sound row is split as Python's `csv` module does, with spaces after a separator skipped.

use std::collections::BTreeMap;

use super::{Limit, at_line, count, lines};
use crate::Result;

/// The separator of a table with one column: text never holds it.
pub const NO_SEPARATOR: char = '\x1f';

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub separator: char,
    pub has_quotes: bool,
    /// Whether a backslash makes the next character an ordinary one.
    pub has_escapes: bool,
}

#[derive(Default)]
struct Row {
    cells: Vec<String>,
    /// Where the separators between the cells stand.
    cuts: Vec<usize>,
    /// In bytes, with the last line feed.
    length: usize,
}

enum Fault {
    /// The text ends within this cell.
    Unclosed(String),
    Stray,
}

impl Dialect {
    /// The first row of `text`, which ends in a line feed.
    fn row(self, text: &str) -> std::result::Result<Row, Fault> {
        if text.starts_with('\n') {
            return Ok(Row { length: 1, ..Row::default() });
        }
        let (mut row, mut rest) = (Row::default(), text);
        loop {
            let (cell, after) = self.cell(rest.trim_start_matches(' '))?;
            let at = text.len() - after.len();
            row.cells.push(cell);
            if after.starts_with('\n') {
                return Ok(Row { length: at + 1, ..row });
            }
            rest = after.strip_prefix(self.separator).ok_or(Fault::Stray)?;
            row.cuts.push(at);
        }
    }

    /// The first cell of `text`, and what follows it.
    fn cell(self, text: &str) -> std::result::Result<(String, &str), Fault> {
        let within = text.strip_prefix('"').filter(|_| self.has_quotes);
        let escape = if self.has_escapes { '\\' } else { '\0' };
        let stops = if within.is_some() { ['"', '"'] } else { [self.separator, '\n'] };
        let (mut cell, mut rest) = (String::new(), within.unwrap_or(text));
        while let Some(at) = rest.find([stops[0], stops[1], escape]) {
            cell.push_str(&rest[..at]);
            rest = &rest[at..];
            if !(rest.starts_with(escape) || (within.is_some() && rest.starts_with("\"\""))) {
                return Ok((cell, &rest[usize::from(within.is_some())..]));
            }
            let mut escaped = rest[1..].chars();
            cell.extend(escaped.next());
            rest = escaped.as_str();
        }
        Err(Fault::Unclosed(cell + rest))
    }

    /// The first line as a row whose inner quotes were not doubled, as some banks write a memo;
    /// and whether a quote is left open even so.
    fn loose_row(self, text: &str) -> (Row, bool) {
        let line = text.split('\n').next().unwrap_or(text);
        let mut row = Row { length: line.len() + 1, ..Row::default() };
        let (mut rest, mut is_open) = (line, false);
        loop {
            let (cell, after) = self.loosely_quoted(rest).unwrap_or_else(|| {
                is_open |= rest.starts_with('"');
                rest.split_at(rest.find(self.separator).unwrap_or(rest.len()))
            });
            row.cells.push(cell.into());
            let Some(next) = after.strip_prefix(self.separator) else { return (row, is_open) };
            row.cuts.push(line.len() - after.len());
            rest = next.trim_start_matches(' ');
        }
    }

    /// A quote closes the cell if the line ends there, or a separator follows as it would not in prose.
    fn loosely_quoted(self, text: &str) -> Option<(&str, &str)> {
        let within = text.strip_prefix('"')?;
        within.match_indices('"').find_map(|(at, _)| {
            let after = within[at + 1..].trim_start_matches(|c| c == ' ' && c != self.separator);
            let is_cell = |next: &str| {
                !next.starts_with(' ') || next.trim_start_matches(' ').starts_with('"')
            };
            let closes =
                after.is_empty() || after.strip_prefix(self.separator).is_some_and(is_cell);
            closes.then_some((&within[..at], after))
        })
    }

    /// Whether most lines of a row have a whole row's separators. Only prose has spaces after them.
    fn are_rows(self, text: &str, width: usize) -> bool {
        let is_row = |line: &&str| {
            let ends_clause = |next: &str| next.starts_with(' ') || (width == 2 && next == "\n");
            let marks = line.match_indices(self.separator);
            marks.filter(|(at, mark)| !ends_clause(&line[at + mark.len()..])).count() + 1 >= width
        };
        width > 1 && 3 * text.split_inclusive('\n').filter(is_row).count() > 2 * count(text, b'\n')
    }

    fn quoted(self, text: &str) -> String {
        if !(text.contains([self.separator, '\n']) || (self.has_quotes && text.contains('"'))) {
            return text.into();
        }
        format!("\"{}\"", text.replace('"', if self.has_escapes { "\\\"" } else { "\"\"" }))
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    /// Each row's first line and its cells. The `""` of a one-column file, which is a row of data
    /// unlike an empty line, has `None`.
    pub rows: Vec<(usize, Option<Vec<String>>)>,
    /// The first and last lines of rows that a stray quote may have made of several.
    pub doubtful: Vec<(usize, usize)>,
}

/// Takes blocks of whole lines, and returns the rows that they complete.
pub struct RowSplitter {
    dialect: Dialect,
    /// Whether a quote that is left open is an ordinary character, rather than an error.
    forgives: bool,
    longest: Limit,
    line: usize,
    held: String,
}

impl RowSplitter {
    pub fn new(dialect: Dialect, forgives: bool, longest: Limit) -> Self {
        Self { dialect, forgives, longest, line: 1, held: String::new() }
    }

    /// `None` ends the file.
    pub fn push(&mut self, block: Option<&str>) -> Result<Rows> {
        self.held.push_str(block.unwrap_or(""));
        let (mut found, mut rest) = (Rows::default(), self.held.as_str());
        while !rest.is_empty() {
            let Some(row) = at_line(self.line, self.next_row(rest, block.is_none()))? else {
                break;
            };
            let (text, after) = rest.split_at(row.length.min(rest.len()));
            let n_lines = count(text, b'\n');
            if n_lines > 1 && self.dialect.are_rows(text, row.cells.len()) {
                found.doubtful.push((self.line, self.line + n_lines - 1));
            }
            let is_alone = self.dialect.separator == NO_SEPARATOR;
            let is_empty_text = is_alone && row.cells == [""] && text.contains('"');
            found.rows.push((self.line, (!is_empty_text).then_some(row.cells)));
            self.line += n_lines;
            rest = after;
        }
        self.held.drain(..self.held.len() - rest.len());
        Ok(found)
    }

    fn next_row(&self, text: &str, is_last: bool) -> super::Parsed<Option<Row>> {
        let check = |cell: &String| self.longest.check_length(cell, "a cell is");
        let cause = match self.dialect.row(text) {
            Ok(row) => return row.cells.iter().try_for_each(check).map(|()| Some(row)),
            Err(Fault::Unclosed(cell)) if !is_last => return check(&cell).map(|()| None),
            Err(Fault::Unclosed(_)) => "is never closed",
            Err(Fault::Stray) => "is not at the end of its cell",
        };
        match self.dialect.loose_row(text) {
            (_, true) if !self.forgives => Err(format!(
                "a quote in this row {cause}. Within a quoted cell, write each \" twice; or, if \
                 quotes are ordinary characters in this file, turn off `quotes=`"
            )),
            (row, _) => Ok(Some(row)),
        }
    }
}

/// What a copy adds to a file.
pub struct NewCells {
    /// For each column, the place of the one that it replaces, or `None` if it goes to the right.
    pub places: Vec<Option<usize>>,
    /// By the line where the row starts. `None` leaves a cell as it is, and a new one empty.
    pub rows: BTreeMap<usize, Vec<Option<String>>>,
}

/// A whole file, which was `read` in one dialect, with new cells that are `written` in another.
pub fn with_cells(text: &str, read: Dialect, written: Dialect, new: &NewCells) -> String {
    let lines = lines::as_written(text);
    let (mut seen, mut starts) = (String::new(), Vec::new());
    for (line, _) in &lines {
        starts.push(seen.len());
        seen.extend([&lines::as_read(line), "\n"]);
    }
    let split = |line: usize| {
        let rest = &seen[*starts.get(line.checked_sub(1)?)?..];
        let row = read.row(rest).unwrap_or_else(|_| read.loose_row(rest).0);
        Some((&rest[..row.length], row))
    };
    let widths = new.rows.keys().filter_map(|&line| Some(split(line)?.1.cells.len()));
    let width = widths.max().unwrap_or(0);
    let separator = written.separator.to_string();
    let n_added = new.places.iter().filter(|place| place.is_none()).count();
    let (mut copy, mut at) = (String::with_capacity(2 * text.len()), 0);
    while let Some(&(line, end)) = lines.get(at) {
        at += 1;
        let Some((values, (seen, row))) = new.rows.get(&at).and_then(|v| Some((v, split(at)?)))
        else {
            // A title, an empty row or a total that was as wide as the table stays so.
            let n_more = if is_as_wide(line, &separator, width) { n_added } else { 0 };
            copy.extend([line, &separator.repeat(n_more), end]);
            continue;
        };
        let own = &lines[at - 1..at - 1 + count(seen, b'\n')];
        at += own.len() - 1;
        let mut whole: String = own.iter().flat_map(|&(line, end)| [line, end]).collect();
        let end = lines[at - 1].1;
        whole.truncate(whole.len() - end.len());
        let mut cells = match &row.cells[..] {
            [cell] if read.separator == NO_SEPARATOR && own.len() == 1 => {
                vec![as_one_cell(line, cell, written)]
            }
            _ => cells_as_written(&whole, seen, &row.cuts, read.separator),
        };
        cells.resize(width.max(cells.len()), String::new());
        for (place, value) in new.places.iter().zip(values) {
            let value = value.as_deref().map(|text| written.quoted(text));
            match (place.and_then(|place| cells.get_mut(place)), value) {
                (Some(cell), Some(value)) => *cell = value,
                (Some(_), None) => {}
                (None, value) => cells.push(value.unwrap_or_default()),
            }
        }
        copy.extend([&cells.join(&separator), end]);
    }
    copy
}

/// Not so Excel's hint at the separator, nor a line whose separators may be within quotes.
fn is_as_wide(line: &str, separator: &str, width: usize) -> bool {
    let bare = line.trim_start_matches('\u{feff}').strip_suffix(separator);
    let is_hint = bare.is_some_and(|start| start.eq_ignore_ascii_case("sep="));
    width > 1 && line.matches(separator).count() + 1 == width && !is_hint && !line.contains('"')
}

/// What the reader drops from a row is never a separator, so those of both texts pair up.
fn cells_as_written(row: &str, seen: &str, cuts: &[usize], separator: char) -> Vec<String> {
    let (mut cells, mut start) = (Vec::new(), 0);
    for ((at, mark), (seen_at, _)) in
        row.match_indices(separator).zip(seen.match_indices(separator))
    {
        if cuts.binary_search(&seen_at).is_ok() {
            cells.push(row[start..at].into());
            start = at + mark.len();
        }
    }
    cells.push(row[start..].into());
    cells
}

/// A lone column needed no quotes around its commas.
fn as_one_cell(line: &str, cell: &str, written: Dialect) -> String {
    let bare = line.strip_prefix('\u{feff}').unwrap_or(line);
    let text = if bare.trim_start_matches(' ') == cell { bare } else { cell };
    format!("{}{}", &line[..line.len() - bare.len()], written.quoted(text))
}
