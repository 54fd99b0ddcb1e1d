//! The `heatwalk` command: translates arguments, calls the library once, and presents the result.

mod aligned;
mod analyses;
mod arguments;
mod bandwidth;
mod distance;
mod embed;
mod fit_options;
mod generate;
mod info;
mod input;
mod output;
mod picture;
mod plot;
mod points;
mod summary;
mod terminal;

use std::ffi::OsString;
use std::panic;

use clap::Parser;
use heatwalk::Store;

use arguments::{Arguments, Command};

/// Runs a command line, whose first word is the program's name, and returns its exit status.
pub fn run(words: Vec<OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return 2 * u8::from(error.use_stderr());
        }
    };
    terminal::listen(arguments.verbose, arguments.quiet);
    // Some decoders panic on a damaged file, which the reader then reports as an error.
    panic::set_hook(Box::new(|panic| tracing::debug!("{panic}")));
    let result = panic::catch_unwind(|| dispatch(&arguments)).unwrap_or_else(|_| {
        anyhow::bail!(
            "Heatwalk met a fault of its own; run it with -vv, and report what that shows"
        )
    });
    match result {
        Ok(()) => 0,
        Err(error) => {
            terminal::say(&format!("error: {error}"));
            let is_usage =
                matches!(error.downcast_ref(), Some(heatwalk::Error::InvalidOption { .. }));
            if is_usage || error.is::<Usage>() { 2 } else { 1 }
        }
    }
}

fn dispatch(arguments: &Arguments) -> anyhow::Result<()> {
    let store = Store::with_options(arguments.memory, arguments.scratch.as_deref())?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = arguments.threads.map_or(cores.min(store.most_threads()), usize::from);
    let context = &Context { store, quiet: arguments.quiet };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.install(|| match &arguments.command {
        Command::Embed(command) => command.run(context),
        Command::Transform(command) => command.run(context),
        Command::Inverse(command) => command.run(context),
        Command::Denoise(command) => command.run(context),
        Command::Coordinates(command) => command.run(context),
        Command::Distance(command) => command.run(context),
        Command::Walk(command) => command.run(context),
        Command::Smooth(command) => command.run(context),
        Command::Cluster(command) => command.run(context),
        Command::Order(command) => command.run(context),
        Command::Outliers(command) => command.run(context),
        Command::Bandwidth(command) => command.run(context),
        Command::Info(command) => command.run(context),
        Command::Plot(command) => command.run(context),
        Command::Generate(command) => command.run(),
    })
}

/// What every command works with.
struct Context {
    store: Store,
    quiet: bool,
}

impl Context {
    /// Prints a line of the summary.
    fn tell(&self, line: &str) {
        if !self.quiet {
            terminal::say(line);
        }
    }
}

/// A fault in the command line itself.
#[derive(Debug)]
struct Usage(String);

impl Usage {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}
