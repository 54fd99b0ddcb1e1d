//! [`Progress`]: collects the library's stages on the working threads, for Python to show.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// The stages that are yet to be shown or still running, each with the fraction that is done.
#[derive(Default)]
pub struct Progress(Mutex<Vec<(String, f64)>>);

impl Progress {
    fn stages(&self) -> MutexGuard<'_, Vec<(String, f64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `show` for each stage that has ended since the last call, and for the current one.
    pub fn tell(&self, show: &Bound<'_, PyAny>) -> PyResult<()> {
        let news = {
            let mut stages = self.stages();
            let current = Vec::from_iter(stages.last().cloned());
            std::mem::replace(&mut *stages, current)
        };
        news.into_iter().try_for_each(|stage| show.call1(stage).map(drop))
    }
}

impl Subscriber for Progress {
    fn enabled(&self, what: &Metadata<'_>) -> bool {
        what.target() == heatwalk::PROGRESS || (what.is_span() && what.name() == "stage")
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut Fields(&mut self.stages()));
        Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut Fields(&mut self.stages()));
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// Notes the name of a new stage, or the fraction of the last.
struct Fields<'a>(&'a mut Vec<(String, f64)>);

impl Visit for Fields<'_> {
    fn record_str(&mut self, _: &Field, name: &str) {
        self.0.push((name.to_owned(), 0.0));
    }

    fn record_f64(&mut self, _: &Field, fraction: f64) {
        match self.0.last_mut() {
            Some(stage) => stage.1 = fraction,
            None => self.0.push(("rows".to_owned(), fraction)),
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}
