//! Turns a row's scores into probabilities.

use ndarray::ArrayView2;

use crate::Result;
use crate::error::check_size;
use crate::matrix::row_of;
use crate::series::exp_of_negative;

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
        let largest = largest.max(self.largest.0).min(self.largest.1);
        let n = scores.len();
        let column = |row| &row_of(self.table, row)[first..][..n];
        let (a, b, c, d, e) = (column(0), column(1), column(2), column(3), column(4));
        let (limit, factor) = (column(5), column(6));
        for tag in 0..n {
            let z = scores[tag];
            let root = z.abs().sqrt();
            let size = if root < limit[tag] { root } else { limit[tag] };
            let curve = (a[tag] * size + b[tag]) * size.copysign(z);
            let logit = self.linked(curve + c[tag] * largest + d[tag] + e[tag] * z);
            let logit = if logit > KNOTS[0] { logit } else { KNOTS[0] };
            let small = exp_of_negative(logit.abs());
            scores[tag] = factor[tag] * if logit > 0.0 { 1.0 } else { small } / (1.0 + small);
        }
    }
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
