//! The entry point: what is asked, which solver answers, and what comes back.

use heatwalk_store::{Array, Checkpoint, Store};

use crate::block::Block;
use crate::dense::dense;
use crate::lanczos::lanczos;
use crate::multilevel::Hierarchy;
use crate::product::STRIP;
use crate::{Error, Laplacian, Solver};

/// Which eigenpairs are wanted, and how well.
#[derive(Clone, Debug)]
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
    /// Where Lanczos and the multilevel solver keep their progress, keyed by the operator.
    pub checkpoint: Option<Checkpoint>,
}

impl Request {
    pub(crate) fn block_width(&self) -> usize {
        block_width(self.count)
    }
}

/// The vectors that a block solver iterates to find `count`. The extra ones widen the gap that
/// sets the rate of convergence.
pub fn block_width(count: usize) -> usize {
    (count + (count / 5).max(3)).next_multiple_of(STRIP)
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

/// The iterations that `auto` gives the multilevel solver before it falls back on Lanczos.
const MULTILEVEL_TRY: usize = 400;

/// The vectors that a stalled multilevel solve adds to its block.
const WIDENING: usize = 64;

/// A filter degree that is enough where the gaps are wide. Past it, `auto` leaves Lanczos.
const WIDE_GAP_DEGREE: usize = 20;

/// Finds the lowest eigenpairs of `laplacian` outside its null space.
pub fn solve(store: &Store, laplacian: &Laplacian, request: &Request) -> Result<Eigenpairs, Error> {
    request.solver.check()?;
    let first =
        request.solver.first_choice(store, laplacian.edges(), laplacian.rank(), request.count)?;
    let (solver, mut found) = match first {
        Solver::Dense => (first, dense(store, laplacian, request)?),
        _ if request.solver == Solver::Auto => auto(store, laplacian, request, first)?,
        Solver::Lanczos => (first, lanczos(store, laplacian, request, usize::MAX)?),
        #[cfg(feature = "arpack")]
        Solver::Arpack => (first, crate::arpack::arpack(store, laplacian, request)?),
        _ => (first, multilevel(store, laplacian, request)?),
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

/// Starts again with a wider block if it stalls, as it does in a cluster of more values than it has
/// vectors.
fn multilevel(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
) -> Result<Approximation, Error> {
    let solve = |width| Hierarchy::new(store, laplacian, width)?.solve(store, request);
    let wider = request.block_width() + WIDENING;
    match solve(request.block_width()) {
        Err(Error::NotConverged { iterations, .. })
            if iterations < request.max_iterations && laplacian.rank() > 5 * wider =>
        {
            solve(wider)
        }
        result => result,
    }
}

/// Tries the `first` choice, and the other if that stalls.
fn auto(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
    first: Solver,
) -> Result<(Solver, Approximation), Error> {
    let briefly =
        Request { max_iterations: request.max_iterations.min(MULTILEVEL_TRY), ..request.clone() };
    let stalled = |result: &Result<_, _>| {
        matches!(result, Err(Error::NotConverged { .. } | Error::Breakdown))
    };
    if first == Solver::Lanczos {
        let result = lanczos(store, laplacian, request, WIDE_GAP_DEGREE);
        if !stalled(&result) {
            return Ok((Solver::Lanczos, result?));
        }
    }
    let result = multilevel(store, laplacian, &briefly);
    if !stalled(&result) {
        return Ok((Solver::Multilevel, result?));
    }
    Ok((Solver::Lanczos, lanczos(store, laplacian, request, usize::MAX)?))
}
