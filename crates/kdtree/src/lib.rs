//! Neighbour search in any dimension, and the sparse kernels built from it.
//!
//! An [`Index`] renumbers the points so that near ones are consecutive. In few dimensions it is a
//! kd-tree, whose searches compare leaf with leaf in SIMD registers. In many it is a set of
//! clusters, searched by blocked distance products: exactly, or approximately at a measured recall.
//!
//! Distances are always squared, and always sums of squared differences in `f64`: they are
//! symmetric to the bit and lose nothing when the data lie far from the origin.

mod cells;
mod fixed;
mod gaussian;
mod hits;
mod index;
mod kernel;
mod links;
mod local;
mod magnitude;
mod search;
mod symmetrise;
mod tree;

pub use fixed::FixedKernel;
pub use hits::ranked;
pub use index::Index;
pub use kernel::{Extender, Kernel, Row};
pub use links::Link;
pub use local::LocalKernel;
pub use magnitude::largest;

/// The points in a leaf, and the queries answered together.
const LEAF: usize = heatwalk_store::ROW_ALIGNMENT;

/// One number for each point of a leaf.
type Lanes = [f64; LEAF];

#[cfg(test)]
mod tests;
