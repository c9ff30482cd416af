//! The non-linear step between a layer's two feed-forward products.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu};

use crate::Precision;

#[derive(Clone, Copy, Debug)]
pub enum Activation {
    Gelu,
    /// The approximation of GELU by tanh.
    GeluTanh,
}

impl Activation {
    pub(crate) fn apply(self, values: &mut [f32], precision: Precision) {
        match (self, precision) {
            (_, Precision::Int8) => RoughGelu.map_mut(values),
            (Self::Gelu, Precision::Float32) => Gelu {}.map_mut(values),
            (Self::GeluTanh, Precision::Float32) => ApproxGelu {}.map_mut(values),
        }
    }
}

/// GELU to within 0.002, which is far finer than the rounding to int8 that follows.
struct RoughGelu;

/// A minimax fit of `x Φ(x)` by `x (1/2 + x p(x²))` up to `REACH`, where Φ is taken to reach one.
const TERMS: [f32; 6] =
    [0.39560077, -0.06206438, 0.007804824, -0.00062607916, 2.8204253e-05, -5.361199e-07];
const REACH: f32 = 3.5;

impl SimdUnaryOp<f32> for RoughGelu {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        let ops = isa.f32();
        let near = ops.clamp(x, ops.splat(-REACH), ops.splat(REACH));
        let square = ops.mul(near, near);
        let mut sum = ops.splat(TERMS[5]);
        for &term in TERMS[..5].iter().rev() {
            sum = ops.mul_add(sum, square, ops.splat(term));
        }
        ops.mul(x, ops.mul_add(sum, near, ops.splat(0.5)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_gelu_is_near_the_exact_one() {
        for x in (-3000..3000).map(|at| at as f32 / 100.0) {
            assert!((RoughGelu.scalar_eval(x) - Gelu {}.scalar_eval(x)).abs() < 0.002, "{x}");
        }
    }
}
