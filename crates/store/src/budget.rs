//! [`Store`]: the memory budget, and the rule for which arrays go to disk.
//!
//! The budget is split three ways: an overhead for everything that is not an array, the arrays
//! that are held in memory, and a window through which the rest are seen.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::machine::{available_memory, default_folder};
use crate::pager::{CHUNK, Window};
use crate::{Bytes, Error, scratch};

/// The program's code and stacks, and the buffers of readers, writers and plots.
const BASE: u64 = 48 << 20;

/// The part of [`BASE`] that a reservation may take without a plan.
const SMALL_RESERVATION: u64 = 4 << 20;

/// One thread's buffers.
const THREAD: u64 = 12 << 20;

/// The least window for one thread: a chunk for each stream, and for each neighbouring tile.
const THREAD_WINDOW: u64 = 18 * CHUNK as u64;

/// What a job expects to hold at its peak.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// In arrays, which can go to disk.
    pub arrays: u64,
    /// On the heap, beyond what every job takes.
    pub heap: u64,
    /// In the largest of its calls to [`Store::reserve`].
    pub reserved: u64,
    /// In arrays that it uses at random, which must stay resident even if they spill.
    pub resident: u64,
}

impl Demand {
    fn overhead(&self) -> u64 {
        (BASE + rayon::current_num_threads() as u64 * THREAD)
            .saturating_add(self.heap)
            .saturating_add(self.reserved)
    }

    fn least_window(&self) -> u64 {
        (rayon::current_num_threads() as u64 * THREAD_WINDOW).saturating_add(self.resident)
    }

    fn smallest_budget(&self) -> u64 {
        self.overhead().saturating_add(self.least_window())
    }
}

/// Where a [`Demand`] would go.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// The peak memory.
    pub memory: Bytes,
    /// The peak scratch space: none if the job fits in memory.
    pub disk: Bytes,
    /// The smallest budget that the job works in.
    pub smallest_budget: Bytes,
}

/// Hands out [`Array`](crate::Array)s: in memory while a budget lasts, and then mapped from
/// scratch files that vanish with the process. Clones share the budget.
#[derive(Clone, Debug)]
pub struct Store {
    shared: Arc<Shared>,
    hot: bool,
}

#[derive(Debug)]
struct Shared {
    budget: u64,
    scratch: PathBuf,
    /// Without one, it is left to the system to drop mapped pages when memory runs short.
    window: Option<Window>,
    ledger: Mutex<Ledger>,
}

#[derive(Debug, Default)]
struct Ledger {
    /// In arrays and reservations.
    held: u64,
    demand: Demand,
    /// Whether the job fits in memory, once that is known.
    fits: Option<bool>,
}

impl Store {
    /// A store whose budget is the memory available now, container limits included.
    pub fn new() -> Self {
        Self::build(None, default_folder())
    }

    /// A store that keeps the job's resident memory within `budget`, mapped pages included.
    ///
    /// On Linux, it counts those by guarding them, and installs a `SIGSEGV` handler that passes
    /// on every fault but its own. Elsewhere the system decides how many stay resident.
    pub fn with_budget(budget: Bytes) -> Self {
        Self::build(Some(budget), default_folder())
    }

    /// A store with the given `budget` and `scratch` folder, or the default for either. A folder
    /// that is given must be writable.
    pub fn with_options(budget: Option<Bytes>, scratch: Option<&Path>) -> Result<Self, Error> {
        scratch.map(|folder| scratch::create(folder, 4096)).transpose()?;
        Ok(Self::build(budget, scratch.map_or_else(default_folder, Path::to_owned)))
    }

    fn build(limit: Option<Bytes>, scratch: PathBuf) -> Self {
        let budget = limit.map_or(u64::MAX, |limit| limit.0).min(available_memory());
        let shared = Shared {
            budget,
            scratch,
            window: limit.map(|_| Window::default()),
            ledger: Mutex::default(),
        };
        Self { shared: Arc::new(shared), hot: false }
    }

    /// The most threads that leave half the budget to the job itself.
    pub fn most_threads(&self) -> usize {
        (self.shared.budget / 2 / (THREAD + THREAD_WINDOW)).clamp(1, 1 << 16) as usize
    }

    /// Puts a budget's `SIGSEGV` handler first again. Call it before using the store's arrays if
    /// other code may have set a handler since, as Python's `faulthandler` does.
    pub fn claim_faults(&self) {
        self.shared.window.iter().for_each(Window::claim_faults);
    }

    /// The folder of the scratch files.
    pub fn scratch_folder(&self) -> &Path {
        &self.shared.scratch
    }

    /// This store, for arrays that are rewritten so often that they should be the last to spill.
    pub fn hot(&self) -> Self {
        Self { hot: true, ..self.clone() }
    }

    /// Where `demand` would go on the current thread pool.
    pub fn place(&self, demand: Demand) -> Placement {
        let (budget, smallest) = (self.shared.budget, demand.smallest_budget());
        let needed = smallest.saturating_add(demand.arrays.saturating_sub(demand.resident));
        let fits = needed <= budget;
        Placement {
            memory: Bytes(needed.min(budget)),
            disk: Bytes(if fits { 0 } else { demand.arrays }),
            smallest_budget: Bytes(smallest),
        }
    }

    /// Prepares for `demand`, or fails now if the budget or the disk is too small for it.
    pub fn plan(&self, demand: Demand) -> Result<(), Error> {
        let Placement { disk, smallest_budget, .. } = self.place(demand);
        if smallest_budget.0 > self.shared.budget {
            return Err(self.too_small(smallest_budget.0));
        }
        // Some of the arrays stay in memory. Should this fall short, each file is reserved anyway.
        let free = fs4::available_space(&self.shared.scratch).unwrap_or(u64::MAX);
        if (disk.0 / 20 * 19).saturating_sub(self.shared.budget / 2) > free {
            return Err(Error::DiskFull {
                folder: self.shared.scratch.clone(),
                needed: disk,
                free: Bytes(free),
            });
        }
        self.update(|ledger| (ledger.demand, ledger.fits) = (demand, Some(disk.0 == 0)));
        Ok(())
    }

    /// Sets `bytes` of the budget aside, until the result is dropped, for memory that cannot spill.
    pub fn reserve(&self, bytes: u64) -> Result<Lease, Error> {
        let Ledger { demand, held, .. } = *self.ledger();
        let extra = bytes.saturating_sub(demand.reserved.saturating_add(SMALL_RESERVATION));
        let lease =
            if extra == 0 { Some(self.free_lease()) } else { self.lease(extra, |_, room| room) };
        lease.ok_or_else(|| self.too_small((demand.smallest_budget() + held).saturating_add(extra)))
    }

    /// A lease on `bytes` for an array, if it should be in memory.
    pub(crate) fn admit(&self, bytes: u64) -> Option<Lease> {
        self.lease(bytes, |ledger, room| match ledger.fits {
            Some(true) => room + ledger.demand.resident,
            Some(false) if self.hot => room / 4 * 3,
            Some(false) => room / 16,
            // Input that is read before the job is known must leave room for the job.
            None => room / 2,
        })
    }

    /// A lease on `bytes`, if all that is held then stays within `limit(ledger, room)`.
    fn lease(&self, bytes: u64, limit: impl FnOnce(&Ledger, u64) -> u64) -> Option<Lease> {
        self.update(|ledger| {
            let room = self.shared.budget.saturating_sub(ledger.demand.smallest_budget());
            let fits = ledger.held.saturating_add(bytes) <= limit(ledger, room);
            ledger.held += if fits { bytes } else { 0 };
            fits
        })
        .then(|| Lease { store: self.clone(), bytes })
    }

    /// A lease on nothing, which only remembers its store.
    pub(crate) fn free_lease(&self) -> Lease {
        Lease { store: self.clone(), bytes: 0 }
    }

    /// The window, brought up to date with the thread pool.
    pub(crate) fn window(&self) -> Option<&Window> {
        self.update(|_| self.shared.window.as_ref())
    }

    /// How much of the mapped files can be resident.
    pub(crate) fn window_size(&self) -> u64 {
        self.size_for(&self.ledger())
    }

    fn size_for(&self, ledger: &Ledger) -> u64 {
        self.shared
            .budget
            .saturating_sub(ledger.demand.overhead() + ledger.held)
            .max(ledger.demand.least_window())
    }

    fn update<R>(&self, change: impl FnOnce(&mut Ledger) -> R) -> R {
        let mut ledger = self.ledger();
        let result = change(&mut ledger);
        if let Some(window) = &self.shared.window {
            window.resize(self.size_for(&ledger));
        }
        result
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.shared.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn too_small(&self, smallest: u64) -> Error {
        Error::BudgetTooSmall {
            budget: Bytes(self.shared.budget),
            smallest: Bytes(smallest),
            threads: rayon::current_num_threads(),
        }
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::new()
    }
}

/// A share of a store's budget, returned on drop.
#[derive(Debug)]
pub struct Lease {
    pub(crate) store: Store,
    bytes: u64,
}

impl Lease {
    /// Returns all but `bytes`.
    pub(crate) fn shrink(&mut self, bytes: u64) {
        let returned = self.bytes.saturating_sub(bytes);
        self.bytes -= returned;
        if returned > 0 {
            self.store.update(|ledger| ledger.held -= returned);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink(0);
    }
}
