//! `scantly._core.rmcv`: moments, solvers and enrichment.

use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::moments;
use scantly_core::product::Product;
use scantly_core::ridge::coordinate::{self, Stopping};
use scantly_core::ridge::dual::{self, Precision};
use scantly_core::ridge::{Linear, primal};
use scantly_core::rmcv;
use scantly_core::rmcv::enrich::Denoising;
use scantly_core::rmcv::noise::Noise;

use crate::arrays::{
    Doubles, Features, Grid, MatrixArg, Named, SparseArg, Vector, row_major, with_features,
};
use crate::named;
use crate::ridge::{LinearArg, Targets};
use crate::run::{Job, to_python};

type Table<'py> = PyReadonlyArray2<'py, f64>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(
        module,
        column_sums,
        gram,
        cross,
        variance,
        rare_tag_weights,
        primal_solve,
        primal_rough,
        dual_solve,
        coordinate_solve,
        coordinate_rough,
        coordinate_scores,
        explained_by_moments,
        explained_by_rows,
        enrichment,
        apply_enrichment
    )
}

/// The model's `weights` and `intercept`, and the rows' `leverage` if that was asked for.
fn into_model<W: numpy::Element>(
    py: Python<'_>,
    model: Linear<W>,
    leverage: Option<Vec<f64>>,
) -> PyResult<Named<'_>> {
    named!(
        py,
        weights = model.weights.into_pyarray(py),
        intercept = model.intercept.into_pyarray(py),
        leverage = leverage.map(|leverage| leverage.into_pyarray(py)),
    )
}

#[derive(FromPyObject)]
struct Sums<'py> {
    gram: Table<'py>,
    cross: Table<'py>,
    feature_sums: Doubles<'py>,
    tag_sums: Doubles<'py>,
    total_weight: f64,
}

impl Sums<'_> {
    fn view(&self) -> PyResult<primal::Moments<'_>> {
        Ok(primal::Moments {
            gram: row_major(&self.gram)?,
            cross: row_major(&self.cross)?,
            feature_sums: self.feature_sums.as_slice()?,
            tag_sums: self.tag_sums.as_slice()?,
            total_weight: self.total_weight,
        })
    }
}

#[pyfunction]
fn column_sums<'py>(
    x: Features<'py>,
    weights: Doubles<'py>,
    job: Job,
) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>)> {
    let (py, weights) = (weights.py(), weights.as_slice()?);
    let (sums, squares) = with_features!(x, |x| {
        job.run_sized(py, x.size(), |context| moments::column_sums(x, weights, context))?
    });
    Ok((sums.into_pyarray(py), squares.into_pyarray(py)))
}

#[pyfunction]
fn gram<'py>(x: Features<'py>, weights: Doubles<'py>, job: Job) -> PyResult<Grid<'py, f64>> {
    let (py, weights) = (weights.py(), weights.as_slice()?);
    let gram = with_features!(x, |x| {
        let work = x.size().saturating_mul(x.n_cols());
        job.run_sized(py, work, |context| moments::gram(x, weights, context))?
    });
    Ok(gram.into_pyarray(py))
}

#[pyfunction]
fn cross<'py>(
    x: Features<'py>,
    y: SparseArg<'py, f64>,
    weights: Doubles<'py>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, y, weights) = (weights.py(), y.view()?, weights.as_slice()?);
    let cross = with_features!(x, |x| {
        job.run_sized(py, 16 * x.size(), |context| moments::cross(x, y, weights, context))?
    });
    Ok(cross.into_pyarray(py))
}

#[pyfunction]
fn variance<'py>(
    noise: &str,
    levels: Doubles<'py>,
    sums: Doubles<'py>,
    squares: Doubles<'py>,
    total_weight: f64,
) -> PyResult<Vector<'py, f64>> {
    let noise = match noise {
        "blankout" => Noise::Blankout,
        "gaussian" => Noise::Gaussian,
        "laplace" => Noise::Laplace,
        "poisson" => Noise::Poisson,
        _ => return Err(PyValueError::new_err(format!("unknown noise {noise:?}"))),
    };
    let (py, levels) = (levels.py(), levels.as_slice()?);
    rmcv::noise::variance(noise, levels, sums.as_slice()?, squares.as_slice()?, total_weight)
        .map(|variance| variance.into_pyarray(py))
        .map_err(to_python)
}

#[pyfunction]
fn rare_tag_weights<'py>(py: Python<'py>, y: SparseArg<'py, f64>) -> PyResult<Vector<'py, f64>> {
    Ok(rmcv::noise::rare_tag_weights(y.view()?).into_pyarray(py))
}

#[pyfunction]
fn primal_solve<'py>(
    sums: Sums<'py>,
    variance: Doubles<'py>,
    fit_intercept: bool,
    tol: f64,
    job: Job,
) -> PyResult<Named<'py>> {
    let (py, sums, variance) = (variance.py(), sums.view()?, variance.as_slice()?);
    into_model(py, job.run(py, |context| sums.solve(variance, fit_intercept, tol, context))?, None)
}

#[pyfunction]
fn primal_rough<'py>(
    sums: Sums<'py>,
    variance: Doubles<'py>,
    rows: Option<MatrixArg<'py, f32>>,
    job: Job,
) -> PyResult<Named<'py>> {
    let (py, sums, variance) = (variance.py(), sums.view()?, variance.as_slice()?);
    let rows = rows.as_ref().map(|rows| rows.view()).transpose()?;
    let (model, leverage) = job.run(py, |context| sums.solve_roughly(variance, rows, context))?;
    into_model(py, model, leverage)
}

/// A `tol` of None asks only for single precision, and allows `leverage`.
#[pyfunction]
fn dual_solve<'py>(
    py: Python<'py>,
    x: Features<'py>,
    targets: Targets<'py>,
    tol: Option<f64>,
    leverage: bool,
    job: Job,
) -> PyResult<Named<'py>> {
    let precision = tol.map_or(Precision::Rough { leverage }, Precision::Within);
    let (model, leverage) = with_features!(x, |x| {
        let problem = targets.problem(x)?;
        job.run(py, |context| dual::solve(problem, precision, context))?
    });
    into_model(py, model, leverage)
}

#[pyfunction(signature = (x, targets, job, *, tol, max_epochs, seed))]
fn coordinate_solve<'py>(
    py: Python<'py>,
    x: Features<'py>,
    targets: Targets<'py>,
    job: Job,
    tol: f64,
    max_epochs: usize,
    seed: u64,
) -> PyResult<Named<'py>> {
    let stopping = Stopping { tol, max_epochs, verify: true, seed };
    let (model, outcome) = with_features!(x, |x| {
        let problem = targets.problem(x)?;
        job.run(py, |context| coordinate::solve::<_, f64>(problem, stopping, context))?
    });
    named!(
        py,
        weights = model.weights.into_pyarray(py),
        intercept = model.intercept.into_pyarray(py),
        epochs = outcome.epochs,
        residual = outcome.residual,
    )
}

#[pyfunction(signature = (x, targets, job, *, tol, max_epochs, seed))]
fn coordinate_rough<'py>(
    py: Python<'py>,
    x: MatrixArg<'py, f32>,
    targets: Targets<'py>,
    job: Job,
    tol: f64,
    max_epochs: usize,
    seed: u64,
) -> PyResult<Named<'py>> {
    let stopping = Stopping { tol, max_epochs, verify: false, seed };
    let problem = targets.problem(x.view()?)?;
    let (model, _) =
        job.run(py, |context| coordinate::solve::<_, f32>(problem, stopping, context))?;
    into_model(py, model, None)
}

#[pyfunction(signature = (x, targets, rows, job, *, tol, max_epochs, seed))]
#[allow(clippy::too_many_arguments)]
fn coordinate_scores<'py>(
    py: Python<'py>,
    x: MatrixArg<'py, f32>,
    targets: Targets<'py>,
    rows: MatrixArg<'py, f32>,
    job: Job,
    tol: f64,
    max_epochs: usize,
    seed: u64,
) -> PyResult<(Grid<'py, f32>, Vector<'py, f64>)> {
    let stopping = Stopping { tol, max_epochs, verify: false, seed };
    let (problem, rows) = (targets.problem(x.view()?)?, rows.view()?);
    let (scores, lengths) =
        job.run(py, |context| coordinate::scores_of_fit(problem, rows, stopping, context))?;
    Ok((scores.into_pyarray(py), lengths.into_pyarray(py)))
}

#[pyfunction]
fn explained_by_moments<'py>(
    sums: Sums<'py>,
    model: LinearArg<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, sums) = (sums.gram.py(), sums.view()?);
    let (weights, intercept) = model.view()?;
    Ok(job.run(py, |context| sums.explained(weights, intercept, context))?.into_pyarray(py))
}

#[pyfunction]
fn explained_by_rows<'py>(
    x: Features<'py>,
    y: SparseArg<'py, f64>,
    row_weights: Doubles<'py>,
    model: LinearArg<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, y, row_weights) = (row_weights.py(), y.view()?, row_weights.as_slice()?);
    let (weights, intercept) = model.view()?;
    let explained = with_features!(x, |x| job.run(py, |context| {
        let scores = Product::new(x, weights, intercept, context)?;
        rmcv::enrich::explained(&scores, y, row_weights, context)
    })?);
    Ok(explained.into_pyarray(py))
}

#[pyfunction]
fn enrichment<'py>(
    cooccurrence: Table<'py>,
    explained: Table<'py>,
    weight: f64,
    dropout: f64,
    n_layers: usize,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, denoising) = (explained.py(), Denoising { weight, dropout });
    let (cooccurrence, explained) = (row_major(&cooccurrence)?, row_major(&explained)?);
    let product =
        job.run(py, |context| denoising.stack(cooccurrence, explained, n_layers, context));
    Ok(product?.into_pyarray(py))
}

#[pyfunction]
fn apply_enrichment<'py>(
    rows: Table<'py>,
    enrichment: Table<'py>,
    job: Job,
) -> PyResult<Grid<'py, f64>> {
    let (py, rows, enrichment) = (rows.py(), row_major(&rows)?, row_major(&enrichment)?);
    let work = rows.len().saturating_mul(enrichment.nrows());
    let enriched =
        job.run_sized(py, work, |context| rmcv::enrich::apply(rows, enrichment, context));
    Ok(enriched?.into_pyarray(py))
}
