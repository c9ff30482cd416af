//! `scantly._core.kernel`. Each function works in the precision of its dense arguments.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::error::check_size;
use scantly_core::kernel::{self, Form, Kernel, Measure, Part, Sets};
use scantly_core::{Error, Real};

use crate::arrays::{MatrixArg, Named, row_major};
use crate::named;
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

type Array<'py> = Bound<'py, PyAny>;

/// A block's rows and anchors, and how they are compared.
#[derive(FromPyObject)]
struct PartArg<'py> {
    rows: MatrixArg<'py, f32>,
    anchors: MatrixArg<'py, f32>,
    measure: String,
    sharpness: f64,
}

fn views<'a>(parts: &'a [PartArg<'_>]) -> PyResult<Vec<Part<'a>>> {
    let view = |part: &'a PartArg| {
        let measure = match part.measure.as_str() {
            "cosine" => Measure::Cosine,
            "euclidean" => Measure::Euclidean,
            "manhattan" => Measure::Manhattan,
            other => return Err(PyValueError::new_err(format!("unknown measure {other:?}"))),
        };
        let (rows, anchors) = (part.rows.view()?, part.anchors.view()?);
        Ok(Part { rows, anchors, measure, sharpness: part.sharpness })
    };
    parts.iter().map(view).collect()
}

/// About how many operations the kernel's values take, and then a product of this width.
fn operations(parts: &[Part], width: usize) -> usize {
    let of_part = |part: &Part| {
        let per_anchor = part.rows.size() + (20 + width).saturating_mul(part.rows.n_rows());
        per_anchor.saturating_mul(part.anchors.n_rows()).saturating_add(part.anchors.size())
    };
    parts.iter().map(of_part).fold(0, usize::saturating_add)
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
        parts: &[Part],
        ridge: &Array<'py>,
        job: &Job,
    ) -> PyResult<Array<'py>> {
        let (py, ridge): (_, PyReadonlyArray1<T>) = (ridge.py(), ridge.extract()?);
        let ridge = ridge.as_array();
        let root = job.run_sized(py, operations(parts, ridge.len()), |context| {
            let mut gram = Kernel::<T>::new(parts)?.gram(context)?;
            check_size("the ridge", ridge.len(), gram.nrows())?;
            gram.diag_mut().zip_mut_with(&ridge, |entry, &ridge| *entry += ridge);
            definite(kernel::inverse_root(gram.view_mut(), context, |done| context.report(done))?)?;
            Ok(gram)
        })?;
        Ok(root.into_pyarray(py).into_any())
    }
    in_precision_of!(ridge, run(&views(&parts)?, &ridge, &job))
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
        parts: &[Part],
        by: &Array<'py>,
        form: Form,
        job: &Job,
    ) -> PyResult<Array<'py>> {
        let (py, by): (_, PyReadonlyArray2<T>) = (by.py(), by.extract()?);
        let by = by.as_array();
        let scores = job.run_sized(py, operations(parts, by.ncols()), |context| {
            Kernel::new(parts)?.times((by, form), context)
        })?;
        Ok(scores.into_pyarray(py).into_any())
    }
    in_precision_of!(
        coefficients,
        run(&views(&parts)?, &coefficients, form(coefficient_form), &job)
    )
}

#[pyfunction(signature = (parts, k, job, *, others))]
fn nearest<'py>(
    py: Python<'py>,
    parts: Vec<PartArg<'py>>,
    k: usize,
    job: Job,
    others: bool,
) -> PyResult<Named<'py>> {
    let parts = views(&parts)?;
    let found = job.run_sized(py, operations(&parts, 0), |context| {
        Kernel::<f32>::new(&parts)?.nearest(k, others, context)
    })?;
    named!(
        py,
        distances = found.map(|entry| entry.0).into_pyarray(py),
        anchors = found.map(|entry| entry.1).into_pyarray(py)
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
    crate::add_functions!(
        module,
        gram_root,
        inverse_root,
        add_product,
        times,
        nearest,
        solve_within
    )
}
