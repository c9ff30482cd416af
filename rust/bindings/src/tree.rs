//! `scantly._core.tree`: the tag tree.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use scantly_core::Matrix;
use scantly_core::rmcv::coordinate::Stopping;
use scantly_core::tree::chunk::{self, Chunks};
use scantly_core::tree::{beam, cluster};

use crate::arrays::{SparseArg, Vector};
use crate::rank::{Ranked, into_ranked};
use crate::rmcv::Targets;
use crate::run::Job;
use crate::tagger::{CalibrationArg, calibration_of};

type Indices<'py> = PyReadonlyArray1<'py, u32>;
type Floats<'py> = PyReadonlyArray1<'py, f32>;
/// (features, counts, lanes, values, intercept).
type Fitted<'py> =
    (Vector<'py, u32>, Vector<'py, u8>, Vector<'py, u8>, Vector<'py, f32>, Vector<'py, f32>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("OUTPUTS", chunk::OUTPUTS)?;
    crate::add_functions!(module, balanced_groups, fit_chunks, route, top_k)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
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
        Ok(Chunks {
            starts: self.starts.as_slice()?,
            features: self.features.as_slice()?,
            offsets: self.offsets.as_slice()?,
            lanes: self.lanes.as_slice()?,
            values: self.values.as_slice()?,
            intercepts: self.intercepts.as_slice()?.as_chunks().0,
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct TreeArg<'py> {
    root: ChunksArg<'py>,
    leaves: ChunksArg<'py>,
    tags: Indices<'py>,
    group_starts: Indices<'py>,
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

/// Each task is (rows, first output, one past the last output).
#[pyfunction]
fn fit_chunks<'py>(
    py: Python<'py>,
    x: SparseArg<'py, f32>,
    targets: Targets<'py>,
    tasks: Vec<(Indices<'py>, usize, usize)>,
    stopping: (f64, usize, u64),
    smallest: f32,
    job: Job,
) -> PyResult<Vec<Fitted<'py>>> {
    let problem = targets.problem(Matrix::Sparse(x.view()?))?;
    let (tol, max_epochs, seed) = stopping;
    let stopping = Stopping { tol, max_epochs, verify: false, seed };
    let tasks = tasks.iter().map(|(rows, start, stop)| Ok((rows.as_slice()?, *start..*stop)));
    let tasks = tasks.collect::<PyResult<Vec<_>>>()?;
    let chunks = job.run(py, |context| {
        context.map(tasks.iter().enumerate(), |(index, (rows, outputs))| {
            context.report(index as f64 / tasks.len() as f64);
            chunk::fit(problem, rows, outputs.clone(), stopping, smallest, context)
        })
    })?;
    let arrays = chunks.into_iter().map(|chunk| {
        let (features, counts) = (chunk.features.into_pyarray(py), chunk.counts.into_pyarray(py));
        let (lanes, values) = (chunk.lanes.into_pyarray(py), chunk.values.into_pyarray(py));
        (features, counts, lanes, values, chunk.intercept.into_pyarray(py))
    });
    Ok(arrays.collect())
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
    Ok(into_ranked(py, job.run(py, |context| beam::route(root, n_groups, x, width, context))?))
}

#[pyfunction]
fn top_k<'py>(
    x: SparseArg<'py, f32>,
    tree: TreeArg<'py>,
    width: usize,
    k: usize,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let (py, x) = (tree.tags.py(), x.view()?);
    let tree = beam::Tree {
        root: tree.root.view()?,
        leaves: tree.leaves.view()?,
        tags: tree.tags.as_slice()?,
        group_starts: tree.group_starts.as_slice()?,
    };
    let calibration = calibration_of(&calibration, tree.tags.len())?;
    let work = crate::rank::work(Matrix::Sparse(x), width.saturating_mul(chunk::LANES));
    let ranking =
        job.run_sized(py, work, |context| tree.top_k(x, width, k, calibration, context))?;
    Ok(into_ranked(py, ranking))
}
