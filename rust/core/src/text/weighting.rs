//! Tf-idf, for the terms of a text and for counts that the user made.

use crate::error::check_size;
use crate::{Context, Csr, Real, Result};

/// 1 + ln(count) from 1 up, and the count itself below.
#[inline(always)]
pub fn damped(count: f32) -> f32 {
    if count > 1.0 { 1.0 + count.ln() } else { count }
}

/// How the terms of a text are weighed.
#[derive(Clone, Copy)]
pub struct Weighting<'a> {
    pub idf: &'a [f32],
    pub unknown_idf: f32,
    pub opening: Opening,
}

/// The extra weight of a text's first words, which are often its title.
#[derive(Clone, Copy)]
pub struct Opening {
    /// Their length, as a share of the whole text's.
    pub weight: f32,
    /// A term that first appears after this many characters counts half as one of them.
    pub reach: f32,
}

/// Never 0, so that it can divide.
#[inline(always)]
pub fn length(values: impl Iterator<Item = f32>) -> f32 {
    values.map(|value| value * value).sum::<f32>().max(f32::MIN_POSITIVE).sqrt()
}

/// Adds the opening to a text's `values`, whose terms first appear at these `places`.
pub fn stress_opening(values: &mut [f32], places: &[u32], opening: Opening) {
    if opening.weight == 0.0 {
        return;
    }
    let nearness = |&place: &u32| (1.0 + (place as f32 / opening.reach).powi(2)).recip();
    let early = values.iter().zip(places).map(|(value, place)| value * nearness(place));
    let gain = opening.weight * length(values.iter().copied()) / length(early);
    values.iter_mut().zip(places).for_each(|(value, place)| *value *= 1.0 + gain * nearness(place));
}

/// The new values of `x`: damped if asked, times each column's scale, over the row's length to
/// the power `length_power`.
pub fn reweigh<T: Real>(
    x: Csr<T>,
    damp: bool,
    scales: &[f32],
    length_power: f64,
    context: &Context,
) -> Result<Vec<f32>> {
    check_size("the column scales", scales.len(), x.n_cols())?;
    let mut values: Vec<f32> = crate::matrix::zeros("the weighted features", x.nnz())?;
    let mut rest = values.as_mut_slice();
    let tasks = crate::context::ranges(x.n_rows(), 4096).map(|rows| {
        let part = x.slice_rows(rows);
        (part, rest.split_off_mut(..part.nnz()).expect("the parts tile the matrix"))
    });
    context.for_each(tasks, |(part, mut rest)| {
        for row in 0..part.n_rows() {
            let own = rest.split_off_mut(..part.row(row).0.len()).expect("the rows tile the part");
            let mut squares = 0.0;
            for (target, (column, value)) in own.iter_mut().zip(part.entries(row)) {
                *target = if damp { damped(value.cast()) } else { value.cast() } * scales[column];
                squares += target.wide() * target.wide();
            }
            if length_power > 0.0 && squares > 1e-60 {
                let scale = squares.powf(-0.5 * length_power) as f32;
                own.iter_mut().for_each(|value| *value *= scale);
            }
        }
        Ok(())
    })?;
    Ok(values)
}
