//! A dense layer, in float32 or int8.
//!
//! In int8, each token's inputs and each output's weights have a scale of their own.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};
use rten_tensor::Matrix;

use crate::weights::Weights;
use crate::{Precision, Result};

/// Without VNNI, x86 adds two products in 16 bits, and 2 × 255 × 64 is the most that fits. Every
/// processor gets the same weights, so that a stored model meets the same vectors on each.
const GREATEST_WEIGHT: f32 = 64.0;
/// At 1.5 × 2²³, floats are whole numbers, so adding this leaves the nearest in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;
const SHAPES_AGREE: &str = "the shapes were checked on loading";

enum Packed {
    Float32(PackedBMatrix<f32>),
    Int8 { weights: PackedBMatrix<i8>, scales: Vec<f32> },
}

pub struct Linear {
    n_inputs: usize,
    packed: Packed,
    biases: Vec<f32>,
}

/// The kernels that suit this processor, and room for the inputs in int8.
#[derive(Default)]
pub struct Workspace {
    float32: GemmExecutor,
    int8: GemmExecutor<u8, i8, i32>,
    levels: Vec<u8>,
    zeros: Vec<u8>,
    steps: Vec<f32>,
}

impl Linear {
    /// One layer that gives the outputs of all those named, side by side.
    pub fn read(
        source: &Weights,
        names: &[String],
        [n_outputs, n_inputs]: [usize; 2],
        precision: Precision,
    ) -> Result<Self> {
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for name in names {
            weights.append(&mut source.tensor(&format!("{name}.weight"), &[n_outputs, n_inputs])?);
            biases.append(&mut source.tensor(&format!("{name}.bias"), &[n_outputs])?);
        }
        Ok(Self::new(&weights, biases, precision))
    }

    /// `weights` is outputs × inputs.
    fn new(weights: &[f32], biases: Vec<f32>, precision: Precision) -> Self {
        let n_inputs = weights.len() / biases.len();
        let (shape, kernels) = ([biases.len(), n_inputs], Workspace::default());
        let packed = match precision {
            Precision::Float32 => Packed::Float32(
                kernels.float32.prepack_b(Matrix::from_data(shape, weights).transposed()),
            ),
            Precision::Int8 => {
                let (levels, scales) = RoundWeights { weights, n_inputs }.dispatch();
                let matrix = Matrix::from_data(shape, levels.as_slice());
                Packed::Int8 { weights: kernels.int8.prepack_b(matrix.transposed()), scales }
            }
        };
        Self { n_inputs, packed, biases }
    }

    /// From tokens × inputs to tokens × outputs.
    pub fn apply(&self, inputs: &[f32], outputs: &mut [f32], workspace: &mut Workspace) {
        let shape = [inputs.len() / self.n_inputs, self.n_inputs];
        match &self.packed {
            Packed::Float32(weights) => {
                for row in outputs.chunks_exact_mut(self.biases.len()) {
                    row.copy_from_slice(&self.biases);
                }
                let inputs = GemmInputA::Unpacked(Matrix::from_data(shape, inputs));
                let options = GemmOptions { beta: 1.0, ..Default::default() };
                let product =
                    workspace.float32.gemm(outputs, inputs, GemmInputB::Packed(weights), options);
                product.expect(SHAPES_AGREE);
            }
            Packed::Int8 { weights, scales } => {
                RoundInputs { inputs, n_inputs: self.n_inputs, workspace }.dispatch();
                let Workspace { int8, levels, zeros, steps, .. } = workspace;
                let levels = Matrix::from_data(shape, levels.as_slice());
                // Left to the product, they would be packed again for each 1,024 outputs.
                let levels = int8.prepack_a_quantized(levels, QuantParams { zero_point: zeros });
                let levels = levels.expect(SHAPES_AGREE);
                let (levels, weights) = (GemmInputA::Packed(&levels), GemmInputB::Packed(weights));
                let sums = bytemuck::cast_slice_mut(outputs);
                int8.gemm(sums, levels, weights, GemmOptions::default()).expect(SHAPES_AGREE);
                Rescale { outputs, steps, scales, biases: &self.biases }.dispatch();
            }
        }
    }
}

/// Gives the weights as whole numbers, and each output's scale.
struct RoundWeights<'a> {
    weights: &'a [f32],
    n_inputs: usize,
}

impl SimdOp for RoundWeights<'_> {
    type Output = (Vec<i8>, Vec<f32>);

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        let (mut levels, mut scales) = (vec![0; self.weights.len()], Vec::new());
        for (row, levels) in
            self.weights.chunks(self.n_inputs).zip(levels.chunks_mut(self.n_inputs))
        {
            let (low, high) = span(isa, row);
            let scale = (high.max(-low) / GREATEST_WEIGHT).max(f32::MIN_POSITIVE);
            for (level, weight) in levels.iter_mut().zip(row) {
                *level = low_byte(weight / scale + ROUNDER).cast_signed();
            }
            scales.push(scale);
        }
        (levels, scales)
    }
}

/// Spreads each token's inputs over 256 levels, one of which is exactly zero.
struct RoundInputs<'a> {
    inputs: &'a [f32],
    n_inputs: usize,
    workspace: &'a mut Workspace,
}

impl SimdOp for RoundInputs<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Workspace { levels, zeros, steps, .. } = self.workspace;
        levels.resize(self.inputs.len(), 0);
        zeros.clear();
        steps.clear();
        for (row, levels) in self.inputs.chunks(self.n_inputs).zip(levels.chunks_mut(self.n_inputs))
        {
            let (low, high) = span(isa, row);
            // One level is spare, so that rounding the zero cannot push an input out of range.
            let step = ((high - low) / 253.99).max(f32::MIN_POSITIVE);
            let (factor, zero) = (step.recip(), (-low / step).ceil());
            for (level, input) in levels.iter_mut().zip(row) {
                *level = low_byte(input * factor + (zero + ROUNDER));
            }
            zeros.push(zero as u8);
            steps.push(step);
        }
    }
}

/// Of a number to which [`ROUNDER`] was added. Unlike a cast, this is vectorised.
#[inline(always)]
fn low_byte(value: f32) -> u8 {
    value.to_bits() as u8
}

/// The least and the greatest of zero and `values`.
#[inline(always)]
fn span<I: Isa>(isa: I, values: &[f32]) -> (f32, f32) {
    let ops = isa.f32();
    let (mut lows, mut highs) = (ops.zero(), ops.zero());
    let mut pairs = values.chunks_exact(2 * ops.len());
    for pair in &mut pairs {
        let (first, second) = (ops.load(pair), ops.load(&pair[ops.len()..]));
        lows = ops.min(lows, ops.min(first, second));
        highs = ops.max(highs, ops.max(first, second));
    }
    let (lows, highs) = (lows.to_array(), highs.to_array());
    let low =
        lows.as_ref().iter().chain(pairs.remainder()).fold(0.0, |a, &b| if b < a { b } else { a });
    let high =
        highs.as_ref().iter().chain(pairs.remainder()).fold(0.0, |a, &b| if b > a { b } else { a });
    (low, high)
}

/// Turns the integer sums, whose bits `outputs` holds, into the outputs.
struct Rescale<'a> {
    outputs: &'a mut [f32],
    steps: &'a [f32],
    scales: &'a [f32],
    biases: &'a [f32],
}

impl SimdOp for Rescale<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        for (row, step) in self.outputs.chunks_exact_mut(self.biases.len()).zip(self.steps) {
            for ((value, scale), bias) in row.iter_mut().zip(self.scales).zip(self.biases) {
                *value = value.to_bits().cast_signed() as f32 * step * scale + bias;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every input is at the highest level and every weight is the greatest, which is what would
    /// overflow a 16-bit sum.
    #[test]
    fn int8_does_not_saturate() {
        const { assert!(2.0 * 255.0 * GREATEST_WEIGHT <= i16::MAX as f32) };
        let weights = [[0.5; 2000], [-0.25; 2000]].concat();
        let layer = Linear::new(&weights, vec![1.0, 2.0], Precision::Int8);
        let mut outputs = [0.0; 6];
        layer.apply(&[3.0; 6000], &mut outputs, &mut Workspace::default());
        // Rounding an input moves it by at most half a level, which is 1 in 500 of its range.
        for (output, wanted) in outputs.iter().zip([3001.0, -1498.0].iter().cycle()) {
            assert!((output / wanted - 1.0).abs() < 0.002, "{outputs:?}");
        }
    }

    #[test]
    fn zeros_give_the_biases() {
        for precision in [Precision::Float32, Precision::Int8] {
            let layer = Linear::new(&[0.0, 0.0, 0.0, 1.0, 2.0, 3.0], vec![1.0, 2.0], precision);
            let mut outputs = [9.0; 2];
            layer.apply(&[0.0; 3], &mut outputs, &mut Workspace::default());
            assert_eq!(outputs, [1.0, 2.0]);
        }
    }
}
