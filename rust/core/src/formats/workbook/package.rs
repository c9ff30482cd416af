//! A workbook's archive: its parts, the links between them, and the changes that a copy makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::markup::{self, Edit, Element, missing};
use crate::{Error, Result};

const TYPES: &str = "[Content_Types].xml";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// The content of an archive's members, by their names.
pub type Parts = BTreeMap<String, Vec<u8>>;

pub struct Package<'a> {
    parts: &'a Parts,
    /// The part that lists the sheets.
    pub book: String,
    rewritten: Parts,
    edits: BTreeMap<String, Vec<Edit>>,
}

impl<'a> Package<'a> {
    pub fn open(parts: &'a Parts) -> Result<Self> {
        let (rewritten, edits) = Default::default();
        let empty = Self { parts, book: String::new(), rewritten, edits };
        let (_, book) = empty.links("", "officeDocument")?.pop().ok_or(missing("workbook"))?;
        Ok(Self { book, ..empty })
    }

    pub fn read(&self, part: &str) -> Result<&str> {
        let content = self.rewritten.get(part).or(self.parts.get(part)).ok_or(missing(part))?;
        str::from_utf8(content).map_err(|_| Error::Format("its XML is not in UTF-8".into()))
    }

    pub fn parse(&self, part: &str) -> Result<Arc<Element>> {
        markup::parse(self.read(part)?)
    }

    /// The parts of one kind that `part` refers to, each after the id of its link.
    pub fn links(&self, part: &str, kind: &str) -> Result<Vec<(String, String)>> {
        let (list, mut found) = (list_of_links(part), Vec::new());
        if self.parts.contains_key(&list) {
            for link in &self.parse(&list)?.children {
                if address_of(link, kind).is_some() {
                    let target = resolved(part, link.required("Target")?);
                    found.push((link.required("Id")?.into(), target));
                }
            }
        }
        Ok(found)
    }

    /// The part behind an entry in the workbook's list of sheets.
    pub fn part_of(&self, sheet: &Element) -> Result<String> {
        let (id, links) = (&link_of(sheet)?.1, self.links(&self.book, "worksheet")?);
        links.into_iter().find(|link| link.0 == *id).map(|link| link.1).ok_or(missing(id))
    }

    pub fn edit(&mut self, part: &str, edits: impl IntoIterator<Item = Edit>) {
        self.edits.entry(part.into()).or_default().extend(edits);
    }

    pub fn put(&mut self, part: &str, xml: Vec<u8>) {
        self.rewritten.insert(part.into(), xml);
    }

    /// A new part that the workbook links to. Returns its name and the link's id.
    pub fn add(&mut self, kind: &str, xml: String) -> Result<(String, String)> {
        let list = list_of_links(&self.book);
        let links = self.parse(&list)?;
        let part_called = |id: &str| resolved(&self.book, &format!("{id}.xml"));
        let is_free = |id: &String| {
            let is_linked = links.children.iter().any(|link| link.attribute("Id") == Some(id));
            !is_linked && !self.parts.contains_key(&part_called(id))
        };
        let id = (1..).map(|n| format!("scantly-{kind}{n}")).find(is_free).unwrap_or_default();
        let part = part_called(&id);
        self.put(&part, xml.into());

        // Strict workbooks have other addresses for the kinds, so follow one that is there.
        let address = links.children.iter().find_map(|link| address_of(link, "worksheet"));
        let link_type = format!("{}/{kind}", address.ok_or(missing("worksheet"))?);
        let link = [("Id", &*id), ("Type", &link_type), ("Target", &format!("{id}.xml"))];
        self.edit(&list, [links.appended("Relationship", link)]);

        let content_type = format!("{CONTENT_TYPE}.{kind}+xml");
        let entry = [("PartName", &*format!("/{part}")), ("ContentType", &content_type)];
        self.edit(TYPES, [self.parse(TYPES)?.appended("Override", entry)]);
        Ok((part, id))
    }

    /// The parts that are new or changed.
    pub fn changes(mut self) -> Result<Parts> {
        for (part, edits) in std::mem::take(&mut self.edits) {
            self.put(&part, markup::edited(self.read(&part)?.as_bytes(), edits));
        }
        Ok(self.rewritten)
    }
}

/// The attribute that holds the id of a sheet's link. Its prefix varies.
pub fn link_of(sheet: &Element) -> Result<&(String, String)> {
    sheet.attributes.iter().find(|pair| pair.0.ends_with(":id")).ok_or(missing("link to a sheet"))
}

/// What comes before the kind in a link's type, if it is of that kind.
fn address_of<'a>(link: &'a Element, kind: &str) -> Option<&'a str> {
    link.attribute("Type")?.strip_suffix(kind)?.strip_suffix('/')
}

fn list_of_links(part: &str) -> String {
    resolved(part, &format!("_rels/{}.rels", part.rsplit('/').next().unwrap_or_default()))
}

/// The name of what `part` calls `target`.
fn resolved(part: &str, target: &str) -> String {
    let mut path: Vec<&str> =
        if target.starts_with('/') { vec![] } else { part.split('/').collect() };
    path.pop();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}
