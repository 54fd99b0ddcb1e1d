//! A hard bound on how much of the mapped files is resident, whatever the pattern of access.
//!
//! Linux counts every mapped page that a process has touched as resident, maps up to 2 MiB at a
//! touch, and has no limit that a process can set on itself. So mappings start out inaccessible.
//! A fault opens the chunk around it, and closes the oldest open ones until the window is kept.
//! Closing loses nothing: the pages stay in the system's cache, and from there go to the file.
//!
//! The system cannot read a closed chunk for us, so data is copied before it goes to `write`.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// The unit of opening and closing: one huge page.
pub(crate) const CHUNK: usize = 2 << 20;

/// An open chunk can split a mapping in three, and a process may have 65,530 mappings.
const MOST_OPEN: usize = 20_000;

/// Locked in the signal handler too. That is sound because faults are synchronous, and no code
/// that holds the lock touches a guarded page.
static WINDOWS: Mutex<Vec<State>> = Mutex::new(Vec::new());

/// The handler that ours last displaced, for the faults that are not ours. It is locked only
/// while [`WINDOWS`] is.
static PREVIOUS: Mutex<Option<libc::sigaction>> = Mutex::new(None);

thread_local! {
    /// The lock, while this thread forks. A child must not inherit it from a thread that it lacks.
    static FORKING: Cell<Option<MutexGuard<'static, Vec<State>>>> = const { Cell::new(None) };
}

struct State {
    id: usize,
    size: usize,
    /// Each mapping, and the access that its open chunks get.
    mappings: Vec<(Range<usize>, c_int)>,
    /// Oldest first. It never outgrows its capacity, so the handler never allocates.
    open: VecDeque<Range<usize>>,
    open_bytes: usize,
}

impl State {
    fn make_room(&mut self, bytes: usize) {
        while self.open_bytes + bytes > self.size || self.open.len() == MOST_OPEN {
            let Some(chunk) = self.open.pop_front() else { return };
            self.open_bytes -= chunk.len();
            // SAFETY: the chunk lies in a live mapping of a file, so its contents outlast its
            // pages, and the next access reopens it.
            unsafe {
                libc::mprotect(chunk.start as *mut c_void, chunk.len(), libc::PROT_NONE);
                libc::madvise(chunk.start as *mut c_void, chunk.len(), libc::MADV_DONTNEED);
            }
        }
    }

    /// Opens the chunk around `address`, if that is in one of these mappings.
    fn open(&mut self, address: usize) -> bool {
        let Some((mapping, access)) =
            self.mappings.iter().find(|m| m.0.contains(&address)).cloned()
        else {
            return false;
        };
        let start = address - (address - mapping.start) % CHUNK;
        let chunk = start..mapping.end.min(start + CHUNK);
        // Another thread may have listed it while this one waited for the lock.
        if !self.open.iter().rev().take(8).any(|open| *open == chunk) {
            self.make_room(chunk.len());
            self.open_bytes += chunk.len();
            self.open.push_back(chunk.clone());
        }
        // SAFETY: this restores the access that the live mapping was made with.
        unsafe { libc::mprotect(start as *mut c_void, chunk.len(), access) == 0 }
    }
}

fn windows() -> MutexGuard<'static, Vec<State>> {
    WINDOWS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn previous() -> MutexGuard<'static, Option<libc::sigaction>> {
    PREVIOUS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_state(id: usize, change: impl FnOnce(&mut State)) {
    windows().iter_mut().find(|state| state.id == id).map(change);
}

/// A set of mappings of which only so many bytes are resident.
#[derive(Debug)]
pub(crate) struct Window(usize);

impl Default for Window {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        static AT_FORK: Once = Once::new();
        extern "C" fn lock() {
            FORKING.set(Some(windows()));
        }
        extern "C" fn unlock() {
            FORKING.take();
        }
        AT_FORK.call_once(|| {
            // SAFETY: the hooks only take and release a lock, on the thread that forks.
            unsafe { libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock)) };
        });
        let (id, open) = (NEXT.fetch_add(1, Relaxed), VecDeque::with_capacity(MOST_OPEN));
        windows().push(State { id, size: 0, mappings: Vec::new(), open, open_bytes: 0 });
        Self(id)
    }
}

impl Window {
    pub fn resize(&self, size: u64) {
        with_state(self.0, |state| {
            state.size = usize::try_from(size).unwrap_or(usize::MAX);
            state.make_room(0);
        });
    }

    /// Makes ours the first handler of faults, if it is not yet or no longer.
    pub fn claim_faults(&self) {
        let _windows = windows();
        // SAFETY: all zeros is a valid `sigaction`, and `on_fault` has the form that `SA_SIGINFO`
        // needs.
        unsafe {
            let (mut action, mut displaced): (libc::sigaction, libc::sigaction) =
                std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &action, &mut displaced);
            if displaced.sa_sigaction != action.sa_sigaction {
                *previous() = Some(displaced);
            }
        }
    }

    /// Puts `pages` behind this window until the guard is dropped.
    ///
    /// # Safety
    /// `pages` is a whole, untouched mapping of a file, shared if `writable`, that outlives the guard.
    pub unsafe fn guard(&self, pages: &[u8], writable: bool) -> Guard {
        self.claim_faults();
        let mapping = pages.as_ptr() as usize..pages.as_ptr() as usize + pages.len();
        let access = libc::PROT_READ | if writable { libc::PROT_WRITE } else { 0 };
        with_state(self.0, |state| state.mappings.push((mapping.clone(), access)));
        // SAFETY: the handler now reopens any part of the mapping on access.
        unsafe { libc::mprotect(mapping.start as *mut c_void, mapping.len(), libc::PROT_NONE) };
        Guard { window: self.0, mapping }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        windows().retain(|state| state.id != self.0);
    }
}

/// Drop this just before its mapping, which it leaves inaccessible in parts.
pub(crate) struct Guard {
    window: usize,
    mapping: Range<usize>,
}

impl Drop for Guard {
    fn drop(&mut self) {
        with_state(self.window, |state| {
            state.mappings.retain(|mapping| mapping.0 != self.mapping);
            state.open.retain(|chunk| !self.mapping.contains(&chunk.start));
            state.open_bytes = state.open.iter().map(Range::len).sum();
        });
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let returns = |handler: &libc::sigaction| handler.sa_flags & libc::SA_SIGINFO != 0;
    // SAFETY: the system passes a valid `info`. `errno` is put back for the code that was
    // interrupted, and the earlier handler is called in the form that its flags declare.
    unsafe {
        let (is_fault, errno) = ((*info).si_code > 0, *libc::__errno_location());
        let mut windows = windows();
        let ours =
            is_fault && windows.iter_mut().any(|state| state.open((*info).si_addr() as usize));
        // A crash reporter gets one turn: it may pass the signal back to us.
        let next = (!ours).then(|| {
            let mut previous = previous();
            previous.take_if(|handler| !returns(handler)).or(*previous)
        });
        drop(windows);
        *libc::__errno_location() = errno;
        match next {
            None => {}
            Some(Some(next)) if returns(&next) => {
                let handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) =
                    std::mem::transmute(next.sa_sigaction);
                handler(signal, info, context);
            }
            // The signal comes again on return, and meets what was there before.
            Some(next) => {
                libc::sigaction(signal, &next.unwrap_or(std::mem::zeroed()), std::ptr::null_mut());
                if !is_fault {
                    libc::raise(signal);
                }
            }
        }
    }
}
