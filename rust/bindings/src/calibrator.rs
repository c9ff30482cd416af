//! The part of `scantly._core.tagger` that learns from (row, tag) pairs.

use ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scantly_core::Error;
use scantly_core::tagger::calibrator::{CEILINGS, Calibrator, Head, HeldOut};
use scantly_core::tagger::pairs::{self, Block, Terms};
use scantly_core::tagger::{link, tail};

use crate::arrays::{Grid, Named, SparseArg, Vector, row_major};
use crate::named;
use crate::run::{Job, to_python};

type Table<'py> = PyReadonlyArray2<'py, f32>;
type Mask<'py> = PyReadonlyArray1<'py, bool>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module, fit_logistic, logits, calibrate, sample_tail)
}

/// Python's `scantly._tagger.pairs.Pairs`.
#[derive(FromPyObject)]
struct PairsArg<'py> {
    tags: PyReadonlyArray2<'py, u32>,
    frequency: Table<'py>,
    scores: Vec<Table<'py>>,
    largest: Vec<PyReadonlyArray1<'py, f32>>,
    extra: Vec<Table<'py>>,
}

fn flat<'a, T: numpy::Element>(table: &'a PyReadonlyArray2<T>) -> PyResult<&'a [T]> {
    row_major(table)?;
    Ok(table.as_slice()?)
}

impl PairsArg<'_> {
    fn view(&self) -> PyResult<Block<'_>> {
        Ok(Block {
            width: self.tags.shape()[1],
            tags: flat(&self.tags)?,
            frequency: flat(&self.frequency)?,
            scores: self.scores.iter().map(flat).collect::<PyResult<_>>()?,
            largest: self.largest.iter().map(|row| Ok(row.as_slice()?)).collect::<PyResult<_>>()?,
            extra: self.extra.iter().map(flat).collect::<PyResult<_>>()?,
        })
    }

    /// About how many operations a fit takes.
    fn work(&self) -> usize {
        40 * (2 + 5 * self.scores.len() + self.extra.len()) * self.tags.len()
    }
}

/// Python's `scantly._tagger.pairs.Sample`.
#[derive(FromPyObject)]
struct SampleArg<'py> {
    pairs: PairsArg<'py>,
    labels: PyReadonlyArray2<'py, bool>,
    weights: PyReadonlyArray2<'py, f64>,
}

impl SampleArg<'_> {
    fn weights(&self) -> PyResult<Vec<f32>> {
        Ok(flat(&self.weights)?.iter().map(|&weight| weight as f32).collect())
    }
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

#[pyfunction(signature = (sample, prior, pooled, job, *, deviation, ceiling = None, near = None))]
fn fit_logistic<'py>(
    sample: SampleArg<'py>,
    prior: PriorArg,
    pooled: Mask<'py>,
    job: Job,
    deviation: f64,
    ceiling: Option<f64>,
    near: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<(Grid<'py, f64>, f64)> {
    let (py, pooled, block) = (pooled.py(), pooled.as_slice()?, sample.pairs.view()?);
    let (labels, weights) = (flat(&sample.labels)?, sample.weights()?);
    let prior = pairs::prior(&[prior.starts()], block.extra.len(), deviation);
    let ceilings = ceiling.as_ref().map_or(CEILINGS.as_slice(), std::slice::from_ref);
    let near = near.as_ref().map(PyReadonlyArray2::as_array);
    let fitted = job.run_sized(py, sample.pairs.work(), |context| {
        let sample = Terms::new(&block, &[])?.labelled(labels, &weights, pooled, context)?;
        sample.fit(&prior, ceilings, near, context)
    })?;
    Ok((fitted.weights.into_pyarray(py), fitted.ceiling))
}

#[pyfunction]
fn logits<'py>(
    pairs: PairsArg<'py>,
    weights: PyReadonlyArray2<'py, f64>,
) -> PyResult<Grid<'py, f32>> {
    let (py, block, weights) = (weights.py(), pairs.view()?, weights.as_array());
    let found = py.detach(|| Terms::new(&block, &[])?.logits(weights)).map_err(to_python)?;
    Ok(in_shape_of(&pairs, found)?.into_pyarray(py))
}

fn in_shape_of(pairs: &PairsArg, values: Vec<f32>) -> PyResult<Array2<f32>> {
    Array2::from_shape_vec(pairs.tags.as_array().dim(), values)
        .map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction(signature = (
    samples, sides, job, *, priors, scales, greatest, counts, frequency, predictable, pooled,
    deviation
))]
#[allow(clippy::too_many_arguments)]
fn calibrate<'py>(
    samples: Vec<SampleArg<'py>>,
    sides: Vec<Mask<'py>>,
    job: Job,
    priors: Vec<PriorArg>,
    scales: Vec<f64>,
    greatest: Vec<f64>,
    counts: Vec<f64>,
    frequency: PyReadonlyArray1<'py, f32>,
    predictable: Mask<'py>,
    pooled: Mask<'py>,
    deviation: f64,
) -> PyResult<Named<'py>> {
    let (py, pooled) = (pooled.py(), pooled.as_slice()?);
    let heads: Vec<Head> = (priors.iter().zip(scales).zip(greatest))
        .map(|((prior, scale), greatest)| Head { starts: prior.starts(), scale, greatest })
        .collect();
    let (frequency, predictable) = (frequency.as_slice()?, predictable.as_slice()?);
    let calibrator = Calibrator { heads: &heads, counts: &counts, frequency, predictable };
    let (mut blocks, mut labels, mut weights, mut halves) = (vec![], vec![], vec![], vec![]);
    for (sample, sides) in samples.iter().zip(&sides) {
        let block = sample.pairs.view()?;
        labels.extend(flat(&sample.labels)?);
        weights.extend(sample.weights()?);
        halves.extend(pairs::for_each_pair(sides.as_slice()?, block.width));
        blocks.push(block);
    }
    let work = samples.iter().map(|sample| sample.pairs.work()).sum();
    let n_first = blocks.first().map_or(0, |block| block.tags.len());
    let (found, chances) = job.run_sized(py, work, |context| {
        let terms = blocks.split_first().map(|(first, others)| Terms::new(first, others));
        let (sides, deviation_penalty) = (halves, deviation);
        let held = terms.transpose()?.map(|terms| HeldOut {
            terms,
            labels,
            weights,
            sides,
            pooled,
            deviation_penalty,
        });
        let found = calibrator.fit(held.as_ref(), context)?;
        let first = found.logits.iter().take(n_first);
        let chances = first.map(|&logit| link::chance(&found.link, logit)).collect();
        Ok::<_, Error>((found, chances))
    })?;
    let chances = match samples.first() {
        Some(first) => in_shape_of(&first.pairs, chances)?,
        None => Array2::zeros((0, 0)),
    };
    named!(
        py,
        tables = Vec::from_iter(found.tables.into_iter().map(|table| table.into_pyarray(py))),
        link = Vec::from(found.link.map(|part| part as f32)).into_pyarray(py),
        shares = found.shares,
        ceiling = found.ceiling,
        chances = chances.into_pyarray(py),
    )
}

#[pyfunction]
fn sample_tail<'py>(
    scores: Table<'py>,
    truth: SparseArg<'py, f64>,
    last: Vec<usize>,
    offsets: Vec<usize>,
    job: Job,
) -> PyResult<(Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f64>)> {
    let (py, scores, truth) = (scores.py(), row_major(&scores)?, truth.view()?);
    let tail = job.run_sized(py, scores.len(), |context| {
        tail::sample(scores, truth, &last, &offsets, context)
    })?;
    Ok((tail.rows.into_pyarray(py), tail.tags.into_pyarray(py), tail.weights.into_pyarray(py)))
}
