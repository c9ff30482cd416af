//! The data among the rows below a header: not the empty ones, the rules, or a footer.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::cells::{Cell, holds_numbers};
use super::{count, pattern};

static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:?[-=]{3,}[-=+:]*$"));
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^((grand |sub)?totals?:?|sum(me)?:?|\(?\d+ (rows?|records?)( affected)?\)?)$")
});
static SOURCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^((data )?sources?|quellen?|fuente) ?:"));
static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^((exported|generated|printed|(last )?updated|retrieved)( by| on| at| from|:)",
        r"|©|copyright \d|((foot)?notes?|n\.?b\.?|hinweis|nota)( \d)? ?:)",
    ))
});
/// These could open a row's text too, so they count only after an empty row.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^([*†‡]+ ?\w|# |\(c\) |(sources?|notes?|legend|key|remarks?|disclaimer)( ?:| [-–]|$)",
        r"|(prepared|compiled|created|downloaded|data) (by|on|from|as of) |page \d+ of|total \w+:)",
    ))
});
const LONGEST_FOOTER: usize = 20;

/// Cells are asked for one at a time, since the first few settle what most rows are.
pub trait Row: Clone {
    fn line(&self) -> usize;
    fn n_cells(&self) -> usize;
    /// What the cell's author saw, trimmed.
    fn text(&self, place: usize) -> String;
    fn value(&self, place: usize) -> Cell<'static>;
    /// Whether its only cell is merged over several columns.
    fn is_banner(&self) -> bool;
    /// Whether the file wrote it as one empty text, which is data, unlike an empty line.
    fn is_empty_text(&self) -> bool;

    fn filled(&self) -> impl Iterator<Item = String> {
        (0..self.n_cells()).map(|place| self.text(place)).filter(|text| !text.is_empty())
    }

    fn first(&self) -> String {
        self.filled().next().unwrap_or_default()
    }
}

/// Holds back what may be totals or notes, until more data shows that they are not.
pub struct Body<R> {
    width: usize,
    above: Option<R>,
    /// The rows of data so far end with one that begins so.
    last_start: String,
    /// Whether the rows that are held began below an empty one.
    is_apart: bool,
    /// Once the last row has been pushed, the footer.
    pub held: VecDeque<R>,
    pub data: VecDeque<R>,
}

impl<R: Row> Body<R> {
    pub fn new(width: usize) -> Self {
        let (last_start, held, data) = Default::default();
        Self { width, above: None, last_start, is_apart: false, held, data }
    }

    pub fn push(&mut self, row: R) {
        let first = row.first();
        if (first.is_empty() && !row.is_empty_text()) || is_rule(&row, &first) {
            return;
        }
        let start: String = first.chars().take(5).collect();
        let above = self.above.replace(row.clone());
        let gap = above.as_ref().is_some_and(|above| has_gap(above, &row));
        // Rows may well all begin with "Source:".
        if start != self.last_start
            && above.is_some_and(|above| self.is_footer(&above, &row, &first, gap))
        {
            self.is_apart |= gap;
            self.held.push_back(row);
            self.data.extend(self.held.drain(..self.held.len().saturating_sub(LONGEST_FOOTER)));
        } else {
            self.data.extend(self.held.drain(..).chain([row]));
            (self.last_start, self.is_apart) = (start, false);
        }
    }

    /// `gap` says that an empty row is just above.
    fn is_footer(&self, above: &R, row: &R, first: &str, gap: bool) -> bool {
        let is_wide = self.width > 1;
        if row.is_banner() || (SOURCE.is_match(first) && (is_wide || gap)) {
            return true;
        }
        if TOTAL.is_match(first) {
            // A program that writes a workbook leaves its formulas without results.
            let is_figure =
                |text: String| !(text.is_empty() || text == first || text.starts_with('='));
            let places = (0..row.n_cells()).filter(|&place| is_figure(row.text(place)));
            let figures: Vec<_> = places.map(|place| row.value(place)).collect();
            return (is_wide || gap) && (figures.is_empty() || holds_numbers(&figures));
        }
        let is_alone = || is_wide && row.filled().all(|text| text == first);
        if !(self.is_apart || gap) {
            // A comma in a note spills into the next column. Next to the data, it would be a tag.
            return NOTE.is_match(first) && is_alone();
        }
        let is_note = NOTE.is_match(first) || REMARK.is_match(first);
        is_note || (is_alone() && (self.is_apart || is_misplaced(above, row, first)))
    }
}

/// A line drawn with dashes, as under the header of a table from Markdown or psql.
fn is_rule(row: &impl Row, first: &str) -> bool {
    let is_wide = row.n_cells() > 1 || first.contains("-+-");
    is_wide && RULE.is_match(first) && row.filled().all(|text| RULE.is_match(&text))
}

fn has_gap<R: Row>(above: &R, row: &R) -> bool {
    let n_breaks = |place| match above.value(place) {
        Cell::Text(text) => count(&text, b'\n'),
        _ => 0,
    };
    let next = above.line() + 1;
    row.line() > next && row.line() > next + (0..above.n_cells()).map(n_breaks).sum::<usize>()
}

/// Text that lacks the table's separators, or words under a column of numbers or ids.
fn is_misplaced<R: Row>(above: &R, row: &R, first: &str) -> bool {
    let lacks_separators = row.n_cells() == 1 && above.n_cells() > 1;
    let is_phrase = first.contains(' ') && !holds_numbers(&[Cell::Text(first.into())]);
    (lacks_separators && matches!(row.value(0), Cell::Text(_)))
        || (is_phrase && row.text(0) == first && holds_numbers(&[above.value(0)]))
}
