//! `scantly._core.kernel.Ridge`, and its fits.

use std::sync::Arc;

use numpy::{Element, IntoPyArray, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;
use scantly_core::Real;
use scantly_core::kernel::{self, RidgeFit};

use crate::arrays::{Doubles, SparseArg};
use crate::kernel::{PartArg, Parts};
use crate::run::Job;

type Array<'py> = Bound<'py, PyAny>;

/// A factored problem, in either precision.
trait System: Send + Sync {
    fn solve(
        self: Arc<Self>,
        py: Python<'_>,
        parts: &Parts,
        targets: &SparseArg<f64>,
        centre: bool,
        job: &Job,
    ) -> PyResult<Fit>;
}

trait Solution: Send + Sync {
    fn coefficients<'py>(&self, py: Python<'py>) -> Array<'py>;

    fn held_out<'py>(
        &self,
        py: Python<'py>,
        parts: &Parts,
        sets: (&[i64], &[usize]),
        job: &Job,
    ) -> PyResult<Array<'py>>;
}

impl<T: Element + Real> System for kernel::Ridge<T> {
    fn solve(
        self: Arc<Self>,
        py: Python<'_>,
        parts: &Parts,
        targets: &SparseArg<f64>,
        centre: bool,
        job: &Job,
    ) -> PyResult<Fit> {
        let y = targets.view()?;
        let fit = job.run_sized(py, parts.operations(y.n_cols()), |context| {
            kernel::Ridge::solve(&self, &parts.anchors, y, centre, context)
        })?;
        Ok(Fit(Box::new((self, fit))))
    }
}

impl<T: Element + Real> Solution for (Arc<kernel::Ridge<T>>, RidgeFit<T>) {
    fn coefficients<'py>(&self, py: Python<'py>) -> Array<'py> {
        self.1.coefficients.to_pyarray(py).into_any()
    }

    fn held_out<'py>(
        &self,
        py: Python<'py>,
        parts: &Parts,
        (units, rows): (&[i64], &[usize]),
        job: &Job,
    ) -> PyResult<Array<'py>> {
        let scores = job.run_sized(py, parts.operations(parts.n_rows()), |context| {
            kernel::held_out((&self.0, &self.1), &parts.anchors, units, rows, context)
        })?;
        Ok(scores.into_pyarray(py).into_any())
    }
}

#[pyclass(frozen)]
pub struct Ridge(Arc<dyn System>);

#[pymethods]
impl Ridge {
    #[new]
    #[pyo3(signature = (parts, weights, job, *, alpha, landmarks, precise))]
    fn new(
        parts: Vec<PartArg<'_>>,
        weights: Doubles<'_>,
        job: Job,
        alpha: f64,
        landmarks: Option<Vec<usize>>,
        precise: bool,
    ) -> PyResult<Self> {
        let (py, parts, weights) = (weights.py(), Parts::of(&parts)?, weights.as_slice()?);
        job.run_sized(py, parts.operations(weights.len()), |context| {
            let blocks = &parts.anchors;
            Ok(Self(if precise {
                Arc::new(kernel::Ridge::<f64>::new(blocks, weights, alpha, landmarks, context)?)
            } else {
                Arc::new(kernel::Ridge::<f32>::new(blocks, weights, alpha, landmarks, context)?)
            }))
        })
    }

    fn solve(
        &self,
        py: Python<'_>,
        parts: Vec<PartArg<'_>>,
        targets: SparseArg<'_, f64>,
        centre: bool,
        job: Job,
    ) -> PyResult<Fit> {
        self.0.clone().solve(py, &Parts::of(&parts)?, &targets, centre, &job)
    }
}

#[pyclass(frozen)]
struct Fit(Box<dyn Solution>);

#[pymethods]
impl Fit {
    fn coefficients<'py>(&self, py: Python<'py>) -> Array<'py> {
        self.0.coefficients(py)
    }

    fn held_out<'py>(
        &self,
        parts: Vec<PartArg<'py>>,
        units: PyReadonlyArray1<'py, i64>,
        rows: Vec<usize>,
        job: Job,
    ) -> PyResult<Array<'py>> {
        self.0.held_out(units.py(), &Parts::of(&parts)?, (units.as_slice()?, &rows), &job)
    }
}
