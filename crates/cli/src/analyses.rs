//! The commands that need only a model, and write a table about its rows.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{ArgGroup, Args};
use heatwalk::{Labels, Lazy, Method, Model, Query, Rows, Time};
use heatwalk_formats::ReadOptions;

use crate::output::{TableOptions, TableOutput, Written, numbered};
use crate::terminal::say;
use crate::{Context, Usage};

#[derive(Args)]
struct Files {
    /// A model from `embed --model`
    model: PathBuf,

    #[command(flatten)]
    output: TableOptions,
}

impl Files {
    fn open(
        &self,
        context: &Context,
        other: Option<&Path>,
    ) -> anyhow::Result<(TableOutput, Model)> {
        let inputs: Vec<_> = [&*self.model].into_iter().chain(other).collect();
        Ok((self.output.create(&inputs, None)?, Model::load_in(&context.store, &self.model)?))
    }
}

/// One column of `values` about the rows of `model`.
fn column<'a>(model: &'a Model, name: &str, values: &'a Lazy) -> anyhow::Result<Written<'a>> {
    Ok(Written { labels: model.row_labels()?, ..Written::of(values, vec![name.to_owned()]) })
}

/// Warns if the model's nodes have numbers of their own, which could be mistaken for rows.
fn tell_rows_from_nodes(model: &Model) -> anyhow::Result<()> {
    let nodes = model.row_labels()?.iter().find(|labels| labels.name() == "node");
    let differs = |nodes: &Labels| {
        (0..nodes.n_rows()).find(|&row| nodes.get(row).parse().is_ok_and(|name: usize| name != row))
    };
    if let Some((nodes, row)) = nodes.zip(nodes.and_then(differs)) {
        say(&format!(
            "warning: rows are counted from 0 in the order of the output, and are not the nodes' names: row {row} is node {}",
            nodes.get(row)
        ));
    }
    Ok(())
}

/// The steps of a walk: those `given`, or the time of the fit.
pub fn steps(given: Option<f64>, model: &Model) -> Result<f64, Usage> {
    match (given, model.time()) {
        (Some(steps), _) | (None, Time::Steps(steps)) => Ok(steps),
        (None, Time::Multiscale) => {
            Err(Usage::new("the model is multiscale, so give --time a number of steps"))
        }
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Coordinates {
    #[command(flatten)]
    files: Files,

    /// The diffusion time [default: that of the fit]
    #[arg(long, value_name = "T|multiscale")]
    time: Option<Time>,

    /// Give only the first N coordinates that are not functions of earlier ones
    #[arg(long, value_name = "N")]
    independent: Option<usize>,
}

impl Coordinates {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, None)?;
        let time = self.time.unwrap_or(model.time());
        let (rows, names) = match self.independent {
            None => (model.coordinates_at(time)?, numbered("dc", model.gaps().len())),
            Some(count) => {
                let columns = model.independent(count)?;
                let names: Vec<_> =
                    columns.iter().map(|column| format!("dc{}", column + 1)).collect();
                context.tell(&format!("kept     {}", names.join(", ")));
                (model.columns_at(&columns, time)?, names)
            }
        };
        output.finish(&Written { labels: model.row_labels()?, ..Written::of(&rows, names) })
    }
}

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

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Walk {
    #[command(flatten)]
    files: Files,

    /// The row that the walk starts at
    #[arg(long, value_name = "ROW")]
    from: usize,

    /// Its steps [default: the time of the fit]
    #[arg(long, value_name = "T|inf")]
    time: Option<f64>,
}

impl Walk {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, None)?;
        tell_rows_from_nodes(&model)?;
        let chances = model.walk(self.from, steps(self.time, &model)?)?;
        output.finish(&column(&model, "probability", &chances)?)
    }
}

#[derive(Args)]
pub struct Cluster {
    #[command(flatten)]
    files: Files,

    /// The number of clusters [default: from the eigengap]
    #[arg(long, value_name = "C")]
    clusters: Option<usize>,

    /// Seeds k-means
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Cluster {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, None)?;
        let found = model.cluster(self.clusters, self.seed)?;
        output.finish(&Written { integers: 1, ..column(&model, "cluster", &found.labels)? })?;
        context.tell(&format!("clusters {}", found.count));
        Ok(())
    }
}

#[derive(Args)]
pub struct Order {
    #[command(flatten)]
    files: Files,

    /// The row at time 0 [default: an end of the data]
    #[arg(long, value_name = "ROW")]
    root: Option<usize>,
}

impl Order {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, None)?;
        tell_rows_from_nodes(&model)?;
        let found = model.order(self.root)?;
        output.finish(&column(&model, "pseudotime", &found.pseudotime)?)?;
        context.tell(&format!("root     row {}", found.root));
        Ok(())
    }
}

#[derive(Args)]
pub struct Outliers {
    #[command(flatten)]
    files: Files,
}

impl Outliers {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model) = self.files.open(context, None)?;
        output.finish(&column(&model, "score", &model.outliers()?)?)
    }
}
