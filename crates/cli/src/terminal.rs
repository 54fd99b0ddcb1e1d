//! Standard error: messages, and the library's `tracing` spans as a log or as progress bars.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

/// Prints a line. A closed standard error is no reason to fail.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Shows the library's work: as a log if `verbose`, and otherwise as bars on a terminal.
pub fn listen(verbose: u8, quiet: bool) {
    let ours = |level| Targets::new().with_target("heatwalk", level);
    if verbose > 0 {
        let level = [Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbose.min(3)) - 1];
        let log = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_timer(uptime())
            .with_target(false);
        tracing_subscriber::registry()
            .with(log.with_span_events(FmtSpan::CLOSE))
            .with(ours(level))
            .init();
    } else if !quiet && io::stderr().is_terminal() {
        let filter = ours(Level::INFO).with_target(heatwalk::PROGRESS, Level::TRACE);
        tracing_subscriber::registry().with(Bars::default()).with(filter).init();
    }
}

/// One bar for the stage that is running.
#[derive(Default)]
struct Bars(Mutex<Option<ProgressBar>>);

const STEPS: u64 = 1000;

impl<S: Subscriber> Layer<S> for Bars {
    fn on_new_span(&self, span: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        let Ok(style) = ProgressStyle::with_template("{spinner} {msg:10} {bar:30} {elapsed}")
        else {
            return;
        };
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        span.record(&mut Fields(&bar));
        bar.enable_steady_tick(Duration::from_millis(100));
        if let Ok(mut current) = self.0.lock() {
            *current = Some(bar);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if let Ok(Some(bar)) = self.0.lock().as_deref() {
            event.record(&mut Fields(bar));
        }
    }

    fn on_close(&self, _: Id, _: Context<'_, S>) {
        if let Ok(Some(bar)) = self.0.lock().map(|mut current| current.take()) {
            bar.finish_and_clear();
        }
    }
}

/// Puts a stage's name, or the fraction of it that is done, on the bar.
struct Fields<'a>(&'a ProgressBar);

impl Visit for Fields<'_> {
    fn record_str(&mut self, _: &Field, name: &str) {
        self.0.set_message(name.to_owned());
    }

    fn record_f64(&mut self, _: &Field, fraction: f64) {
        self.0.set_position((fraction * STEPS as f64) as u64);
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}
