//! `heatwalk plot`: a picture of a saved model.

use std::path::PathBuf;

use clap::Args;
use heatwalk::{Labels, Model, Time};
use heatwalk_plot::Figure;

use crate::picture::{Look, Picture};
use crate::{Context, Usage};

#[derive(Args)]
pub struct Plot {
    /// A model from `embed --model`
    model: PathBuf,

    /// The picture
    #[arg(short, long, value_name = "FILE.png|svg")]
    output: PathBuf,

    /// The diffusion time [default: that of the fit]
    #[arg(long, value_name = "T|multiscale")]
    time: Option<Time>,

    #[command(flatten)]
    look: Look,
}

impl Plot {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let inputs: Vec<_> = [&*self.model].into_iter().chain(self.look.file()).collect();
        let picture = Picture::create(&self.output, &inputs)?;
        let model = Model::load_in(&context.store, &self.model)?;
        Figure::check_axes(&self.look.axes, model.gaps().len()).map_err(Usage::new)?;
        let find = |name: &String| -> anyhow::Result<_> {
            let all = model.row_labels()?;
            let names: Vec<_> = all.iter().map(Labels::name).collect();
            let unknown = || {
                Usage(format!(
                    "--color {name:?} is neither a file nor one of the model's labels, {names:?}"
                ))
            };
            Ok(all.iter().find(|labels| labels.name() == name).ok_or_else(unknown)?)
        };
        let column = self.look.column().map(find).transpose()?;
        let file = self.look.read(context, model.report().n_points, model.row_labels()?)?;
        let coordinates = model.coordinates_at(self.time.unwrap_or(model.time()))?;
        Ok(self
            .look
            .draw((&model, &coordinates), (column, file.as_ref()), &self.model, &picture)?
            .commit()?)
    }
}
