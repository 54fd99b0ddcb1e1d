//! `heatwalk bandwidth`: a table and a picture of the fixed kernel over `ε`.

use std::path::PathBuf;

use clap::Args;
use heatwalk::DiffusionMap;
use heatwalk::ndarray::Array2;
use heatwalk_formats::Staged;

use crate::input::{Comparison, Selection};
use crate::output::{TableOptions, Written, all_distinct};
use crate::picture::{Picture, title};
use crate::{Context, Usage};

#[derive(Args)]
pub struct Bandwidth {
    /// The points, one a row
    input: PathBuf,

    #[command(flatten)]
    output: TableOptions,

    /// Also draw the table
    #[arg(long, value_name = "FILE.png|svg")]
    plot: Option<PathBuf>,

    /// The weight down to which points count as neighbours [default: 1e-4]
    #[arg(long)]
    cutoff: Option<f64>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    comparison: Comparison,
}

impl Bandwidth {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let options = self
            .cutoff
            .into_iter()
            .fold(self.comparison.apply(DiffusionMap::new()), DiffusionMap::cutoff);
        options.check().map_err(Usage::new)?;
        let output = self.output.create(&[&self.input], None)?;
        let plot =
            self.plot.as_deref().map(|path| Picture::create(path, &[&self.input])).transpose()?;
        all_distinct(&[
            ("--output", output.file.as_ref()),
            ("--plot", plot.as_ref().map(|plot| &plot.file)),
        ])?;
        let table = self.selection.read(&self.input, &context.store)?;
        let survey =
            self.comparison.apply_periodic(options, &table)?.bandwidths(&context.store, &table)?;

        let dimensions = survey.dimensions();
        let components: Vec<_> = survey.components.iter().map(|&count| count as f64).collect();
        let columns = [
            &survey.epsilons,
            &survey.kernel_sums,
            &survey.slopes,
            &dimensions,
            &survey.neighbors,
            &components,
        ];
        let rows = Array2::from_shape_fn((components.len(), columns.len()), |(i, j)| columns[j][i]);
        let names = ["epsilon", "kernel_sum", "slope", "dimension", "neighbors", "components"];
        let mut staged = Vec::from_iter(
            output.write(&Written::of(&rows.view(), names.map(String::from).into()))?,
        );
        if let Some(plot) = plot {
            let figure = heatwalk_plot::Bandwidths {
                title: &title(&self.input),
                epsilons: &survey.epsilons,
                kernel_sums: &survey.kernel_sums,
                dimensions: &dimensions,
                neighbors: &survey.neighbors,
                components: &components,
                recommended: survey.recommended,
            };
            staged.push(plot.write(&figure.render(plot.format)?)?);
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        let dimension = dimensions.iter().copied().fold(0.0, f64::max);
        context.tell(&format!("dimension    about {dimension:.1}, where the slope is steepest"));
        context.tell(&match survey.recommended {
            Some(epsilon) => format!("recommended  --epsilon {epsilon:e}"),
            None => "recommended  the local kernel: the spacing is too uneven for one epsilon"
                .to_owned(),
        });
        Ok(())
    }
}
