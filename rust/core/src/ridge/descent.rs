//! Randomised coordinate descent on (X̃ X̃ᵀ + I) A = Ỹ for one block of tags.
//!
//! An epoch costs 4 · entries · lanes operations. Each lane is one tag, except the last, which
//! solves for u = √w: the free intercept is b = uᵀA / uᵀA_u, and the fit is A − A_u b.

use super::Problem;
use crate::matrix::{lanes_in, zeros};
use crate::{Context, Matrix, Real, Result, simd};

/// The chosen rows of X̃, arranged for descent.
///
/// A feature that only one row has adds only to that row's diagonal of X̃ X̃ᵀ. Such lone features
/// are kept out of the loop, which for text about halves the weights that must stay in cache.
pub struct Design<W> {
    rows: Vec<Row<W>>,
    /// (index into `shared`, value), row after row.
    entries: Vec<(u32, W)>,
    /// (feature, 1/√v).
    shared: Vec<(u32, W)>,
    /// (feature, row, x̃/√v).
    lone: Vec<(u32, u32, W)>,
}

struct Row<W> {
    span: std::ops::Range<usize>,
    source: u32,
    root_weight: W,
    /// 1 + the squared length of the lone features.
    ridge: W,
    /// 1 / (1 + ‖x̃‖²).
    step: W,
}

impl<W: Real> Design<W> {
    /// `rows` must be in range.
    pub fn new<T: Real>(problem: &Problem<T>, rows: &[u32], context: &Context) -> Result<Self> {
        const LONE: u32 = u32::MAX;
        let Problem { x, weights, variance, .. } = problem;
        let mut places: Vec<u32> = zeros("the feature counts", x.n_cols())?;
        for &row in rows {
            context.check()?;
            x.visit_row(row as usize, |feature, value| {
                places[feature] += u32::from(!value.is_zero())
            });
        }
        let (mut shared, mut n_entries) = (Vec::new(), 0);
        let scale_of = |feature: usize| W::of(variance[feature].sqrt().recip());
        for (feature, place) in places.iter_mut().enumerate() {
            let count = std::mem::replace(place, LONE);
            if count > 1 && variance[feature] > 0.0 {
                *place = shared.len() as u32;
                shared.push((feature as u32, scale_of(feature)));
                n_entries += count as usize;
            }
        }
        let mut entries: Vec<(u32, W)> = zeros("a scaled copy of X", n_entries)?;
        let (mut arranged, mut lone, mut end) = (Vec::with_capacity(rows.len()), Vec::new(), 0);
        for (index, &source) in rows.iter().enumerate() {
            context.check()?;
            let root_weight = W::of(weights[source as usize].sqrt());
            let (start, mut ridge, mut length) = (end, W::one(), W::zero());
            x.visit_row(source as usize, |feature, value| {
                if value.is_zero() {
                } else if places[feature] != LONE {
                    let scaled = root_weight * value.cast() * shared[places[feature] as usize].1;
                    entries[end] = (places[feature], scaled);
                    end += 1;
                    length += scaled * scaled;
                } else if variance[feature] > 0.0 {
                    let scaled = root_weight * value.cast() * scale_of(feature);
                    lone.push((feature as u32, index as u32, scaled * scale_of(feature)));
                    ridge += scaled * scaled;
                }
            });
            let step = (ridge + length).recip();
            arranged.push(Row { span: start..end, source, root_weight, ridge, step });
        }
        Ok(Self { rows: arranged, entries, shared, lone })
    }

    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    /// Other rows of the same features, arranged for [`Block::score`].
    pub fn arrange<T: Real>(&self, x: Matrix<T>) -> Arranged<W> {
        // A scale of 0 marks the features that have no weights.
        let mut places = vec![(0, W::zero()); x.n_cols()];
        for (place, &(feature, scale)) in (0..).zip(&self.shared) {
            places[feature as usize] = (place, scale);
        }
        for &(feature, row, scale) in &self.lone {
            places[feature as usize] = (self.shared.len() as u32 + row, scale);
        }
        let mut rows = Arranged { starts: vec![0], entries: Vec::new() };
        for row in 0..x.n_rows() {
            x.visit_row(row, |feature, value| {
                let (place, scale) = places[feature];
                if !(scale.is_zero() || value.is_zero()) {
                    rows.entries.push((place, scale * value.cast()));
                }
            });
            rows.starts.push(rows.entries.len());
        }
        rows
    }
}

/// Rows to score. Their entries point into a block's weights and, past those, into its duals.
pub struct Arranged<W> {
    starts: Vec<usize>,
    entries: Vec<(u32, W)>,
}

/// The state of the descent for up to `N − 1` tags.
pub struct Block<'a, W, const N: usize> {
    design: &'a Design<W>,
    targets: Vec<[u8; N]>,
    duals: &'a mut [[W; N]],
    weights: &'a mut [[W; N]],
    fit_intercept: bool,
    /// ‖Ỹ‖².
    pub target_size: f64,
}

impl<'a, W: Real, const N: usize> Block<'a, W, N> {
    /// `lane_of` gives the lane of each tag in the block. The state is kept in `room`.
    pub fn new<T: Real>(
        design: &'a Design<W>,
        problem: &Problem<T>,
        lane_of: impl Fn(usize) -> Option<usize>,
        room: &'a mut Vec<W>,
    ) -> Result<Self> {
        let mut targets: Vec<[u8; N]> = zeros("the tags", design.rows.len())?;
        let mut target_size = 0.0;
        for (target, row) in targets.iter_mut().zip(&design.rows) {
            for lane in problem.y.entries(row.source as usize).filter_map(|(tag, _)| lane_of(tag)) {
                target[lane] = 1;
                target_size += row.root_weight.wide().powi(2);
            }
            target[N - 1] = u8::from(problem.fit_intercept);
        }
        let state = lanes_in(room, "the weights", design.rows.len() + design.shared.len())?;
        let (duals, weights) = state.split_at_mut(design.rows.len());
        Ok(Self {
            design,
            targets,
            duals,
            weights,
            fit_intercept: problem.fit_intercept,
            target_size,
        })
    }

    #[inline(always)]
    fn residual(&self, index: usize) -> [W; N] {
        let (row, weights) = (&self.design.rows[index], &*self.weights);
        let mut sums = [W::zero(); N];
        for &(place, value) in &self.design.entries[row.span.clone()] {
            sums = simd::plus_scaled(sums, value, &weights[place as usize]);
        }
        let Row { root_weight, ridge, .. } = *row;
        let (target, dual) = (&self.targets[index], &self.duals[index]);
        for lane in 0..N {
            sums[lane] = root_weight * W::of(target[lane].into()) - ridge * dual[lane] - sums[lane];
        }
        sums
    }

    /// Solves exactly for each row in turn. Returns the tags' squared residuals as it met them.
    pub fn sweep(&mut self, order: &[u32], context: &Context) -> Result<f64> {
        let (design, mut total) = (self.design, 0.0);
        for part in order.chunks(2048) {
            context.check()?;
            let squares = simd::dispatch(
                #[inline(always)]
                || {
                    let mut squares = [W::zero(); N];
                    for (place, &index) in part.iter().enumerate() {
                        if let Some(&[near, _, far]) = part.get(place + 2..place + 5) {
                            self.prefetch(near as usize, far as usize);
                        }
                        let (index, row) = (index as usize, &design.rows[index as usize]);
                        let mut change = self.residual(index);
                        let dual = &mut self.duals[index];
                        for lane in 0..N {
                            squares[lane] += change[lane] * change[lane];
                            change[lane] *= row.step;
                            dual[lane] += change[lane];
                        }
                        let weights = &mut *self.weights;
                        for &(place, value) in &design.entries[row.span.clone()] {
                            let lanes = &mut weights[place as usize];
                            *lanes = simd::plus_scaled(*lanes, value, &change);
                        }
                    }
                    squares
                },
            );
            total += squares[..N - 1].iter().map(|square| square.wide()).sum::<f64>();
        }
        Ok(total)
    }

    #[inline(always)]
    fn prefetch(&self, near: usize, far: usize) {
        simd::prefetch(&self.design.rows[far..=far]);
        simd::prefetch(&self.duals[near]);
        simd::prefetch(&self.targets[near]);
        simd::prefetch_lines::<2, _>(&self.design.entries[self.design.rows[near].span.start..]);
    }

    pub fn intercept(&self) -> [W; N] {
        let sums = simd::dispatch(
            #[inline(always)]
            || {
                let mut sums = [0.0; N];
                for (row, dual) in self.design.rows.iter().zip(&*self.duals) {
                    for lane in 0..N {
                        sums[lane] += (row.root_weight * dual[lane]).wide();
                    }
                }
                sums
            },
        );
        let free = self.fit_intercept && sums[N - 1] > 0.0;
        sums.map(|sum| if free { W::of(sum / sums[N - 1]) } else { W::zero() })
    }

    /// ‖Ỹ − u b − K A‖², exactly, at half the cost of an epoch.
    pub fn squared_residual(&self, context: &Context) -> Result<f64> {
        let (intercept, mut total) = (self.intercept(), 0.0);
        for part in crate::context::ranges(self.design.rows.len(), 2048) {
            context.check()?;
            let squares = simd::dispatch(
                #[inline(always)]
                || {
                    let mut squares = [W::zero(); N];
                    for index in part {
                        let parts = self.residual(index);
                        let whole = simd::plus_scaled(parts, -parts[N - 1], &intercept);
                        for lane in 0..N {
                            squares[lane] += whole[lane] * whole[lane];
                        }
                    }
                    squares
                },
            );
            total += squares.iter().map(|square| square.wide()).sum::<f64>();
        }
        Ok(total)
    }

    /// The scores of one of the `rows`.
    #[inline(always)]
    pub fn score(&self, rows: &Arranged<W>, row: usize, intercept: &[W; N]) -> [W; N] {
        let (weights, duals, mut sums) = (&*self.weights, &*self.duals, [W::zero(); N]);
        for &(place, value) in &rows.entries[rows.starts[row]..rows.starts[row + 1]] {
            let place = place as usize;
            let lanes = weights.get(place).unwrap_or_else(|| &duals[place - weights.len()]);
            sums = simd::plus_scaled(sums, value, lanes);
        }
        simd::plus_scaled(sums, W::one() - sums[N - 1], intercept)
    }

    /// Calls `visit(feature, its weights)` for each feature that the rows use, in no fixed order.
    #[inline(always)]
    pub fn visit_weights(&self, intercept: &[W; N], mut visit: impl FnMut(usize, &[W; N])) {
        let shared = self.design.shared.iter().zip(&*self.weights);
        let shared = shared.map(|(&(feature, scale), lanes)| (feature, scale, lanes));
        let lone = self.design.lone.iter();
        let lone = lone.map(|&(feature, row, scale)| (feature, scale, &self.duals[row as usize]));
        for (feature, scale, lanes) in shared.chain(lone) {
            let mut weights = simd::plus_scaled(*lanes, -lanes[N - 1], intercept);
            for weight in &mut weights {
                *weight *= scale;
            }
            visit(feature as usize, &weights);
        }
    }
}
