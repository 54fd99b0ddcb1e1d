//! Large arrays, in memory or mapped from disk behind one type, and the budget they draw on.
//!
//! Everything whose size grows with the number of points is an [`Array`] from a [`Store`], which
//! decides where it lives. Code that uses arrays is the same in memory and out of core.

mod accumulator;
mod archive;
mod array;
mod budget;
mod bytes;
mod checkpoint;
mod error;
mod interrupt;
mod labels;
mod machine;
mod mapped;
mod packed;
#[cfg_attr(not(target_os = "linux"), path = "no_pager.rs")]
mod pager;
mod permute;
mod replace;
mod row_writer;
mod rows;
mod saved;
mod scratch;
mod sparse;
mod sparse_rows;
mod transpose;

pub use accumulator::Accumulator;
pub use archive::{Archive, ArchiveWriter, Damage};
pub use array::{Array, shared};
pub use budget::{Demand, Lease, Placement, Store};
pub use bytes::Bytes;
pub use checkpoint::{Checkpoint, Found};
pub use error::Error;
pub use interrupt::Interrupt;
pub use labels::Labels;
pub use mapped::Mapped;
pub use packed::{PACK, Pack, Packed};
pub use replace::temporary_beside;
pub use row_writer::RowWriter;
pub use rows::Rows;
pub use saved::{Loader, Saver};
pub use sparse::{ROW_ALIGNMENT, Sparse, SparseView};
pub use sparse_rows::{Entry, SparseRows};

#[cfg(test)]
mod tests;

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

/// As [`simd`], and tells `work` the bytes in a register, which the compiler takes as a constant.
#[inline(always)]
pub fn simd_by_size<R>(work: impl FnOnce(usize) -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce(usize) -> R> pulp::WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> R {
            self.0(size_of::<S::f32s>())
        }
    }

    pulp::Arch::new().dispatch(Work(work))
}

/// Starts to load `value` into the cache. Without this a gather waits on memory once a row.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<V>(value: *const V) {
    // SAFETY: every x86-64 processor has the instruction, and it reads nothing that the program
    // can see, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(value.cast());
    }
}
