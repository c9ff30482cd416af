//! Self-attention within one text.
//!
//! Texts are short and heads are narrow, so a general product would spend its time on packing.
//! Here each lane of a vector is one query. The softmax over the keys then needs no sum across
//! lanes, and keys and values are read where they lie.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

/// Sums that are kept in registers at once: enough to hide the latency of a multiply-add.
const SUMS: usize = 8;

pub struct Attention<'a> {
    /// For each token, its queries, then its keys, then its values.
    pub projected: &'a [f32],
    pub width: usize,
    pub n_heads: usize,
    /// Tokens × width.
    pub mixed: &'a mut [f32],
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { projected, width, n_heads, mixed } = self;
        let ops = isa.f32();
        let (lanes, stride, depth) = (ops.len(), 3 * width, width / n_heads);
        let n_tokens = mixed.len() / width;
        let scale = ops.splat((depth as f32).sqrt().recip());
        let mut across = vec![0.0; depth * lanes];
        let mut queries = vec![ops.zero(); depth];
        let mut shares = vec![ops.zero(); n_tokens];
        let mut results = vec![ops.zero(); depth];
        for head in (0..width).step_by(depth) {
            for first in (0..n_tokens).step_by(lanes) {
                let tokens = first..n_tokens.min(first + lanes);
                for (lane, token) in tokens.clone().enumerate() {
                    let query = &projected[token * stride + head..][..depth];
                    for (row, &value) in across.chunks_exact_mut(lanes).zip(query) {
                        row[lane] = value;
                    }
                }
                for (query, row) in queries.iter_mut().zip(across.chunks_exact(lanes)) {
                    *query = ops.mul(ops.load(row), scale);
                }
                multiply(isa, &projected[width + head..], [stride, 1], &queries, &mut shares);
                let factor = exponentiate(isa, &mut shares);
                multiply(isa, &projected[2 * width + head..], [1, stride], &shares, &mut results);
                for (row, &result) in across.chunks_exact_mut(lanes).zip(&results) {
                    row.copy_from_slice(ops.mul(result, factor).to_array().as_ref());
                }
                for (lane, token) in tokens.enumerate() {
                    let target = &mut mixed[token * width + head..][..depth];
                    for (value, row) in target.iter_mut().zip(across.chunks_exact(lanes)) {
                        *value = row[lane];
                    }
                }
            }
        }
    }
}

/// `outputs[i] = Σⱼ matrix[i, j] · inputs[j]`, where `strides` are those of `i` and `j`.
#[inline(always)]
fn multiply<I: Isa>(
    isa: I,
    matrix: &[f32],
    strides: [usize; 2],
    inputs: &[I::F32],
    outputs: &mut [I::F32],
) {
    let ops = isa.f32();
    let last = outputs.len() - 1;
    assert!(last * strides[0] + (inputs.len() - 1) * strides[1] < matrix.len());
    for (block, outputs) in outputs.chunks_mut(SUMS).enumerate() {
        // A short block repeats the last row.
        let rows: [usize; SUMS] = std::array::from_fn(|i| last.min(block * SUMS + i) * strides[0]);
        let mut sums = [ops.zero(); SUMS];
        for (j, &input) in inputs.iter().enumerate() {
            for i in 0..SUMS {
                // SAFETY: the assertion above covers the last row and the last input.
                let entry = unsafe { *matrix.get_unchecked(rows[i] + j * strides[1]) };
                sums[i] = ops.mul_add(ops.splat(entry), input, sums[i]);
            }
        }
        for (output, sum) in outputs.iter_mut().zip(sums) {
            *output = sum;
        }
    }
}

/// The softmax of each lane, but for the factor that is returned.
#[inline(always)]
fn exponentiate<I: Isa>(isa: I, scores: &mut [I::F32]) -> I::F32 {
    let ops = isa.f32();
    let mut highest = scores[0];
    for &score in scores.iter() {
        highest = ops.max(highest, score);
    }
    // Smaller shares count for nothing, and would be slow subnormal numbers.
    let floor = ops.splat(-60.0);
    let mut total = ops.zero();
    for score in scores {
        *score = Exp::apply(isa, ops.max(ops.sub(*score, highest), floor));
        total = ops.add(total, *score);
    }
    ops.div(ops.one(), total)
}
