//! The command line's grammar, shared by all commands.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Parser, Subcommand};

use crate::embed::Embed;
use crate::generate::Generate;

/// Diffusion maps for millions of points.
#[derive(Parser)]
#[command(name = "heatwalk", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Threads to use; the result is the same for any number [default: one a core, or as many as
    /// --memory has room for]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "General")]
    pub threads: Option<u16>,

    /// Log each stage and its time; twice, also the steps within stages
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "General")]
    pub verbose: u8,

    /// Print only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose", help_heading = "General")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compute the diffusion coordinates of a table of points
    Embed(Box<Embed>),
    /// Draw random points from a known shape
    Generate(Generate),
}

/// Parses the `name` of one of `all`.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(move |text| {
        all.iter().copied().find(|&choice| name(choice) == text).ok_or("unknown name")
    })
}
