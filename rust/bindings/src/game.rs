//! `scantly._core.game`.

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
};
use pyo3::prelude::*;
use scantly_core::game::{self, Regularizer, Settings, Stopping};

use crate::arrays::{Features, MatrixArg, SparseArg, row_major, with_features};
use crate::run::Job;

type Table<'py, T = f64> = Bound<'py, PyArray2<T>>;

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

/// Python's `scantly._game.solving.Stopping`.
#[derive(FromPyObject)]
struct StoppingArg(f64, usize, u64);

impl From<StoppingArg> for Stopping {
    fn from(StoppingArg(gap, max_epochs, seed): StoppingArg) -> Self {
        Self { gap, max_epochs, seed }
    }
}

#[derive(IntoPyObject)]
struct SolutionOut<'py>(Table<'py>, Table<'py>, Table<'py>, Table<'py>, f64, f64, usize);

#[pyfunction]
#[allow(clippy::too_many_arguments)]
fn solve<'py>(
    py: Python<'py>,
    features: Features<'py>,
    regularizer: RegularizerArg<'py>,
    inverse_penalty: f64,
    fit_intercept: bool,
    stopping: StoppingArg,
    start: Option<(PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f64>)>,
    job: Job,
) -> PyResult<SolutionOut<'py>> {
    let regularizer = regularizer.view()?;
    let start = match &start {
        Some((beliefs, labels)) => Some((row_major(beliefs)?, row_major(labels)?)),
        None => None,
    };
    let settings = Settings { inverse_penalty, fit_intercept, stopping: stopping.into(), start };
    let found = with_features!(features, |x| {
        job.run(py, |context| game::solve(x, &regularizer, &settings, context))?
    });
    let [weights, beliefs, labels, scores] =
        [found.weights, found.beliefs, found.labels, found.scores].map(|a| a.into_pyarray(py));
    Ok(SolutionOut(weights, beliefs, labels, scores, found.objective, found.gap, found.epochs))
}

#[pyfunction]
fn worst_case<'py>(
    py: Python<'py>,
    scores: PyReadonlyArray2<'py, f64>,
    regularizer: RegularizerArg<'py>,
    stopping: StoppingArg,
    job: Job,
) -> PyResult<(Table<'py>, f64, f64)> {
    let (scores, regularizer) = (row_major(&scores)?, regularizer.view()?);
    let reply =
        job.run(py, |context| game::worst_case(scores, &regularizer, stopping.into(), context))?;
    Ok((reply.labels.into_pyarray(py), reply.value, reply.gap))
}

#[pyfunction]
fn nearest_neighbors<'py>(
    py: Python<'py>,
    features: Features<'py>,
    k: usize,
    job: Job,
) -> PyResult<(Table<'py, u32>, Table<'py>)> {
    let (neighbors, distances) = with_features!(features, |x| {
        job.run(py, |context| game::nearest_neighbors(x, k, context))?
    });
    Ok((neighbors.into_pyarray(py), distances.into_pyarray(py)))
}

#[derive(IntoPyObject)]
struct FeatureMapOut<'py>(Bound<'py, PyArray1<f64>>, Table<'py, f32>, f64);

#[pyfunction]
fn nystrom<'py>(
    py: Python<'py>,
    features: Features<'py>,
    row_weights: PyReadonlyArray1<'py, f64>,
    landmarks: Vec<usize>,
    bandwidth: Option<f64>,
    mut out: PyReadwriteArray2<'py, f32>,
    job: Job,
) -> PyResult<FeatureMapOut<'py>> {
    let (row_weights, out) = (row_weights.as_slice()?, out.as_slice_mut()?);
    let map = with_features!(features, |x| {
        job.run(py, |context| game::nystrom(x, row_weights, &landmarks, bandwidth, out, context))?
    });
    Ok(FeatureMapOut(map.mean.into_pyarray(py), map.whitening.into_pyarray(py), map.bandwidth))
}

#[pyfunction]
fn kernel_scores<'py>(
    py: Python<'py>,
    features: Features<'py>,
    landmarks: MatrixArg<'py, f64>,
    bandwidth: f64,
    coefficients: PyReadonlyArray2<'py, f64>,
    job: Job,
) -> PyResult<Table<'py>> {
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
    module.add_function(wrap_pyfunction!(solve, module)?)?;
    module.add_function(wrap_pyfunction!(worst_case, module)?)?;
    module.add_function(wrap_pyfunction!(nearest_neighbors, module)?)?;
    module.add_function(wrap_pyfunction!(nystrom, module)?)?;
    module.add_function(wrap_pyfunction!(kernel_scores, module)?)
}
