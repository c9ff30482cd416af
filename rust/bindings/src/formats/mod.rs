//! `scantly._core.formats`. Blocks of text are a few megabytes, so Ctrl-C is seen between them.

mod body;
mod cells;
mod copies;
mod harmless;
mod rows;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use scantly_core::formats::arff::{Attribute, Header, Kind, Reader, Role};
use scantly_core::formats::svmlight;

use crate::arrays::into_scipy;
use crate::run::to_python;

#[pyclass(frozen, get_all)]
struct ArffAttribute {
    name: String,
    kind: &'static str,
    /// What a nominal attribute declares.
    values: Vec<String>,
}

impl From<&Attribute> for ArffAttribute {
    fn from(attribute: &Attribute) -> Self {
        let (kind, values) = match &attribute.kind {
            Kind::Numeric => ("numeric", Vec::new()),
            Kind::Nominal(values) => ("nominal", values.clone()),
            Kind::String => ("string", Vec::new()),
            Kind::Date => ("date", Vec::new()),
        };
        Self { name: attribute.name.clone(), kind, values }
    }
}

#[pyclass]
#[derive(Default)]
struct ArffHeader(Header);

#[pymethods]
impl ArffHeader {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[pyo3(signature = (block, *, first_line))]
    fn read(&mut self, block: &str, first_line: usize) -> PyResult<Option<usize>> {
        self.0.read(block, first_line).map_err(to_python)
    }

    #[getter]
    fn relation(&self) -> &str {
        &self.0.relation
    }

    #[getter]
    fn attributes(&self) -> Vec<ArffAttribute> {
        self.0.attributes.iter().map(Into::into).collect()
    }
}

#[pyclass(frozen, get_all)]
struct ArffRows {
    features: Py<PyAny>,
    tags: Py<PyAny>,
    texts: Vec<Vec<String>>,
    sparse: bool,
    unknown_tags: usize,
    weighted: usize,
}

#[pyclass(frozen)]
struct ArffReader(Reader);

#[pymethods]
impl ArffReader {
    #[new]
    #[pyo3(signature = (header, *, roles, data_line))]
    fn new(header: &ArffHeader, roles: Vec<String>, data_line: usize) -> PyResult<Self> {
        let roles: Vec<Role> = roles.iter().map(|name| role(name)).collect::<PyResult<_>>()?;
        Reader::new(&header.0.attributes, &roles, data_line).map(Self).map_err(to_python)
    }

    #[getter]
    fn feature_names(&self) -> &[String] {
        &self.0.feature_names
    }

    #[getter]
    fn tag_names(&self) -> &[String] {
        &self.0.tag_names
    }

    #[getter]
    fn text_names(&self) -> &[String] {
        &self.0.text_names
    }

    #[getter]
    fn implied_per_row(&self) -> usize {
        self.0.implied_per_row()
    }

    #[pyo3(signature = (block, *, first_line))]
    fn read(&self, py: Python<'_>, block: &str, first_line: usize) -> PyResult<ArffRows> {
        let rows = py.detach(|| self.0.read(block, first_line)).map_err(to_python)?;
        Ok(ArffRows {
            features: into_scipy(py, rows.features)?.unbind(),
            tags: into_scipy(py, rows.tags)?.unbind(),
            texts: rows.texts,
            sparse: rows.sparse,
            unknown_tags: rows.unknown_tags,
            weighted: rows.weighted,
        })
    }
}

fn role(name: &str) -> PyResult<Role> {
    match name {
        "skip" => Ok(Role::Skip),
        "feature" => Ok(Role::Feature),
        "tag" => Ok(Role::Tag),
        "class" => Ok(Role::Class),
        "text" => Ok(Role::Text),
        _ => Err(PyValueError::new_err(format!("{name:?} is not a role"))),
    }
}

#[pyclass(frozen, get_all)]
struct SvmlightRows {
    features: Py<PyAny>,
    tags: Py<PyAny>,
    tag_lists: Py<PyAny>,
}

#[pyfunction]
#[pyo3(signature = (block, *, first_line, index_base, index_end, too_large, n_tags))]
fn read_svmlight(
    py: Python<'_>,
    block: &str,
    first_line: usize,
    index_base: usize,
    index_end: usize,
    too_large: &str,
    n_tags: Option<usize>,
) -> PyResult<SvmlightRows> {
    let options = svmlight::Options { index_base, index_end, n_tags };
    let rows = py.detach(|| svmlight::read(block, first_line, options, too_large));
    let rows = rows.map_err(to_python)?;
    // Rows share the strings of their tags.
    let shared = |row: &Vec<&str>| row.iter().map(|name| PyString::intern(py, name)).collect();
    let tag_lists: Vec<Vec<_>> = rows.tag_lists.iter().map(shared).collect();
    Ok(SvmlightRows {
        features: into_scipy(py, rows.features)?.unbind(),
        tags: into_scipy(py, rows.tags)?.unbind(),
        tag_lists: tag_lists.into_pyobject(py)?.unbind(),
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    cells::register(module)?;
    copies::register(module)?;
    harmless::register(module)?;
    rows::register(module)?;
    module.add_class::<body::Body>()?;
    module.add_class::<ArffAttribute>()?;
    module.add_class::<ArffHeader>()?;
    module.add_class::<ArffReader>()?;
    module.add_class::<ArffRows>()?;
    module.add_class::<SvmlightRows>()?;
    module.add_function(wrap_pyfunction!(read_svmlight, module)?)
}
