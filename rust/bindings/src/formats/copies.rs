//! The edits that make a copy of a workbook or of a Parquet file.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBool, PyDict, PyString};
use scantly_core::formats::parquet;
use scantly_core::formats::workbook::markup::{self, Edit};
use scantly_core::formats::workbook::sheet::{self, Value};

use super::harmless::sound;
use crate::add_functions;
use crate::run::to_python;

#[pyclass(frozen)]
struct Element(Arc<markup::Element>);

#[pymethods]
impl Element {
    #[getter]
    fn qualified_name(&self) -> &str {
        &self.0.qualified_name
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn prefix(&self) -> &str {
        self.0.prefix()
    }

    /// Of a root, which declares its own.
    #[getter]
    fn namespace(&self) -> PyResult<&str> {
        let key = format!("xmlns:{}", self.0.prefix());
        self.0.attribute(key.trim_end_matches(':')).ok_or_else(|| PyKeyError::new_err(key))
    }

    #[getter]
    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.attributes.iter().into_py_dict(py)
    }

    #[getter]
    fn start(&self) -> usize {
        self.0.start
    }

    #[getter]
    fn opened(&self) -> usize {
        self.0.opened
    }

    #[getter]
    fn closing(&self) -> usize {
        self.0.closing
    }

    #[getter]
    fn end(&self) -> usize {
        self.0.end
    }

    #[getter]
    fn children(&self) -> Vec<Self> {
        self.0.children.iter().cloned().map(Self).collect()
    }

    #[pyo3(signature = (*path))]
    fn named(&self, path: Vec<String>) -> Vec<Self> {
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        self.0.named(&path).into_iter().cloned().map(Self).collect()
    }

    fn appended(&self, child: String) -> Edit {
        (self.0.closing, self.0.closing, child)
    }

    fn place_for(&self, name: &str, order: Vec<String>) -> usize {
        self.0.place_for(name, &order)
    }

    fn with_list(&self, name: &str, entries: Vec<String>, order: Vec<String>) -> Edit {
        self.0.with_list(name, &entries, &order)
    }

    fn changed(&self, key: &str, value: &str) -> Edit {
        self.0.changed(key, Some(value))
    }

    fn __eq__(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

fn as_text(xml: &[u8]) -> PyResult<&str> {
    str::from_utf8(xml).map_err(|_| PyValueError::new_err("its XML is not in UTF-8"))
}

#[pyfunction]
fn parse_xml(xml: &[u8]) -> PyResult<Element> {
    markup::parse(as_text(xml)?).map(Element).map_err(to_python)
}

#[pyfunction]
#[pyo3(signature = (name, attributes, end = ">"))]
fn opening(name: &str, attributes: &Bound<'_, PyDict>, end: &str) -> PyResult<String> {
    let pairs: Vec<(String, String)> = attributes.items().extract()?;
    Ok(markup::opening(name, pairs.iter().map(|(key, value)| (&**key, Some(&**value))), end))
}

#[pyfunction]
fn prefixed(xml: &str, prefix: &str) -> String {
    markup::prefixed(xml, prefix).into()
}

#[pyfunction]
fn edited(xml: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    markup::edited(xml, edits)
}

fn value(cell: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(match (cell.cast::<PyString>(), cell.cast::<PyBool>()) {
        (Ok(text), _) if !text.is_empty()? => Value::Text(sound(text)?.into()),
        (Ok(_), _) => Value::Empty,
        (_, Ok(truth)) => Value::Truth(truth.is_true()),
        _ if cell.is_none() => Value::Empty,
        _ => Value::Number(cell.str()?.extract()?),
    })
}

#[pyfunction]
fn cell_xml(
    column: usize,
    row: usize,
    #[pyo3(from_py_with = value)] value: Value,
    style: Option<&str>,
) -> String {
    sheet::cell_xml(column, row, &value, style)
}

#[pyfunction]
fn letters(column: usize) -> String {
    sheet::letters(column)
}

#[pyclass(frozen)]
struct Sheet(sheet::Sheet);

#[pymethods]
impl Sheet {
    #[new]
    fn new(py: Python<'_>, xml: &[u8]) -> PyResult<Self> {
        let xml = as_text(xml)?.into();
        py.detach(|| sheet::Sheet::parse(xml)).map(Self).map_err(to_python)
    }

    #[getter]
    fn root(&self) -> Element {
        Element(self.0.root.clone())
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn changed_row(
        &self,
        number: usize,
        cells: BTreeMap<usize, Bound<'_, PyAny>>,
        formats: Option<BTreeMap<usize, String>>,
        width: usize,
    ) -> PyResult<Vec<Edit>> {
        let values = cells.iter().map(|(&column, cell)| Ok((column, value(cell)?)));
        let values = values.collect::<PyResult<_>>()?;
        self.0.changed_row(number, &values, formats.as_ref(), width).map_err(to_python)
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
    module.add_class::<Element>()?;
    module.add_class::<Sheet>()?;
    add_functions!(module, cell_xml, edited, joined_parquet, letters, opening, parse_xml, prefixed)
}
