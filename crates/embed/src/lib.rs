//! Diffusion maps for millions of points.
//!
//! A [`DiffusionMap`] holds options, and fitting it to points gives an immutable [`Model`]. No
//! `n × n` matrix is formed: a sparse kernel comes from a neighbour search, and its top
//! eigenpairs from an iterative solver whose residuals are checked.
//!
//! ```
//! use heatwalk::{DiffusionMap, Shape};
//!
//! let points = Shape::Helix.sample(2000, 0).to_array();
//! let model = DiffusionMap::new().components(2).fit(points.view())?;
//!
//! // A closed curve becomes a circle, of radius √2 since Σπψ² = 1.
//! for point in model.coordinates().to_array().rows() {
//!     assert!((point.dot(&point).sqrt() - 2f64.sqrt()).abs() < 0.2);
//! }
//! # Ok::<(), heatwalk::Error>(())
//! ```
//!
//! Work runs on the current [rayon](https://docs.rs/rayon) thread pool, and gives the same bytes
//! on any number of threads. Nothing is printed: each stage is a `tracing` span, and what was
//! done about awkward data is in [`Model::report`].

mod analysis;
mod bandwidth;
mod chain;
mod choices;
mod cloud;
mod distinct;
mod error;
mod extension;
mod file;
mod fit;
mod footprint;
mod graph;
mod groups;
mod islands;
mod kernel;
mod limits;
mod matched;
mod members;
mod model;
mod modes;
mod neighbors;
mod normalise;
mod options;
mod precomputed;
mod preimage;
mod prepare;
mod report;
mod shapes;
mod source;
mod spacing;
mod symmetric;
mod table;
mod transform;

pub use analysis::{Clusters, Distances, Method, Order, Query};
pub use bandwidth::Bandwidths;
pub use choices::{Disconnected, Epsilon, Precomputed, Time};
pub use error::Error;
pub use footprint::Estimate;
pub use graph::{Graph, Matrix};
pub use heatwalk_linalg::Solver;
pub use heatwalk_store::{Bytes, Interrupt, Labels, PROGRESS, Rows, SparseRows, Store};
pub use model::Model;
pub use neighbors::NeighborGraph;
pub use options::{DiffusionMap, Settings};
pub use preimage::{Map, Optimiser, Points, PreImage};
pub use prepare::{Metric, Recipe};
pub use report::{Report, Stages};
pub use shapes::Shape;
pub use symmetric::spectral_pseudotime;
pub use table::Lazy;
pub use transform::Extended;
pub use {ndarray, sprs};
