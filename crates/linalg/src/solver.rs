//! [`Solver`]: the methods, and which one suits a graph.

use std::fmt;

use heatwalk_store::{Packed, Store};

use crate::lanczos::DEPTH;
use crate::{Error, block_width};

/// Up to this size nothing is quicker than the dense solver.
const TINY: usize = 200;

/// Up to this size most graphs are small worlds, and coarsening pays all the same.
const SMALL: usize = 2000;

/// How the eigenpairs are found. All solvers meet the same tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// Chooses from the graph, and changes solver if its choice stalls.
    #[default]
    Auto,
    /// Block Lanczos with a Chebyshev filter: best where the spectral gaps are wide.
    Lanczos,
    /// LOBPCG with algebraic multigrid: its cost does not grow as the gaps close.
    Multilevel,
    /// The full eigendecomposition, in `O(n³)` time and `O(n²)` memory.
    Dense,
    /// ARPACK, which needs the cargo feature `arpack`.
    Arpack,
}

impl Solver {
    /// Every solver, built in or not.
    pub const ALL: [Self; 5] =
        [Self::Auto, Self::Lanczos, Self::Multilevel, Self::Dense, Self::Arpack];

    /// The name used on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Lanczos => "lanczos",
            Self::Multilevel => "multilevel",
            Self::Dense => "dense",
            Self::Arpack => "arpack",
        }
    }

    /// The solver that is tried first for `count` of the `rank` eigenpairs of a graph like `graph`.
    pub fn first_choice(
        self,
        store: &Store,
        graph: &Packed,
        rank: usize,
        count: usize,
    ) -> Result<Self, Error> {
        Ok(match self {
            _ if self.is_dense(rank, count) => Self::Dense,
            Self::Auto if rank > SMALL && is_small_world(store, graph)? => Self::Lanczos,
            Self::Auto => Self::Multilevel,
            chosen => chosen,
        })
    }

    /// Whether `count` of `rank` eigenpairs are left to the dense solver.
    pub fn is_dense(self, rank: usize, count: usize) -> bool {
        self == Self::Dense
            || (self == Self::Auto && rank <= TINY)
            || rank < (DEPTH + 1) * block_width(count)
    }

    /// Fails if this build lacks the solver.
    pub fn check(self) -> Result<(), Error> {
        if self == Self::Arpack && !cfg!(feature = "arpack") {
            Err(Error::NoArpack)
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Whether a few hops from one node reach half of them. Such graphs tend to have wide gaps,
/// which suit Lanczos, and no geometry to coarsen.
fn is_small_world(store: &Store, graph: &Packed) -> Result<bool, Error> {
    const HOPS: usize = 6;
    let (n, edges) = (graph.n_rows(), graph.view());
    let (mut seen, mut queue) = (store.zeros::<u8>(n)?, store.collect([(n / 2) as u32])?);
    seen[n / 2] = 1;
    let mut done = 0;
    for _ in 0..HOPS {
        // In order, so that a graph on disk is read in sequence.
        queue[done..].sort_unstable();
        for at in std::mem::replace(&mut done, queue.len())..queue.len() {
            for (j, weight) in edges.lane(queue[at] as usize) {
                if weight > 0.0 && std::mem::replace(&mut seen[j], 1) == 0 {
                    queue.push(j as u32)?;
                }
            }
            if 2 * queue.len() > n {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
