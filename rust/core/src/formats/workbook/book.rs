//! The edits that make a workbook's copy.
//!
//! A filter or a table that ends where the new columns begin is widened, or sorting it would part
//! rows from their suggestions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::markup::{Edit, Element, missing};
use super::package::Package;
pub use super::package::Parts;
use super::range::{LAST_COLUMN, Range, letters};
use super::sheet::{Sheet, Value};
use super::styles::{Style, Styles};
use super::summary::Summary;
use super::{guidance, shown};
use crate::formats::pattern;
use crate::{Error, Result};

const MOST_NEW_COLUMNS: usize = 64;

/// Where the reader found the data. Rows and columns count from 1.
pub struct Table {
    pub sheet: String,
    pub header: Option<usize>,
    pub rows: Vec<usize>,
    /// The sheet that an earlier copy added.
    pub our_sheet: Option<String>,
}

pub struct Column {
    /// The number of the column that it replaces. Otherwise it goes to the right.
    pub place: Option<usize>,
    pub name: String,
    /// One for each row of the table.
    pub cells: Vec<Value>,
    /// A row stands out where such a column is filled.
    pub is_flag: bool,
    pub is_chance: bool,
    /// What to offer, if people are meant to type in it.
    pub offers: Option<Vec<String>>,
}

/// A table or a filter that holds rows of the data.
struct Sortable {
    part: String,
    element: Arc<Element>,
    cells: Range,
}

impl Sortable {
    fn is_table(&self) -> bool {
        self.element.name() == "table"
    }
}

pub struct Book {
    parts: Parts,
    table: Table,
    root: Arc<Element>,
    /// The sheet's place among the others, and its part.
    position: usize,
    part: String,
    sheet: Sheet,
    /// The rows of the data, as far as the last column that is in use.
    extent: Range,
    sortable: Vec<Sortable>,
    is_signed: bool,
}

impl Book {
    pub fn open(parts: Parts, table: Table) -> Result<Self> {
        let (&top, &bottom) = table.rows.first().zip(table.rows.last()).ok_or(missing("row"))?;
        let package = Package::open(&parts)?;
        let root = package.parse(&package.book)?;
        let sheets = root.named(&["sheets", "sheet"]);
        let position = sheets.iter().position(|each| each.attribute("name") == Some(&table.sheet));
        let position = position.ok_or(missing(&table.sheet))?;
        let part = package.part_of(sheets[position])?;
        let sheet = Sheet::parse(package.read(&part)?.into())?;

        let mut candidates = Vec::new();
        for (_, own_part) in package.links(&part, "table")? {
            candidates.push((package.parse(&own_part)?, own_part));
        }
        let filters = sheet.root.named(&["autoFilter"]);
        candidates.extend(filters.into_iter().map(|filter| (filter.clone(), part.clone())));
        let mut sortable = Vec::new();
        for (element, part) in candidates {
            let cells = Range::of(&element)?;
            if cells.top <= bottom && cells.bottom >= top {
                sortable.push(Sortable { part, element, cells });
            }
        }

        // A table may end in columns that are still empty.
        let ends = sortable.iter().filter(|each| each.is_table()).map(|each| each.cells.right);
        let right = ends.fold(sheet.width(table.header.unwrap_or(top))?, usize::max);
        let extent = Range { left: 1, top, right, bottom };
        let origins = package.links("", "origin")?;
        let is_signed = origins.iter().any(|(_, part)| part.to_lowercase().contains("signature"));
        Ok(Self { parts, table, root, position, part, sheet, extent, sortable, is_signed })
    }

    pub fn has_room(&self) -> bool {
        self.extent.right + MOST_NEW_COLUMNS <= LAST_COLUMN
    }

    /// What a copy cannot keep.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        for each in self.sortable.iter().filter(|each| !self.can_widen(each)) {
            notices.push(format!(
                "The {} at {} cannot take in the new columns. Widen it before sorting, or they \
                 will not move with their rows.",
                if each.is_table() { "table" } else { "filter" },
                each.cells
            ));
        }
        if self.sheet.is_protected() {
            let notice = "The sheet is protected, and so is the copy. You can correct the \
                suggestions, but to filter or sort the rows you must first lift the protection.";
            notices.push(notice.into());
        }
        if self.is_signed {
            notices.push("The workbook's digital signature will not be valid in the copy.".into());
        }
        notices
    }

    /// The parts that the copy adds or changes. `figures` are rows for a sheet of their own.
    pub fn with_columns(&self, columns: &[Column], figures: &[Vec<Value>]) -> Result<Parts> {
        if columns.iter().any(|column| column.cells.len() != self.table.rows.len()) {
            return Err(Error::Format("a column needs a value for each row".into()));
        }
        let (mut placed, mut right) = (Vec::new(), self.extent.right);
        for column in columns {
            right += usize::from(column.place.is_none());
            placed.push((column.place.unwrap_or(right), column));
        }
        let mut package = Package::open(&self.parts)?;
        let formats = self.guide(&mut package, &placed, Range { right, ..self.extent }, figures)?;
        for (at, &number) in self.table.rows.iter().enumerate() {
            let cells = placed.iter().map(|&(place, column)| (place, &column.cells[at])).collect();
            let edits = self.sheet.changed_row(number, &cells, Some(&formats), self.extent.right);
            package.edit(&self.part, edits?);
        }
        let new: Vec<&Column> = columns.iter().filter(|column| column.place.is_none()).collect();
        if !new.is_empty() {
            self.make_room(&mut package, &new)?;
        }
        package.changes()
    }

    /// Adds the highlight, the drop-downs and the summary. Returns the columns' formats.
    fn guide(
        &self,
        package: &mut Package,
        placed: &[(usize, &Column)],
        cells: Range,
        figures: &[Vec<Value>],
    ) -> Result<BTreeMap<usize, String>> {
        let namespace = self.sheet.root.namespace()?;
        let styles = Styles::open(package, namespace)?;
        let flags: Vec<_> =
            placed.iter().filter(|each| each.1.is_flag).map(|each| each.0).collect();
        if !flags.is_empty() {
            let style = styles.number(package, Style::Highlight)?;
            package.edit(&self.part, guidance::highlight(&self.sheet, cells, &flags, &style));
        }

        let mut summary = Summary::new(&self.root, self.table.our_sheet.as_deref(), figures);
        let mut lists = Vec::new();
        for &(place, column) in placed {
            if let Some(labels) = column.offers.as_ref().filter(|labels| !labels.is_empty()) {
                let formula = guidance::as_list(labels).unwrap_or_else(|| summary.listing(labels));
                lists.push((Range { left: place, right: place, ..cells }, formula));
            }
        }
        if !lists.is_empty() {
            package.edit(&self.part, guidance::drop_downs(&self.sheet, &lists));
        }
        summary.write(package, &styles, namespace)?;

        let mut formats = BTreeMap::new();
        for &(place, _) in placed.iter().filter(|each| each.1.is_chance) {
            formats.insert(place, styles.number(package, Style::Percent)?);
        }
        if self.sheet.is_protected() {
            for &(place, _) in placed.iter().filter(|each| each.1.offers.is_some()) {
                formats.insert(place, styles.number(package, Style::Unlocked)?);
            }
        }
        Ok(formats)
    }

    /// Gives the new columns their headings and widths, and takes them into tables and filters.
    fn make_room(&self, package: &mut Package, new: &[&Column]) -> Result<()> {
        let (width, right) = (self.extent.right, self.extent.right + new.len());
        let headings: Vec<Value> = new.iter().map(|each| Value::Text(each.name.clone())).collect();
        if let Some(header) = self.table.header {
            let cells = (width + 1..).zip(&headings).collect();
            package.edit(&self.part, self.sheet.changed_row(header, &cells, None, width)?);
        }
        let lengths = new.iter().zip(&headings).map(|(column, heading)| {
            let shown = column.cells.iter().chain(self.table.header.map(|_| heading));
            shown.map(Value::length).max().unwrap_or(0)
        });
        package.edit(&self.part, self.sheet.extended(self.extent, &lengths.collect::<Vec<_>>())?);

        for each in self.sortable.iter().filter(|each| self.can_widen(each)) {
            if each.is_table() {
                package.edit(&each.part, widened(&each.element, right)?);
                package.edit(&each.part, with_names(&each.element, new)?);
            } else if each.cells.right < right {
                package.edit(&each.part, widened(&each.element, right)?);
                let edits = self.filter_name(package.read(&package.book)?, each.cells.right, right);
                package.edit(&package.book.clone(), edits);
            }
        }
        Ok(())
    }

    fn can_widen(&self, each: &Sortable) -> bool {
        let is_plain = matches!(each.element.attribute("tableType"), None | Some("worksheet"));
        let has_names = !each.is_table() || Some(each.cells.top) == self.table.header;
        is_plain && has_names && each.cells.right >= self.extent.right
    }

    /// The workbook records a filter's range a second time, as a hidden name.
    fn filter_name(&self, xml: &str, old: usize, new: usize) -> Vec<Edit> {
        let position = self.position.to_string();
        let corner = pattern(&format!(r":\${}(\$\d+)?$", letters(old)));
        let mut edits = Vec::new();
        for name in self.root.named(&["definedNames", "definedName"]) {
            let is_filter = name.attribute("name") == Some("_xlnm._FilterDatabase");
            if is_filter && name.attribute("localSheetId") == Some(&position) {
                let (text, moved) =
                    (&xml[name.opened..name.closing], format!(":$${}$1", letters(new)));
                edits.push((name.opened, name.closing, corner.replace(text, moved).into()));
            }
        }
        edits
    }
}

fn widened(element: &Element, right: usize) -> Result<Vec<Edit>> {
    let cells = Range { right, ..Range::of(element)? };
    let mut edits = vec![element.changed("ref", Some(&cells.to_string()))];
    for inner in &element.children {
        if matches!(inner.name(), "autoFilter" | "sortState") {
            edits.extend(widened(inner, right)?);
        }
    }
    Ok(edits)
}

fn with_names(table: &Element, new: &[&Column]) -> Result<Vec<Edit>> {
    let list = table.child("tableColumns")?;
    let count = list.children.len() + new.len();
    let mut edits = vec![list.changed("count", Some(&count.to_string()))];
    for (id, column) in (list.highest("id")? + 1..).zip(new) {
        let (id, name) = (id.to_string(), shown::stored(&column.name));
        edits.push(list.appended("tableColumn", [("id", &*id), ("name", &name)]));
    }
    Ok(edits)
}
