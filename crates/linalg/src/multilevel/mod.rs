//! The multilevel solver: LOBPCG, started and preconditioned by smoothed aggregation.
//!
//! Each level merges tightly linked nodes of the one before. Random vectors are iterated on the
//! coarsest level that is judged to hold every wanted eigenvector, and then refined level by level.
//! The iteration count depends on neither the number of nodes nor the size of the gaps, so the
//! whole solve is `O(entries)`.

mod aggregate;
mod cycle;
mod galerkin;
mod hierarchy;
mod lobpcg;
mod ritz;
mod strength;
mod transfer;

use heatwalk_store::Store;

pub(crate) use hierarchy::Hierarchy;

use crate::block::Block;
use crate::convergence::Monitor;
use crate::solve::Approximation;
use crate::{Error, Request};
use lobpcg::Lobpcg;

/// Iterations on each coarse level: more would only fit that level's own error, and purge the
/// traces of eigenvectors that it ranks too high.
const COARSE_ITERATIONS: usize = 2;

/// The iterations after which a solve may be held back by single precision, or by a cluster.
const STRUGGLING: usize = 16;

impl Hierarchy<'_> {
    pub(crate) fn solve(&self, store: &Store, request: &Request) -> Result<Approximation, Error> {
        let mut monitor = Monitor::new(request, ("multilevel", self.width));
        let mut lobpcg = match monitor.resume(store)? {
            Some(mut saved) => Lobpcg::load(store, self, &mut saved)?,
            None => self.start(store, request, 0)?,
        };
        let _span = tracing::debug_span!("iterate").entered();
        lobpcg.measure();
        loop {
            if monitor.iterations >= STRUGGLING {
                lobpcg.take_care(store, monitor.iterations == STRUGGLING)?;
            }
            lobpcg.step()?;
            let residuals = lobpcg.measure();
            let last = monitor.iterations + 1 >= request.max_iterations;
            if monitor.done(&lobpcg.values, &residuals)?
                && (last || lobpcg.is_orthonormal(request.count))
            {
                let Lobpcg { values, x: vectors, .. } = lobpcg;
                return Ok(Approximation {
                    values,
                    vectors,
                    residuals,
                    iterations: monitor.iterations,
                });
            }
            if monitor.iterations.is_multiple_of(STRUGGLING) {
                let lags = |j: &usize| residuals[*j] > request.target(lobpcg.values[*j]);
                let lagging: Vec<_> = (0..request.count).rev().filter(lags).collect();
                lobpcg.redirect(&residuals, request.count, &lagging);
            }
            monitor.save(|out| lobpcg.save(out))?;
        }
    }

    /// The iteration at `depth`, started from the next level's vectors if those can be trusted.
    fn start(&self, store: &Store, request: &Request, depth: usize) -> Result<Lobpcg<'_>, Error> {
        let (width, level) = (self.width, &self.levels[depth]);
        let coarse = (depth + 1 < self.levels.len())
            .then(|| self.refine(store, request, depth + 1))
            .transpose()?;
        let mut x = Block::zeros(store, self.laplacian(depth).mass.len(), width)?;
        match coarse {
            Some((values, vectors)) if values[width - 1] < level.faithful_below => {
                level.transfer.prolong(&vectors, &mut x);
                drop(vectors);
                Lobpcg::new(store, self, depth, x, values)
            }
            // A start that lacks an eigenvector, such as one on another component, would converge
            // without it. A random one lacks none.
            _ => {
                let highest = self.coarsest.values.iter().take(width).next_back();
                let highest =
                    coarse.map_or(highest.copied().unwrap_or(1.0), |coarse| coarse.0[width - 1]);
                x.add_noise(self.laplacian(depth).total_mass().sqrt().recip(), request.seed);
                let mut lobpcg = Lobpcg::new(store, self, depth, x, vec![highest; width])?;
                if depth > 0 {
                    lobpcg.settle()?;
                }
                Ok(lobpcg)
            }
        }
    }

    /// Rough eigenpairs of a coarse level.
    fn refine(
        &self,
        store: &Store,
        request: &Request,
        depth: usize,
    ) -> Result<(Vec<f64>, Block), Error> {
        let mut lobpcg = self.start(store, request, depth)?;
        for _ in 0..COARSE_ITERATIONS {
            lobpcg.measure();
            lobpcg.step()?;
        }
        Ok((lobpcg.values, lobpcg.x))
    }
}
