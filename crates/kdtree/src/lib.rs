//! Exact neighbour search in any dimension, and the sparse kernels built from it.
//!
//! A [`Tree`] renumbers the points so that each leaf holds 32 consecutive ones. Searches answer a
//! whole leaf of queries in one walk and compare leaf with leaf in SIMD registers. Where boxes
//! prune, that is a kd-tree search; where they do not, it is a blocked comparison of all pairs.
//!
//! Distances are always squared, and always sums of squared differences in `f64`: they are
//! symmetric to the bit and lose nothing when the data lie far from the origin.

mod fixed;
mod gaussian;
mod hits;
mod lanes;
mod leaf_index;
mod local;
mod nearest;
mod order;
mod outside;
mod tree;
mod walk;
mod within;

pub use fixed::FixedKernel;
pub use local::{LocalKernel, neighbour_lists};
pub use outside::Link;
pub use tree::Tree;

/// The points in a leaf, and the queries answered together.
const LEAF: usize = heatwalk_store::ROW_ALIGNMENT;

/// One number for each point of a leaf.
type Lanes = [f64; LEAF];

#[cfg(test)]
mod tests;
