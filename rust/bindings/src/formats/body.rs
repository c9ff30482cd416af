//! The rows of data among those that a reader of text or of workbooks yields.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString, PyTuple, PyType};
use scantly_core::formats::body::{self, Row as _};
use scantly_core::formats::cells::Cell;
use scantly_core::formats::is_space;

use super::cells::owned;

#[derive(Clone)]
struct Row {
    line: usize,
    cells: Arc<Py<PyAny>>,
    as_text: Arc<Py<PyAny>>,
    n_cells: usize,
    is_banner: bool,
    is_empty_text: bool,
}

impl Row {
    fn read<T>(&self, place: usize, how: impl Fn(&Bound<PyAny>) -> PyResult<T>) -> Option<T> {
        Python::attach(|py| how(&self.cells.bind(py).get_item(place)?)).ok()
    }
}

impl body::Row for Row {
    fn line(&self) -> usize {
        self.line
    }

    fn n_cells(&self) -> usize {
        self.n_cells
    }

    fn text(&self, place: usize) -> String {
        let text = self.read(place, |cell| match cell.cast::<PyString>() {
            Ok(text) => Ok(text.to_string_lossy().trim_matches(is_space).into()),
            Err(_) => self.as_text.call1(cell.py(), (cell,))?.extract(cell.py()),
        });
        text.unwrap_or_default()
    }

    fn value(&self, place: usize) -> Cell<'static> {
        self.read(place, |cell| Ok(owned(cell))).unwrap_or(Cell::Number(f64::NAN))
    }

    fn is_banner(&self) -> bool {
        self.is_banner
    }

    fn is_empty_text(&self) -> bool {
        self.is_empty_text
    }
}

/// A row's cells come as a list, as a `banner`, or as the tuple of one empty text.
/// `as_text` says how a cell that is not text is shown.
#[pyclass]
pub struct Body {
    rows: Py<PyIterator>,
    banner: Py<PyType>,
    as_text: Arc<Py<PyAny>>,
    body: body::Body<Row>,
}

#[pymethods]
impl Body {
    #[new]
    #[pyo3(signature = (rows, *, width, banner, as_text))]
    fn new(rows: Py<PyIterator>, width: usize, banner: Py<PyType>, as_text: Py<PyAny>) -> Self {
        Self { rows, banner, as_text: as_text.into(), body: body::Body::new(width) }
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<(usize, Py<PyAny>)>> {
        let mut rows = self.rows.bind(py).clone();
        while self.body.data.is_empty()
            && let Some(row) = rows.next()
        {
            let (line, cells): (usize, Bound<PyAny>) = row?.extract()?;
            self.body.push(Row {
                line,
                as_text: self.as_text.clone(),
                n_cells: cells.len()?,
                is_banner: cells.is_instance(self.banner.bind(py))?,
                is_empty_text: cells.is_instance_of::<PyTuple>(),
                cells: cells.unbind().into(),
            });
        }
        Ok(self.body.data.pop_front().map(|row| (row.line, row.cells.clone_ref(py))))
    }

    /// After the last row, the first text of each row that was left out as the footer.
    fn footer(&self) -> Vec<String> {
        self.body.held.iter().map(Row::first).collect()
    }
}
