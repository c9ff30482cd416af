//! The sheet that a copy gains: the run's figures, and the labels that the drop-downs offer.

use super::markup::{Element, missing};
use super::package::{Package, link_of};
use super::range::letters;
use super::sheet::{Value, cell_xml};
use super::styles::{Style, Styles};
use crate::Result;

pub const OUR_SHEET: &str = "scantly";
/// That sheet's first cell, by which it is known.
pub const OUR_TITLE: &str = "scantly writes this sheet anew each time that it fills the workbook.";
const FIRST_WIDTH: usize = 34;
const WIDTH: usize = 14;

pub(super) struct Summary<'a> {
    book: &'a Element,
    /// The sheet that an earlier copy made.
    earlier: Option<&'a Element>,
    title: String,
    rows: Vec<Vec<Value>>,
    width: usize,
    lists: Vec<&'a [String]>,
}

impl<'a> Summary<'a> {
    pub fn new(book: &'a Element, earlier_title: Option<&str>, figures: &[Vec<Value>]) -> Self {
        let sheets = book.named(&["sheets", "sheet"]);
        let name = |sheet: &'a Element| sheet.attribute("name").unwrap_or_default();
        let earlier = sheets.iter().map(|sheet| &***sheet).find(|s| Some(name(s)) == earlier_title);
        let mut free = OUR_SHEET.to_owned();
        while sheets.iter().any(|sheet| name(sheet).eq_ignore_ascii_case(&free)) {
            free.push('_');
        }
        let title = earlier.map_or(free, |sheet| name(sheet).into());
        let rows = [&[vec![Value::Text(OUR_TITLE.into())]], figures].concat();
        let width = rows.iter().map(Vec::len).max().unwrap_or(1);
        Self { book, earlier, title, rows, width, lists: Vec::new() }
    }

    /// Puts the labels in a hidden column, and returns the reference to them.
    pub fn listing(&mut self, labels: &'a [String]) -> String {
        self.lists.push(labels);
        let column = letters(self.width + self.lists.len());
        format!("{}!${column}$1:${column}${}", self.title, labels.len())
    }

    pub fn write(&self, package: &mut Package, styles: &Styles, namespace: &str) -> Result<()> {
        if self.earlier.is_none() && self.rows.len() == 1 && self.lists.is_empty() {
            return Ok(());
        }
        let (columns, rows) = (self.columns(), self.cells(package, styles)?);
        let body = format!("<cols>{columns}</cols><sheetData>{rows}</sheetData>");
        let xml = format!(r#"<worksheet xmlns="{namespace}">{body}</worksheet>"#);
        match self.earlier {
            Some(sheet) => package.put(&package.part_of(sheet)?, xml.into()),
            None => self.add(package, xml)?,
        }
        Ok(())
    }

    fn columns(&self) -> String {
        let mut xml = format!(r#"<col min="1" max="1" width="{FIRST_WIDTH}" customWidth="1"/>"#);
        if self.width > 1 {
            xml +=
                &format!(r#"<col min="2" max="{}" width="{WIDTH}" customWidth="1"/>"#, self.width);
        }
        if !self.lists.is_empty() {
            let (first, last) = (self.width + 1, self.width + self.lists.len());
            xml += &format!(r#"<col min="{first}" max="{last}" hidden="1"/>"#);
        }
        xml
    }

    fn cells(&self, package: &mut Package, styles: &Styles) -> Result<String> {
        let percent = styles.number(package, Style::Percent)?;
        let count = styles.number(package, Style::Count)?;
        let bold = styles.number(package, Style::Bold)?;
        let bold_centred = styles.number(package, Style::BoldCentred)?;
        let n_rows = self.lists.iter().map(|list| list.len()).fold(self.rows.len(), usize::max);
        let (mut xml, mut is_heading) = (String::new(), true);
        for number in 1..=n_rows {
            let row = self.rows.get(number - 1).map_or(&[][..], Vec::as_slice);
            xml += &format!(r#"<row r="{number}">"#);
            for (column, value) in (1..).zip(row) {
                let style = match value {
                    _ if is_heading => Some(if column == 1 { &bold } else { &bold_centred }),
                    Value::Number(digits) if digits.parse::<i64>().is_ok() => Some(&count),
                    Value::Number(_) => Some(&percent),
                    _ => None,
                };
                xml += &cell_xml(column, number, value, style.map(String::as_str));
            }
            for (column, list) in (self.width + 1..).zip(&self.lists) {
                if let Some(label) = list.get(number - 1) {
                    xml += &cell_xml(column, number, &Value::Text(label.clone()), None);
                }
            }
            xml += "</row>";
            // An empty row comes before each heading.
            is_heading = row.is_empty();
        }
        Ok(xml)
    }

    fn add(&self, package: &mut Package, xml: String) -> Result<()> {
        let list = self.book.child("sheets")?;
        let last = list.children.last().ok_or(missing("sheet"))?;
        let number = (list.highest("sheetId")? + 1).to_string();
        let (_, link) = package.add("worksheet", xml)?;
        let namespaces = last.attributes.iter().filter(|(key, _)| key.starts_with("xmlns"));
        let own = [("name", &*self.title), ("sheetId", &number), (&link_of(last)?.0, &link)];
        let attributes = namespaces.map(|(key, value)| (&**key, &**value)).chain(own);
        package.edit(&package.book.clone(), [list.appended("sheet", attributes)]);
        Ok(())
    }
}
