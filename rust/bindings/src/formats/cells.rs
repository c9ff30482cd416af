//! What single cells hold: numbers, vectors, lists of tags, and a workbook's formats.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use scantly_core::formats::cells::{self, Cell, DecimalMark};
use scantly_core::formats::workbook::shown;
use scantly_core::formats::workbook::survey::{Merged, Survey};
use scantly_core::formats::{html, lists, tags};

use super::harmless::sound;
use crate::add_functions;

/// Anything that is neither text nor a number, such as a list within a list, is infinite.
fn scalar<'a>(cell: &'a Bound<'_, PyAny>) -> Cell<'a> {
    match cell.cast::<PyString>() {
        Ok(text) => Cell::Text(text.to_string_lossy()),
        Err(_) if cell.is_none() => Cell::Number(f64::NAN),
        Err(_) => Cell::Number(cell.extract().unwrap_or(f64::INFINITY)),
    }
}

fn with_cell<R>(cell: &Bound<'_, PyAny>, read: impl FnOnce(&Cell) -> R) -> R {
    let Ok(list) = cell.cast::<PyList>() else { return read(&scalar(cell)) };
    let items: Vec<_> = list.iter().collect();
    read(&Cell::List(items.iter().map(scalar).collect()))
}

pub fn owned(cell: &Bound<'_, PyAny>) -> Cell<'static> {
    with_cell(cell, |cell| cell.to_static())
}

/// Whether most filled cells are numbers. The few others are then reported as slips.
#[pyfunction]
fn holds_numbers(cells: Vec<Bound<'_, PyAny>>) -> bool {
    cells::holds_numbers(&cells.iter().map(owned).collect::<Vec<_>>())
}

/// Each cell's value: NaN if it is missing, and infinite if it is not a finite number.
#[pyfunction]
#[pyo3(signature = (cells, *, decimal = '.'))]
fn read_numbers<'py>(
    cells: &Bound<'py, PyAny>,
    decimal: char,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let values = cells.try_iter()?.map(|cell| Ok(scalar(&cell?).number(decimal == ',')));
    Ok(values.collect::<PyResult<Vec<_>>>()?.into_pyarray(cells.py()))
}

/// The mark that some cell proves; or else `None`, and a cell that the two marks read apart.
#[pyfunction]
fn decimal_mark(cells: &Bound<'_, PyAny>) -> PyResult<(Option<char>, Option<String>)> {
    let mut mark = DecimalMark::default();
    for cell in cells.try_iter()? {
        if let Ok(text) = cell?.cast::<PyString>() {
            mark.see(&text.to_string_lossy());
        }
    }
    Ok((mark.proven, mark.doubtful))
}

/// Fills a row of `vectors` from each cell, with NaN and infinity as for numbers.
#[pyfunction]
fn read_vectors(cells: &Bound<'_, PyAny>, vectors: &Bound<'_, PyArray2<f64>>) -> PyResult<()> {
    let mut vectors = vectors.try_readwrite()?;
    let length = vectors.as_array().ncols().max(1);
    for (cell, vector) in cells.try_iter()?.zip(vectors.as_slice_mut()?.chunks_mut(length)) {
        with_cell(&cell?, |cell| cell.read_vector(vector));
    }
    Ok(())
}

/// The length of the first list, in a column that opens with a list of numbers; or else 0.
#[pyfunction]
fn vector_length(cells: &Bound<'_, PyAny>) -> PyResult<usize> {
    for cell in cells.try_iter()? {
        if let Some(length) = with_cell(&cell?, |cell| cell.vector_length()) {
            return Ok(length);
        }
    }
    Ok(0)
}

#[pyfunction]
fn is_elided(cell: &Bound<'_, PyAny>) -> bool {
    with_cell(cell, |cell| cell.is_elided())
}

#[pyclass(frozen, get_all)]
struct ListInCell {
    items: Vec<String>,
    elided: bool,
    is_sure: bool,
}

impl From<lists::List> for ListInCell {
    fn from(list: lists::List) -> Self {
        Self { items: list.items, elided: list.elided, is_sure: list.is_sure }
    }
}

#[pyfunction]
fn read_list(cell: &str) -> Option<ListInCell> {
    lists::read(cell).map(Into::into)
}

#[derive(IntoPyObject)]
enum Tags<'a> {
    List(ListInCell),
    Text(&'a str),
}

#[pyfunction]
fn read_tags(cell: &str) -> Tags<'_> {
    tags::read(cell).map_or_else(Tags::Text, |list| Tags::List(list.into()))
}

#[pyfunction]
fn read_flag(text: &Bound<'_, PyString>) -> Option<bool> {
    cells::presence(text.to_str().ok()?)
}

#[pyfunction]
fn without_tags(text: &Bound<'_, PyString>) -> PyResult<Option<String>> {
    Ok(html::without_tags(&sound(text)?).map(Into::into))
}

/// The merged cells of the sheet whose XML comes in these pieces, and whether it has formulas.
#[pyfunction]
fn survey_sheet(pieces: &Bound<'_, PyAny>) -> PyResult<(Merged, bool)> {
    let mut survey = Survey::default();
    for piece in pieces.try_iter()? {
        survey.push(piece?.extract()?);
    }
    Ok((survey.merged, survey.has_formulas))
}

#[pyfunction]
fn shown_text(stored: &str) -> String {
    shown::text(stored)
}

#[pyfunction]
fn shown_number(value: &Bound<'_, PyAny>, format: &str) -> Option<String> {
    shown::number(value.extract().ok()?, format)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ListInCell>()?;
    add_functions!(
        module,
        decimal_mark,
        holds_numbers,
        is_elided,
        read_flag,
        read_list,
        read_numbers,
        read_tags,
        read_vectors,
        shown_number,
        shown_text,
        survey_sheet,
        vector_length,
        without_tags
    )
}
