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
        let mut monitor = Monitor::new(request, 0);
        let mut lobpcg = match monitor.resume(store)? {
            Some(mut saved) => Lobpcg::load(store, self, &mut saved)?,
            None => self.start(store, request, 0)?,
        };
        let _span = tracing::debug_span!("iterate").entered();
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
            monitor.save(|out| lobpcg.save(out))?;
        }
    }

    /// The iteration at `depth`, started from the refined vectors of the next level.
    fn start(&self, store: &Store, request: &Request, depth: usize) -> Result<Lobpcg<'_>, Error> {
        let (width, laplacian) = (request.block_width(), self.laplacian(depth));
        let (values, coarse, known) = if depth + 1 == self.levels.len() {
            let lowest = self.coarsest.lowest(store, width)?;
            (lowest.values, lowest.vectors, self.coarsest.values.len())
        } else {
            let mut lobpcg = self.start(store, request, depth + 1)?;
            for _ in 0..COARSE_ITERATIONS {
                lobpcg.measure();
                lobpcg.step()?;
            }
            (lobpcg.values, lobpcg.x, width)
        };
        let mut x = Block::zeros(store, laplacian.mass.len(), width)?;
        self.levels[depth].transfer.prolong(&coarse, &mut x);
        drop(coarse);
        if known < width {
            x.add_noise(
                known,
                laplacian.component_mass.iter().sum::<f64>().sqrt().recip(),
                request.seed,
            );
        }
        Lobpcg::new(store, self, depth, x, values)
    }
}
