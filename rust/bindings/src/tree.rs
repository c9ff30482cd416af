//! `scantly._core.tree`: the tag tree.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::Matrix;
use scantly_core::ridge::coordinate::Stopping;
use scantly_core::tree::chunk::{self, Chunks};
use scantly_core::tree::{beam, cluster};

use crate::arrays::{Named, SparseArg, Vector};
use crate::named;
use crate::ridge::Targets;
use crate::run::{Job, to_python};
use crate::scoring::{CalibrationArg, Ranked, calibration_of, into_ranked, work};

type Indices<'py> = PyReadonlyArray1<'py, u32>;
type Floats<'py> = PyReadonlyArray1<'py, f32>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("OUTPUTS", chunk::OUTPUTS)?;
    crate::add_functions!(module, balanced_groups, fit_chunks, route, top_k, weights_of, verify)
}

#[derive(FromPyObject)]
struct ChunksArg<'py> {
    starts: Indices<'py>,
    features: Indices<'py>,
    offsets: Indices<'py>,
    lanes: PyReadonlyArray1<'py, u8>,
    values: Floats<'py>,
    intercepts: Floats<'py>,
}

impl ChunksArg<'_> {
    fn view(&self) -> PyResult<Chunks<'_>> {
        let (intercepts, []) = self.intercepts.as_slice()?.as_chunks() else {
            return Err(PyValueError::new_err("the tag tree's intercepts are cut off"));
        };
        Ok(Chunks {
            starts: self.starts.as_slice()?,
            features: self.features.as_slice()?,
            offsets: self.offsets.as_slice()?,
            lanes: self.lanes.as_slice()?,
            values: self.values.as_slice()?,
            intercepts,
        })
    }
}

#[derive(FromPyObject)]
struct LevelArg<'py> {
    leaves: ChunksArg<'py>,
    tags: Indices<'py>,
    group_starts: Indices<'py>,
}

impl LevelArg<'_> {
    fn view(&self) -> PyResult<beam::Level<'_>> {
        Ok(beam::Level {
            leaves: self.leaves.view()?,
            tags: self.tags.as_slice()?,
            group_starts: self.group_starts.as_slice()?,
        })
    }
}

#[pyfunction]
fn verify(root: ChunksArg<'_>, levels: Vec<LevelArg<'_>>) -> PyResult<()> {
    let levels = levels.iter().map(LevelArg::view).collect::<PyResult<Vec<_>>>()?;
    beam::verify(root.view()?, &levels).map_err(to_python)
}

#[pyfunction]
fn weights_of<'py>(
    level: LevelArg<'py>,
    tag: u32,
    features: Vec<u32>,
) -> PyResult<Vector<'py, f32>> {
    let weights = level.view()?.weights_of(tag, &features).map_err(to_python)?;
    Ok(weights.into_pyarray(level.tags.py()))
}

#[pyfunction]
fn balanced_groups(
    py: Python<'_>,
    x: SparseArg<'_, f32>,
    y: SparseArg<'_, f64>,
    weights: PyReadonlyArray1<'_, f64>,
    profile_size: usize,
    seed: u64,
    job: Job,
) -> PyResult<Vec<Vec<u32>>> {
    let (x, y, weights) = (x.view()?, y.view()?, weights.as_slice()?);
    job.run(py, |context| {
        let profiles = cluster::profiles(x, y, weights, profile_size, context)?;
        cluster::balanced_groups(
            profiles.view(),
            y.n_cols().div_ceil(chunk::OUTPUTS),
            seed,
            context,
        )
    })
}

/// One chunk to fit: the columns `start..stop` of Y, on some rows.
#[derive(FromPyObject)]
struct Task<'py> {
    rows: Indices<'py>,
    start: usize,
    stop: usize,
}

#[pyfunction(signature = (x, targets, tasks, job, *, tol, max_epochs, seed, smallest))]
#[allow(clippy::too_many_arguments)]
fn fit_chunks<'py>(
    py: Python<'py>,
    x: SparseArg<'py, f32>,
    targets: Targets<'py>,
    tasks: Vec<Task<'py>>,
    job: Job,
    tol: f64,
    max_epochs: usize,
    seed: u64,
    smallest: f32,
) -> PyResult<Vec<Named<'py>>> {
    let problem = targets.problem(Matrix::Sparse(x.view()?))?;
    let stopping = Stopping { tol, max_epochs, verify: false, seed };
    let tasks = tasks.iter().map(|task| Ok((task.rows.as_slice()?, task.start..task.stop)));
    let tasks = tasks.collect::<PyResult<Vec<_>>>()?;
    let chunks = job.run(py, |context| {
        context.map(tasks.iter().enumerate(), |(index, (rows, outputs))| {
            context.report(index as f64 / tasks.len() as f64);
            chunk::fit(problem, rows, outputs.clone(), stopping, smallest, context)
        })
    })?;
    let arrays = chunks.into_iter().map(|chunk| {
        named!(
            py,
            features = chunk.features.into_pyarray(py),
            counts = chunk.counts.into_pyarray(py),
            lanes = chunk.lanes.into_pyarray(py),
            values = chunk.values.into_pyarray(py),
            intercept = chunk.intercept.into_pyarray(py),
        )
    });
    arrays.collect()
}

#[pyfunction]
fn route<'py>(
    py: Python<'py>,
    x: SparseArg<'py, f32>,
    root: ChunksArg<'py>,
    n_groups: usize,
    width: usize,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let (x, root) = (x.view()?, root.view()?);
    let work = work(Matrix::Sparse(x), n_groups);
    let ranking = job.run_sized(py, work, |context| beam::route(root, n_groups, x, width, context));
    Ok(into_ranked(py, ranking?))
}

#[pyfunction]
fn top_k<'py>(
    x: SparseArg<'py, f32>,
    level: LevelArg<'py>,
    groups: PyReadonlyArray2<'py, u32>,
    chances: PyReadonlyArray2<'py, f32>,
    k: usize,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let (py, x) = (groups.py(), x.view()?);
    let (groups, chances) = (groups.as_array(), chances.as_array());
    let level = level.view()?;
    let calibration = calibration_of(&calibration, level.tags.len())?;
    let work = work(Matrix::Sparse(x), groups.ncols().saturating_mul(chunk::LANES));
    let ranking =
        job.run_sized(py, work, |context| level.top_k(x, groups, chances, k, calibration, context));
    Ok(into_ranked(py, ranking?))
}
