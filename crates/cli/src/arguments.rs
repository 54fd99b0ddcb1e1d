//! The command line's grammar, shared by all commands.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Parser, Subcommand};
use heatwalk::Bytes;

use crate::analyses::{Cluster, Coordinates, Order, Outliers, Walk};
use crate::bandwidth::Bandwidth;
use crate::distance::Distance;
use crate::embed::Embed;
use crate::generate::Generate;
use crate::info::Info;
use crate::plot::Plot;
use crate::points::{Denoise, Inverse, Smooth, Transform};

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

    /// Keep the whole process within this size, such as 8G, by spilling to disk
    /// [default: spill when the memory that is available runs out]
    #[arg(long, global = true, value_name = "SIZE", help_heading = "General")]
    pub memory: Option<Bytes>,

    /// Where to spill [default: the first of the temporary folder, /var/tmp and the home folder
    /// that is on disk]
    #[arg(long, global = true, value_name = "DIR", help_heading = "General")]
    pub scratch: Option<PathBuf>,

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
    /// Give new points their coordinates in a model
    Transform(Transform),
    /// Find the points that have given coordinates
    Inverse(Inverse),
    /// Draw points towards the data: transform, and then inverse
    Denoise(Denoise),
    /// Write a model's coordinates, at any time
    Coordinates(Coordinates),
    /// Compute diffusion distances
    Distance(Distance),
    /// Write where a random walk from one row ends
    Walk(Walk),
    /// Average values, one row for each of the model's, over random walks
    Smooth(Smooth),
    /// Give each row a cluster
    Cluster(Cluster),
    /// Give each row a pseudotime from 0 to 1
    Order(Order),
    /// Give each row a score that is high for outliers
    Outliers(Outliers),
    /// Survey the fixed kernel's bandwidths, and recommend one
    Bandwidth(Bandwidth),
    /// Describe a model
    Info(Info),
    /// Draw a model's coordinates
    Plot(Plot),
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
