//! `scantly._core.tagger`: single-precision scoring, held-out scores and the calibrators.

use numpy::{IntoPyArray, PyArray3, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use scantly_core::product::Product;
use scantly_core::rank;
use scantly_core::tagger::calibration::{Calibration, KNOTS};
use scantly_core::tagger::companions::{Candidates, Companions};
use scantly_core::tagger::held_out;
use scantly_core::tagger::logistic::{Pairs, Prior};

use crate::arrays::{Grid, MatrixArg, SparseArg, Vector, row_major};
use crate::rank::{Ranked, into_ranked};
use crate::rmcv::Doubles;
use crate::run::{Job, to_python};

type Table<'py> = PyReadonlyArray2<'py, f32>;
type Flat<'py> = (Table<'py>, PyReadonlyArray1<'py, f32>);
type Sparse<'py> = SparseArg<'py, f32>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("KNOTS", KNOTS)?;
    crate::add_functions!(
        module,
        scores,
        score_top_k,
        top_k,
        leave_one_out,
        row_hashes,
        fit_logistic,
        describe_candidates
    )
}

/// (table, link, the least and the greatest of the rows' largest scores).
#[derive(FromPyObject)]
pub struct CalibrationArg<'py>(Table<'py>, PyReadonlyArray1<'py, f32>, f32, f32);

pub fn calibration_of<'a>(
    argument: &'a Option<CalibrationArg<'_>>,
    n_tags: usize,
) -> PyResult<Option<Calibration<'a>>> {
    let Some(CalibrationArg(table, link, least, greatest)) = argument else { return Ok(None) };
    Calibration::new(row_major(table)?, link.as_slice()?, (*least, *greatest), n_tags)
        .map(Some)
        .map_err(to_python)
}

#[inline(always)]
fn calibrate(calibration: Option<Calibration>, scores: &mut [f32]) {
    if let Some(calibration) = calibration {
        calibration.apply(scores);
    }
}

#[pyfunction]
fn scores<'py>(
    x: MatrixArg<'py, f32>,
    model: Flat<'py>,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, x, weights, intercept) =
        (model.0.py(), x.view()?, row_major(&model.0)?, model.1.as_slice()?);
    let calibration = calibration_of(&calibration, intercept.len())?;
    let scores = job.run_sized(py, crate::rank::work(x, intercept.len()), |context| {
        let product = Product::new(x, weights, intercept, context)?;
        product.to_matrix(
            context,
            #[inline(always)]
            |_, scores| calibrate(calibration, scores),
        )
    })?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
fn score_top_k<'py>(
    x: MatrixArg<'py, f32>,
    model: Flat<'py>,
    k: usize,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let (py, x, weights, intercept) =
        (model.0.py(), x.view()?, row_major(&model.0)?, model.1.as_slice()?);
    let calibration = calibration_of(&calibration, intercept.len())?;
    let ranking = job.run_sized(py, crate::rank::work(x, intercept.len()), |context| {
        let product = Product::new(x, weights, intercept, context)?;
        rank::score_top_k(
            &product,
            k,
            context,
            #[inline(always)]
            |_, scores| calibrate(calibration, scores),
        )
    })?;
    Ok(into_ranked(py, ranking))
}

#[pyfunction]
fn top_k<'py>(scores: Table<'py>, k: usize, job: Job) -> PyResult<Ranked<'py, f32>> {
    let (py, scores) = (scores.py(), row_major(&scores)?);
    Ok(into_ranked(
        py,
        job.run_sized(py, 8 * scores.len(), |context| rank::top_k(scores, k, context))?,
    ))
}

#[pyfunction]
fn leave_one_out<'py>(
    x: MatrixArg<'py, f32>,
    model: Flat<'py>,
    leverage: Doubles<'py>,
    left_weights: Doubles<'py>,
    left_tags: SparseArg<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, x, weights) = (model.0.py(), x.view()?, row_major(&model.0)?);
    let (intercept, leverage) = (model.1.as_slice()?, leverage.as_slice()?);
    let (left_weights, left_tags) = (left_weights.as_slice()?, left_tags.view()?);
    let scores = job.run(py, |context| {
        let fitted = Product::new(x, weights, intercept, context)?;
        held_out::leave_one_out(&fitted, leverage, left_weights, left_tags, context)
    })?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
fn row_hashes<'py>(
    py: Python<'py>,
    x: MatrixArg<'py, f32>,
    job: Job,
) -> PyResult<Vector<'py, u64>> {
    let x = x.view()?;
    Ok(job.run_sized(py, x.size(), |context| held_out::row_hashes(x, context))?.into_pyarray(py))
}

#[pyfunction]
fn fit_logistic<'py>(
    terms: PyReadonlyArray2<'py, f32>,
    tags: PyReadonlyArray1<'py, u32>,
    labels: PyReadonlyArray1<'py, bool>,
    weights: PyReadonlyArray1<'py, f32>,
    n_tags: usize,
    prior: (Vec<f64>, f64, Vec<f64>, Vec<f64>),
    job: Job,
) -> PyResult<(Grid<'py, f64>, f64)> {
    let (py, terms) = (terms.py(), row_major(&terms)?);
    let (tags, labels, weights) = (tags.as_slice()?, labels.as_slice()?, weights.as_slice()?);
    let ceilings = &prior.3;
    let prior = Prior { shared_start: &prior.0, shared_penalty: prior.1, penalties: &prior.2 };
    let fitted = job.run(py, |context| {
        Pairs::new(terms, tags, labels, weights, n_tags)?.fit(&prior, ceilings, context)
    })?;
    Ok((fitted.weights.into_pyarray(py), fitted.ceiling))
}

#[pyfunction]
fn describe_candidates<'py>(
    tables: (Sparse<'py>, Sparse<'py>, Sparse<'py>, PyReadonlyArray1<'py, f32>, f32),
    known: SparseArg<'py, f64>,
    tags: PyReadonlyArray2<'py, u32>,
    scores: Table<'py>,
    own_chances: Option<Table<'py>>,
    n_extra: usize,
    job: Job,
) -> PyResult<(Grid<'py, u32>, Bound<'py, PyArray3<f32>>)> {
    let (py, known) = (tags.py(), known.view()?);
    let companions = Companions {
        together: tables.0.view()?,
        observed: tables.1.view()?,
        expected: tables.2.view()?,
        counts: tables.3.as_slice()?,
        n_rows: tables.4,
    };
    let candidates = Candidates {
        tags: row_major(&tags)?,
        scores: row_major(&scores)?,
        own_chances: own_chances.as_ref().map(row_major).transpose()?,
    };
    let (tags, terms) =
        job.run(py, |context| companions.describe(known, candidates, n_extra, context))?;
    Ok((tags.into_pyarray(py), terms.into_pyarray(py)))
}
