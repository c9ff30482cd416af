//! `scantly._core.kernel`. Each function works in the precision of its dense arguments.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::error::check_size;
use scantly_core::kernel::{self, Block, Form, Kernel, Measure, Sums};
use scantly_core::{Matrix, Real};

use crate::arrays::MatrixArg;
use crate::run::Job;

/// Calls a generic function in f32 if `$array` is float32, and otherwise in f64.
macro_rules! in_precision_of {
    ($array:expr, $function:ident($($argument:expr),*)) => {
        match $array.getattr("itemsize")?.extract()? {
            4_usize => $function::<f32>($($argument),*),
            _ => $function::<f64>($($argument),*),
        }
    };
}

const ROWS_TO_REGROUP: usize = 100;

type Array<'py> = Bound<'py, PyAny>;

/// A block's rows and anchors, and how they are compared.
#[derive(FromPyObject)]
pub struct PartArg<'py> {
    rows: MatrixArg<'py, f32>,
    anchors: MatrixArg<'py, f32>,
    measure: String,
    sharpness: f64,
}

pub struct Parts<'a> {
    rows: Vec<Matrix<'a, f32>>,
    pub anchors: Vec<Block<'a, f32>>,
}

impl<'a> Parts<'a> {
    pub fn of(parts: &'a [PartArg<'_>]) -> PyResult<Self> {
        let block = |part: &'a PartArg| {
            let measure = match part.measure.as_str() {
                "cosine" => Measure::Cosine,
                "euclidean" => Measure::Euclidean,
                "manhattan" => Measure::Manhattan,
                other => return Err(PyValueError::new_err(format!("unknown measure {other:?}"))),
            };
            Ok(Block { x: part.anchors.view()?, measure, sharpness: part.sharpness, frame: None })
        };
        let rows = parts.iter().map(|part| part.rows.view()).collect::<PyResult<_>>()?;
        Ok(Self { rows, anchors: parts.iter().map(block).collect::<PyResult<_>>()? })
    }

    pub fn n_rows(&self) -> usize {
        self.rows.first().map_or(0, Matrix::n_rows)
    }

    pub fn kernel<T: Real>(&self, sums: Sums) -> scantly_core::Result<Kernel<'a, T>> {
        Kernel::new(self.rows.clone(), &self.anchors, sums)
    }

    /// About how many operations the kernel's values take, and then a product of this width.
    pub fn operations(&self, width: usize) -> usize {
        let of_part = |(rows, anchors): (&Matrix<f32>, &Block<f32>)| {
            let per_anchor = rows.size() + (20 + width).saturating_mul(rows.n_rows());
            per_anchor.saturating_mul(anchors.x.n_rows()).saturating_add(anchors.x.size())
        };
        self.rows.iter().zip(&self.anchors).map(of_part).fold(0, usize::saturating_add)
    }
}

fn form(name: &str) -> Form {
    match name {
        "upper" => Form::Upper,
        "lower" => Form::Lower,
        _ => Form::Full,
    }
}

#[pyfunction]
fn gram_root<'py>(parts: Vec<PartArg<'py>>, ridge: Array<'py>, job: Job) -> PyResult<Array<'py>> {
    fn run<'py, T: Element + Real>(
        parts: &Parts,
        ridge: &Array<'py>,
        job: &Job,
    ) -> PyResult<Array<'py>> {
        let (py, ridge): (_, PyReadonlyArray1<T>) = (ridge.py(), ridge.extract()?);
        let ridge = ridge.as_array();
        let root = job.run_sized(py, parts.operations(ridge.len()), |context| {
            check_size("the ridge", ridge.len(), parts.n_rows())?;
            let (kernel, rows) = (parts.kernel(Sums::Regrouped)?, Vec::from_iter(0..ridge.len()));
            kernel.inverse_root(&rows, |row| ridge[row], context, |done| context.report(done))
        })?;
        Ok(root.into_pyarray(py).into_any())
    }
    in_precision_of!(ridge, run(&Parts::of(&parts)?, &ridge, &job))
}

#[pyfunction]
fn product<'py>(a: Array<'py>, b: Array<'py>, job: Job) -> PyResult<Array<'py>> {
    fn run<'py, T: Element + Real>(a: &Array<'py>, b: &Array, job: &Job) -> PyResult<Array<'py>> {
        let py = a.py();
        let (a, b): (PyReadonlyArray2<T>, PyReadonlyArray2<T>) = (a.extract()?, b.extract()?);
        let (a, b) = (a.as_array(), b.as_array());
        let found = job.run_sized(py, a.len().saturating_mul(b.ncols()), |context| {
            kernel::product(T::one(), (a, Form::Full), (b, Form::Full), context)
        })?;
        Ok(found.into_pyarray(py).into_any())
    }
    in_precision_of!(a, run(&a, &b, &job))
}

#[pyfunction(signature = (parts, coefficients, job, *, coefficient_form="full"))]
fn times<'py>(
    parts: Vec<PartArg<'py>>,
    coefficients: Array<'py>,
    job: Job,
    coefficient_form: &str,
) -> PyResult<Array<'py>> {
    fn run<'py, T: Element + Real>(
        parts: &Parts,
        by: &Array<'py>,
        form: Form,
        job: &Job,
    ) -> PyResult<Array<'py>> {
        let (py, by): (_, PyReadonlyArray2<T>) = (by.py(), by.extract()?);
        let by = by.as_array();
        let scores = job.run_sized(py, parts.operations(by.ncols()), |context| {
            let rows = Vec::from_iter(0..parts.n_rows());
            let sums = if rows.len() > ROWS_TO_REGROUP { Sums::Regrouped } else { Sums::InOrder };
            parts.kernel(sums)?.times(&rows, (by, form), context, |done| context.report(done))
        })?;
        Ok(scores.into_pyarray(py).into_any())
    }
    in_precision_of!(
        coefficients,
        run(&Parts::of(&parts)?, &coefficients, form(coefficient_form), &job)
    )
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<crate::kernel_ridge::Ridge>()?;
    crate::add_functions!(module, gram_root, product, times)
}
