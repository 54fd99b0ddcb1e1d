//! `heatwalk distance`: diffusion distances between a model's rows.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{ArgGroup, Args};
use heatwalk::{Method, Query, Rows, Time};
use heatwalk_formats::ReadOptions;

use crate::Context;
use crate::analyses::{Files, tell_rows_from_nodes};
use crate::output::{Written, numbered};

/// A time, or none for `auto`.
#[derive(Clone, Copy)]
struct TimeOrAuto(Option<Time>);

impl FromStr for TimeOrAuto {
    type Err = heatwalk::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self((text != "auto").then(|| text.parse()).transpose()?))
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("query").required(true))]
pub struct Distance {
    #[command(flatten)]
    files: Files,

    /// Between the two row numbers on each line of this file
    #[arg(long, value_name = "FILE", group = "query")]
    pairs: Option<PathBuf>,

    /// From this row to every row
    #[arg(long, value_name = "ROW", group = "query")]
    from: Option<usize>,

    /// From each row to its K nearest: K columns of rows, and then K of distances
    #[arg(long, value_name = "K", group = "query")]
    nearest: Option<usize>,

    /// The diffusion time; auto is the first at which the model's coordinates are enough
    #[arg(long, value_name = "T|auto|multiscale", default_value = "auto")]
    time: TimeOrAuto,

    /// Use rows of the walk's matrix [default: before the automatic time]
    #[arg(long)]
    exact: bool,

    /// Use the model's coordinates, which give a lower bound [default: from the automatic time on]
    #[arg(long, conflicts_with = "exact")]
    truncated: bool,
}

impl Distance {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, self.pairs.as_deref())?;
        let read = |path| {
            ReadOptions { row_numbers: true, ..Default::default() }.read(path, &context.store)
        };
        let pairs = self.pairs.as_deref().map(read).transpose()?;
        let (query, labels) = match (&pairs, self.from, self.nearest.unwrap_or(0)) {
            (Some(pairs), ..) => (Query::Pairs(pairs), pairs.labels()),
            (_, Some(row), _) => (Query::From(row), model.row_labels()?),
            (.., count) => (Query::Nearest(count), model.row_labels()?),
        };
        let method =
            self.exact.then_some(Method::Exact).or(self.truncated.then_some(Method::Truncated));
        tell_rows_from_nodes(&model)?;
        let found = model.distances(query, self.time.0, method)?;
        match &found.neighbors {
            None => output.finish(&Written {
                labels,
                ..Written::of(&found.values, vec!["distance".to_owned()])
            })?,
            Some(neighbors) => {
                let integers = neighbors.shape().1;
                let names =
                    [numbered("neighbor", integers), numbered("distance", integers)].concat();
                output.finish(&Written {
                    labels,
                    integers,
                    ..Written::of(&Beside(neighbors, &found.values), names)
                })?;
            }
        }
        let method =
            if found.method == Method::Exact { "exact" } else { "truncated to the coordinates" };
        context.tell(&format!("time     {}, {method}", found.time));
        Ok(())
    }
}

/// Two tables of one shape, side by side.
struct Beside<'a>(&'a dyn Rows, &'a dyn Rows);

impl Rows for Beside<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.0.shape().0, 2 * self.0.shape().1)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        for (half, out) in (2 * first..).zip(out.chunks_exact_mut(self.0.shape().1)) {
            [self.0, self.1][half % 2].read(half / 2, out);
        }
    }
}
