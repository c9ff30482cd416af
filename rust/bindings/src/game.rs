//! `scantly._core.game`.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use scantly_core::game::{self, Regularizer, Settings, Stopping};

use crate::arrays::{Features, Grid, MatrixArg, Named, SparseArg, row_major, with_features};
use crate::named;
use crate::run::Job;

/// Python's `scantly._game.regularizer.Regularizer`.
#[derive(FromPyObject)]
struct RegularizerArg<'py> {
    prior: PyReadonlyArray2<'py, f64>,
    row_weights: PyReadonlyArray1<'py, f64>,
    graph: SparseArg<'py, f64>,
    graph_weight: f64,
    expectation_features: PyReadonlyArray2<'py, f64>,
    expectation_targets: PyReadonlyArray2<'py, f64>,
    expectation_weight: f64,
    smoothing: f64,
}

impl RegularizerArg<'_> {
    fn view(&self) -> PyResult<Regularizer<'_>> {
        Ok(Regularizer {
            prior: row_major(&self.prior)?,
            row_weights: self.row_weights.as_slice()?,
            graph: self.graph.view()?,
            graph_weight: self.graph_weight,
            expectation_features: row_major(&self.expectation_features)?,
            expectation_targets: row_major(&self.expectation_targets)?,
            expectation_weight: self.expectation_weight,
            smoothing: self.smoothing,
        })
    }
}

/// An earlier solution to start from.
#[derive(FromPyObject)]
struct Start<'py> {
    beliefs: PyReadonlyArray2<'py, f64>,
    labels: PyReadonlyArray2<'py, f64>,
}

#[pyfunction(signature = (
    features, regularizer, job, *, inverse_penalty, fit_intercept, gap, max_epochs, seed, start
))]
#[allow(clippy::too_many_arguments)]
fn solve<'py>(
    py: Python<'py>,
    features: Features<'py>,
    regularizer: RegularizerArg<'py>,
    job: Job,
    inverse_penalty: f64,
    fit_intercept: bool,
    gap: f64,
    max_epochs: usize,
    seed: u64,
    start: Option<Start<'py>>,
) -> PyResult<Named<'py>> {
    let regularizer = regularizer.view()?;
    let start = match &start {
        Some(Start { beliefs, labels }) => Some((row_major(beliefs)?, row_major(labels)?)),
        None => None,
    };
    let stopping = Stopping { gap, max_epochs, seed };
    let settings = Settings { inverse_penalty, fit_intercept, stopping, start };
    let found = with_features!(features, |x| {
        job.run(py, |context| game::solve(x, &regularizer, &settings, context))?
    });
    named!(
        py,
        weights = found.weights.into_pyarray(py),
        beliefs = found.beliefs.into_pyarray(py),
        labels = found.labels.into_pyarray(py),
        scores = found.scores.into_pyarray(py),
        objective = found.objective,
        gap = found.gap,
        epochs = found.epochs,
    )
}

#[pyfunction(signature = (scores, regularizer, job, *, gap, max_epochs))]
fn worst_case<'py>(
    py: Python<'py>,
    scores: PyReadonlyArray2<'py, f64>,
    regularizer: RegularizerArg<'py>,
    job: Job,
    gap: f64,
    max_epochs: usize,
) -> PyResult<Named<'py>> {
    let (scores, regularizer) = (row_major(&scores)?, regularizer.view()?);
    let stopping = Stopping { gap, max_epochs, seed: 0 };
    let worst = job.run(py, |context| game::worst_case(scores, &regularizer, stopping, context))?;
    named!(py, labels = worst.labels.into_pyarray(py), value = worst.value, gap = worst.gap)
}

#[pyfunction]
fn nystrom<'py>(
    py: Python<'py>,
    features: Features<'py>,
    row_weights: PyReadonlyArray1<'py, f64>,
    landmarks: Vec<usize>,
    bandwidth: Option<f64>,
    mut out: PyReadwriteArray2<'py, f32>,
    job: Job,
) -> PyResult<Named<'py>> {
    let (row_weights, out) = (row_weights.as_slice()?, out.as_slice_mut()?);
    let map = with_features!(features, |x| {
        job.run(py, |context| game::nystrom(x, row_weights, &landmarks, bandwidth, out, context))?
    });
    named!(
        py,
        mean = map.mean.into_pyarray(py),
        whitening = map.whitening.into_pyarray(py),
        bandwidth = map.bandwidth
    )
}

#[pyfunction]
fn kernel_scores<'py>(
    py: Python<'py>,
    features: Features<'py>,
    landmarks: MatrixArg<'py, f64>,
    bandwidth: f64,
    coefficients: PyReadonlyArray2<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (landmarks, coefficients) = (landmarks.view()?, row_major(&coefficients)?);
    let scores = with_features!(features, |x| {
        let operations = (x.size() + 20 * x.n_rows()).saturating_mul(landmarks.n_rows());
        job.run_sized(py, operations, |context| {
            game::kernel_scores(x, landmarks, bandwidth, coefficients, context)
        })?
    });
    Ok(scores.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, solve, worst_case, nystrom, kernel_scores)
}
