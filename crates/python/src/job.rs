//! [`Job`]: runs a call on a pool of its own, while the calling thread waits for it or a signal.
//!
//! The work owns all that it reads, so Ctrl-C returns at once and leaves it to stop at its next step.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heatwalk::{Interrupt, Store};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tracing::Dispatch;

use crate::failure::{Failure, InternalError, ResourceError};
use crate::progress::Progress;

const POLL: Duration = Duration::from_millis(50);
const MOST_IDLE: usize = 8;

/// Pools that are kept so that small calls start no threads. It is locked only by a thread that
/// holds the interpreter, and so never while another forks.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

struct Pool {
    threads: ThreadPool,
    interrupt: Interrupt,
    process: u32,
}

fn idle() -> MutexGuard<'static, Vec<Pool>> {
    let (mut idle, process) =
        (IDLE.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    // A forked child has none of its parent's threads, and must not wait for their locks.
    idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
    idle
}

impl Pool {
    fn new(count: usize, progress: Option<&Arc<Progress>>) -> PyResult<Self> {
        let (interrupt, listener) = (Interrupt::default(), progress.cloned().map(Dispatch::new));
        let spawn = |thread: rayon::ThreadBuilder| {
            let (interrupt, listener) = (interrupt.clone(), listener.clone());
            let run = move || {
                let _listening = listener.as_ref().map(tracing::dispatcher::set_default);
                interrupt.attach();
                thread.run();
            };
            std::thread::Builder::new().name("heatwalk".into()).spawn(run).map(drop)
        };
        let threads = ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build();
        let threads = threads.map_err(|cause| {
            ResourceError::new_err(format!("cannot start {count} threads: {cause}; lower n_jobs"))
        })?;
        Ok(Self { threads, interrupt, process: std::process::id() })
    }

    fn take_idle(count: usize) -> Option<Self> {
        let mut idle = idle();
        let at = idle.iter().rposition(|pool| pool.threads.current_num_threads() == count)?;
        Some(idle.remove(at))
    }

    fn keep(self) {
        let mut idle = idle();
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// How a call is run.
#[pyclass(frozen, module = "heatwalk._native")]
pub struct Job {
    /// Positive to be used as it is. Otherwise that many fewer than all cores.
    threads: isize,
    /// Called with a stage's name and the fraction of it that is done, and at the end with `None`.
    show: Option<Py<PyAny>>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(threads: isize, show: Option<Py<PyAny>>) -> Self {
        Self { threads, show }
    }
}

impl Job {
    /// A job on all cores that shows nothing.
    pub fn quiet(py: Python<'_>) -> PyResult<Bound<'_, Self>> {
        Bound::new(py, Self::new(0, None))
    }

    /// The result of `work`, which takes its arrays from `store`.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        store: Store,
        work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let (count, progress) = (self.count(&store), self.show.as_ref().map(|_| Arc::default()));
        let kept = progress.is_none().then(|| Pool::take_idle(count)).flatten();
        let pool = kept.map_or_else(|| Pool::new(count, progress.as_ref()), Ok)?;
        let (sender, mut receiver) = channel();
        store.claim_faults();
        pool.threads.spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&store)));
            _ = sender.send(result.unwrap_or_else(|panic| Err(bug(&*panic).into())));
        });

        let show = self.show.as_ref().zip(progress.as_deref());
        let result = loop {
            let waiting = &mut receiver;
            let received = py.detach(move || waiting.recv_timeout(POLL));
            let shown = show.map_or(Ok(()), |(show, progress)| progress.tell(show.bind(py)));
            match (shown.and_then(|()| py.check_signals()), received) {
                (Err(stop), _) => break Err(stop),
                (_, Ok(result)) => break Ok(result),
                (_, Err(RecvTimeoutError::Timeout)) => {}
                (_, Err(lost)) => break Err(bug(&lost.to_string())),
            }
        };
        match (&result, show) {
            (Err(_), _) => pool.interrupt.raise(),
            (_, None) => pool.keep(),
            _ => {}
        }
        show.map(|(show, _)| show.call1(py, (py.None(), 1.0))).transpose()?;
        Ok(result??)
    }

    fn count(&self, store: &Store) -> usize {
        if self.threads > 0 {
            return self.threads.unsigned_abs();
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        cores.saturating_add_signed(self.threads).clamp(1, store.most_threads())
    }
}

fn bug(panic: &(dyn Any + Send)) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    InternalError::new_err(format!("Heatwalk has a bug; please report this: {text}"))
}
