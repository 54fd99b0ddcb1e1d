//! `heatwalk generate`: random points on a known shape, streamed to a file.

use clap::Args;
use heatwalk::{Rows, Shape};

use crate::arguments::one_of;
use crate::output::{TableOptions, Written, numbered};

#[derive(Args)]
pub struct Generate {
    /// The shape; tree has 50 dimensions and the others 3
    #[arg(value_parser = one_of(&Shape::ALL, Shape::name))]
    shape: Shape,

    /// The number of points
    #[arg(short, value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,

    #[command(flatten)]
    output: TableOptions,

    /// The same seed gives the same points
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Generate {
    pub fn run(&self) -> anyhow::Result<()> {
        let output = self.output.create(&[], None)?;
        let points = self.shape.sample(self.n as usize, self.seed);
        output.finish(&Written::of(&points, numbered("x", points.shape().1)))
    }
}
