//! Sparse graph Laplacians, block products, and solvers for their lowest eigenpairs.
//!
//! Every solver takes a [`Laplacian`] and finds the smallest `μ` in `Lψ = μDψ`. For a Markov
//! chain `P = D⁻¹K` and `L = D − K` these are the gaps `μ = 1 − λ`. Carrying `μ` keeps its
//! relative accuracy when `λ` is 1 to ten digits.
//!
//! Sums run over chunks that depend on the problem alone, in a fixed order, so results are the
//! same to the bit on any number of threads.

#[cfg(feature = "arpack")]
mod arpack;
mod block;
mod components;
mod convergence;
mod dense;
mod error;
mod lanczos;
mod laplacian;
mod multilevel;
mod product;
mod solve;
mod solver;

pub use components::Components;
pub use dense::dense_bytes;
pub use error::Error;
pub use laplacian::Laplacian;
pub use solve::{Eigenpairs, Request, block_width, solve};
pub use solver::Solver;

#[cfg(test)]
mod tests;
