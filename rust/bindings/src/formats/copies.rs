//! The edits that make a copy of a workbook or of a Parquet file.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};
use scantly_core::formats::parquet;
use scantly_core::formats::workbook::book::{self, Parts, Table};
use scantly_core::formats::workbook::sheet::Value;
use scantly_core::formats::workbook::summary::{OUR_SHEET, OUR_TITLE};

use super::harmless::sound;
use crate::add_functions;
use crate::run::to_python;

fn value(cell: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(match (cell.cast::<PyString>(), cell.cast::<PyBool>()) {
        (Ok(text), _) if !text.is_empty()? => Value::Text(sound(text)?.into()),
        (Ok(_), _) => Value::Empty,
        (_, Ok(truth)) => Value::Truth(truth.is_true()),
        _ if cell.is_none() => Value::Empty,
        _ => Value::Number(cell.str()?.extract()?),
    })
}

fn values(cells: &Bound<'_, PyAny>) -> PyResult<Vec<Value>> {
    cells.try_iter()?.map(|cell| value(&cell?)).collect()
}

fn text(name: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(sound(name.cast()?)?.into())
}

fn texts(names: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    names.try_iter()?.map(|name| text(&name?)).collect()
}

#[derive(FromPyObject)]
struct Look<'py> {
    flags: Bound<'py, PyAny>,
    chances: Bound<'py, PyAny>,
    offers: Bound<'py, PyDict>,
    summary: Vec<Bound<'py, PyAny>>,
}

#[pyclass(frozen)]
struct Book(book::Book);

#[pymethods]
impl Book {
    #[new]
    #[pyo3(signature = (parts, *, sheet, header, rows, our_sheet))]
    fn new(
        py: Python<'_>,
        parts: Parts,
        sheet: String,
        header: Option<usize>,
        rows: Vec<usize>,
        our_sheet: Option<String>,
    ) -> PyResult<Self> {
        let table = Table { sheet, header, rows, our_sheet };
        py.detach(|| book::Book::open(parts, table)).map(Self).map_err(to_python)
    }

    fn has_room(&self) -> bool {
        self.0.has_room()
    }

    fn notices(&self) -> Vec<String> {
        self.0.notices()
    }

    /// A column takes the place of its namesake among those that are `taken`.
    fn with_columns(
        &self,
        py: Python<'_>,
        columns: &Bound<'_, PyDict>,
        #[pyo3(from_py_with = texts)] taken: Vec<String>,
        look: Look<'_>,
    ) -> PyResult<Parts> {
        let mut placed = Vec::new();
        for (key, cells) in columns {
            let name = text(&key)?;
            placed.push(book::Column {
                place: taken.iter().position(|other| *other == name).map(|at| at + 1),
                name,
                cells: values(&cells)?,
                is_flag: look.flags.contains(&key)?,
                is_chance: look.chances.contains(&key)?,
                offers: look.offers.get_item(&key)?.as_ref().map(texts).transpose()?,
            });
        }
        let figures = look.summary.iter().map(values).collect::<PyResult<Vec<_>>>()?;
        py.detach(|| self.0.with_columns(&placed, &figures)).map_err(to_python)
    }
}

#[pyfunction]
fn joined_parquet(
    old: &[u8],
    new: &[u8],
    order: Vec<usize>,
    metadata: parquet::Metadata,
) -> PyResult<Vec<u8>> {
    parquet::joined(old, new, &order, &metadata).map_err(to_python)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("OUR_SHEET", OUR_SHEET)?;
    module.add("OUR_TITLE", OUR_TITLE)?;
    module.add_class::<Book>()?;
    add_functions!(module, joined_parquet)
}
