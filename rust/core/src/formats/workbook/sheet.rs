//! A sheet's rows: where their content ends, and the edits that write cells into them.
//!
//! Rows and columns count from 1.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use quick_xml::escape::partial_escape;
use regex::Regex;

use super::markup::{self, Edit, Element};
use super::shown;
use crate::formats::pattern;
use crate::{Error, Result};

static CONTENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<(?:\w+:)?(?:f[\s/>]|[vt](?:\s(?:[^>]*[^>/])?)?>[^<])"));
static FORMULA: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:\w+:)?f[\s/>]"));

pub enum Value {
    Empty,
    Text(String),
    Truth(bool),
    /// As it is to be written.
    Number(String),
}

struct Row {
    element: Arc<Element>,
    cells: BTreeMap<usize, Arc<Element>>,
}

pub struct Sheet {
    xml: String,
    pub root: Arc<Element>,
    rows: BTreeMap<usize, Row>,
}

impl Sheet {
    /// A row or a cell that does not name its place follows the one before.
    pub fn parse(xml: String) -> Result<Self> {
        let root = markup::parse(&xml)?;
        let (mut rows, mut number) = (BTreeMap::new(), 0_usize);
        for row in root.named(&["sheetData", "row"]) {
            number = match row.attribute("r") {
                Some(name) => name.trim().parse::<f64>().map_err(|_| no_place(name))? as usize,
                None => number.saturating_add(1),
            };
            let (mut cells, mut column) = (BTreeMap::new(), 0);
            for cell in row.named(&["c"]) {
                let name = cell.attribute("r").unwrap_or("").trim_end_matches(char::is_numeric);
                column = if name.is_empty() { column + 1 } else { column_called(name)? };
                cells.insert(column, cell.clone());
            }
            rows.insert(number, Row { element: row.clone(), cells });
        }
        Ok(Self { xml, root, rows })
    }

    /// The last column that has content.
    pub fn width(&self) -> usize {
        self.rows.values().filter_map(|row| Some(self.last_filled(row)?.0)).max().unwrap_or(0)
    }

    /// A cell that has only a format does not count, since people format whole rows.
    fn last_filled<'a>(&self, row: &'a Row) -> Option<(usize, &'a Element)> {
        let mut cells = row.cells.iter().map(|(&column, cell)| (column, &**cell));
        cells.rfind(|(_, cell)| CONTENT.is_match(self.within(cell)))
    }

    fn within(&self, element: &Element) -> &str {
        &self.xml[element.opened..element.closing]
    }

    /// The edits that put `values` into their columns of one row. Those beyond `width` are new.
    /// A header has no `formats`, and looks like its neighbour.
    pub fn changed_row(
        &self,
        number: usize,
        values: &BTreeMap<usize, Value>,
        formats: Option<&BTreeMap<usize, String>>,
        width: usize,
    ) -> Result<Vec<Edit>> {
        let row = self.rows.get(&number).ok_or_else(|| no_place(&number.to_string()))?;
        let like = if formats.is_none() { self.last_filled(row).map(|last| last.1) } else { None };
        let spans = row.element.attribute("spans");
        let mut edits = Vec::from_iter(spans.map(|_| row.element.changed("spans", None)));
        for (&column, value) in values {
            let old = row.cells.get(&column).map(|cell| &**cell);
            // The workbook lists its formulas elsewhere too, and Excel would miss this one.
            if old.is_some_and(|old| FORMULA.is_match(self.within(old))) {
                continue;
            }
            // The format of an empty cell could show a number as a date.
            let is_new_number =
                matches!(value, Value::Number(_) | Value::Truth(_)) && column > width;
            let inherited = like.or(old).filter(|_| !is_new_number).and_then(|c| c.attribute("s"));
            let style = formats.and_then(|all| all.get(&column)).map(String::as_str).or(inherited);
            let cell = cell_xml(column, number, value, style);
            let before = row.cells.range(..column).next_back();
            let gap = before.map_or(row.element.opened, |(_, cell)| cell.end);
            let (start, end) = old.map_or((gap, gap), |old| (old.start, old.end));
            edits.push((start, end, markup::prefixed(&cell, row.element.prefix()).into()));
        }
        Ok(edits)
    }
}

pub fn cell_xml(column: usize, row: usize, value: &Value, style: Option<&str>) -> String {
    let place = format!("{}{row}", letters(column));
    let tag =
        |kind, end| markup::opening("c", [("r", Some(&*place)), ("s", style), ("t", kind)], end);
    match value {
        Value::Empty => style.map(|_| tag(None, "/>")).unwrap_or_default(),
        // Stored as text, it is never a formula, whatever it begins with.
        Value::Text(text) => {
            let (tag, text) = (tag(Some("inlineStr"), ">"), partial_escape(shown::stored(text)));
            format!("{tag}<is><t xml:space=\"preserve\">{text}</t></is></c>")
        }
        Value::Truth(truth) => format!("{}<v>{}</v></c>", tag(Some("b"), ">"), u8::from(*truth)),
        Value::Number(digits) => format!("{}<v>{digits}</v></c>", tag(None, ">")),
    }
}

pub fn letters(column: usize) -> String {
    let Some(before) = column.checked_sub(1) else { return String::new() };
    format!("{}{}", letters(before / 26), char::from(b'A' + (before % 26) as u8))
}

pub(super) fn column_called(name: &str) -> Result<usize> {
    if name.len() > 3 || !name.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return Err(no_place(name));
    }
    let values = name.bytes().map(|letter| usize::from(letter.to_ascii_uppercase() - b'A') + 1);
    Ok(values.fold(0, |column, value| 26 * column + value))
}

fn no_place(name: &str) -> Error {
    Error::Format(format!("the sheet has no row or column {name:?}"))
}
