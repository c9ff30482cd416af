//! Tag enrichment in closed form: B = γ Pyy (S − M + γ Qy)⁻¹, all tags × tags.
//!
//! This is the point that the paper's alternation of Eq. 11 and Eq. 13 approaches. A layer takes
//! about 2.3 tags³ operations, and 10 more to pass S and M on to the next.

use ndarray::{Array2, ArrayView2, Axis};

use crate::context::ranges;
use crate::error::check_size;
use crate::matrix::{values_mut, zero_matrix};
use crate::product::Product;
use crate::symmetric::{System, mirrored, multiply};
use crate::{Context, Csr, Real, Result, simd};

#[derive(Clone, Copy)]
pub struct Denoising {
    /// γ.
    pub weight: f64,
    /// p, the chance that corruption drops a tag.
    pub dropout: f64,
}

impl Denoising {
    /// One layer's B, from the tags' co-occurrence S and the part M that the features explain.
    fn layer(
        self,
        cooccurrence: &Array2<f64>,
        explained: &Array2<f64>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let kept = 1.0 - self.dropout;
        let matrix = Array2::from_shape_fn(cooccurrence.dim(), |(i, j)| {
            let corrupted = if i == j { kept } else { kept * kept };
            let explained = 0.5 * (explained[[i, j]] + explained[[j, i]]);
            cooccurrence[[i, j]] * (1.0 + self.weight * corrupted) - explained
        });
        let mut transposed =
            System::plain(matrix.view()).solve(cooccurrence.view(), 0.0, context)?;
        transposed *= self.weight * kept;
        Ok(transposed.reversed_axes())
    }

    /// The product of `n_layers` stacked layers, from the upper triangle of S and from M.
    pub fn stack(
        self,
        cooccurrence: ArrayView2<f64>,
        explained: ArrayView2<f64>,
        n_layers: usize,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let size = cooccurrence.nrows();
        for found in [cooccurrence.ncols(), explained.nrows(), explained.ncols()] {
            check_size("a tags × tags matrix", found, size)?;
        }
        let (mut cooccurrence, mut explained) = (mirrored(cooccurrence), explained.to_owned());
        let mut layer = self.layer(&cooccurrence, &explained, context)?;
        let mut product = layer.as_standard_layout().into_owned();
        for _ in 1..n_layers {
            for moment in [&mut cooccurrence, &mut explained] {
                let half = multiply(layer.view(), moment.view(), context)?;
                *moment = multiply(half.view(), layer.t(), context)?;
            }
            layer = self.layer(&cooccurrence, &explained, context)?;
            product = multiply(layer.view(), product.view(), context)?;
        }
        Ok(product)
    }
}

/// M = Yᵀ diag(w) (X W + b) from the rows, for the solvers that never form P.
pub fn explained<T: Real>(
    scores: &Product<T, f64>,
    y: Csr<f64>,
    weights: &[f64],
    context: &Context,
) -> Result<Array2<f64>> {
    let (n_tags, batch) = (y.n_cols(), scores.batch_rows());
    check_size("Y", y.n_rows(), scores.n_rows())?;
    check_size("sample_weight", weights.len(), scores.n_rows())?;
    check_size("the scores", scores.n_outputs(), n_tags)?;
    let mut sums = zero_matrix("the explained co-occurrence", n_tags, n_tags)?;
    let mut buffer = zero_matrix("the scores", batch * context.threads(), n_tags)?;
    for rows in ranges(y.n_rows(), buffer.nrows()) {
        let mut used = buffer.slice_mut(ndarray::s![..rows.len(), ..]);
        let tasks = ranges(rows.len(), batch).zip(used.axis_chunks_iter_mut(Axis(0), batch));
        context.for_each(tasks, |(part, out)| {
            let out = out.into_slice().expect("rows are contiguous");
            scores.fill(rows.start + part.start..rows.start + part.end, out, context);
            Ok(())
        })?;
        for (row, scores) in rows.zip(values_mut(&mut buffer).chunks(n_tags)) {
            for (tag, amount) in y.entries(row) {
                let sums = &mut values_mut(&mut sums)[tag * n_tags..];
                simd::add_scaled(sums, weights[row] * amount, scores);
            }
        }
    }
    Ok(sums)
}

/// `rows` Bᵀ: the weights of the enriched model, from those of the plain one.
pub fn apply(
    rows: ArrayView2<f64>,
    enrichment: ArrayView2<f64>,
    context: &Context,
) -> Result<Array2<f64>> {
    check_size("the enrichment", enrichment.ncols(), rows.ncols())?;
    multiply(rows, enrichment.t(), context)
}
