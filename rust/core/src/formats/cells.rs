//! A table's cells as numbers, vectors or flags. NaN is missing, and infinity is not a number.

use std::borrow::Cow;

use super::{lists, numbers};

const LONGEST_FLAG: usize = 29;

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    List(Vec<Cell<'a>>),
}

impl Cell<'_> {
    pub fn to_static(&self) -> Cell<'static> {
        match self {
            Self::Text(text) => Cell::Text(text.to_string().into()),
            Self::Number(value) => Cell::Number(*value),
            Self::List(items) => Cell::List(items.iter().map(Self::to_static).collect()),
        }
    }

    pub fn number(&self, decimal_comma: bool) -> f64 {
        match self {
            Self::Text(text) => numbers::read(text, decimal_comma).unwrap_or(f64::INFINITY),
            Self::Number(value) => *value,
            Self::List(_) => f64::INFINITY,
        }
    }

    /// The items of a list, which may be written as text.
    fn items(&self) -> Option<Cow<'_, [Self]>> {
        match self {
            Self::Text(text) => {
                let items = lists::read(text.trim())?.items;
                Some(items.into_iter().map(|item| Self::Text(item.into())).collect())
            }
            Self::Number(_) => None,
            Self::List(items) => Some(items.into()),
        }
    }

    fn is_ellipsis(&self) -> bool {
        matches!(self, Self::Text(text) if text == "..." || text == "…")
    }

    /// Whether it is a list that was printed with some of its items left out.
    pub fn is_elided(&self) -> bool {
        self.items().is_some_and(|items| items.iter().any(Self::is_ellipsis))
    }

    /// The length of a list of numbers, 0 for anything else, and `None` for an empty cell.
    pub fn vector_length(&self) -> Option<usize> {
        let Some(items) = self.items() else {
            return (!self.number(false).is_nan()).then_some(0);
        };
        // A list of strings is text, even if they are digits.
        let is_text = matches!((self, items.first()?), (Self::List(_), Self::Text(_)));
        let has_words = items.iter().any(|i| !i.is_ellipsis() && i.number(false).is_infinite());
        Some(if is_text || has_words { 0 } else { items.len() })
    }

    /// Fills `vector` with the cell's numbers, if it has that many.
    pub fn read_vector(&self, vector: &mut [f64]) {
        match self.items() {
            Some(items) if items.len() == vector.len() => {
                vector.iter_mut().zip(&*items).for_each(|(to, item)| *to = item.number(false));
            }
            Some(items) if items.is_empty() => vector.fill(f64::NAN),
            _ if self.number(false).is_nan() => vector.fill(f64::NAN),
            _ => vector.fill(f64::INFINITY),
        }
    }
}

/// Whether most filled cells are numbers, or the first is a vector. The few others are slips.
pub fn holds_numbers(cells: &[Cell]) -> bool {
    let n_filled = cells.iter().filter(|cell| !cell.number(false).is_nan()).count();
    let is_slip =
        |cell: &&Cell| cell.number(false).is_infinite() && cell.number(true).is_infinite();
    2 * cells.iter().filter(is_slip).count() < n_filled
        || cells.iter().find_map(Cell::vector_length).is_some_and(|length| length > 0)
}

/// What some cells show of a table's decimal mark.
#[derive(Default)]
pub struct DecimalMark {
    /// The mark without which some cell is no number.
    pub proven: Option<char>,
    /// Until then, a cell that the two marks read apart. One with a comma comes first.
    pub doubtful: Option<String>,
}

impl DecimalMark {
    pub fn see(&mut self, text: &str) {
        if self.proven.is_some() {
            return;
        }
        match (numbers::read(text, false), numbers::read(text, true)) {
            (None, Some(_)) => *self = Self { proven: Some(','), doubtful: None },
            (Some(_), None) => *self = Self { proven: Some('.'), doubtful: None },
            (Some(point), Some(comma)) if point.is_finite() && point != comma => {
                let is_better = |other: &String| text.contains(',') && !other.contains(',');
                if self.doubtful.as_ref().is_none_or(is_better) {
                    self.doubtful = Some(text.into());
                }
            }
            _ => {}
        }
    }
}

/// What the trimmed text of a cell in a 0/1 column says, or `None` if it is not such a cell.
pub fn presence(text: &str) -> Option<bool> {
    if text.len() > LONGEST_FLAG {
        return None;
    }
    match &*text.to_lowercase() {
        "yes" | "y" | "x" | "✓" | "✔" | "wahr" | "ja" => Some(true),
        "no" | "n" | "" | "falsch" | "nein" => Some(false),
        other => {
            let number = numbers::read(&other.replace(',', "."), false)?;
            (number == 0.0 || number == 1.0).then_some(number == 1.0)
        }
    }
}
