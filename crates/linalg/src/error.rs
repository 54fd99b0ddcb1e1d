//! Why a solve can fail, each with the way out.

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
