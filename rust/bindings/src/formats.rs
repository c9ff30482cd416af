//! `scantly._core.formats`. Blocks of text are a few megabytes, so Ctrl-C is seen between them.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use scantly_core::formats::arff::{Header, Kind, Reader, Role};
use scantly_core::formats::{bzip2, svmlight};

use crate::arrays::into_scipy;
use crate::run::to_python;

type Matrix<'py> = Bound<'py, PyAny>;

#[pyclass]
#[derive(Default)]
struct ArffHeader(Header);

#[pymethods]
impl ArffHeader {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn read(&mut self, block: &str, first_line: usize) -> PyResult<Option<usize>> {
        self.0.read(block, first_line).map_err(to_python)
    }

    fn relation(&self) -> &str {
        &self.0.relation
    }

    fn attributes(&self) -> Vec<(&str, &str, &[String])> {
        let attributes = self.0.attributes.iter();
        attributes
            .map(|attribute| {
                let (kind, values) = match &attribute.kind {
                    Kind::Numeric => ("numeric", &[][..]),
                    Kind::Nominal(values) => ("nominal", &values[..]),
                    Kind::String => ("string", &[][..]),
                    Kind::Date => ("date", &[][..]),
                };
                (attribute.name.as_str(), kind, values)
            })
            .collect()
    }
}

#[pyclass(frozen)]
struct ArffReader(Reader);

/// Features, tags, texts, whether the rows are sparse, unknown tag values and weighted rows.
type ArffRows<'py> = (Matrix<'py>, Matrix<'py>, Vec<Vec<String>>, bool, usize, usize);

#[pymethods]
impl ArffReader {
    #[new]
    fn new(header: &ArffHeader, roles: Vec<String>, data_line: usize) -> PyResult<Self> {
        let roles: Vec<Role> = roles.iter().map(|name| role(name)).collect::<PyResult<_>>()?;
        Reader::new(&header.0.attributes, &roles, data_line).map(Self).map_err(to_python)
    }

    fn names(&self) -> (&[String], &[String], &[String]) {
        (&self.0.feature_names, &self.0.tag_names, &self.0.text_names)
    }

    fn implied_per_row(&self) -> usize {
        self.0.implied_per_row()
    }

    fn read<'py>(&self, py: Python<'py>, block: &str, line: usize) -> PyResult<ArffRows<'py>> {
        let rows = py.detach(|| self.0.read(block, line)).map_err(to_python)?;
        let (features, tags) = (into_scipy(py, rows.features)?, into_scipy(py, rows.tags)?);
        Ok((features, tags, rows.texts, rows.sparse, rows.unknown_tags, rows.weighted))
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

#[pyfunction]
fn read_svmlight<'py, 'a>(
    py: Python<'py>,
    block: &'a str,
    first_line: usize,
    index_base: usize,
    index_end: usize,
    too_large: &str,
    empty_lines_are_rows: bool,
) -> PyResult<(Matrix<'py>, Matrix<'py>, Vec<&'a str>)> {
    let options = svmlight::Options { index_base, index_end, empty_lines_are_rows };
    let rows = py.detach(|| svmlight::read(block, first_line, options, too_large));
    let rows = rows.map_err(to_python)?;
    Ok((into_scipy(py, rows.features)?, into_scipy(py, rows.tags)?, rows.tag_names))
}

#[pyclass]
#[derive(Default)]
struct Bzip2Decoder(bzip2::Decoder);

#[pymethods]
impl Bzip2Decoder {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.0.feed(bytes);
    }

    fn next_block(&mut self, py: Python<'_>) -> PyResult<Option<Vec<u8>>> {
        py.detach(|| self.0.next_block()).map_err(PyOSError::new_err)
    }

    fn unread_bytes(&self) -> usize {
        self.0.unread_bytes()
    }

    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ArffHeader>()?;
    module.add_class::<ArffReader>()?;
    module.add_class::<Bzip2Decoder>()?;
    module.add_function(wrap_pyfunction!(read_svmlight, module)?)
}
