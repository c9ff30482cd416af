//! Conjugate gradients for the joint step's Newton system, over directions whose rows sum to zero.
//!
//! The Hessian is that of the quadratic terms plus a diagonal, and its own diagonal is the
//! preconditioner. An iteration costs one pass over the links.

use super::lanes::Lanes;
use super::regularizer::Coupling;
use super::table::Table;
use super::width::Width;
use crate::{Context, Result};

/// Rows in a parallel task. It is fixed, so that sums do not depend on the number of threads.
const BLOCK: usize = 4096;
const MOST_ITERATIONS: usize = 200;

/// Fill the first three tables, call [`Self::solve`], and read `direction`.
pub struct NewtonSystem<W> {
    /// The second derivatives of the entropies.
    pub stiffness: Table<W>,
    /// The inverse of the Hessian's diagonal; zero for whatever cannot move.
    pub mobility: Table<W>,
    pub residual: Table<W>,
    pub direction: Table<W>,
    search: Table<W>,
    product: Table<W>,
}

impl<W: Width> NewtonSystem<W> {
    pub fn new(n_rows: usize, n_classes: usize) -> Result<Self> {
        let table = || Table::zeros(n_rows, n_classes);
        Ok(Self {
            stiffness: table()?,
            mobility: table()?,
            residual: table()?,
            direction: table()?,
            search: table()?,
            product: table()?,
        })
    }

    pub fn solve(&mut self, coupling: &Coupling<W>, context: &Context) -> Result<()> {
        for table in [&mut self.direction, &mut self.search, &mut self.product] {
            table.all_mut().fill(Lanes::zero());
        }
        let mut energy = self.advance(0.0, context)?;
        let (mut gained, mut momentum) = (0.0, 0.0);
        for iteration in 1..=MOST_ITERATIONS {
            let length = energy / self.multiply(coupling, momentum, context)?;
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            let (gain, previous) = (length * energy, energy);
            energy = self.advance(length, context)?;
            (gained, momentum) = (gained + gain, energy / previous);
            // Nash's rule: stop once an iteration gains far less than the average one did.
            if gain * iteration as f64 <= 0.25 * gained || momentum < 1e-10 {
                break;
            }
        }
        Ok(())
    }

    /// Renews the search direction, multiplies it by the Hessian, and returns its curvature.
    fn multiply(
        &mut self,
        coupling: &Coupling<W>,
        momentum: f64,
        context: &Context,
    ) -> Result<f64> {
        let Self { stiffness, mobility, residual, search, product, .. } = self;
        let moments = W::run(
            #[inline(always)]
            || {
                let steepest = residual.all().iter().zip(mobility.all());
                for (search, (&residual, &mobility)) in search.all_mut().iter_mut().zip(steepest) {
                    *search = search.mul_add(momentum, residual * mobility);
                }
                coupling.moments(search)
            },
        )?;
        let blocks = product.all_mut().chunks_mut(BLOCK * search.groups()).enumerate();
        let parts = context.map(blocks, |(block, products)| {
            Ok(W::run(
                #[inline(always)]
                || {
                    let (n, mut curvature) = (search.groups(), Lanes::zero());
                    let (table, search, stiffness) = (&*search, search.all(), stiffness.all());
                    for (row, product) in (block * BLOCK..).zip(products.chunks_exact_mut(n)) {
                        coupling.look_ahead(table, row);
                        coupling.slope(search, &moments, row, product);
                        for (at, product) in (row * n..).zip(product) {
                            *product = stiffness[at].mul_add(search[at], *product);
                            curvature += *product * search[at];
                        }
                    }
                    curvature.sum()
                },
            ))
        })?;
        Ok(parts.iter().sum())
    }

    /// Moves along the search direction, and returns the new residual's squared size.
    fn advance(&mut self, length: f64, context: &Context) -> Result<f64> {
        let Self { mobility, residual, direction, search, product, .. } = self;
        let size = BLOCK * search.groups();
        let blocks = residual.all_mut().chunks_mut(size).zip(direction.all_mut().chunks_mut(size));
        let parts = context.map(blocks.enumerate(), |(block, (residuals, directions))| {
            Ok(W::run(
                #[inline(always)]
                || {
                    let (n, start, mut energy) = (search.groups(), block * size, Lanes::zero());
                    for (direction, search) in directions.iter_mut().zip(&search.all()[start..]) {
                        *direction = search.mul_add(length, *direction);
                    }
                    let products = product.all()[start..].chunks_exact(n);
                    let rows = residuals.chunks_exact_mut(n).zip(products);
                    for ((residual, product), mobility) in
                        rows.zip(mobility.all()[start..].chunks_exact(n))
                    {
                        let (mut pushed, mut total) = (Lanes::zero(), Lanes::zero());
                        for g in 0..n {
                            residual[g] = product[g].mul_add(-length, residual[g]);
                            pushed += residual[g] * mobility[g];
                            total += mobility[g];
                        }
                        // Removing what is common to the classes keeps the row's sum at zero.
                        let level = pushed.sum() / (total.sum() + f64::MIN_POSITIVE);
                        for g in 0..n {
                            residual[g] = residual[g] - level;
                            energy += residual[g] * mobility[g] * residual[g];
                        }
                    }
                    energy.sum()
                },
            ))
        })?;
        Ok(parts.iter().sum())
    }
}
