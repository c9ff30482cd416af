//! Edits to an XML document that leave its other bytes alone.
//!
//! A library that parses and saves it would rename its prefixes and drop those that only an
//! attribute's value mentions, and Excel refuses such a file.

use std::borrow::{Borrow, Cow};
use std::sync::{Arc, LazyLock};

use quick_xml::Reader;
use quick_xml::escape::{partial_escape, unescape};
use quick_xml::events::{BytesStart, Event};
use regex::Regex;

use crate::formats::pattern;
use crate::{Error, Result};

static TAG_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(/?)(\w)"));
/// No workbook comes near this, and dropping a deeper tree could overflow the stack.
const DEEPEST: usize = 200;

/// The start and the end of some bytes, and the text to take their place.
pub type Edit = (usize, usize, String);

#[derive(Debug, Default)]
pub struct Element {
    pub qualified_name: String,
    pub attributes: Vec<(String, String)>,
    pub start: usize,
    /// Where the opening tag ends.
    pub opened: usize,
    /// Where the closing tag starts. Without one, this and `end` are `opened`.
    pub closing: usize,
    pub end: usize,
    pub children: Vec<Arc<Element>>,
}

impl Element {
    pub fn name(&self) -> &str {
        self.qualified_name.rsplit_once(':').map_or(&self.qualified_name, |parts| parts.1)
    }

    /// With its colon.
    pub fn prefix(&self) -> &str {
        &self.qualified_name[..self.qualified_name.len() - self.name().len()]
    }

    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|pair| pair.0 == key).map(|pair| pair.1.as_str())
    }

    pub fn required(&self, key: &str) -> Result<&str> {
        self.attribute(key).ok_or_else(|| missing(&format!("{key} in <{}>", self.name())))
    }

    pub fn number(&self, key: &str) -> Result<usize> {
        let number = self.required(key)?.trim().parse::<u32>();
        number.map(|number| number as usize).map_err(|_| missing(&format!("number as its {key}")))
    }

    /// The highest number that a child has under `key`.
    pub fn highest(&self, key: &str) -> Result<usize> {
        self.children.iter().try_fold(0, |most, child| Ok(most.max(child.number(key)?)))
    }

    /// Of a root, which declares its own.
    pub fn namespace(&self) -> Result<&str> {
        self.required(format!("xmlns:{}", self.prefix()).trim_end_matches(':'))
    }

    pub fn child(&self, name: &str) -> Result<&Self> {
        self.named(&[name]).first().map(|&child| &**child).ok_or(missing(name))
    }

    /// The children of that name or, given several names, the descendants down that path.
    pub fn named(&self, path: &[&str]) -> Vec<&Arc<Self>> {
        let Some((&name, below)) = path.split_first() else { return Vec::new() };
        let children = self.children.iter().filter(|child| child.name() == name);
        match below {
            [] => children.collect(),
            _ => children.flat_map(|child| child.named(below)).collect(),
        }
    }

    /// A new last child with no content.
    pub fn appended<'a>(
        &self,
        name: &str,
        attributes: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Edit {
        let attributes = attributes.into_iter().map(|(key, value)| (key, Some(value)));
        (self.closing, self.closing, opening(&(self.prefix().to_owned() + name), attributes, "/>"))
    }

    /// Where a new child goes, if children must be in the order of these words.
    pub fn place_for(&self, name: &str, order: &str) -> usize {
        let later = || order.split(' ').skip_while(|other| *other != name).skip(1);
        let next = self.children.iter().find(|child| later().any(|other| other == child.name()));
        next.map_or(self.closing, |child| child.start)
    }

    /// A child that holds these entries and their number, in the place of any earlier one.
    pub fn with_list(&self, name: &str, entries: &[impl Borrow<str>], order: &str) -> Edit {
        let (tag, place) = (self.prefix().to_owned() + name, self.place_for(name, order));
        let none = Self { start: place, end: place, ..Self::default() };
        let old = self.named(&[name]).first().map_or(&none, |&old| old);
        let count = entries.len().to_string();
        let opening = opening(&tag, old.attributes_with("count", Some(&count)), ">");
        (old.start, old.end, format!("{opening}{}</{tag}>", entries.join("")))
    }

    /// A new value in the opening tag. `None` removes the attribute.
    pub fn changed(&self, key: &str, value: Option<&str>) -> Edit {
        let end = if self.end == self.opened { "/>" } else { ">" };
        let tag = opening(&self.qualified_name, self.attributes_with(key, value), end);
        (self.start, self.opened, tag)
    }

    fn attributes_with<'a>(
        &'a self,
        key: &'a str,
        value: Option<&'a str>,
    ) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let own = self.attributes.iter().map(move |(name, old)| {
            (name.as_str(), if name == key { value } else { Some(old.as_str()) })
        });
        own.chain(self.attribute(key).is_none().then_some((key, value)))
    }
}

pub fn missing(what: &str) -> Error {
    Error::Format(format!("it has no {what}"))
}

/// A tag, with those of the attributes that have a value.
pub fn opening<'a>(
    name: &str,
    attributes: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
    end: &str,
) -> String {
    let mut tag = format!("<{name}");
    for (key, value) in attributes.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        tag.extend([" ", key, "=\""]);
        for mark in partial_escape(value).chars() {
            match mark {
                '"' => tag.push_str("&quot;"),
                '\t' | '\n' | '\r' => tag.push_str(&format!("&#{};", u32::from(mark))),
                _ => tag.push(mark),
            }
        }
        tag.push('"');
    }
    tag + end
}

/// New elements, for a document that names its own with a prefix.
pub fn prefixed<'a>(xml: &'a str, prefix: &str) -> Cow<'a, str> {
    match prefix {
        "" => xml.into(),
        _ => TAG_START.replace_all(xml, format!("<${{1}}{prefix}${{2}}")),
    }
}

/// The root. What lies within a sheet's cells is not looked at.
pub fn parse(xml: &str) -> Result<Arc<Element>> {
    let fault = |cause: &dyn std::fmt::Display| Error::Format(cause.to_string());
    let bare = xml.trim_start_matches('\u{feff}');
    let mut reader = Reader::from_str(bare);
    let at = |reader: &Reader<_>| reader.buffer_position() as usize + xml.len() - bare.len();
    let (mut open, mut n_skipped) = (Vec::<Element>::new(), 0);
    loop {
        let start = at(&reader);
        let event = reader.read_event().map_err(|error| fault(&error))?;
        let (end, is_in_cell) = (at(&reader), open.last().is_some_and(|last| last.name() == "c"));
        let closed = match &event {
            Event::Eof => return Err(fault(&"its XML is cut off")),
            Event::DocType(_) => return Err(fault(&"its XML declares a document type")),
            Event::Start(_) if open.len() > DEEPEST => return Err(fault(&"its XML is too deep")),
            Event::Start(_) if is_in_cell => {
                n_skipped += 1;
                continue;
            }
            Event::End(_) if n_skipped > 0 => {
                n_skipped -= 1;
                continue;
            }
            Event::Start(tag) => {
                open.push(element(tag, start, end).map_err(|error| fault(&error))?);
                continue;
            }
            Event::Empty(tag) if !is_in_cell => element(tag, start, end).map_err(|e| fault(&e))?,
            Event::End(_) => Element { closing: start, end, ..open.pop().unwrap_or_default() },
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.children.push(closed.into()),
            None => return Ok(closed.into()),
        }
    }
}

fn element(tag: &BytesStart, start: usize, end: usize) -> quick_xml::Result<Element> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let value = text(&attribute.value).replace(['\t', '\n', '\r'], " ");
        attributes.push((text(attribute.key.as_ref()), unescape(&value)?.into()));
    }
    let (qualified_name, children) = (text(tag.name().as_ref()), Vec::new());
    Ok(Element { qualified_name, attributes, start, opened: end, closing: end, end, children })
}

/// Edits of the same bytes keep their order.
pub fn edited(xml: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.0, edit.1));
    let (mut copy, mut done) = (Vec::with_capacity(xml.len()), 0);
    for (start, end, text) in edits {
        copy.extend_from_slice(xml.get(done..start).unwrap_or_default());
        copy.extend_from_slice(text.as_bytes());
        done = end;
    }
    copy.extend_from_slice(xml.get(done..).unwrap_or_default());
    copy
}
