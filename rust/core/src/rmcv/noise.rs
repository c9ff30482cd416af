//! The variance that each corrupting distribution adds, and FastTag's row weights.

use crate::error::check_size;
use crate::{Csr, Result};

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Blankout,
    Gaussian,
    Laplace,
    Poisson,
}

/// v_d = Σ wᵢ Var[x̃_id], from each feature's level, Σ w x and Σ w x², and from Σ w.
pub fn variance(
    noise: Noise,
    levels: &[f64],
    sums: &[f64],
    squares: &[f64],
    total_weight: f64,
) -> Result<Vec<f64>> {
    check_size("noise_level", levels.len(), sums.len())?;
    check_size("the sums of squares", squares.len(), sums.len())?;
    let of_feature = |(feature, &level): (usize, &f64)| match noise {
        Noise::Blankout => level / (1.0 - level) * squares[feature],
        Noise::Gaussian => level * level * total_weight,
        Noise::Laplace => 2.0 * level * level * total_weight,
        Noise::Poisson => sums[feature],
    };
    Ok(levels.iter().enumerate().map(of_feature).collect())
}

/// One over the count of each row's rarest tag, scaled to a mean of 1. A row without tags gets
/// the smallest weight.
pub fn rare_tag_weights(y: Csr<f64>) -> Vec<f64> {
    let mut counts = vec![0.0_f64; y.n_cols()];
    (0..y.n_rows()).flat_map(|row| y.entries(row)).for_each(|(tag, _)| counts[tag] += 1.0);
    let of_row = |row| y.entries(row).map(|(tag, _)| counts[tag].recip()).reduce(f64::max);
    let weights: Vec<Option<f64>> = (0..y.n_rows()).map(of_row).collect();
    let smallest = weights.iter().flatten().fold(1.0, |a, &b| f64::min(a, b));
    let mean = weights.iter().map(|w| w.unwrap_or(smallest)).sum::<f64>() / weights.len() as f64;
    weights.iter().map(|weight| weight.unwrap_or(smallest) / mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_weighted_by_their_rarest_tag() {
        let y = Csr::new(2, &[0, 2, 3, 3], &[0, 1, 0], &[1.0; 3]).unwrap();
        assert_eq!(rare_tag_weights(y), [1.5, 0.75, 0.75]);
    }
}
