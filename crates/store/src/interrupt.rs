//! [`Interrupt`]: stopping a job from outside.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;

thread_local!(static ATTACHED: OnceCell<Interrupt> = const { OnceCell::new() });

/// Makes the work on some threads fail at its next step. Attach it to each thread of a pool.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes the current thread heed this interrupt from now on, unless it heeds another.
    pub fn attach(&self) {
        ATTACHED.with(|attached| _ = attached.set(self.clone()));
    }

    /// Asks the work to stop.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Fails if the current thread's interrupt was raised. Every new array does this.
    pub fn check() -> Result<(), Error> {
        let raised =
            ATTACHED.with(|attached| attached.get().is_some_and(|own| own.0.load(Relaxed)));
        if raised { Err(Error::Interrupted) } else { Ok(()) }
    }
}
