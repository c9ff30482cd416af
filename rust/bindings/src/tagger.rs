//! `scantly._core.tagger`: single-precision scoring, held-out scores and the calibrators.

use numpy::{IntoPyArray, PyArray3, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use scantly_core::calibration::{self, Calibration, KNOTS};
use scantly_core::product::Product;
use scantly_core::rank;
use scantly_core::tagger::cooccurrence::{Candidates, Cooccurrence};
use scantly_core::tagger::logistic::{self, Pairs, Prior};
use scantly_core::tagger::{enrichment, held_out};

use crate::arrays::{Doubles, Grid, MatrixArg, SparseArg, Vector, into_scipy, row_major};
use crate::ridge::LinearArg;
use crate::run::{Job, to_python};
use crate::scoring::{CalibrationArg, Ranked, calibration_of, into_ranked, work};

type Table<'py> = PyReadonlyArray2<'py, f32>;
type Sparse<'py> = SparseArg<'py, f32>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("KNOTS", KNOTS)?;
    crate::add_functions!(
        module,
        scores,
        score_top_k,
        top_k,
        top_k_of_columns,
        fit_enrichment,
        enrich,
        combine,
        leave_one_out,
        row_hashes,
        fit_logistic,
        logits,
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
fn top_k_of_columns<'py>(
    py: Python<'py>,
    pieces: Vec<Table<'py>>,
    k: usize,
    job: Job,
) -> PyResult<Ranked<'py, f32>> {
    let pieces = pieces.iter().map(row_major).collect::<PyResult<Vec<_>>>()?;
    let size = pieces.iter().map(|piece| piece.len()).sum();
    Ok(into_ranked(py, job.run_sized(py, size, |run| rank::top_k_of_columns(&pieces, k, run))?))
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

#[pyfunction]
fn leave_one_out<'py>(
    x: MatrixArg<'py, f32>,
    model: LinearArg<'py, f32>,
    leverage: Doubles<'py>,
    left_weights: Doubles<'py>,
    left_tags: SparseArg<'py, f64>,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, x, leverage) = (leverage.py(), x.view()?, leverage.as_slice()?);
    let (weights, intercept) = model.view()?;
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

#[pyfunction(signature = (
    terms, tags, labels, weights, n_tags, job, *, start, start_penalties, penalties, ceilings,
    near = None
))]
#[allow(clippy::too_many_arguments)]
fn fit_logistic<'py>(
    terms: Vec<PyReadonlyArray1<'py, f32>>,
    tags: PyReadonlyArray1<'py, u32>,
    labels: PyReadonlyArray1<'py, bool>,
    weights: PyReadonlyArray1<'py, f32>,
    n_tags: usize,
    job: Job,
    start: Vec<f64>,
    start_penalties: Vec<f64>,
    penalties: Vec<f64>,
    ceilings: Vec<f64>,
    near: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<(Grid<'py, f64>, f64)> {
    let (py, terms) = (tags.py(), slices(&terms)?);
    let (tags, labels, weights) = (tags.as_slice()?, labels.as_slice()?, weights.as_slice()?);
    let prior =
        Prior { shared_start: &start, shared_penalties: &start_penalties, penalties: &penalties };
    let near = near.as_ref().map(PyReadonlyArray2::as_array);
    let fitted = job.run_sized(py, 40 * terms.len() * tags.len(), |context| {
        let pairs = Pairs::new(&terms, tags, labels, weights, n_tags, context)?;
        pairs.fit(&prior, &ceilings, near, context)
    })?;
    Ok((fitted.weights.into_pyarray(py), fitted.ceiling))
}

#[pyfunction]
fn logits<'py>(
    terms: Vec<PyReadonlyArray1<'py, f32>>,
    tags: PyReadonlyArray1<'py, u32>,
    coefficients: PyReadonlyArray2<'py, f64>,
) -> PyResult<Vector<'py, f32>> {
    let (py, terms, tags) = (tags.py(), slices(&terms)?, tags.as_slice()?);
    let coefficients = row_major(&coefficients)?;
    let found = py.detach(|| logistic::logits(&terms, tags, coefficients));
    Ok(found.map_err(to_python)?.into_pyarray(py))
}

fn slices<'a>(terms: &'a [PyReadonlyArray1<f32>]) -> PyResult<Vec<&'a [f32]>> {
    terms.iter().map(|term| Ok(term.as_slice()?)).collect()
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
