//! Large arrays, in memory or mapped from disk behind one type, and the budget they draw on.
//!
//! Everything whose size grows with the number of points is an [`Array`] from a [`Store`], so a
//! job that does not fit ends in an error, not in the operating system's out-of-memory killer.

mod accumulator;
mod array;
mod budget;
mod packed;
mod rows;
mod sparse;

pub use accumulator::Accumulator;
pub use array::{Array, shared};
pub use budget::{Bytes, Error, Store};
pub use packed::{PACK, Pack, Packed};
pub use rows::Rows;
pub use sparse::{ROW_ALIGNMENT, RowWriter, Sparse, SparseView};

/// The `tracing` target of the events that [`progress`] sends.
pub const PROGRESS: &str = "progress";

/// Tells whoever listens what `fraction` of the current `tracing` span's work is done.
pub fn progress(fraction: f64) {
    tracing::trace!(target: PROGRESS, fraction);
}

/// Runs `work` on the best SIMD instructions of this processor. Only code that is inlined into
/// `work` gets them, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
