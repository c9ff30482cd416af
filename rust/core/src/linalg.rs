//! Dense linear algebra. This is the only module that knows of faer.
//!
//! Symmetric matrices are row-major with their upper triangle filled, which faer reads as the
//! lower triangle of a column-major matrix, its fast layout.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{evd, triangular_inverse, triangular_solve};
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::Context;

/// The routines, compiled here once for each precision so that callers build quickly.
pub trait Kernels: Sized {
    /// `out += scale · a b`.
    fn add_product(
        out: ArrayViewMut2<Self>,
        scale: Self,
        a: ArrayView2<Self>,
        b: ArrayView2<Self>,
        context: &Context,
    );

    /// Adds the upper triangle of `aᵀ b` to that of `out`.
    fn add_upper(
        out: ArrayViewMut2<Self>,
        a: ArrayView2<Self>,
        b: ArrayView2<Self>,
        context: &Context,
    );

    /// Adds `aᵀ a` to the upper triangle of `out`.
    fn add_gram(out: ArrayViewMut2<Self>, a: ArrayView2<Self>, context: &Context) {
        Self::add_upper(out, a, a, context);
    }

    /// Overwrites the upper triangle of `a` with U, where a = UᵀU. False if `a` is not positive
    /// definite.
    fn cholesky(a: ArrayViewMut2<Self>, context: &Context) -> bool;

    /// Overwrites `b` with (UᵀU)⁻¹ b.
    fn cholesky_solve(factor: ArrayView2<Self>, b: ArrayViewMut2<Self>, context: &Context);

    /// Writes (UᵀU)⁻¹ into the upper triangle of `out`.
    fn cholesky_inverse(out: ArrayViewMut2<Self>, factor: ArrayView2<Self>, context: &Context);

    /// Writes U⁻¹ into the upper triangle of `out`.
    fn invert_factor(out: ArrayViewMut2<Self>, factor: ArrayView2<Self>, context: &Context);
}

fn parallelism(context: &Context) -> Par {
    if context.threads() > 1 { Par::rayon(context.threads()) } else { Par::Seq }
}

fn view<T>(a: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let strides = a.strides();
    // SAFETY: the pointer, shape and strides are those of a live view with the same lifetime.
    unsafe { MatRef::from_raw_parts(a.as_ptr(), a.nrows(), a.ncols(), strides[0], strides[1]) }
}

fn view_mut<T>(mut a: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (rows, columns) = (a.strides()[0], a.strides()[1]);
    // SAFETY: as in `view`, and the unique borrow is consumed.
    unsafe { MatMut::from_raw_parts_mut(a.as_mut_ptr(), a.nrows(), a.ncols(), rows, columns) }
}

macro_rules! kernels {
    ($real:ty) => {
        impl Kernels for $real {
            fn add_product(
                out: ArrayViewMut2<Self>,
                scale: Self,
                a: ArrayView2<Self>,
                b: ArrayView2<Self>,
                context: &Context,
            ) {
                let (out, par) = (view_mut(out), parallelism(context));
                faer::linalg::matmul::matmul(out, Accum::Add, view(a), view(b), scale, par);
            }

            fn add_upper(
                out: ArrayViewMut2<Self>,
                a: ArrayView2<Self>,
                b: ArrayView2<Self>,
                context: &Context,
            ) {
                triangular::matmul(
                    view_mut(out).transpose_mut(),
                    BlockStructure::TriangularLower,
                    Accum::Add,
                    view(b).transpose(),
                    BlockStructure::Rectangular,
                    view(a),
                    BlockStructure::Rectangular,
                    1.0,
                    parallelism(context),
                );
            }

            fn cholesky(a: ArrayViewMut2<Self>, context: &Context) -> bool {
                let (par, settings) = (parallelism(context), Default::default());
                let need = llt::factor::cholesky_in_place_scratch::<Self>(a.nrows(), par, settings);
                let mut buffer = MemBuffer::new(need);
                let (a, stack) = (view_mut(a).transpose_mut(), MemStack::new(&mut buffer));
                llt::factor::cholesky_in_place(a, Default::default(), par, stack, settings).is_ok()
            }

            fn cholesky_solve(factor: ArrayView2<Self>, b: ArrayViewMut2<Self>, context: &Context) {
                let (upper, mut b, par) = (view(factor), view_mut(b), parallelism(context));
                let lower = upper.transpose();
                triangular_solve::solve_lower_triangular_in_place(lower, b.as_mut(), par);
                triangular_solve::solve_upper_triangular_in_place(upper, b, par);
            }

            fn cholesky_inverse(
                out: ArrayViewMut2<Self>,
                factor: ArrayView2<Self>,
                context: &Context,
            ) {
                let (out, par) = (view_mut(out).transpose_mut(), parallelism(context));
                let need = llt::inverse::inverse_scratch::<Self>(factor.nrows(), par);
                let (lower, mut buffer) = (view(factor).transpose(), MemBuffer::new(need));
                llt::inverse::inverse(out, lower, par, MemStack::new(&mut buffer));
            }

            fn invert_factor(
                out: ArrayViewMut2<Self>,
                factor: ArrayView2<Self>,
                context: &Context,
            ) {
                let (out, lower) = (view_mut(out).transpose_mut(), view(factor).transpose());
                triangular_inverse::invert_lower_triangular(out, lower, parallelism(context));
            }
        }
    };
}

kernels!(f32);
kernels!(f64);

/// The rising eigenvalues of a symmetric matrix, and its eigenvectors as rows.
pub fn eigen(
    a: ArrayView2<f64>,
    context: &Context,
) -> crate::Result<(Vec<f64>, ndarray::Array2<f64>)> {
    let (size, par, settings) = (a.nrows(), parallelism(context), Default::default());
    let mut values = vec![0.0; size];
    let mut vectors = crate::matrix::zero_matrix("the eigenvectors", size, size)?;
    let need =
        evd::self_adjoint_evd_scratch::<f64>(size, evd::ComputeEigenvectors::Yes, par, settings);
    let mut buffer = MemBuffer::try_new(need).map_err(|_| crate::Error::Memory {
        what: "the eigendecomposition",
        bytes: need.size_bytes() as u128,
    })?;
    evd::self_adjoint_evd(
        view(a).transpose(),
        faer::ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
        Some(view_mut(vectors.view_mut()).transpose_mut()),
        par,
        MemStack::new(&mut buffer),
        settings,
    )
    .map_err(|_| crate::Error::Singular { what: "the eigendecomposition" })?;
    Ok((values, vectors))
}
