//! The `heatwalk` command: translates arguments, calls the library once, and presents the result.

mod arguments;
mod embed;
mod generate;
mod output;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    terminal::listen(arguments.verbose, arguments.quiet);
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("error: {error}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = |most: usize| {
        let threads = arguments.threads.map_or(cores.min(most), usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()
    };
    match &arguments.command {
        Command::Embed(embed) => {
            let store = embed.store()?;
            pool(store.most_threads())?.install(|| embed.run(&store, arguments.quiet))
        }
        Command::Generate(generate) => pool(cores)?.install(|| generate.run()),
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
