//! The multilevel solver: LOBPCG, started and preconditioned by smoothed aggregation.
//!
//! Each level merges tightly linked nodes of the one before. The coarsest is solved densely, and
//! its eigenvectors are refined level by level. The iteration count then depends on neither the
//! number of nodes nor the size of the gaps, so the whole solve is `O(entries)`.

mod aggregate;
mod cycle;
mod hierarchy;
mod lobpcg;
mod ritz;
mod transfer;

use heatwalk_store::Store;

pub(crate) use hierarchy::Hierarchy;

use crate::block::Block;
use crate::convergence::Monitor;
use crate::solve::Approximation;
use crate::{Error, Request};
use lobpcg::Lobpcg;

/// Iterations on each coarse level: more would only fit that level's own error.
const COARSE_ITERATIONS: usize = 2;

impl Hierarchy<'_> {
    pub(crate) fn solve(&self, store: &Store, request: &Request) -> Result<Approximation, Error> {
        let width = request.block_width();
        let Approximation { mut values, mut vectors, .. } = self.coarsest.lowest(store, width)?;
        let mut known = self.coarsest.values.len().min(width);
        for depth in (0..self.levels.len()).rev() {
            let mut finer = Block::zeros(store, self.laplacian(depth).mass.len(), width)?;
            self.levels[depth].transfer.prolong(&vectors, &mut finer);
            drop(vectors);
            if known < width {
                let size = self.laplacian(depth).component_mass.iter().sum::<f64>().sqrt().recip();
                finer.add_noise(known, size, request.seed);
                known = width;
            }
            let _span = tracing::debug_span!("refine", nodes = finer.n_rows()).entered();
            let mut lobpcg = Lobpcg::new(store, self, depth, finer, values)?;
            if depth == 0 {
                let mut monitor = Monitor::new(request);
                lobpcg.measure();
                loop {
                    lobpcg.step()?;
                    let residuals = lobpcg.measure();
                    if monitor.done(&lobpcg.values, &residuals)? {
                        let Lobpcg { values, x: vectors, .. } = lobpcg;
                        return Ok(Approximation {
                            values,
                            vectors,
                            residuals,
                            iterations: monitor.iterations,
                        });
                    }
                }
            }
            for _ in 0..COARSE_ITERATIONS {
                lobpcg.measure();
                lobpcg.step()?;
            }
            Lobpcg { values, x: vectors, .. } = lobpcg;
        }
        unreachable!("a hierarchy has at least one level")
    }
}
