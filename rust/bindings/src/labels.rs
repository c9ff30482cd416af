//! `scantly._core.labels`: what the cells of label columns hold, and trees of labels.

use std::borrow::Cow;

use numpy::{Element, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use scantly_core::Real;
use scantly_core::levels::{self, Cells};
use scantly_core::text::placeholders;
use scantly_core::text::separators::{self, Expected, Split};

use crate::text::decoded;

type Column<'py> = Vec<Option<Bound<'py, PyString>>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, tag_separator, is_placeholder, find_tree, paths_of, close)
}

#[pyfunction(signature = (cells, *, listed, exclusive, is_plural, has_decimal_commas))]
fn tag_separator(
    cells: &Bound<'_, PyDict>,
    listed: Vec<Bound<'_, PyString>>,
    exclusive: Option<bool>,
    is_plural: bool,
    has_decimal_commas: bool,
) -> PyResult<Option<String>> {
    let texts: Vec<Bound<PyString>> = cells.keys().extract()?;
    let counts: Vec<usize> = cells.values().extract()?;
    let (texts, listed) = (decoded(&texts), decoded(&listed));
    let listed = listed.iter().map(AsRef::as_ref).collect();
    let expected = Expected { listed, exclusive, is_plural, has_decimal_commas };
    let counts = texts.iter().map(AsRef::as_ref).zip(counts).collect();
    Ok(match cells.py().detach(|| separators::split_of(counts, &expected)) {
        Split::At(mark) => Some(mark.into()),
        Split::Nowhere => Some(String::new()),
        Split::AsUsual => None,
    })
}

#[pyfunction]
fn is_placeholder(name: &Bound<'_, PyString>) -> bool {
    placeholders::is_placeholder(&name.to_string_lossy())
}

/// Runs `work` on the columns' text, in which None is an empty cell.
fn with_cells<R: Send>(
    py: Python<'_>,
    columns: &[Column],
    work: impl FnOnce(Vec<Cells>) -> R + Send,
) -> PyResult<R> {
    if columns.windows(2).any(|pair| pair[0].len() != pair[1].len()) {
        return Err(PyValueError::new_err("the columns differ in length"));
    }
    let texts: Vec<Vec<Cow<str>>> = columns
        .iter()
        .map(|column| {
            let cells = column.iter().map(Option::as_ref);
            cells.map(|cell| cell.map(|text| text.to_string_lossy()).unwrap_or_default()).collect()
        })
        .collect();
    let cells = texts.iter().map(|column| column.iter().map(AsRef::as_ref).collect()).collect();
    Ok(py.detach(|| work(cells)))
}

#[pyfunction]
fn find_tree<'py>(columns: &Bound<'py, PyDict>) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
    let names: Vec<_> = columns.keys().iter().collect();
    let cells: Vec<Column> = columns.values().extract()?;
    let chains = with_cells(columns.py(), &cells, |cells| levels::find_tree(&cells))?;
    Ok(chains.iter().map(|chain| chain.iter().map(|&at| names[at].clone()).collect()).collect())
}

#[pyfunction]
fn paths_of(
    py: Python<'_>,
    columns: Vec<Column>,
    separator: &str,
) -> PyResult<Vec<Option<String>>> {
    with_cells(py, &columns, |cells| levels::paths_of(cells, separator))
}

#[pyfunction]
fn close(chances: &Bound<'_, PyAny>, parents: Vec<i64>) -> PyResult<()> {
    match chances.extract() {
        Ok(chances) => close_as::<f32>(chances, &parents),
        Err(_) => close_as::<f64>(chances.extract()?, &parents),
    }
}

fn close_as<T: Real + Element>(mut chances: PyReadwriteArray2<T>, parents: &[i64]) -> PyResult<()> {
    let (py, chances) = (chances.py(), chances.as_array_mut());
    let is_ordered = parents.iter().zip(0..).all(|(&parent, node)| parent < node);
    if !is_ordered || chances.ncols() != parents.len() {
        return Err(PyValueError::new_err("the chances do not match the tree"));
    }
    py.detach(|| levels::close(chances, parents));
    Ok(())
}
