//! The lines below `@data`.

use super::columns::Column;
use super::tokens::{Tokens, Value};
use super::{Attribute, Role};
use crate::error::check_size;
use crate::formats::{Parsed, at_line, excerpt, number, sort_entries};
use crate::{CsrBuf, Result};

/// Attribute indices and their values.
type Cells<'a> = Vec<(usize, Value<'a>)>;

#[derive(Debug, PartialEq)]
pub struct Rows {
    /// A missing value is NaN.
    pub features: CsrBuf<f64>,
    pub tags: CsrBuf<u8>,
    /// One list for each attribute read as text. A missing value is empty.
    pub texts: Vec<Vec<String>>,
    /// Whether the first row is written in braces.
    pub sparse: bool,
    /// How many tag values were `?`, which reads as absent.
    pub unknown_tags: usize,
    /// How many rows carry a weight other than 1.
    pub weighted: usize,
}

pub struct Reader {
    pub feature_names: Vec<String>,
    pub tag_names: Vec<String>,
    pub text_names: Vec<String>,
    columns: Vec<Column>,
    /// The attributes that mean something even when a sparse row leaves them out.
    implied: Vec<usize>,
}

impl Reader {
    /// `data_line` is the line of `@data`, which an error about the declarations cites.
    pub fn new(attributes: &[Attribute], roles: &[Role], data_line: usize) -> Result<Self> {
        check_size("the list of roles", roles.len(), attributes.len())?;
        let (mut feature_names, mut tag_names, mut text_names) = (vec![], vec![], vec![]);
        let columns = attributes.iter().zip(roles).map(|(attribute, &role)| {
            let names = match role {
                Role::Feature | Role::Skip => &mut feature_names,
                Role::Tag | Role::Class => &mut tag_names,
                Role::Text => &mut text_names,
            };
            Column::new(attribute, role, names)
        });
        let columns: Vec<Column> = at_line(data_line, columns.collect())?;
        let implied = (0..columns.len()).filter(|&i| columns[i].omitted.is_some()).collect();
        Ok(Self { feature_names, tag_names, text_names, columns, implied })
    }

    /// How many values a row gains beyond those that it writes, at most.
    pub fn implied_per_row(&self) -> usize {
        self.implied.len() + self.text_names.len()
    }

    pub fn read(&self, block: &str, first_line: usize) -> Result<Rows> {
        let mut rows = Rows {
            features: CsrBuf::new(self.feature_names.len()),
            tags: CsrBuf::new(self.tag_names.len()),
            texts: vec![Vec::new(); self.text_names.len()],
            sparse: false,
            unknown_tags: 0,
            weighted: 0,
        };
        let mut cells = Cells::new();
        for (offset, line) in block.lines().enumerate() {
            at_line(first_line + offset, self.row(Tokens::new(line), &mut cells, &mut rows))?;
        }
        Ok(rows)
    }

    fn row<'a>(
        &'a self,
        mut tokens: Tokens<'a>,
        cells: &mut Cells<'a>,
        rows: &mut Rows,
    ) -> Parsed<()> {
        if tokens.peek().is_none() {
            return Ok(());
        }
        cells.clear();
        if tokens.eat(b'{') {
            rows.sparse |= rows.tags.offsets.len() == 1;
            self.sparse_cells(&mut tokens, cells)?;
        } else {
            let start = tokens;
            if let Err(error) = self.dense_cells(&mut tokens, cells, b',') {
                // For Weka, a space parts values just as a comma does.
                tokens = start;
                self.dense_cells(&mut tokens, cells, b' ').map_err(|_| error)?;
            }
        }
        rows.weighted += usize::from(weight(&mut tokens)? != 1.0);
        tokens.finish()?;
        self.store(cells, rows)
    }

    /// Braces do not end a value here, since liac-arff leaves them unquoted.
    fn dense_cells<'a>(
        &self,
        tokens: &mut Tokens<'a>,
        cells: &mut Cells<'a>,
        end: u8,
    ) -> Parsed<()> {
        let declared = self.columns.len();
        cells.clear();
        while !matches!((tokens.peek(), cells.len() < declared), (None, _) | (Some(b'{'), false)) {
            cells.push((cells.len(), tokens.value_before(end)?));
            tokens.eat(b',');
        }
        if cells.len() == declared {
            return Ok(());
        }
        Err(format!("the row has {} values, but {declared} attributes are declared", cells.len()))
    }

    fn sparse_cells<'a>(&'a self, tokens: &mut Tokens<'a>, cells: &mut Cells<'a>) -> Parsed<()> {
        let declared = self.columns.len();
        while !tokens.eat(b'}') {
            if tokens.peek().is_none() {
                return Err(tokens.unexpected("}"));
            }
            let index = tokens.index()?;
            if index >= declared {
                return Err(format!(
                    "index {index} is beyond the limit set by the {declared} declared attributes"
                ));
            }
            cells.push((index, tokens.value()?));
            tokens.eat(b',');
        }
        if let Some(index) = sort_entries(cells) {
            return Err(format!("index {index} occurs twice"));
        }
        let written = cells.len();
        for &index in &self.implied {
            if cells[..written].binary_search_by_key(&index, |cell| cell.0).is_err() {
                cells.push((index, self.columns[index].omitted.as_deref().map(Into::into)));
            }
        }
        if cells.len() > written {
            sort_entries(cells);
        }
        Ok(())
    }

    fn store(&self, cells: &mut Cells, rows: &mut Rows) -> Parsed<()> {
        let row = rows.tags.offsets.len() - 1;
        rows.texts.iter_mut().for_each(|texts| texts.push(String::new()));
        for (index, value) in cells.drain(..) {
            let column = &self.columns[index];
            match (column.role, value) {
                (Role::Skip, _) | (Role::Text, None) => {}
                (Role::Text, Some(text)) => rows.texts[column.start][row] = text.into_owned(),
                (Role::Feature, None) => rows.features.push(column.start, f64::NAN),
                (Role::Tag | Role::Class, None) => rows.unknown_tags += 1,
                (role, Some(text)) => match column.entry(&text)? {
                    (_, 0.0) => {}
                    (place, value) if role == Role::Feature => rows.features.push(place, value),
                    (place, _) => rows.tags.push(place, 1),
                },
            }
        }
        rows.features.end_row();
        rows.tags.end_row();
        Ok(())
    }
}

/// The `{weight}` that may end a row.
fn weight(tokens: &mut Tokens) -> Parsed<f64> {
    tokens.eat(b',');
    if !tokens.eat(b'{') {
        return Ok(1.0);
    }
    let text = tokens.value()?.unwrap_or_default();
    let weight = number(&text).filter(|_| tokens.eat(b'}'));
    weight.ok_or_else(|| format!("{} is not a row's weight in braces", excerpt(&text)))
}

#[cfg(test)]
mod tests {
    use super::super::Header;
    use super::*;

    fn read(data: &str) -> Result<Rows> {
        let mut header = Header::default();
        let declarations = "@attribute size REAL\n@attribute hue {red,blue}\n@attribute t {0,1}";
        header.read(declarations, 1)?;
        let roles = [Role::Feature, Role::Feature, Role::Tag];
        Reader::new(&header.attributes, &roles, 4)?.read(data, 5)
    }

    #[test]
    fn sparse_and_dense_rows_agree() {
        let dense = read("2.5,red,1\n0,blue,0\n").unwrap();
        let sparse = read("{2 1, 0 2.5}\n% note\n{1 blue}, {1}\n").unwrap();
        assert_eq!(dense.features.indices, [0, 1, 2]);
        assert_eq!((dense.features, dense.tags), (sparse.features, sparse.tags));
    }

    #[test]
    fn spaces_may_part_the_values() {
        let spaced = read("2.5 'red'  1\n0, blue 0 {1}\n").unwrap();
        assert_eq!(spaced, read("2.5,red,1\n0,blue,0\n").unwrap());
    }

    #[test]
    fn an_error_names_its_line() {
        let error = read("1,red,1\n1,green,1\n").unwrap_err().to_string();
        assert!(error.starts_with("line 6: \"hue\" is \"green\""), "{error}");
    }
}
