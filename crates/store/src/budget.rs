//! The memory budget: how much there is, and how much of it live arrays hold.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A size, shown in the largest binary unit that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = self.0.max(1).ilog2() / 10;
        let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
        write!(f, "{:.1} {unit}", self.0 as f64 / (1u64 << (10 * power)) as f64)
    }
}

/// Why an array could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The live arrays and the new one together exceed the budget.
    #[error(
        "the job needs at least {needed} of memory, but {budget} is available; \
         use fewer points, neighbours or coordinates"
    )]
    OverBudget {
        /// The size of the live arrays and the new one.
        needed: Bytes,
        /// The store's budget.
        budget: Bytes,
    },
    /// The operating system refused a mapping.
    #[error("cannot map {size} into memory: {cause}")]
    Map {
        /// The size of the mapping.
        size: Bytes,
        /// The system's reason.
        cause: std::io::Error,
    },
}

/// Hands out [`Array`](crate::Array)s against a budget. Clones share the budget.
#[derive(Clone, Debug)]
pub struct Store {
    budget: u64,
    held: Arc<AtomicU64>,
}

impl Store {
    /// A store whose budget is the memory available now, container limits included.
    pub fn new() -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        // A container's "free" memory counts its reclaimable page cache as used, so take its
        // limit less what processes hold.
        let container = system.cgroup_limits().map(|c| c.total_memory.saturating_sub(c.rss));
        let known = [Some(system.available_memory()), container].into_iter().flatten();
        // Zero stands for "unknown" on systems that do not say.
        Self::with_budget(Bytes(known.filter(|&b| b > 0).min().unwrap_or(u64::MAX)))
    }

    /// A store that refuses to hold more than `budget`.
    pub fn with_budget(budget: Bytes) -> Self {
        Self { budget: budget.0, held: Arc::default() }
    }

    /// What the budget has left.
    pub fn available(&self) -> Bytes {
        Bytes(self.budget.saturating_sub(self.held.load(Relaxed)))
    }

    pub(crate) fn lease(&self, bytes: u64) -> Result<Lease, Error> {
        let fits = |held: u64| held.checked_add(bytes).filter(|&sum| sum <= self.budget);
        match self.held.fetch_update(Relaxed, Relaxed, fits) {
            Ok(_) => Ok(Lease { store: self.clone(), bytes }),
            Err(held) => Err(Error::OverBudget {
                needed: Bytes(held.saturating_add(bytes)),
                budget: Bytes(self.budget),
            }),
        }
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::new()
    }
}

/// A share of the budget, returned on drop.
pub(crate) struct Lease {
    pub store: Store,
    bytes: u64,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.store.held.fetch_sub(self.bytes, Relaxed);
    }
}
