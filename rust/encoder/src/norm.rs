//! Layer normalisation.

use rten_simd::{Isa, SimdOp};
use rten_vecmath::{Sum, SumSquareSub};

use crate::Result;
use crate::weights::Weights;

pub struct Norm {
    gains: Vec<f32>,
    shifts: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn read(weights: &Weights, name: &str, width: usize, epsilon: f32) -> Result<Self> {
        let gains = weights.tensor(&format!("{name}.LayerNorm.weight"), &[width])?;
        let shifts = weights.tensor(&format!("{name}.LayerNorm.bias"), &[width])?;
        Ok(Self { gains, shifts, epsilon })
    }

    /// Replaces each token's state by the norm of its sum with the same row of `updates`.
    pub fn add(&self, states: &mut [f32], updates: &[f32]) {
        AddAndNorm { norm: self, states, updates }.dispatch();
    }
}

struct AddAndNorm<'a> {
    norm: &'a Norm,
    states: &'a mut [f32],
    updates: &'a [f32],
}

impl SimdOp for AddAndNorm<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Norm { gains, shifts, epsilon } = self.norm;
        let width = gains.len();
        for (state, update) in self.states.chunks_mut(width).zip(self.updates.chunks(width)) {
            for (value, change) in state.iter_mut().zip(update) {
                *value += change;
            }
            let mean = Sum::new(state).eval(isa) / width as f32;
            let variance = SumSquareSub::new(state, mean).eval(isa) / width as f32;
            let factor = (variance + epsilon).sqrt().recip();
            for ((value, gain), shift) in state.iter_mut().zip(gains).zip(shifts) {
                *value = (*value - mean) * factor * gain + shift;
            }
        }
    }
}
