//! One SIMD vector of f64, with arithmetic operators.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use pulp::Simd;

use super::width::Width;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lanes<W: Width>(<W::Simd as Simd>::f64s);

// SAFETY: a transparent wrapper of a type that pulp requires to be plain data.
unsafe impl<W: Width> bytemuck::Zeroable for Lanes<W> {}
// SAFETY: as above.
unsafe impl<W: Width> bytemuck::Pod for Lanes<W> {}

impl<W: Width> From<f64> for Lanes<W> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(W::simd().splat_f64s(value))
    }
}

impl<W: Width> Lanes<W> {
    #[inline(always)]
    pub fn zero() -> Self {
        bytemuck::Zeroable::zeroed()
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        W::simd().reduce_sum_f64s(self.0)
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::from(1.0) / self
    }

    /// `self * factor + term`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        Self(W::simd().mul_add_e_f64s(self.0, factor.into().0, term.into().0))
    }

    #[inline(always)]
    pub fn at_least(self, floor: impl Into<Self>) -> Self {
        Self(W::simd().max_f64s(self.0, floor.into().0))
    }

    #[inline(always)]
    pub fn at_most(self, ceiling: impl Into<Self>) -> Self {
        Self(W::simd().min_f64s(self.0, ceiling.into().0))
    }

    /// Zero in the lanes where `mask` is not positive.
    #[inline(always)]
    pub fn within(self, mask: Self) -> Self {
        let (simd, zero) = (W::simd(), Self::zero().0);
        Self(simd.select_f64s(simd.greater_than_f64s(mask.0, zero), self.0, zero))
    }

    /// The logarithm of normal positive numbers to full precision, and 0 for 0.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const MANTISSA: u64 = (1 << 52) - 1;
        // The last bit of this number's upper 32 counts ones, so an exponent can be written there.
        const COUNTER: f64 = (1 << 20) as f64;
        let (simd, root) = (W::simd(), FRAC_1_SQRT_2.to_bits());
        let bits = simd.add_u64s(bytemuck::cast(self), simd.splat_u64s(1_f64.to_bits() - root));
        let upper = bytemuck::cast(simd.and_u64s(bits, simd.splat_u64s(!MANTISSA)));
        let upper = bytemuck::cast(simd.wrapping_dyn_shr_u32s(upper, simd.splat_u32s(20)));
        let exponent: Self =
            bytemuck::cast(simd.or_u64s(upper, simd.splat_u64s(COUNTER.to_bits())));
        let lower = simd.and_u64s(bits, simd.splat_u64s(MANTISSA));
        let mantissa: Self = bytemuck::cast(simd.add_u64s(lower, simd.splat_u64s(root)));

        // ln m = 2 artanh s, whose series is summed in pairs to shorten the dependency chain.
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let s2 = s * s;
        let (s4, s8) = (s2 * s2, (s2 * s2) * (s2 * s2));
        let low = s2.mul_add(2.0 / 7.0, 2.0 / 5.0).mul_add(s4, s2.mul_add(2.0 / 3.0, 2.0));
        let middle = s2.mul_add(2.0 / 15.0, 2.0 / 13.0);
        let middle = middle.mul_add(s4, s2.mul_add(2.0 / 11.0, 2.0 / 9.0));
        let series = s2.mul_add(2.0 / 19.0, 2.0 / 17.0).mul_add(s8, middle).mul_add(s8, low);
        s.mul_add(series, (exponent - (COUNTER + 1023.0)) * LN_2).within(self)
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<W: Width, T: Into<Self>> $name<T> for Lanes<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(W::simd().$instruction(self.0, other.into().0))
            }
        }
    };
}
operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<W: Width> AddAssign for Lanes<W> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[inline(always)]
pub fn flat<W: Width>(row: &[Lanes<W>]) -> &[f64] {
    bytemuck::cast_slice(row)
}

#[inline(always)]
pub fn flat_mut<W: Width>(row: &mut [Lanes<W>]) -> &mut [f64] {
    bytemuck::cast_slice_mut(row)
}

#[cfg(test)]
mod tests {
    use super::super::width::{Task, with_fallbacks, with_width};
    use super::*;

    struct CompareLogarithms;

    impl Task for CompareLogarithms {
        type Output = ();

        fn run<W: Width>(self) {
            for value in (-4000..400).map(|step| (f64::from(step) * 0.0173).exp()) {
                let found = flat(&[Lanes::<W>::from(value).ln()])[W::LANES - 1];
                assert!((found - value.ln()).abs() <= 5e-16 * value.ln().abs(), "at {value}");
            }
            assert_eq!(Lanes::<W>::zero().ln().sum(), 0.0);
        }
    }

    #[test]
    fn the_logarithm_matches_the_standard_one_at_every_width() {
        with_width(2, CompareLogarithms);
        with_width(9, CompareLogarithms);
        with_fallbacks(|| CompareLogarithms);
    }
}
