//! The entry point: what is asked, which solver answers, and what comes back.

use std::fmt;

use heatwalk_store::{Array, Store};

use crate::Laplacian;
use crate::block::Block;
use crate::dense::Spectrum;
use crate::lanczos::{self, lanczos};
use crate::multilevel::Hierarchy;
use crate::product::STRIP;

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

/// Why there are no eigenpairs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The iteration limit was reached, or the residuals stopped falling.
    #[error(
        "the eigensolver did not converge: after iteration {iterations} a residual is {residual:.1e} \
         where {target:.1e} is needed; allow more iterations, try another solver, or raise the tolerance"
    )]
    NotConverged {
        /// The iterations done.
        iterations: usize,
        /// The residual that is farthest from its target.
        residual: f64,
        /// That target.
        target: f64,
    },
    /// A step that cannot fail in exact arithmetic did.
    #[error("the eigensolver broke down on this graph; try another solver")]
    Breakdown,
    /// The dense matrices exceed the memory budget.
    #[error(
        "{nodes} points are too many for the dense solver in this much memory; use another solver, or fewer coordinates"
    )]
    TooLargeForDense {
        /// The size of the matrix.
        nodes: usize,
    },
    /// ARPACK was asked for, but not built in.
    #[error("this build has no ARPACK; rebuild with `--features arpack`, or use another solver")]
    NoArpack,
    /// ARPACK reached the iteration limit.
    #[error(
        "ARPACK did not converge in {iterations} iterations; allow more, or try another solver"
    )]
    ArpackNotConverged {
        /// The restarts done.
        iterations: usize,
    },
    /// The problem exceeds ARPACK's 32-bit sizes.
    #[error("the problem is too large for ARPACK's 32-bit sizes; use another solver")]
    TooLargeForArpack,
    /// The solver's vectors do not fit.
    #[error(transparent)]
    Store(#[from] heatwalk_store::Error),
}

/// Which eigenpairs are wanted, and how well.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// How many, from the lowest outside the null space: at least 1, and no more than there are.
    pub count: usize,
    /// Each residual will be at most `max(tolerance·μ, 1e-13)`.
    pub tolerance: f64,
    /// The solver to use. A graph too small for it goes to the dense one.
    pub solver: Solver,
    /// The iterations after which a solver gives up.
    pub max_iterations: usize,
    /// Seeds the random starting vectors.
    pub seed: u64,
}

impl Request {
    /// The vectors that a block solver iterates. Those beyond `count` widen the gap that sets
    /// the rate of convergence.
    pub(crate) fn block_width(&self) -> usize {
        (self.count + (self.count / 5).max(3)).next_multiple_of(STRIP)
    }
}

/// Solutions of `Lψ = μDψ`, lowest first.
#[derive(Debug)]
pub struct Eigenpairs {
    /// Each `μ`.
    pub values: Vec<f64>,
    /// The `D`-orthonormal `ψ`, stored by rows of `stride` numbers, of which the first count.
    pub vectors: Array<f64>,
    /// The length of a row of `vectors`.
    pub stride: usize,
    /// Each `‖D⁻¹Lψ − μψ‖`, as measured on the vectors returned.
    pub residuals: Vec<f64>,
    /// The solver that gave the answer.
    pub solver: Solver,
    /// Its iterations.
    pub iterations: usize,
}

/// A block of vectors, with a value and a residual for each.
pub(crate) struct Approximation {
    pub values: Vec<f64>,
    pub vectors: Block,
    pub residuals: Vec<f64>,
    pub iterations: usize,
}

/// Up to this size nothing is quicker than the dense solver.
const TINY: usize = 200;

/// The iterations that `auto` gives each solver before it tries the other.
const LANCZOS_TRY: usize = 15;
const MULTILEVEL_TRY: usize = 150;

/// A filter degree that is enough where the gaps are wide.
const WIDE_GAP_DEGREE: usize = 11;

/// Bounds the cost of a Lanczos iteration, so that a hopeless solve is noticed.
const MOST_DEGREE: usize = 399;

/// Finds the lowest eigenpairs of `laplacian` outside its null space.
pub fn solve(store: &Store, laplacian: &Laplacian, request: &Request) -> Result<Eigenpairs, Error> {
    request.solver.check()?;
    let cramped = laplacian.rank() < (lanczos::DEPTH + 1) * request.block_width();
    let (solver, mut found) = match request.solver {
        Solver::Auto if !cramped && laplacian.rank() > TINY => auto(store, laplacian, request)?,
        Solver::Lanczos if !cramped => {
            (Solver::Lanczos, lanczos(store, laplacian, request, MOST_DEGREE)?)
        }
        Solver::Multilevel if !cramped => {
            (Solver::Multilevel, multilevel(store, laplacian, request)?)
        }
        #[cfg(feature = "arpack")]
        Solver::Arpack if !cramped => {
            (Solver::Arpack, crate::arpack::arpack(store, laplacian, request)?)
        }
        _ => (Solver::Dense, Spectrum::of(store, laplacian)?.answer(store, laplacian, request)?),
    };
    found.values.truncate(request.count);
    found.residuals.truncate(request.count);
    Ok(Eigenpairs {
        values: found.values.iter().map(|value| value.max(0.0)).collect(),
        stride: found.vectors.width,
        vectors: found.vectors.values,
        residuals: found.residuals,
        solver,
        iterations: found.iterations,
    })
}

fn multilevel(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
) -> Result<Approximation, Error> {
    Hierarchy::new(store, laplacian, request)?.solve(store, request)
}

/// Tries the solver that suits the graph for a while, and then the other to the end.
fn auto(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
) -> Result<(Solver, Approximation), Error> {
    let briefly = |iterations: usize| Request {
        max_iterations: request.max_iterations.min(iterations),
        ..*request
    };
    let stalled = |result: &Result<_, _>| {
        matches!(result, Err(Error::NotConverged { .. } | Error::Breakdown))
    };
    if is_small_world(store, laplacian)? {
        let result = lanczos(store, laplacian, &briefly(LANCZOS_TRY), WIDE_GAP_DEGREE);
        if !stalled(&result) {
            return Ok((Solver::Lanczos, result?));
        }
    }
    let result = multilevel(store, laplacian, &briefly(MULTILEVEL_TRY));
    if !stalled(&result) {
        return Ok((Solver::Multilevel, result?));
    }
    Ok((Solver::Lanczos, lanczos(store, laplacian, request, MOST_DEGREE)?))
}

/// Whether a few hops from one node reach half of them. Such graphs tend to have wide gaps,
/// which suit Lanczos, and no geometry to coarsen.
fn is_small_world(store: &Store, laplacian: &Laplacian) -> Result<bool, Error> {
    const HOPS: usize = 6;
    let (n, edges) = (laplacian.mass.len(), laplacian.edges().view());
    let (mut seen, mut queue) = (store.zeros::<u8>(n)?, store.collect([(n / 2) as u32])?);
    seen[n / 2] = 1;
    let mut done = 0;
    for _ in 0..HOPS {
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
