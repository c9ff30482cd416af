//! How each attribute becomes columns of the feature matrix or of the tag matrix.

use foldhash::HashMap;

use super::{Attribute, Kind};
use crate::formats::{Parsed, excerpt, number};

/// What the caller wants of an attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Skip,
    Feature,
    /// One tag, present or absent.
    Tag,
    /// One tag for each declared value.
    Class,
    /// The value as written.
    Text,
}

/// A column and the number that goes there.
pub type Entry = (usize, f64);

pub struct Column {
    pub name: String,
    pub role: Role,
    /// The attribute's first column in the matrix of its role.
    pub start: usize,
    /// What each value of a nominal attribute stands for.
    nominal: Option<HashMap<String, Entry>>,
    /// The value that a sparse row means by leaving the attribute out, unless that is nothing.
    pub omitted: Option<String>,
}

impl Column {
    /// Appends the names of the attribute's columns to `names`.
    pub fn new(attribute: &Attribute, role: Role, names: &mut Vec<String>) -> Parsed<Self> {
        let Attribute { name, kind } = attribute;
        let start = names.len();
        let mut column = Self { name: name.clone(), role, start, nominal: None, omitted: None };
        match (role, kind) {
            (Role::Skip, _) => {}
            (Role::Text, _) | (Role::Feature | Role::Tag, Kind::Numeric) => {
                names.push(name.clone());
                column.omitted = match kind {
                    Kind::Nominal(values) => values.first().cloned(),
                    Kind::Numeric if role == Role::Text => Some("0".into()),
                    _ => None,
                };
            }
            (_, Kind::Nominal(values)) => {
                let entries = encode(name, values, role, names)?;
                let matters = entries.first().is_some_and(|entry| entry.1 != 0.0);
                column.omitted = matters.then(|| values[0].clone());
                column.nominal = Some(values.iter().cloned().zip(entries).collect());
            }
            _ => return Err(format!("the attribute {} cannot serve as a {role:?}", excerpt(name))),
        }
        Ok(column)
    }

    #[inline]
    pub fn entry(&self, text: &str) -> Parsed<Entry> {
        let refuse = |wanted| format!("{} is {}, {wanted}", excerpt(&self.name), excerpt(text));
        if let Some(nominal) = &self.nominal {
            return nominal.get(text).copied().ok_or_else(|| refuse("which it does not declare"));
        }
        match number(text) {
            Some(value) if self.role == Role::Tag && value != 0.0 && value != 1.0 => {
                Err(refuse("but a tag must be 0 or 1"))
            }
            Some(value) => Ok((self.start, value)),
            None if self.role == Role::Feature && text == "NaN" => Ok((self.start, f64::NAN)),
            None => Err(refuse("which is not a finite number")),
        }
    }
}

/// The entry of each nominal value. Numbers and truth values keep one column; other values get
/// a 0/1 column each, since their order means nothing.
fn encode(
    name: &str,
    values: &[String],
    role: Role,
    names: &mut Vec<String>,
) -> Parsed<Vec<Entry>> {
    let start = names.len();
    let all = |read: fn(&str) -> Option<f64>| -> Option<Vec<Entry>> {
        values.iter().map(|value| Some((start, read(value)?))).collect()
    };
    let in_one_column = match role {
        Role::Feature => all(number).or_else(|| all(truth)),
        Role::Tag => Some(all(truth).ok_or_else(|| {
            format!("the tag {} must be declared as {{0,1}}, or as no and yes", excerpt(name))
        })?),
        _ => None,
    };
    if let Some(entries) = in_one_column {
        names.push(name.into());
        return Ok(entries);
    }
    names.extend(values.iter().map(|value| match role {
        Role::Class => value.clone(),
        _ => format!("{name}={value}"),
    }));
    Ok((start..names.len()).map(|column| (column, 1.0)).collect())
}

fn truth(text: &str) -> Option<f64> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "1.0" | "true" | "t" | "yes" | "y" => Some(1.0),
        "0" | "0.0" | "false" | "f" | "no" | "n" => Some(0.0),
        _ => None,
    }
}
