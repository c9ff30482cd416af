//! The few formats that a copy needs, added to the workbook's own unless it has them already.

use super::markup::{edited, parse, prefixed};
use super::package::Package;
use crate::Result;

const ORDER: &str =
    "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst";
const PLAIN: &str = concat!(
    r#"<fonts count="1"><font/></fonts><fills count="1"><fill/></fills>"#,
    r#"<borders count="1"><border/></borders><cellXfs count="1"><xf/></cellXfs>"#,
);
const HIGHLIGHT: &str =
    r#"<dxf><fill><patternFill><bgColor rgb="FFFFF2CC"/></patternFill></fill></dxf>"#;
const BOLD: &str = r#"<font><b/><sz val="11"/><name val="Calibri"/></font>"#;

#[derive(Clone, Copy)]
pub enum Style {
    Percent,
    Count,
    Bold,
    BoldCentred,
    Unlocked,
    /// For a conditional format.
    Highlight,
}

pub struct Styles {
    part: String,
}

impl Styles {
    pub fn open(package: &mut Package, namespace: &str) -> Result<Self> {
        let plain = || format!(r#"<styleSheet xmlns="{namespace}">{PLAIN}</styleSheet>"#);
        let part = match package.links(&package.book, "styles")?.into_iter().next() {
            Some((_, part)) => part,
            None => package.add("styles", plain())?.0,
        };
        Ok(Self { part })
    }

    /// The number by which a sheet refers to the format.
    pub fn number(&self, package: &mut Package, style: Style) -> Result<String> {
        let mut bold = || -> Result<String> {
            let font = self.entry(package, "fonts", BOLD)?;
            Ok(format!(r#"numFmtId="0" fontId="{font}" applyFont="1""#))
        };
        let format = match style {
            // Every program knows the formats 0% and #,##0 by these numbers.
            Style::Percent => centred(r#"numFmtId="9" fontId="0" applyNumberFormat="1""#),
            Style::Count => centred(r#"numFmtId="3" fontId="0" applyNumberFormat="1""#),
            Style::Bold => cell_format(&bold()?, ""),
            Style::BoldCentred => centred(&bold()?),
            Style::Unlocked => cell_format(
                r#"numFmtId="0" fontId="0" applyProtection="1""#,
                r#"<protection locked="0"/>"#,
            ),
            Style::Highlight => return self.entry(package, "dxfs", HIGHLIGHT),
        };
        self.entry(package, "cellXfs", &format)
    }

    fn entry(&self, package: &mut Package, table: &str, entry: &str) -> Result<String> {
        let xml = package.read(&self.part)?;
        let root = parse(xml)?;
        let entry = prefixed(entry, root.prefix());
        let earlier = root.named(&[table]).into_iter().flat_map(|list| &list.children);
        let mut entries: Vec<&str> = earlier.map(|each| &xml[each.start..each.end]).collect();
        let place = entries.iter().position(|other| *other == entry).unwrap_or(entries.len());
        if place == entries.len() {
            entries.push(&entry);
            let changed = edited(xml.as_bytes(), vec![root.with_list(table, &entries, ORDER)]);
            package.put(&self.part, changed);
        }
        Ok(place.to_string())
    }
}

fn centred(attributes: &str) -> String {
    cell_format(
        &format!(r#"{attributes} applyAlignment="1""#),
        r#"<alignment horizontal="center"/>"#,
    )
}

fn cell_format(attributes: &str, content: &str) -> String {
    format!(r#"<xf {attributes} fillId="0" borderId="0">{content}</xf>"#)
}
