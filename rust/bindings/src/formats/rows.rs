//! Text to lines, and lines to rows. Each `push` takes the next piece, or `None` at the file's end.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use scantly_core::formats::{Limit, delimited, fasttext, json, lines};

use crate::add_functions;
use crate::run::to_python;

fn limit((most, above): (usize, String)) -> Limit {
    Limit { most, above }
}

#[pyclass]
struct LineCutter(lines::LineCutter);

#[pymethods]
impl LineCutter {
    #[new]
    fn new(longest: (usize, String)) -> Self {
        Self(lines::LineCutter::new(limit(longest)))
    }

    fn push(&mut self, piece: Option<&str>) -> PyResult<Vec<(usize, String)>> {
        self.0.push(piece).map(Vec::from_iter).map_err(to_python)
    }
}

#[pyclass]
struct RecordScanner(json::RecordScanner);

#[pymethods]
impl RecordScanner {
    #[new]
    fn new(longest: (usize, String), deepest: (usize, String)) -> Self {
        Self(json::RecordScanner::new(limit(longest), limit(deepest)))
    }

    fn push(&mut self, block: Option<&str>) -> PyResult<Vec<(usize, String)>> {
        self.0.push(block).map_err(to_python)
    }

    #[getter]
    fn in_list(&self) -> bool {
        self.0.in_list()
    }
}

/// From the arguments of `csv.reader`.
fn dialect(arguments: &Bound<'_, PyAny>) -> PyResult<delimited::Dialect> {
    Ok(delimited::Dialect {
        separator: arguments.get_item("delimiter")?.extract()?,
        has_quotes: !arguments.contains("quoting")?,
        has_escapes: arguments.contains("escapechar")?,
    })
}

#[pyclass]
struct RowSplitter {
    splitter: delimited::RowSplitter,
    /// The first and last lines of the first row that a stray quote may have made of several.
    #[pyo3(get)]
    doubtful: Option<(usize, usize)>,
}

type Row = (usize, Option<Vec<String>>);

#[pymethods]
impl RowSplitter {
    #[new]
    fn new(
        #[pyo3(from_py_with = dialect)] dialect: delimited::Dialect,
        forgives: bool,
        longest: (usize, String),
    ) -> Self {
        let splitter = delimited::RowSplitter::new(dialect, forgives, limit(longest));
        Self { splitter, doubtful: None }
    }

    fn push(&mut self, block: Option<&str>) -> PyResult<Vec<Row>> {
        let found = self.splitter.push(block).map_err(to_python)?;
        self.doubtful = self.doubtful.or(found.doubtful.first().copied());
        Ok(found.rows)
    }
}

#[pyfunction]
fn with_cells(
    py: Python<'_>,
    text: &str,
    #[pyo3(from_py_with = dialect)] read: delimited::Dialect,
    separator: char,
    places: Vec<Option<usize>>,
    rows: BTreeMap<usize, Vec<Option<String>>>,
) -> String {
    // A file of one column gains its first separators, and so the need for quotes.
    let has_quotes = read.has_quotes || read.separator == delimited::NO_SEPARATOR;
    let written = delimited::Dialect { separator, has_quotes, ..read };
    py.detach(|| delimited::with_cells(text, read, written, &delimited::NewCells { places, rows }))
}

#[pyfunction]
fn json_records(text: &str) -> Vec<&str> {
    json::spans(text).into_iter().map(|span| &text[span]).collect()
}

#[pyfunction]
fn with_members(py: Python<'_>, text: &str, new: Vec<String>) -> String {
    py.detach(|| json::with_members(text, &new))
}

type Tagged = (Vec<usize>, Vec<String>, Vec<Vec<String>>);

/// Each row's line, text and tags.
#[pyfunction]
#[pyo3(signature = (block, *, first_line))]
fn read_fasttext(py: Python<'_>, block: &str, first_line: usize) -> PyResult<Tagged> {
    let rows = py.detach(|| fasttext::read(block, first_line)).map_err(to_python)?;
    Ok((rows.lines, rows.texts, rows.tags))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<LineCutter>()?;
    module.add_class::<RecordScanner>()?;
    module.add_class::<RowSplitter>()?;
    add_functions!(module, json_records, read_fasttext, with_cells, with_members)
}
