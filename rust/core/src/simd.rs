//! Run-time SIMD. The kernels are plain loops, compiled once for each instruction set.
//!
//! Everything called under [`dispatch`] must be `#[inline(always)]`, the closure included, or it
//! is compiled for the baseline processor alone.

use crate::Real;

/// Runs `kernel` with the widest vectors that this processor has. Call it inside each task.
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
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
