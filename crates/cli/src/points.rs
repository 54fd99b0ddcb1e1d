//! The commands that take a model and a table: `transform`, `inverse`, `denoise` and `smooth`.

use std::path::PathBuf;

use clap::Args;
use heatwalk::{Map, Model, Optimiser, Points, PreImage, Rows, Time};
use heatwalk_formats::Table;

use crate::Context;
use crate::aligned::Aligned;
use crate::arguments::one_of;
use crate::input::Selection;
use crate::output::{TableOptions, TableOutput, Written, numbered};
use crate::terminal::say;

#[derive(Args)]
struct Files {
    /// A model from `embed --model`
    model: PathBuf,

    /// A table, in any format that `embed` reads
    table: PathBuf,

    #[command(flatten)]
    output: TableOptions,

    #[command(flatten)]
    selection: Selection,
}

impl Files {
    fn open_model(&self, context: &Context) -> anyhow::Result<(TableOutput, Model)> {
        let output = self.output.create(&[&self.model, &self.table], Some(&self.table))?;
        Ok((output, Model::load_in(&context.store, &self.model)?))
    }

    fn open(&self, context: &Context) -> anyhow::Result<(TableOutput, Model, Table)> {
        let (output, model) = self.open_model(context)?;
        Ok((output, model, self.selection.read(&self.table, &context.store)?))
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Transform {
    #[command(flatten)]
    files: Files,

    /// The diffusion time [default: that of the fit]
    #[arg(long, value_name = "T|multiscale")]
    time: Option<Time>,
}

impl Transform {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (output, model, table) = self.files.open(context)?;
        let extended = model.transform_at(&table, self.time.unwrap_or(model.time()))?;
        let coordinates = extended.coordinates();
        output.finish(&Written { labels: table.labels(), ..Written::coordinates(&coordinates) })?;
        context.tell(&format!("placed   {} points", table.shape().0));
        extended.warning().iter().for_each(|warning| say(&format!("warning: {warning}")));
        Ok(())
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Inverse {
    #[command(flatten)]
    files: Files,

    /// The weight of the distance to the nearest training point; raising it keeps answers nearer
    /// to the data [default: set from the data's scale]
    #[arg(long, value_name = "G")]
    gamma: Option<f64>,

    /// The map to invert [default: diffusion]
    #[arg(long, value_parser = one_of(&Map::ALL, Map::name))]
    method: Option<Map>,

    /// How the objective is minimised [default: descent]
    #[arg(long, value_parser = one_of(&Optimiser::ALL, Optimiser::name))]
    optimiser: Option<Optimiser>,

    /// Seeds the annealing
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Inverse {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        self.run_with(context, |model, table, options| model.inverse(table, options))
    }

    fn run_with(
        &self,
        context: &Context,
        find: impl Fn(&Model, &Table, &PreImage) -> Result<Points, heatwalk::Error>,
    ) -> anyhow::Result<()> {
        let options =
            self.gamma.into_iter().fold(PreImage::default().seed(self.seed), PreImage::gamma);
        let options = self.method.into_iter().fold(options, PreImage::map);
        let options = self.optimiser.into_iter().fold(options, PreImage::optimiser);
        let (output, model, table) = self.files.open(context)?;
        let points = find(&model, &table, &options)?;
        let names = model
            .column_names()
            .map_or_else(|| numbered("x", model.report().n_features), <[_]>::to_vec);
        let rows = points.rows();
        output.finish(&Written {
            labels: table.labels(),
            key: "heatwalk_points",
            ..Written::of(&rows, names)
        })?;
        context.tell(&format!(
            "found    {} points, with gamma {:.3e}",
            table.shape().0,
            points.gamma()
        ));
        Ok(())
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Denoise {
    #[command(flatten)]
    inverse: Inverse,
}

impl Denoise {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        self.inverse.run_with(context, |model, table, options| model.denoise(table, options))
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Smooth {
    #[command(flatten)]
    files: Files,

    /// The steps of the walk that values are averaged over [default: the time of the fit]
    #[arg(long, value_name = "T|inf")]
    time: Option<f64>,
}

impl Smooth {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (Files { table: path, selection, .. }, (output, model)) =
            (&self.files, self.files.open_model(context)?);
        let values = Aligned::read(path, selection.options(), model.row_labels()?, &context.store)?;
        let is_in_order = values.is_in_order();
        anyhow::ensure!(
            is_in_order || !output.is_copy(),
            "{}: its rows are the model's in another order, so the result cannot go in a copy of it; choose another format",
            path.display()
        );
        let smoothed = model.smooth(&values, crate::analyses::steps(self.time, &model)?)?;
        let names = values
            .column_names()
            .map_or_else(|| numbered("value", values.shape().1), <[_]>::to_vec);
        let labels = if is_in_order && !values.table.labels().is_empty() {
            values.table.labels()
        } else {
            model.row_labels()?
        };
        output.finish(&Written {
            labels,
            key: "heatwalk_smoothed",
            ..Written::of(&smoothed, names)
        })
    }
}
