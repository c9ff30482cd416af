//! The part of `scantly._core.tagger` that learns from (row, tag) pairs.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;
use scantly_core::tagger::calibrator::{Calibrated, Calibrator, Range};
use scantly_core::tagger::finder::{self, Described};
use scantly_core::tagger::scored::{Head, Rows, Scored};

use crate::arrays::{Doubles, Grid, Named, SparseArg, row_major};
use crate::named;
use crate::run::{Job, to_python};

type Table<'py> = PyReadonlyArray2<'py, f32>;
type Tags<'py> = PyReadonlyArray2<'py, u32>;
type Mask<'py> = PyReadonlyArray1<'py, bool>;

/// About how many operations a fit takes for each term of each pair.
const WORK: usize = 40;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("FINDER_WEIGHTS", finder::usual_weights())?;
    crate::add_functions!(module, fitted_logits, calibrate, uninformed, fit_finder, missing_chances)
}

/// Python's `scantly._tagger.held_out.HeldOutRows`.
#[derive(FromPyObject)]
struct RowsArg<'py> {
    weights: Doubles<'py>,
    folds: PyReadonlyArray1<'py, i64>,
    trained: Table<'py>,
    own: SparseArg<'py, f64>,
    counts: Doubles<'py>,
    testable: Mask<'py>,
    is_natural: bool,
}

impl RowsArg<'_> {
    fn view(&self) -> PyResult<Rows<'_>> {
        Ok(Rows {
            weights: self.weights.as_slice()?,
            folds: self.folds.as_slice()?,
            trained: self.trained.as_array(),
            own: self.own.view()?,
            counts: self.counts.as_slice()?,
            testable: self.testable.as_slice()?,
        })
    }
}

#[derive(FromPyObject)]
struct HeadArg<'py> {
    labels: Tags<'py>,
    scores: Table<'py>,
    matrix: Option<Table<'py>>,
}

#[derive(FromPyObject)]
struct PriorArg {
    linear: f64,
    root: f64,
    largest: f64,
}

impl PriorArg {
    fn starts(&self) -> [f64; 3] {
        [self.linear, self.root, self.largest]
    }
}

/// Python's `scantly._tagger.held_out.HeldOutScores`.
#[derive(FromPyObject)]
struct ScoredArg<'py> {
    rows: RowsArg<'py>,
    heads: Vec<HeadArg<'py>>,
    priors: Vec<PriorArg>,
    scales: Vec<f64>,
    by_name: bool,
    counts_others: bool,
    learns_from_unseen: bool,
}

impl ScoredArg<'_> {
    fn view(&self) -> PyResult<Scored<'_>> {
        let mut heads = Vec::new();
        for ((head, prior), &scale) in self.heads.iter().zip(&self.priors).zip(&self.scales) {
            let (tags, scores) = (head.labels.as_array(), head.scores.as_array());
            let matrix = head.matrix.as_ref().map(row_major).transpose()?;
            heads.push(Head { tags, scores, matrix, starts: prior.starts(), scale });
        }
        let Self { counts_others, learns_from_unseen, .. } = *self;
        Ok(Scored { rows: self.rows.view()?, heads, counts_others, learns_from_unseen })
    }

    fn work(&self) -> usize {
        self.heads.iter().map(|head| 7 * WORK * head.labels.as_array().len()).sum()
    }
}

#[pyfunction(signature = (scored, job, *, deviation, ceiling))]
fn fitted_logits<'py>(
    py: Python<'py>,
    scored: ScoredArg<'py>,
    job: Job,
    deviation: f64,
    ceiling: Option<f64>,
) -> PyResult<(Grid<'py, f32>, f64)> {
    let (work, scored) = (scored.work(), scored.view()?);
    let (logits, ceiling) =
        job.run_sized(py, work, |context| scored.fitted_logits(deviation, ceiling, context))?;
    Ok((logits.into_pyarray(py), ceiling))
}

#[pyfunction]
fn calibrate<'py>(
    scored: ScoredArg<'py>,
    sides: Mask<'py>,
    offsets: Vec<usize>,
    job: Job,
) -> PyResult<Named<'py>> {
    let (py, sides, by_name) = (sides.py(), sides.as_slice()?, scored.by_name);
    let (work, scored) = (scored.work(), scored.view()?);
    let found =
        job.run_sized(py, work, |run| Calibrator::fit(&scored, by_name, sides, &offsets, run))?;
    into_named(py, found)
}

#[pyfunction]
fn uninformed<'py>(
    py: Python<'py>,
    priors: Vec<PriorArg>,
    scales: Vec<f64>,
    counts: Vec<f64>,
    by_name: bool,
) -> PyResult<Named<'py>> {
    let starts: Vec<_> = priors.iter().map(PriorArg::starts).collect();
    into_named(py, Calibrator::uninformed(&starts, &scales, &counts, by_name).map_err(to_python)?)
}

fn into_named(py: Python<'_>, found: Calibrated) -> PyResult<Named<'_>> {
    let link = found.link.map(|part| part as f32);
    let heads = found.tables.into_iter().zip(found.ranges);
    let calibrations = heads.map(|(table, Range { least, greatest, .. })| {
        (table.into_pyarray(py), link.to_vec().into_pyarray(py), least, greatest)
    });
    named!(
        py,
        calibrations = Vec::from_iter(calibrations),
        shares = found.shares,
        ceiling = found.ceiling,
        tags = found.tags.into_pyarray(py),
        chances = found.chances.into_pyarray(py),
        predictable = found.predictable.into_pyarray(py),
    )
}

/// What `describe_candidates` gave.
type Candidates<'py> = (Tags<'py>, PyReadonlyArray3<'py, f32>);

fn described<'a>((tags, description): &'a Candidates, scale: f32) -> Described<'a> {
    Described { tags: tags.as_array(), description: description.as_array(), scale }
}

#[pyfunction]
fn fit_finder<'py>(
    candidates: Candidates<'py>,
    scale: f32,
    rows: RowsArg<'py>,
    chances: Table<'py>,
    ceiling: f64,
    job: Job,
) -> PyResult<Grid<'py, f32>> {
    let (py, chances, described) =
        (chances.py(), chances.as_array(), described(&candidates, scale));
    let (is_natural, rows) = (rows.is_natural, rows.view()?);
    let weights = job.run_sized(py, 14 * WORK * described.tags.len(), |context| {
        described.fit(&rows, chances, is_natural, ceiling, context)
    })?;
    Ok(weights.into_pyarray(py))
}

#[derive(FromPyObject)]
struct FinderArg<'py> {
    weights: Table<'py>,
    counts: PyReadonlyArray1<'py, f32>,
    scale: f32,
    given: f64,
}

#[pyfunction]
fn missing_chances<'py>(
    finder: FinderArg<'py>,
    candidates: Candidates<'py>,
    known: SparseArg<'py, f64>,
) -> PyResult<Grid<'py, f64>> {
    let (py, weights, given) = (finder.weights.py(), finder.weights.as_array(), finder.given);
    let (described, known) = (described(&candidates, finder.scale), known.view()?);
    let counts = Vec::from_iter(finder.counts.as_array().iter().map(|&count| count.into()));
    let chances = py.detach(|| described.chances(weights, &counts, given, known));
    Ok(chances.map_err(to_python)?.into_pyarray(py))
}
