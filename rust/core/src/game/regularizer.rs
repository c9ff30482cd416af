//! The label regulariser, R(q) = (γ/n) tr(qᵀLq) + ρ |qᵀF/n − B|² + (τ/n) Σ sᵢ KL(qᵢ ‖ πᵢ).

use ndarray::ArrayView2;

use super::lanes::{Lanes, flat_mut};
use super::table::Table;
use super::width::Width;
use crate::error::check_size;
use crate::matrix::{row_of, zeros};
use crate::simd::prefetch;
use crate::{Csr, Error, Result};

/// Each row's links are padded with empty ones to a multiple of this, so that their loop unrolls.
const RUN: usize = 4;
/// In a table above this size, most rows that a link leads to must come from main memory.
const UNCACHED_BYTES: usize = 1 << 23;
const AHEAD: usize = 3;

/// Everything that is known of the labels of n rows in K classes. Arrays are row-major.
#[derive(Clone, Copy)]
pub struct Regularizer<'a> {
    /// π, n × K: positive on each row's candidates and zero elsewhere.
    pub prior: ArrayView2<'a, f64>,
    /// s, all positive.
    pub row_weights: &'a [f64],
    /// A, symmetric and non-negative.
    pub graph: Csr<'a, f64>,
    /// γ
    pub graph_weight: f64,
    /// F, n × J.
    pub expectation_features: ArrayView2<'a, f64>,
    /// B, K × J, with NaN where nothing is known.
    pub expectation_targets: ArrayView2<'a, f64>,
    /// ρ
    pub expectation_weight: f64,
    /// τ
    pub smoothing: f64,
}

impl Regularizer<'_> {
    pub fn n_rows(&self) -> usize {
        self.prior.nrows()
    }

    pub fn n_classes(&self) -> usize {
        self.prior.ncols()
    }

    pub(super) fn check(&self) -> Result<()> {
        let (n_rows, features) = (self.n_rows(), self.expectation_features);
        let refuse = |what, value, requirement| Err(Error::Value { what, value, requirement });
        if self.n_classes() < 2 {
            return refuse("the number of classes", self.n_classes() as f64, "at least 2");
        }
        if n_rows == 0 {
            return refuse("the number of rows", 0.0, "at least 1");
        }
        check_size("the row weights", self.row_weights.len(), n_rows)?;
        check_size("the graph", self.graph.n_rows(), n_rows)?;
        check_size("the graph", self.graph.n_cols(), n_rows)?;
        check_size("expectation_features", features.nrows(), n_rows)?;
        check_size("expectation_targets", self.expectation_targets.nrows(), self.n_classes())?;
        check_size("expectation_targets", self.expectation_targets.ncols(), features.ncols())?;
        if self.prior.rows().into_iter().any(|row| !row.iter().any(|&mass| mass > 0.0)) {
            return refuse("a row's number of candidates", 0.0, "at least 1");
        }
        Ok(())
    }
}

/// The quadratic terms of n·R, which couple the rows.
pub struct Coupling<'a, W> {
    offsets: Vec<usize>,
    neighbors: Vec<u32>,
    /// 2γ Aᵢⱼ, without the diagonal.
    links: Vec<f64>,
    features: ArrayView2<'a, f64>,
    /// J × K: 2ρ/n where the target is known, and 0 elsewhere.
    gains: Table<W>,
    /// J × K: n B.
    totals: Table<W>,
    /// A bound on each row's own second derivative.
    pub curvature: Vec<f64>,
}

impl<'a, W: Width> Coupling<'a, W> {
    pub fn new(regularizer: &Regularizer<'a>) -> Result<Self> {
        let Regularizer { graph, graph_weight, expectation_features: features, .. } = *regularizer;
        let (n_rows, n_classes) = (regularizer.n_rows(), regularizer.n_classes());
        let gain = 2.0 * regularizer.expectation_weight / n_rows as f64;
        let mut gains = Table::zeros(features.ncols(), n_classes)?;
        let mut totals = Table::zeros(features.ncols(), n_classes)?;
        for ((class, feature), &target) in regularizer.expectation_targets.indexed_iter() {
            if !target.is_nan() {
                flat_mut(&mut gains[feature])[class] = gain;
                flat_mut(&mut totals[feature])[class] = target * n_rows as f64;
            }
        }
        let mut offsets = zeros("the graph", n_rows + 1)?;
        let mut neighbors = zeros("the graph", graph.nnz() + RUN * n_rows)?;
        let mut links = zeros("the graph", graph.nnz() + RUN * n_rows)?;
        let mut curvature: Vec<f64> = zeros("the graph", n_rows)?;
        let mut end = 0;
        for row in 0..n_rows {
            for (other, affinity) in graph.entries(row) {
                let link = 2.0 * graph_weight * affinity;
                if other != row && link > 0.0 {
                    (neighbors[end], links[end]) = (other as u32, link);
                    curvature[row] += link;
                    end += 1;
                }
            }
            while end % RUN != 0 {
                neighbors[end] = row as u32;
                end += 1;
            }
            offsets[row + 1] = end;
            curvature[row] += gain * features.row(row).iter().map(|f| f * f).sum::<f64>();
        }
        Ok(Self { offsets, neighbors, links, features, gains, totals, curvature })
    }

    #[inline(always)]
    pub fn neighbors(&self, row: usize) -> (&[u32], &[f64]) {
        let span = self.offsets[row]..self.offsets[row + 1];
        (&self.neighbors[span.clone()], &self.links[span])
    }

    /// Loads the rows of `values` that [`Self::slope`] will read a few rows after `row`.
    #[inline(always)]
    pub fn look_ahead(&self, values: &Table<W>, row: usize) {
        if size_of_val(values.all()) > UNCACHED_BYTES && row + AHEAD < self.curvature.len() {
            for &other in self.neighbors(row + AHEAD).0 {
                prefetch(&values[other as usize]);
            }
        }
    }

    /// Fᵀv, J × K.
    #[inline(always)]
    pub fn moments(&self, values: &Table<W>) -> Result<Table<W>> {
        let mut moments = Table::zeros(self.features.ncols(), values.groups() * W::LANES)?;
        if self.features.ncols() > 0 {
            for row in 0..self.features.nrows() {
                self.shift(&mut moments, row, &values[row]);
            }
        }
        Ok(moments)
    }

    /// Fᵀq − nB, the amounts by which `labels` miss the targets.
    #[inline(always)]
    pub fn misses(&self, labels: &Table<W>) -> Result<Table<W>> {
        let mut misses = self.moments(labels)?;
        for (miss, &total) in misses.all_mut().iter_mut().zip(self.totals.all()) {
            *miss = *miss - total;
        }
        Ok(misses)
    }

    /// Keeps moments or misses up to date when one row changes.
    #[inline(always)]
    pub fn shift(&self, moments: &mut Table<W>, row: usize, change: &[Lanes<W>]) {
        if self.features.ncols() > 0 {
            for (feature, &value) in row_of(self.features, row).iter().enumerate() {
                for (moment, &change) in moments[feature].iter_mut().zip(change) {
                    *moment += change * value;
                }
            }
        }
    }

    /// One row of the gradient G, given the labels and their misses; or of the Hessian's product
    /// with a direction, given that and its moments.
    #[inline(always)]
    pub fn slope(&self, values: &[Lanes<W>], moments: &Table<W>, row: usize, out: &mut [Lanes<W>]) {
        let out = &mut out[..moments.groups()];
        let (pairs, last) = out.as_chunks_mut::<2>();
        for (at, pair) in pairs.iter_mut().enumerate() {
            *pair = self.pull(values, moments.groups(), row, 2 * at);
        }
        if let [last] = last {
            [*last] = self.pull(values, moments.groups(), row, moments.groups() - 1);
        }
        if self.features.ncols() > 0 {
            for (feature, &value) in row_of(self.features, row).iter().enumerate() {
                for (g, out) in out.iter_mut().enumerate() {
                    *out += moments[feature][g] * self.gains[feature][g] * value;
                }
            }
        }
    }

    /// `N` groups of one row of 2γ L v, from `first` on. They share the pass over the links.
    #[inline(always)]
    fn pull<const N: usize>(
        &self,
        values: &[Lanes<W>],
        groups: usize,
        row: usize,
        first: usize,
    ) -> [Lanes<W>; N] {
        let (own, (neighbors, links)) = (&values[row * groups + first..][..N], self.neighbors(row));
        let mut pull = [Lanes::zero(); N];
        for (others, links) in neighbors.as_chunks::<RUN>().0.iter().zip(links.as_chunks::<RUN>().0)
        {
            let mut terms = [[Lanes::zero(); RUN]; N];
            for at in 0..RUN {
                let start = others[at] as usize * groups + first;
                let theirs = &values[start..start + N];
                for g in 0..N {
                    terms[g][at] = (own[g] - theirs[g]) * links[at];
                }
            }
            for (pull, [a, b, c, d]) in pull.iter_mut().zip(terms) {
                *pull += (a + b) + (c + d);
            }
        }
        pull
    }

    /// The value of the quadratic terms.
    #[inline(always)]
    pub fn value(&self, labels: &Table<W>, misses: &Table<W>) -> f64 {
        let mut total = Lanes::zero();
        for row in 0..self.features.nrows() {
            let (neighbors, links) = self.neighbors(row);
            for (&other, &link) in neighbors.iter().zip(links) {
                for (&own, &theirs) in labels[row].iter().zip(&labels[other as usize]) {
                    total += (own - theirs) * (own - theirs) * (0.25 * link);
                }
            }
        }
        for (&miss, &gain) in misses.all().iter().zip(self.gains.all()) {
            total += miss * miss * gain * 0.5;
        }
        total.sum()
    }
}
