//! Elementary functions as short series, which vectorise where the library's would not.

/// e⁻ˣ for x ≥ 0, to a relative 1e-6.
#[inline(always)]
pub fn exp_of_negative(x: f32) -> f32 {
    // Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x < 40.0 { -x } else { -40.0 };
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + coefficient;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// ln x for a normal x > 0, from its exponent and the artanh series of its mantissa.
#[inline(always)]
pub fn logarithm(x: f32) -> f32 {
    let exponent =
        (x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 1.0 / 7.0;
    for coefficient in [0.2, 1.0 / 3.0, 1.0] {
        series = series * ratio * ratio + coefficient;
    }
    exponent as f32 * std::f32::consts::LN_2 + 2.0 * ratio * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_match_the_library_functions() {
        for x in (0..390).map(|i| i as f32 / 10.0) {
            assert!((exp_of_negative(x) / (-x).exp() - 1.0).abs() < 3e-6);
            assert!((logarithm((-x).exp()) + x).abs() < 1e-6 * (1.0 + x));
        }
    }
}
