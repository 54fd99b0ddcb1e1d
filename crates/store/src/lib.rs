//! Large arrays, in memory or mapped from disk behind one type, and the budget they draw on.
//!
//! Everything whose size grows with the number of points is an [`Array`] from a [`Store`], so a
//! job that does not fit ends in an error, not in the operating system's out-of-memory killer.

mod array;
mod budget;
mod rows;
mod sparse;

pub use array::{Array, shared};
pub use budget::{Bytes, Error, Store};
pub use rows::Rows;
pub use sparse::{ROW_ALIGNMENT, RowWriter, Sparse, SparseView};

/// The `tracing` target of the events that [`progress`] sends.
pub const PROGRESS: &str = "progress";

/// Tells whoever listens what `fraction` of the current `tracing` span's work is done.
pub fn progress(fraction: f64) {
    tracing::trace!(target: PROGRESS, fraction);
}
