//! Turns a row's scores into probabilities.

use ndarray::{Array2, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{row_of, zero_matrix};
use crate::series::exp_of_negative;
use crate::{Context, Result, simd};

const BATCH_ROWS: usize = 64;

/// Where the link may bend. Logits are kept between the first and the last. Saved models depend on
/// these values.
pub const KNOTS: [f32; 8] = [-30.0, -5.0, -3.0, -1.5, 0.0, 2.0, 5.0, 100.0];

/// A table with a column for each tag. With r = sign(z) √|z|, kept within ±limit, and the row's
/// largest z, a tag's result is factor · σ(link(a r|r| + b r + c · largest + d + e z)). The rows
/// are a, b, c, d, e, limit and factor. The limit stops the curve from turning back; e breaks its
/// ties.
#[derive(Clone, Copy)]
pub struct Calibration<'a> {
    table: ArrayView2<'a, f32>,
    /// Its value at 0, then its slope between each two [`KNOTS`].
    link: [f32; KNOTS.len()],
    /// The largest z is kept within the range that the calibrator saw.
    largest: (f32, f32),
}

impl<'a> Calibration<'a> {
    pub fn new(
        table: ArrayView2<'a, f32>,
        link: &[f32],
        largest: (f32, f32),
        n_tags: usize,
    ) -> Result<Self> {
        check_size("a calibration column", table.nrows(), 7)?;
        check_size("the calibration", table.ncols(), n_tags)?;
        check_size("the link", link.len(), KNOTS.len())?;
        Ok(Self { table, link: std::array::from_fn(|place| link[place]), largest })
    }

    #[inline(always)]
    fn linked(&self, logit: f32) -> f32 {
        let mut sum = self.link[0];
        for place in 1..KNOTS.len() {
            let (low, high) = (KNOTS[place - 1], KNOTS[place]);
            let above = if logit > low { logit } else { low };
            let within = if above < high { above } else { high };
            sum += self.link[place] * (within - 0.0_f32.clamp(low, high));
        }
        sum
    }

    /// For a row with a score for every tag.
    #[inline(always)]
    pub fn apply(&self, scores: &mut [f32]) {
        self.apply_from(0, scores, largest(scores));
    }

    /// For the scores of the tags from `first` on.
    #[inline(always)]
    pub fn apply_from(&self, first: usize, scores: &mut [f32], largest: f32) {
        self.score_to_logit(first, scores, largest);
        self.logit_to_chance(first, scores);
    }

    #[inline(always)]
    fn score_to_logit(&self, first: usize, scores: &mut [f32], largest: f32) {
        let largest = largest.max(self.largest.0).min(self.largest.1);
        let n = scores.len();
        let column = |row| &row_of(self.table, row)[first..][..n];
        let (a, b, c, d, e) = (column(0), column(1), column(2), column(3), column(4));
        let limit = column(5);
        for tag in 0..n {
            let z = scores[tag];
            let root = z.abs().sqrt();
            let size = if root < limit[tag] { root } else { limit[tag] };
            let curve = (a[tag] * size + b[tag]) * size.copysign(z);
            scores[tag] = curve + c[tag] * largest + d[tag] + e[tag] * z;
        }
    }

    #[inline(always)]
    fn logit_to_chance(&self, first: usize, logits: &mut [f32]) {
        let factors = &row_of(self.table, 6)[first..][..logits.len()];
        for (value, factor) in logits.iter_mut().zip(factors) {
            let logit = self.linked(*value);
            let logit = if logit > KNOTS[0] { logit } else { KNOTS[0] };
            let small = exp_of_negative(logit.abs());
            *value = factor * if logit > 0.0 { 1.0 } else { small } / (1.0 + small);
        }
    }
}

/// The chances from several heads' scores. Their logits add up, and then the first head's link and
/// factors apply.
pub fn combine(heads: &[(ArrayView2<f32>, Calibration)], context: &Context) -> Result<Array2<f32>> {
    check_size("the heads", heads.len().min(1), 1)?;
    let ((n_rows, n_tags), first) = (heads[0].0.dim(), heads[0].1);
    for (scores, calibration) in heads {
        check_size("a head's rows", scores.nrows(), n_rows)?;
        check_size("a head's tags", scores.ncols(), n_tags)?;
        check_size("the calibration", calibration.table.ncols(), n_tags)?;
    }
    let mut chances = zero_matrix("the scores", n_rows, n_tags)?;
    let tasks = ranges(n_rows, BATCH_ROWS).zip(chances.axis_chunks_iter_mut(Axis(0), BATCH_ROWS));
    context.for_each(tasks, |(rows, out)| {
        let out = out.into_slice().expect("rows are contiguous");
        let mut own = vec![0.0; n_tags];
        simd::dispatch(
            #[inline(always)]
            || {
                for (row, logits) in rows.zip(out.chunks_mut(n_tags.max(1))) {
                    for (scores, calibration) in heads {
                        own.copy_from_slice(row_of(*scores, row));
                        let largest = largest(&own);
                        calibration.score_to_logit(0, &mut own, largest);
                        simd::add_scaled(logits, 1.0, &own);
                    }
                    first.logit_to_chance(0, logits);
                }
            },
        );
        Ok(())
    })?;
    Ok(chances)
}

#[inline(always)]
pub fn largest(scores: &[f32]) -> f32 {
    let larger = |a: f32, b: f32| if b > a { b } else { a };
    let (blocks, rest) = scores.as_chunks::<16>();
    let mut maxima = [f32::NEG_INFINITY; 16];
    for block in blocks {
        for lane in 0..16 {
            maxima[lane] = larger(maxima[lane], block[lane]);
        }
    }
    maxima.iter().chain(rest).copied().fold(f32::NEG_INFINITY, larger)
}
