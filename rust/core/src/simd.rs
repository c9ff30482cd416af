//! Run-time SIMD. The kernels are plain loops, compiled once for each instruction set.
//!
//! Everything called under [`dispatch`] must be `#[inline(always)]`, the closure included, or it
//! is compiled for the baseline processor alone.

use std::sync::LazyLock;

use crate::Real;

/// Runs `kernel` with the widest vectors that this processor has. Call it inside each task.
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    instructions().dispatch(kernel)
}

/// With `SCANTLY_NO_AVX512` set, a benchmark can time the code that older processors run.
#[inline(always)]
fn instructions() -> pulp::Arch {
    static CHOSEN: LazyLock<pulp::Arch> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        if let (Some(_), Some(avx2)) =
            (std::env::var_os("SCANTLY_NO_AVX512"), pulp::x86::V3::try_new())
        {
            return pulp::Arch::V3(avx2);
        }
        pulp::Arch::new()
    });
    *CHOSEN
}

/// `target += scale * source`.
#[inline(always)]
pub fn add_scaled<T: Real>(target: &mut [T], scale: T, source: &[T]) {
    for (t, &s) in target.iter_mut().zip(source) {
        *t += scale * s;
    }
}

/// The inner product, with independent partial sums so that it vectorises.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    const LANES: usize = 32;
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [T::zero(); LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    for ((sum, &a), &b) in sums.iter_mut().zip(a_rest).zip(b_rest) {
        *sum += a * b;
    }
    let mut width = LANES / 2;
    while width > 0 {
        for lane in 0..width {
            sums[lane] += sums[lane + width];
        }
        width /= 2;
    }
    sums[0]
}

/// Bit i is `test(i)`. Left to itself, the compiler builds such a mask with a shift for each lane.
#[inline(always)]
pub fn mask(test: impl Fn(usize) -> bool) -> u32 {
    let mut flags = [0_u8; 32];
    for (lane, flag) in flags.iter_mut().enumerate() {
        *flag = 0_u8.wrapping_sub(test(lane).into());
    }
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
        let [low, high]: [__m128i; 2] = bytemuck::cast(flags);
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_movemask_epi8(low) as u32 | (_mm_movemask_epi8(high) as u32) << 16 }
    }
    #[cfg(not(target_arch = "x86_64"))]
    u32::from_le_bytes(bytemuck::cast::<_, [[u8; 8]; 4]>(flags).map(gather_bits))
}

/// Bit i is set if byte i is 255, and clear if it is 0.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn gather_bits(flags: [u8; 8]) -> u8 {
    let own_bits = u64::from_le_bytes(flags) & 0x8040_2010_0804_0201;
    (own_bits.wrapping_mul(0x0101_0101_0101_0101) >> 56) as u8
}

/// The places of a mask's set bits, rising.
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        place
    }
}

/// Starts loading the cache lines of `values`, for reads whose order the processor cannot guess.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    let start = values.as_ptr().cast::<i8>();
    // From the start of the first line, or the steps could pass over the last.
    let lead = start.addr() % 64;
    for offset in (0..lead + size_of_val(values)).step_by(64) {
        prefetch_line(start.wrapping_sub(lead).wrapping_add(offset));
    }
}

/// [`prefetch`] for the first `N` lines, with no branch on the length to mispredict.
#[inline(always)]
pub fn prefetch_lines<const N: usize, T>(values: &[T]) {
    for line in 0..N {
        prefetch_line(values.as_ptr().cast::<i8>().wrapping_add(64 * line));
    }
}

#[inline(always)]
fn prefetch_line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE. A prefetch cannot fault, and reads nothing that the
    // program sees.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address, std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// `sums + scale * source`, by value so that the sums stay in registers.
#[inline(always)]
pub fn plus_scaled<T: Real, const N: usize>(mut sums: [T; N], scale: T, source: &[T; N]) -> [T; N] {
    for lane in 0..N {
        sums[lane] += scale * source[lane];
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_have_the_bits_that_pass() {
        for bits in 0..=255_u8 {
            assert_eq!(gather_bits(std::array::from_fn(|at| (bits >> at & 1) * 255)), bits);
            let wide = u32::from(bits).wrapping_mul(0x9e37_79b9);
            assert_eq!(mask(|at| wide >> at & 1 == 1), wide);
        }
    }
}
