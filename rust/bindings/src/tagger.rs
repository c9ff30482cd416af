//! `scantly._core.tagger`: single-precision scoring, held-out scores and co-occurrence.

use numpy::{IntoPyArray, PyArray3, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use scantly_core::calibration::{self, Calibration, KNOTS};
use scantly_core::product::Product;
use scantly_core::rank;
use scantly_core::tagger::cooccurrence::{Candidates, Cooccurrence};
use scantly_core::tagger::{enrichment, held_out};

use crate::arrays::{Doubles, Grid, MatrixArg, SparseArg, Vector, into_scipy, row_major};
use crate::ridge::LinearArg;
use crate::run::Job;
use crate::scoring::{CalibrationArg, Ranked, calibration_of, into_ranked, work};

type Table<'py> = PyReadonlyArray2<'py, f32>;
type Sparse<'py> = SparseArg<'py, f32>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("KNOTS", KNOTS)?;
    crate::calibrator::register(module)?;
    crate::add_functions!(
        module,
        scores,
        score_top_k,
        top_k,
        fit_enrichment,
        enrich,
        combine,
        leave_one_out,
        row_hashes,
        describe_candidates
    )
}

#[inline(always)]
fn calibrate(calibration: Option<Calibration>, scores: &mut [f32]) {
    if let Some(calibration) = calibration {
        calibration.apply(scores);
    }
}

#[pyfunction]
fn scores<'py>(
    py: Python<'py>,
    x: MatrixArg<'py, f32>,
    model: LinearArg<'py, f32>,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (x, (weights, intercept)) = (x.view()?, model.view()?);
    let calibration = calibration_of(&calibration, intercept.len())?;
    let scores = job.run_sized(py, work(x, intercept.len()), |context| {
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
    py: Python<'py>,
    x: MatrixArg<'py, f32>,
    model: LinearArg<'py, f32>,
    k: usize,
    calibration: Option<CalibrationArg<'py>>,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let (x, (weights, intercept)) = (x.view()?, model.view()?);
    let calibration = calibration_of(&calibration, intercept.len())?;
    let ranking = job.run_sized(py, work(x, intercept.len()), |context| {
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
fn combine<'py>(
    py: Python<'py>,
    scores: Vec<Table<'py>>,
    calibrations: Vec<Option<CalibrationArg<'py>>>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let mut heads = Vec::new();
    for (scores, calibration) in scores.iter().zip(&calibrations) {
        let scores = row_major(scores)?;
        heads.extend(calibration_of(calibration, scores.ncols())?.map(|found| (scores, found)));
    }
    let size = heads.iter().map(|head| 8 * head.0.len()).sum();
    Ok(job.run_sized(py, size, |context| calibration::combine(&heads, context))?.into_pyarray(py))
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
fn fit_enrichment<'py>(
    y: SparseArg<'py, f64>,
    weights: Doubles<'py>,
    dropout: f32,
    job: Job,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, y, weights) = (weights.py(), y.view()?, weights.as_slice()?);
    let size = y.n_cols().saturating_pow(3) / 4 + 8 * y.nnz();
    into_scipy(py, job.run_sized(py, size, |run| enrichment::fit(y, weights, dropout, run))?)
}

#[pyfunction]
fn enrich<'py>(mut rows: PyReadwriteArray2<'py, f32>, b: Sparse<'py>, job: Job) -> PyResult<()> {
    row_major(&rows)?;
    let (py, rows, b) = (rows.py(), rows.as_array_mut(), b.view()?);
    let size = rows.nrows().saturating_mul(b.nnz());
    job.run_sized(py, size, |context| enrichment::apply(rows, b, context))
}

#[pyfunction(signature = (x, model, rows, leverage, job, *, y, weights, copies, rates))]
#[allow(clippy::too_many_arguments)]
fn leave_one_out<'py>(
    x: MatrixArg<'py, f32>,
    model: LinearArg<'py, f32>,
    rows: Vec<usize>,
    leverage: Doubles<'py>,
    job: Job,
    y: SparseArg<'py, f64>,
    weights: Doubles<'py>,
    copies: PyReadonlyArray1<'py, i64>,
    rates: Option<PyReadonlyArray1<'py, f32>>,
) -> PyResult<Grid<'py, f32>> {
    let (py, x, leverage) = (leverage.py(), x.view()?, leverage.as_slice()?);
    let (y, weights, copies) = (y.view()?, weights.as_slice()?, copies.as_slice()?);
    let training = held_out::Training { y, weights, copies };
    let (weights, intercept) = model.view()?;
    let rates = rates.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let scores = job.run(py, |context| {
        let fitted = Product::new(x, weights, intercept, context)?;
        held_out::leave_one_out(&fitted, &rows, leverage, training, rates, context)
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

#[derive(FromPyObject)]
struct CooccurrenceArg<'py> {
    together: Sparse<'py>,
    observed: Sparse<'py>,
    expected: Sparse<'py>,
    counts: PyReadonlyArray1<'py, f32>,
    n_rows: f32,
}

impl CooccurrenceArg<'_> {
    fn view(&self) -> PyResult<Cooccurrence<'_>> {
        Ok(Cooccurrence {
            together: self.together.view()?,
            observed: self.observed.view()?,
            expected: self.expected.view()?,
            counts: self.counts.as_slice()?,
            n_rows: self.n_rows,
        })
    }
}

#[pyfunction]
fn describe_candidates<'py>(
    cooccurrence: CooccurrenceArg<'py>,
    known: SparseArg<'py, f64>,
    tags: PyReadonlyArray2<'py, u32>,
    scores: Table<'py>,
    own_chances: Option<Table<'py>>,
    n_extra: usize,
    job: Job,
) -> PyResult<(Grid<'py, u32>, Bound<'py, PyArray3<f32>>)> {
    let (py, known) = (tags.py(), known.view()?);
    let cooccurrence = cooccurrence.view()?;
    let candidates = Candidates {
        tags: row_major(&tags)?,
        scores: row_major(&scores)?,
        own_chances: own_chances.as_ref().map(row_major).transpose()?,
    };
    let (tags, terms) =
        job.run(py, |context| cooccurrence.describe(known, candidates, n_extra, context))?;
    Ok((tags.into_pyarray(py), terms.into_pyarray(py)))
}
