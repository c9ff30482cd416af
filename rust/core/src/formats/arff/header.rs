//! The declarations above `@data`.

use foldhash::HashSet;

use super::tokens::Tokens;
use crate::Result;
use crate::formats::{Parsed, at_line, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Numeric,
    Nominal(Vec<String>),
    String,
    Date,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: String,
    pub kind: Kind,
}

#[derive(Debug, Default)]
pub struct Header {
    pub relation: String,
    pub attributes: Vec<Attribute>,
    names: HashSet<String>,
}

impl Header {
    /// Reads a block of lines. If `@data` is among them, returns how many lines it took to get
    /// past it.
    pub fn read(&mut self, block: &str, first_line: usize) -> Result<Option<usize>> {
        for (offset, line) in block.lines().enumerate() {
            if at_line(first_line + offset, self.declare(Tokens::new(line)))? {
                return Ok(Some(offset + 1));
            }
        }
        Ok(None)
    }

    /// Says whether the line ends the header.
    fn declare(&mut self, mut tokens: Tokens) -> Parsed<bool> {
        const KEYWORDS: &str = "@relation, @attribute or @data";
        if tokens.peek().is_none() {
            return Ok(false);
        }
        let keyword = tokens.word(KEYWORDS)?;
        match keyword.to_ascii_lowercase().as_str() {
            "@relation" => self.relation = tokens.remainder()?.into(),
            "@attribute" => {
                let name = tokens.word("the attribute's name")?.into_owned();
                if !self.names.insert(name.clone()) {
                    return Err(format!("the attribute {} is declared twice", excerpt(&name)));
                }
                self.attributes.push(Attribute { name, kind: kind(tokens)? });
            }
            "@data" if self.attributes.is_empty() => {
                return Err("@data comes before any @attribute".into());
            }
            "@data" => return tokens.finish().map(|()| true),
            _ => return Err(format!("expected {KEYWORDS}, but found {}", excerpt(&keyword))),
        }
        Ok(false)
    }
}

fn kind(mut tokens: Tokens) -> Parsed<Kind> {
    if tokens.eat(b'{') {
        return nominal_values(tokens).map(Kind::Nominal);
    }
    let name = tokens.word("the attribute's type")?;
    // What may follow a type, such as a range or a date's pattern, does not change the reading.
    match name.to_ascii_lowercase().as_str() {
        "numeric" | "real" | "integer" => Ok(Kind::Numeric),
        "string" => Ok(Kind::String),
        "date" => Ok(Kind::Date),
        "relational" => Err("relational attributes are not supported; flatten them first".into()),
        _ => Err(format!(
            "{} is not numeric, string, date or a list in braces; quote a name that has spaces",
            excerpt(&name)
        )),
    }
}

fn nominal_values(mut tokens: Tokens) -> Parsed<Vec<String>> {
    let (mut values, mut seen) = (Vec::new(), HashSet::default());
    let is_quoted = matches!(tokens.peek(), Some(b'\'' | b'"'));
    loop {
        let value = tokens.value()?.unwrap_or("?".into());
        if !seen.insert(value.clone()) {
            return Err(format!("the value {} is declared twice", excerpt(&value)));
        }
        values.push(value.into_owned());
        let more = tokens.eat(b',');
        if tokens.eat(b'}') {
            if values.len() == 1 && !is_quoted {
                // For Weka, `{0 1}` declares two values.
                values = values[0].split_ascii_whitespace().map(Into::into).collect();
            }
            return tokens.finish().map(|()| values);
        }
        if !more && tokens.peek().is_none() {
            return Err(tokens.unexpected("a comma or }"));
        }
    }
}
