//! A sheet's rows: where their content ends, and the edits that write cells into them.
//!
//! Rows and columns count from 1.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use quick_xml::escape::partial_escape;
use regex::Regex;

use super::markup::{self, Edit, Element};
use super::range::{Range, column_called, letters, no_place};
use super::shown;
use crate::Result;
use crate::formats::pattern;

static CONTENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<(?:\w+:)?(?:f[\s/>]|[vt](?:\s(?:[^>]*[^>/])?)?>[^<])"));
static FORMULA: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:\w+:)?f[\s/>]"));
const WIDEST_COLUMN: usize = 45;

#[derive(Clone)]
pub enum Value {
    Empty,
    Text(String),
    Truth(bool),
    /// As it is to be written.
    Number(String),
}

impl Value {
    /// In characters, as a spreadsheet shows it.
    pub(super) fn length(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Text(text) | Self::Number(text) => text.chars().count(),
            Self::Truth(truth) => truth.to_string().len(),
        }
    }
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

    pub fn xml(&self, element: &Element) -> &str {
        &self.xml[element.start..element.end]
    }

    pub fn is_protected(&self) -> bool {
        let settings = self.root.named(&["sheetProtection"]);
        settings.iter().any(|each| matches!(each.attribute("sheet"), Some("1" | "true")))
    }

    /// The last column that has content, or a merged cell that reaches down to the row `top`.
    pub fn width(&self, top: usize) -> Result<usize> {
        let filled = self.rows.values().filter_map(|row| Some(self.last_filled(row)?.0));
        let mut width = filled.max().unwrap_or(0);
        for merged in self.root.named(&["mergeCells", "mergeCell"]) {
            let cells = Range::of(merged)?;
            if cells.bottom >= top {
                width = width.max(cells.right);
            }
        }
        Ok(width)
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
        values: &BTreeMap<usize, &Value>,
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

    /// The sheet's size and widths, with columns for cells of these `lengths` right of `old`.
    pub(super) fn extended(&self, old: Range, lengths: &[usize]) -> Result<Vec<Edit>> {
        let mut edits = vec![self.widths(old.right, lengths)?];
        for size in self.root.named(&["dimension"]) {
            let mut cells = Range::of(size)?;
            cells.right = cells.right.max(old.right + lengths.len());
            cells.bottom = cells.bottom.max(old.bottom);
            edits.push(size.changed("ref", Some(&cells.to_string())));
        }
        Ok(edits)
    }

    /// New columns are visible and wide enough. A setting that spans them is split.
    fn widths(&self, width: usize, lengths: &[usize]) -> Result<Edit> {
        let (prefix, mut settings) = (self.root.prefix(), Vec::new());
        for (column, length) in (width + 1..).zip(lengths) {
            let shown = WIDEST_COLUMN.min(length + 4);
            settings.push((
                column,
                column,
                format!(r#"<{prefix}col width="{shown}" customWidth="1""#),
            ));
        }
        for old in self.root.named(&["cols", "col"]) {
            let (low, high) = (old.number("min")?, old.number("max")?);
            let look = old.attributes.iter().filter(|(key, _)| key != "min" && key != "max");
            let look = look.map(|(key, value)| (&**key, Some(&**value)));
            let tag = markup::opening(&old.qualified_name, look, "");
            settings.push((low, high.min(width), tag.clone()));
            settings.push((low.max(width + lengths.len() + 1), high, tag));
        }
        settings.retain(|(low, high, _)| low <= high);
        settings.sort_by_key(|setting| setting.0);
        let tags =
            settings.iter().map(|(low, high, tag)| format!(r#"{tag} min="{low}" max="{high}"/>"#));
        let end = self.root.child("sheetData")?.start;
        let start = self.root.child("cols").map_or(end, |old| old.start);
        Ok((start, end, format!("<{prefix}cols>{}</{prefix}cols>", tags.collect::<String>())))
    }
}

pub(super) fn cell_xml(column: usize, row: usize, value: &Value, style: Option<&str>) -> String {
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
