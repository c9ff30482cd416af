//! Picks the vector width for a number of classes, on this processor.
//!
//! The solver's vectors run across the classes. Left to itself, the compiler vectorises across
//! rows instead, with gathers, so the solver names its vectors through pulp.

use pulp::Simd;

/// An instruction set that this processor has. The implementors are private to this module, and
/// [`with_width`] names one only after detecting its instructions.
pub trait Width: Copy + Send + Sync + 'static {
    type Simd: Simd;
    /// Whether one vector holds every class, so that the loops over vectors vanish.
    const SINGLE: bool;
    const LANES: usize = size_of::<<Self::Simd as Simd>::f64s>() / size_of::<f64>();

    fn simd() -> Self::Simd;

    /// Runs `kernel`, which must be `#[inline(always)]` throughout, with these instructions.
    #[inline(always)]
    fn run<R>(kernel: impl FnOnce() -> R) -> R {
        Simd::vectorize(Self::simd(), kernel)
    }

    /// The vectors in a row, as a constant where that is known.
    #[inline(always)]
    fn groups(stored: usize) -> usize {
        if Self::SINGLE { 1 } else { stored }
    }
}

/// Work that can be compiled for any width.
pub trait Task {
    type Output;
    fn run<W: Width>(self) -> Self::Output;
}

macro_rules! width {
    ($name:ident, $simd:ty, $token:expr) => {
        #[derive(Clone, Copy)]
        struct $name<const SINGLE: bool>;

        impl<const SINGLE: bool> Width for $name<SINGLE> {
            type Simd = $simd;
            const SINGLE: bool = SINGLE;

            #[inline(always)]
            fn simd() -> $simd {
                $token
            }
        }
    };
}

width!(Portable, pulp::Scalar128b, pulp::Scalar128b);
// SAFETY, for all three: see `Width`.
#[cfg(target_arch = "x86_64")]
width!(Two, pulp::x86::V3_128b, pulp::x86::V3_128b(unsafe { pulp::x86::V3::new_unchecked() }));
#[cfg(target_arch = "x86_64")]
width!(Four, pulp::x86::V3, unsafe { pulp::x86::V3::new_unchecked() });
#[cfg(target_arch = "x86_64")]
width!(Eight, pulp::x86::V4, unsafe { pulp::x86::V4::new_unchecked() });

pub fn with_width<T: Task>(n_classes: usize, task: T) -> T::Output {
    #[cfg(target_arch = "x86_64")]
    if pulp::x86::V3::is_available() {
        return match (n_classes, pulp::x86::V4::is_available()) {
            (..=2, _) => task.run::<Two<true>>(),
            (..=8, true) => task.run::<Eight<true>>(),
            (_, true) => task.run::<Eight<false>>(),
            (_, false) => task.run::<Four<false>>(),
        };
    }
    let _ = n_classes;
    task.run::<Portable<false>>()
}

/// The results on the widths that `with_width` keeps for older processors.
#[cfg(test)]
pub fn with_fallbacks<T: Task>(task: impl Fn() -> T) -> Vec<T::Output> {
    #[cfg(target_arch = "x86_64")]
    if pulp::x86::V3::is_available() {
        return vec![task().run::<Portable<false>>(), task().run::<Four<false>>()];
    }
    vec![task().run::<Portable<false>>()]
}
