//! The weight matrix W, with the two operations that the solver needs for one row of features.
//!
//! W's rows sum to zero over the classes, so the last is never stored. The intercept is a last,
//! constant feature.

use ndarray::{Array2, ArrayView2};
use pulp::{Arch, Simd, WithSimd};

use super::table::Aligned;
use crate::matrix::{row_of, zero_matrix, zeros};
use crate::simd::{add_scaled, prefetch};
use crate::{Csr, Matrix, Real, Result};

/// Dense rows are padded to a multiple of this: two of the widest vectors of f32.
const PADDING: usize = 32;

pub trait Weights: Send {
    /// Makes `row` the current row. `upcoming` will follow soon.
    fn select(&mut self, row: usize, upcoming: usize);
    /// |x|² of the current row.
    fn squared_norm(&self) -> f64;
    /// Writes W x for the current row, one score a class.
    fn scores(&self, out: &mut [f64]);
    /// W += amounts xᵀ for the current row. The amounts, one a class, sum to zero.
    fn add(&mut self, amounts: &[f64]);
    fn clear(&mut self);
    /// K × (features + 1).
    fn to_array(&self) -> Result<Array2<f64>>;
    fn assign(&mut self, weights: ArrayView2<f64>);
}

/// Zero weights for `x`: in f32 if it is dense and `single`. `constant` is the intercept's feature.
pub fn for_features<'a, X: Real>(
    x: Matrix<'a, X>,
    constant: f64,
    n_classes: usize,
    single: bool,
) -> Result<Box<dyn Weights + 'a>> {
    let (width, stored) = (x.n_cols() + 1, n_classes - 1);
    Ok(match x {
        Matrix::Dense(x) if single => Box::new(Dense::<X, f32>::new(x, constant, stored)?),
        Matrix::Dense(x) => Box::new(Dense::<X, f64>::new(x, constant, stored)?),
        Matrix::Sparse(x) => {
            let weights = zeros("the weights", width.saturating_mul(stored))?;
            Box::new(Sparse { x, constant, row: 0, weights, stored })
        }
    })
}

fn with_last_class(
    stored: usize,
    width: usize,
    weight: impl Fn(usize, usize) -> f64,
) -> Result<Array2<f64>> {
    let mut full = zero_matrix("the weights", stored + 1, width)?;
    for class in 0..stored {
        for feature in 0..width {
            full[[class, feature]] = weight(class, feature);
            full[[stored, feature]] -= weight(class, feature);
        }
    }
    Ok(full)
}

/// The products of a padded row with each row of `weights`.
struct Products<'a, T> {
    row: &'a [T],
    weights: &'a [T],
    out: &'a mut [f64],
}

/// Adds a multiple of a padded row to each row of `weights`.
struct Update<'a, T> {
    row: &'a [T],
    weights: &'a mut [T],
    amounts: &'a [f64],
}

macro_rules! kernels {
    ($real:ty, $split:ident, $split_mut:ident, $splat:ident, $mul_add:ident, $add:ident, $sum:ident) => {
        impl WithSimd for Products<'_, $real> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let row = S::$split(self.row).0.as_chunks::<2>().0;
                let weights = S::$split(self.weights).0.as_chunks::<2>().0;
                for (out, weights) in self.out.iter_mut().zip(weights.chunks_exact(row.len())) {
                    let (mut even, mut odd) = (simd.$splat(0.0), simd.$splat(0.0));
                    for (weight, value) in weights.iter().zip(row) {
                        even = simd.$mul_add(weight[0], value[0], even);
                        odd = simd.$mul_add(weight[1], value[1], odd);
                    }
                    *out = simd.$sum(simd.$add(even, odd)).wide();
                }
            }
        }

        impl WithSimd for Update<'_, $real> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let row = S::$split(self.row).0;
                let classes = S::$split_mut(self.weights).0.chunks_exact_mut(row.len());
                for (weights, &amount) in classes.zip(self.amounts) {
                    let amount = simd.$splat(Real::of(amount));
                    for (weight, &value) in weights.iter_mut().zip(row) {
                        *weight = simd.$mul_add(amount, value, *weight);
                    }
                }
            }
        }
    };
}
kernels!(
    f32,
    as_simd_f32s,
    as_mut_simd_f32s,
    splat_f32s,
    mul_add_e_f32s,
    add_f32s,
    reduce_sum_f32s
);
kernels!(
    f64,
    as_simd_f64s,
    as_mut_simd_f64s,
    splat_f64s,
    mul_add_e_f64s,
    add_f64s,
    reduce_sum_f64s
);

struct Dense<'a, X, T> {
    x: ArrayView2<'a, X>,
    /// An aligned and padded copy of the current row.
    current: Aligned<T>,
    /// Class-major, with rows as long as `current`.
    weights: Aligned<T>,
    stored: usize,
    arch: Arch,
}

impl<'a, X, T: Real> Dense<'a, X, T> {
    fn new(x: ArrayView2<'a, X>, constant: f64, stored: usize) -> Result<Self> {
        let mut current = Aligned::zeros((x.ncols() + 1).next_multiple_of(PADDING))?;
        current[x.ncols()] = T::of(constant);
        let weights = Aligned::zeros(current.len().saturating_mul(stored))?;
        Ok(Self { x, current, weights, stored, arch: Arch::new() })
    }
}

impl<X: Real, T: Real> Weights for Dense<'_, X, T>
where
    for<'a> Products<'a, T>: WithSimd<Output = ()>,
    for<'a> Update<'a, T>: WithSimd<Output = ()>,
{
    fn select(&mut self, row: usize, upcoming: usize) {
        self.arch.dispatch(
            #[inline(always)]
            || {
                for (copy, value) in self.current.iter_mut().zip(row_of(self.x, row)) {
                    *copy = value.cast();
                }
                let upcoming = row_of(self.x, upcoming);
                prefetch(&upcoming[..upcoming.len().min(1024)]);
            },
        )
    }

    fn squared_norm(&self) -> f64 {
        let mut out = [0.0];
        self.arch.dispatch(Products { row: &self.current, weights: &self.current, out: &mut out });
        out[0]
    }

    fn scores(&self, out: &mut [f64]) {
        let (scores, last) = out.split_at_mut(self.stored);
        self.arch.dispatch(Products { row: &self.current, weights: &self.weights, out: scores });
        last[0] = -scores.iter().sum::<f64>();
    }

    fn add(&mut self, amounts: &[f64]) {
        self.arch.dispatch(Update { row: &self.current, weights: &mut self.weights, amounts });
    }

    fn clear(&mut self) {
        self.weights.fill(T::zero());
    }

    fn to_array(&self) -> Result<Array2<f64>> {
        let weight = |class: usize, feature: usize| {
            self.weights[class * self.current.len() + feature].wide()
        };
        with_last_class(self.stored, self.x.ncols() + 1, weight)
    }

    fn assign(&mut self, weights: ArrayView2<f64>) {
        for (own, new) in self.weights.chunks_mut(self.current.len()).zip(weights.rows()) {
            own.iter_mut().zip(new).for_each(|(own, &new)| *own = T::of(new));
        }
    }
}

struct Sparse<'a, X> {
    x: Csr<'a, X>,
    constant: f64,
    row: usize,
    /// Feature-major, so that an entry of x touches one run of memory.
    weights: Vec<f64>,
    stored: usize,
}

impl<'a, X: Real> Sparse<'a, X> {
    #[inline(always)]
    fn entries(&self) -> impl Iterator<Item = (usize, f64)> + use<'a, X> {
        let stored = self.x.entries(self.row).map(|(feature, value)| (feature, value.wide()));
        stored.chain([(self.x.n_cols(), self.constant)])
    }
}

impl<X: Real> Weights for Sparse<'_, X> {
    fn select(&mut self, row: usize, upcoming: usize) {
        self.row = row;
        let (features, values) = self.x.row(upcoming);
        prefetch(features);
        prefetch(values);
    }

    fn squared_norm(&self) -> f64 {
        self.entries().map(|(_, value)| value * value).sum()
    }

    fn scores(&self, out: &mut [f64]) {
        let (scores, stored) = (&mut out[..self.stored], self.stored);
        if let [score] = scores {
            *score = self.entries().map(|(feature, value)| value * self.weights[feature]).sum();
        } else {
            scores.fill(0.0);
            self.entries().for_each(|(feature, value)| {
                add_scaled(scores, value, &self.weights[feature * stored..][..stored]);
            });
        }
        out[stored] = -scores.iter().sum::<f64>();
    }

    fn add(&mut self, amounts: &[f64]) {
        let (entries, stored) = (self.entries(), self.stored);
        if let [amount] = amounts[..stored] {
            entries.for_each(|(feature, value)| self.weights[feature] += value * amount);
        } else {
            entries.for_each(|(feature, value)| {
                add_scaled(&mut self.weights[feature * stored..][..stored], value, amounts);
            });
        }
    }

    fn clear(&mut self) {
        self.weights.fill(0.0);
    }

    fn to_array(&self) -> Result<Array2<f64>> {
        let weight = |class, feature: usize| self.weights[feature * self.stored + class];
        with_last_class(self.stored, self.x.n_cols() + 1, weight)
    }

    fn assign(&mut self, weights: ArrayView2<f64>) {
        for (feature, own) in self.weights.chunks_mut(self.stored).enumerate() {
            own.iter_mut().zip(weights.column(feature)).for_each(|(own, &new)| *own = new);
        }
    }
}
