//! `heatwalk._native`: each function converts its arguments, leaves the interpreter, makes one call
//! to the library and converts back. The Python package around it gives the public names.

mod failure;
mod functions;
mod input;
mod job;
mod model;
mod options;
mod output;
mod progress;
mod strided;

/// The engine behind the `heatwalk` package.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::functions::{bandwidths, command, estimate, neighbor_graph, pseudotime};
    #[pymodule_export]
    use super::input::Input;
    #[pymodule_export]
    use super::job::Job;
    #[pymodule_export]
    use super::model::{Model, fit, from_bytes, load};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
