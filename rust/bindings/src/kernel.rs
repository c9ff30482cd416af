//! `scantly._core.kernel`. Each function works in the precision of its dense arguments.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::error::check_size;
use scantly_core::kernel::{self, Block, Form, Kernel, Measure, Sets, Sums};
use scantly_core::{Error, Matrix, Real};

use crate::arrays::{MatrixArg, row_major};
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

fn definite(found: bool) -> scantly_core::Result<()> {
    found.then_some(()).ok_or(Error::Singular { what: "the kernel system" })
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
            let mut gram = parts.kernel::<T>(Sums::Regrouped)?.gram(context)?;
            check_size("the ridge", ridge.len(), gram.nrows())?;
            gram.diag_mut().zip_mut_with(&ridge, |entry, &ridge| *entry += ridge);
            definite(kernel::inverse_root(gram.view_mut(), context, |done| context.report(done))?)?;
            Ok(gram)
        })?;
        Ok(root.into_pyarray(py).into_any())
    }
    in_precision_of!(ridge, run(&Parts::of(&parts)?, &ridge, &job))
}

#[pyfunction]
fn inverse_root(matrix: Array<'_>, job: Job) -> PyResult<()> {
    fn run<T: Element + Real>(matrix: &Array, job: &Job) -> PyResult<()> {
        let (py, mut matrix): (_, PyReadwriteArray2<T>) = (matrix.py(), matrix.extract()?);
        let matrix = matrix.as_array_mut();
        job.run_sized(py, matrix.len().saturating_mul(matrix.nrows()), |context| {
            definite(kernel::inverse_root(matrix, context, |done| context.report(done))?)
        })
    }
    in_precision_of!(matrix, run(&matrix, &job))
}

#[pyfunction(signature = (out, a, b, job, *, out_form="full", a_form="full", b_form="full"))]
fn add_product(
    out: Array<'_>,
    a: Array<'_>,
    b: Array<'_>,
    job: Job,
    out_form: &str,
    a_form: &str,
    b_form: &str,
) -> PyResult<()> {
    fn run<T: Element + Real>(
        [out, a, b]: [&Array; 3],
        forms: [Form; 3],
        job: &Job,
    ) -> PyResult<()> {
        let (py, mut out): (_, PyReadwriteArray2<T>) = (out.py(), out.extract()?);
        let (a, b): (PyReadonlyArray2<T>, PyReadonlyArray2<T>) = (a.extract()?, b.extract()?);
        let (out, a, b) = (out.as_array_mut(), a.as_array(), b.as_array());
        job.run_sized(py, a.len().saturating_mul(b.ncols()), |context| {
            kernel::add_product((out, forms[0]), T::one(), (a, forms[1]), (b, forms[2]), context)
        })
    }
    in_precision_of!(out, run([&out, &a, &b], [out_form, a_form, b_form].map(form), &job))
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
            let many = parts.rows.first().is_some_and(|rows| rows.n_rows() > ROWS_TO_REGROUP);
            parts
                .kernel(if many { Sums::Regrouped } else { Sums::InOrder })?
                .times((by, form), context)
        })?;
        Ok(scores.into_pyarray(py).into_any())
    }
    in_precision_of!(
        coefficients,
        run(&Parts::of(&parts)?, &coefficients, form(coefficient_form), &job)
    )
}

#[pyfunction(signature = (z, sides, job, *, offsets, members, shift, sign))]
fn solve_within(
    z: Array<'_>,
    sides: Array<'_>,
    job: Job,
    offsets: Vec<usize>,
    members: Vec<usize>,
    shift: f64,
    sign: f64,
) -> PyResult<()> {
    fn run<T: Element + Real>(
        z: &Array,
        sides: &Array,
        terms: [f64; 2],
        sets: Sets,
        job: &Job,
    ) -> PyResult<()> {
        let (py, z): (_, PyReadonlyArray2<T>) = (z.py(), z.extract()?);
        let mut sides: PyReadwriteArray2<T> = sides.extract()?;
        let (z, sides, terms) = (row_major(&z)?, sides.as_array_mut(), terms.map(T::of).into());
        job.run_sized(py, (z.len() + sides.len()).saturating_mul(8), |context| {
            kernel::solve_within(z, terms, sets, sides, context)
        })
    }
    let sets = Sets { offsets: &offsets, members: &members };
    in_precision_of!(z, run(&z, &sides, [shift, sign], sets, &job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, gram_root, inverse_root, add_product, times, solve_within)
}
