//! Whether the cells of a label column are lists of tags, and which mark parts them.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;

/// Among classes, a|b marks a doubt. More such cells than this are lists of tags.
const MOST_DOUBTS: f64 = 0.2;
const ENOUGH_CELLS: f64 = 15.0;
/// A mark early in this list outranks later ones, which may then be part of a tag's name.
const MARKS: &str = "|;\n\t,，、";
/// These are common within names.
const OF_NAMES: &str = ",，、 ";
const LONGEST_BRACKET: usize = 80;

static FRACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^-?\d+(?:,(\d+))?$").expect("the pattern is a constant"));

/// How many rows have each cell.
pub type Counts<'a> = HashMap<&'a str, usize>;

/// What is known of the column beside its cells.
pub struct Expected<'a> {
    /// The vocabulary.
    pub listed: HashSet<&'a str>,
    /// Whether a row has one class, if the user has said.
    pub exclusive: Option<bool>,
    /// Whether the heading is a plural, which promises lists.
    pub is_plural: bool,
    /// Whether the file's form hints at a country with decimal commas.
    pub has_decimal_commas: bool,
}

#[derive(Debug, PartialEq)]
pub enum Split {
    At(char),
    Nowhere,
    /// The cells are lists, and the reader's own rules find the mark.
    AsUsual,
}

/// A comma within brackets parts nothing.
fn pieces_of(cell: &str, mark: char) -> Vec<&str> {
    let is_bracketed = |at: usize| {
        let mut ahead = cell[at + 1..].chars().take(LONGEST_BRACKET + 1);
        ahead.find(|next| matches!(next, '(' | ')')) == Some(')')
    };
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (at, found) in cell.match_indices(|c: char| c == mark || (mark == ' ' && c.is_whitespace()))
    {
        if mark != ',' || !is_bracketed(at) {
            pieces.push(cell[from..at].trim());
            from = at + found.len();
        }
    }
    pieces.push(cell[from..].trim());
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// How many rows have each piece.
fn uses_of_pieces<'a>(cells: &Counts<'a>, mark: char) -> Counts<'a> {
    let mut uses = Counts::default();
    for (cell, count) in cells {
        for piece in pieces_of(cell, mark).into_iter().collect::<HashSet<_>>() {
            *uses.entry(piece).or_default() += count;
        }
    }
    uses
}

/// Whether hardly any of some cells, which so many rows have, recurs as a class would.
fn are_single(counts: impl Iterator<Item = usize> + Clone) -> bool {
    let n_single = counts.clone().filter(|&count| count == 1).count();
    n_single as f64 >= ENOUGH_CELLS.max(0.8 * counts.sum::<usize>() as f64)
}

/// Tags change places or stand alone. The pieces of a name or of a path keep their places.
fn are_lists(cells: &Counts, mark: char, promised: bool) -> bool {
    let rows: Vec<_> = cells.iter().map(|(cell, &count)| (pieces_of(cell, mark), count)).collect();
    let lists: Vec<_> = rows.iter().filter(|(row, _)| row.len() > 1).collect();
    let alone: HashSet<&str> =
        rows.iter().filter(|(row, _)| row.len() == 1).map(|(row, _)| row[0]).collect();
    // Each piece's places, with the pieces before it there.
    let mut places: HashMap<&str, HashSet<(usize, Option<&str>)>> = HashMap::default();
    for (row, _) in &rows {
        // A name may recur along its own path, as in "Clothing|Clothing|Tops".
        let mut seen = HashSet::default();
        for (place, piece) in row.iter().enumerate().filter(|(_, piece)| seen.insert(**piece)) {
            places.entry(piece).or_default().insert((place, row[..place].last().copied()));
        }
    }
    let moving: HashSet<&str> = places
        .iter()
        .filter(|(_, seen)| !are_alike(seen.iter().map(|(place, _)| *place)))
        .map(|(&piece, _)| piece)
        .collect();
    let counts = lists.iter().map(|(_, count)| *count);
    let is_usual =
        counts.clone().sum::<usize>() as f64 > MOST_DOUBTS * cells.values().sum::<usize>() as f64;
    let is_loose = |row: &[&str], count: usize| {
        // The start of a path may stand alone too, but then its end has only one start.
        let has_one_start = places[row[row.len() - 1]].len() == 1;
        let may_be_path = mark == '|' && has_one_start && (count > 1 || is_usual);
        row.iter().any(|piece| moving.contains(piece) || (!may_be_path && alone.contains(piece)))
    };
    if 2 * lists.iter().filter(|(row, count)| is_loose(row, *count)).count() >= lists.len() {
        return !lists.is_empty();
    }
    if mark != '|' && are_single(counts) && !are_alike(lists.iter().map(|(row, _)| row.len())) {
        return true;
    }
    let uses = uses_of_pieces(cells, mark);
    let n_held = lists.iter().filter(|(row, _)| row.iter().any(|piece| uses[piece] > 1)).count();
    let is_even = is_usual && are_alike(rows.iter().map(|(row, _)| row.len()));
    let is_name = OF_NAMES.contains(mark) || (mark == '|' && is_even);
    2 * n_held < lists.len() && (promised || !is_name)
}

fn are_alike(mut numbers: impl Iterator<Item = usize>) -> bool {
    numbers.next().is_none_or(|first| numbers.all(|other| other == first))
}

/// Names have spaces too, so it takes more to suspect that they part tags.
fn are_words(cells: &Counts) -> bool {
    let phrases: Vec<_> = cells.iter().filter(|(cell, _)| cell.contains(' ')).collect();
    let is_made = |cell: &str| cell.split_whitespace().all(|word| cells.contains_key(word));
    2 * phrases.iter().filter(|(cell, _)| is_made(cell)).count() > phrases.len()
        || (uses_of_pieces(cells, ' ').len() < cells.len() && are_lists(cells, ' ', false))
        || are_single(phrases.iter().map(|(_, count)| **count))
}

/// Grades such as 1,5 have a decimal comma, and are no lists of numbered tags.
fn are_fractions(cells: &Counts, has_decimal_commas: bool) -> bool {
    let found: Option<Vec<_>> = cells.keys().map(|cell| FRACTION.captures(cell)).collect();
    let endings: Vec<_> = found.iter().flatten().filter_map(|number| number.get(1)).collect();
    let are_quarters = endings.iter().all(|end| matches!(end.as_str(), "0" | "5" | "25" | "75"));
    !endings.is_empty() && (has_decimal_commas || are_quarters)
}

/// Where the cells are split. Where they are not lists, a bar still parts a row's candidates,
/// unless it is within the names.
pub fn split_of<'a>(cells: Counts<'a>, expected: &Expected<'a>) -> Split {
    let (are_classes, are_tags) =
        (expected.exclusive == Some(true), expected.exclusive == Some(false));
    let (known, mut cells): (Counts, Counts) =
        cells.into_iter().partition(|(cell, _)| expected.listed.contains(cell));
    cells.remove("");
    let has_bars = cells.keys().chain(&expected.listed).any(|cell| cell.contains('|'));
    let whole = if has_bars { Split::Nowhere } else { Split::At('|') };
    let marks = if are_classes { "|" } else { MARKS };
    let present: Vec<char> =
        marks.chars().filter(|&mark| cells.keys().any(|cell| cell.contains(mark))).collect();
    let has_mark = |name: &&str| name.contains(|mark| mark == ' ' || marks.contains(mark));
    let is_vouched = present.is_empty() && known.keys().any(has_mark);
    if is_vouched || (!are_tags && are_fractions(&cells, expected.has_decimal_commas)) {
        return whole;
    }
    cells.extend(expected.listed.iter().map(|&name| (name, 1)));
    let promised = are_tags || expected.is_plural;
    let listing = present.iter().copied().filter(|&mark| are_lists(&cells, mark, promised));
    let Some(best) = listing.min_by_key(|&mark| uses_of_pieces(&cells, mark).len()) else {
        let is_spaced = present.is_empty() && !are_classes && (promised || are_words(&cells));
        return if is_spaced || (are_tags && present != ['|']) { Split::AsUsual } else { whole };
    };
    // In "Food|Cafe; Travel|Rail", the bars are within the tags.
    let is_outer =
        best != present[0] && !are_lists(&uses_of_pieces(&cells, best), present[0], false);
    if is_outer || are_classes { Split::At(best) } else { Split::AsUsual }
}
