//! Borrows NumPy arrays and SciPy CSR matrices, and hands results back.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};
use scantly_core::sparse::check_structure;
use scantly_core::{Csr, CsrBuf, Error, Matrix, Real};

use crate::run::to_python;

pub type Doubles<'py> = PyReadonlyArray1<'py, f64>;
pub type Vector<'py, T> = Bound<'py, numpy::PyArray1<T>>;
pub type Grid<'py, T> = Bound<'py, numpy::PyArray2<T>>;
/// What [`crate::named`] makes.
pub type Named<'py> = Bound<'py, PyAny>;

/// Column indices: int32 ones are borrowed, and int64 ones narrowed.
pub enum Indices<'py> {
    Borrowed(PyReadonlyArray1<'py, i32>),
    Narrowed(Vec<u32>),
}

impl<'py> Indices<'py> {
    pub fn new(array: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(borrowed) = array.extract() {
            return Ok(Self::Borrowed(borrowed));
        }
        let wide: PyReadonlyArray1<i64> = array.extract()?;
        let narrow = |&index: &i64| match i32::try_from(index) {
            Ok(index) => Ok(index as u32),
            Err(_) => Err(to_python(Error::Structure(format!("index {index} is out of range")))),
        };
        wide.as_array().iter().map(narrow).collect::<PyResult<_>>().map(Self::Narrowed)
    }

    /// Negative indices come out above every valid one, so one range check serves.
    pub fn as_slice(&self) -> PyResult<&[u32]> {
        match self {
            Self::Borrowed(array) => Ok(bytemuck::cast_slice(array.as_slice()?)),
            Self::Narrowed(indices) => Ok(indices),
        }
    }
}

fn offsets(array: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    if let Ok(narrow) = array.extract::<PyReadonlyArray1<i32>>() {
        return Ok(narrow.as_array().iter().map(|&offset| offset as usize).collect());
    }
    let wide: PyReadonlyArray1<i64> = array.extract()?;
    Ok(wide.as_array().iter().map(|&offset| offset as usize).collect())
}

/// Raises if a CSR or CSC structure is damaged, and says whether it is sorted and free of repeats.
#[pyfunction]
pub fn check_compressed(
    size: usize,
    indptr: &Bound<'_, PyAny>,
    indices: &Bound<'_, PyAny>,
) -> PyResult<bool> {
    check_structure(size, &offsets(indptr)?, Indices::new(indices)?.as_slice()?).map_err(to_python)
}

/// A SciPy CSR matrix or array with values of type `T`.
pub struct SparseArg<'py, T: Element> {
    n_cols: usize,
    offsets: Vec<usize>,
    indices: Indices<'py>,
    values: PyReadonlyArray1<'py, T>,
}

impl<'py, T: Element> FromPyObject<'_, 'py> for SparseArg<'py, T> {
    type Error = PyErr;

    fn extract(matrix: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = matrix.py();
        if !matrix.getattr(intern!(py, "format"))?.eq("csr")? {
            return Err(PyTypeError::new_err("expected a matrix in CSR format"));
        }
        let values = matrix.getattr(intern!(py, "data"))?.extract()?;
        let (_, n_cols): (usize, usize) = matrix.getattr(intern!(py, "shape"))?.extract()?;
        let offsets = offsets(&matrix.getattr(intern!(py, "indptr"))?)?;
        let indices = Indices::new(&matrix.getattr(intern!(py, "indices"))?)?;
        Ok(Self { n_cols, offsets, indices, values })
    }
}

impl<T: Element + Copy> SparseArg<'_, T> {
    pub fn view(&self) -> PyResult<Csr<'_, T>> {
        Csr::new(self.n_cols, &self.offsets, self.indices.as_slice()?, self.values.as_slice()?)
            .map_err(to_python)
    }
}

/// A C-ordered array or a CSR matrix with values of type `T`.
pub enum MatrixArg<'py, T: Element> {
    Dense(PyReadonlyArray2<'py, T>),
    Sparse(SparseArg<'py, T>),
}

impl<'py, T: Element> FromPyObject<'_, 'py> for MatrixArg<'py, T> {
    type Error = PyErr;

    fn extract(matrix: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match matrix.extract() {
            Ok(dense) => Ok(Self::Dense(dense)),
            Err(_) => matrix.extract().map(Self::Sparse),
        }
    }
}

impl<T: Element + Real> MatrixArg<'_, T> {
    pub fn view(&self) -> PyResult<Matrix<'_, T>> {
        match self {
            Self::Dense(x) => row_major(x).map(Matrix::Dense),
            Self::Sparse(x) => x.view().map(Matrix::Sparse),
        }
    }
}

/// The view of an array that kernels will read by rows.
pub fn row_major<'a, T: Element>(
    array: &'a PyReadonlyArray2<'_, T>,
) -> PyResult<ndarray::ArrayView2<'a, T>> {
    let wrong = || PyValueError::new_err("expected an aligned array in C order");
    if !array.is_c_contiguous() {
        return Err(wrong());
    }
    let (shape, values) = (array.shape(), array.as_slice()?);
    ndarray::ArrayView2::from_shape((shape[0], shape[1]), values).map_err(|_| wrong())
}

/// Features in either precision; see [`with_features`].
pub enum Features<'py> {
    Single(MatrixArg<'py, f32>),
    Double(MatrixArg<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for Features<'py> {
    type Error = PyErr;

    fn extract(matrix: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = matrix.py();
        match matrix.getattr(intern!(py, "dtype"))?.getattr(intern!(py, "itemsize"))?.extract()? {
            4_usize => matrix.extract().map(Self::Single),
            _ => matrix.extract().map(Self::Double),
        }
    }
}

/// Evaluates `$body` with `$x` bound to the [`Matrix`] of [`Features`], in its own precision.
macro_rules! with_features {
    ($features:expr, |$x:ident| $body:expr) => {
        match &$features {
            $crate::arrays::Features::Single(matrix) => {
                let $x = matrix.view()?;
                $body
            }
            $crate::arrays::Features::Double(matrix) => {
                let $x = matrix.view()?;
                $body
            }
        }
    };
}
pub(crate) use with_features;

pub fn namespace<'py>(parts: &Bound<'py, PyDict>) -> PyResult<Named<'py>> {
    static NAMESPACE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    NAMESPACE.import(parts.py(), "types", "SimpleNamespace")?.call((), Some(parts))
}

/// Moves a matrix into a `scipy.sparse.csr_matrix`, with int32 indices where they suffice.
pub fn into_scipy<T: Element>(py: Python<'_>, matrix: CsrBuf<T>) -> PyResult<Bound<'_, PyAny>> {
    let shape = (matrix.offsets.len() - 1, matrix.n_cols);
    let offsets: Vec<i64> = matrix.offsets.iter().map(|&offset| offset as i64).collect();
    let indices: Vec<i32> = bytemuck::cast_vec(matrix.indices);
    let parts =
        (matrix.values.into_pyarray(py), indices.into_pyarray(py), offsets.into_pyarray(py));
    py.import("scipy.sparse")?.call_method1("csr_matrix", (parts, shape))
}
