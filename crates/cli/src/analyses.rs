//! The commands that need only a model, and write a table about its rows.

use std::path::{Path, PathBuf};

use clap::Args;
use heatwalk::{Labels, Lazy, Model, Time};

use crate::output::{TableOptions, TableOutput, Written, numbered};
use crate::terminal::say;
use crate::{Context, Usage};

#[derive(Args)]
pub struct Files {
    /// A model from `embed --model`
    model: PathBuf,

    #[command(flatten)]
    output: TableOptions,
}

impl Files {
    /// The output, checked against the model and any `other` input, and the model.
    pub fn open(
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
pub fn tell_rows_from_nodes(model: &Model) -> anyhow::Result<()> {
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
