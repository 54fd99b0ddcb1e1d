//! `heatwalk embed`: a file of points to a file of coordinates, and to a model.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use heatwalk::{DiffusionMap, Rows, Stages};
use heatwalk_formats::{Destination, ReadOptions, Staged, Table};
use heatwalk_plot::Figure;

use crate::aligned::Aligned;
use crate::fit_options::FitOptions;
use crate::input::{Comparison, Selection};
use crate::output::{TableOptions, Written, all_distinct, print};
use crate::picture::{Look, Picture};
use crate::terminal::say;
use crate::{Context, Usage, summary};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Embed {
    /// The points, one a row: .npy, .npz, .csv and other text (also gzipped, or - for standard
    /// input), .parquet, .mtx or .h5ad
    input: PathBuf,

    #[command(flatten)]
    output: TableOptions,

    /// Also save the model, which the other commands take
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,

    /// Also write the eigenvalues, residuals, timings and treated rows as JSON
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,

    /// Also draw the first coordinates and the spectrum
    #[arg(long, value_name = "FILE.png|svg")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    comparison: Comparison,

    #[command(flatten)]
    fit: FitOptions,

    /// One weight a row; rows of weight 0 are placed by extension
    #[arg(long, value_name = "FILE", help_heading = "Kernel")]
    weights: Option<PathBuf>,

    /// Only print the expected entries, memory, disk and solver
    #[arg(long, help_heading = "Large jobs")]
    dry_run: bool,

    #[command(flatten)]
    look: Look,
}

impl Embed {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (store, options) = (&context.store, self.comparison.apply(self.fit.options()));
        options.check().map_err(Usage::new)?;
        let inputs = [Some(&*self.input), self.weights.as_deref(), self.look.file()];
        let inputs: Vec<&Path> = inputs.into_iter().flatten().collect();
        let output = self.output.create(&inputs, Some(&self.input))?;
        let plot = self.plot.as_deref().map(|path| Picture::create(path, &inputs)).transpose()?;
        let create = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Destination::create(path, &inputs)).transpose()
        };
        let (model_file, report_file) = (create(&self.model)?, create(&self.report)?);
        all_distinct(&[
            ("--output", output.file.as_ref()),
            ("--model", model_file.as_ref()),
            ("--plot", plot.as_ref().map(|plot| &plot.file)),
            ("--report", report_file.as_ref()),
        ])?;
        if self.fit.has_idle_alpha() {
            say(
                "warning: --alpha has its limiting meaning (0 graph Laplacian, 0.5 Fokker–Planck, 1 Laplace–Beltrami) only with --epsilon",
            );
        }

        let mut stages = Stages::default();
        let (table, weights) = stages.time("read", || self.read(context))?;
        let (options, n) = (self.comparison.apply_periodic(options, &table)?, table.shape().0);
        Figure::check_axes(&self.look.axes, options.n_components(n)).map_err(Usage::new)?;
        let colours = self.look.read(context, n, table.labels())?;
        if self.dry_run {
            return dry_run(context, &options, &table);
        }
        let model = options.fit_rows(
            store,
            &table,
            weights.as_ref().map(|weights| weights as &dyn Rows),
        )?;
        let mut report = model.report().clone();
        stages.0.append(&mut report.seconds.0);

        // Every output is complete before the first one appears.
        let mut staged: Vec<Staged> = Vec::new();
        {
            let coordinates = model.coordinates();
            let uns = &[("heatwalk_eigenvalues", &report.eigenvalues[..])];
            let written =
                Written { labels: table.labels(), uns, ..Written::coordinates(&coordinates) };
            staged.extend(stages.time("write", || output.write(&written))?);
            if let Some(plot) = plot {
                let colour = (table.kept().next(), colours.as_ref());
                staged.push(stages.time("plot", || {
                    self.look.draw((&model, &coordinates), colour, &self.input, &plot)
                })?);
            }
        }
        let mut lines = summary::table(&table, &report);
        lines.extend(summary::fit(&model));
        if let Some(file) = model_file {
            let model = model.with_row_labels(table.into_labels());
            staged.push(stages.time("save", || file.write(|out| model.write(out)))?);
        }
        report.seconds = stages;
        if let Some(file) = report_file {
            staged.push(file.write(|out| -> io::Result<()> {
                serde_json::to_writer_pretty(&mut *out, &report)?;
                writeln!(out)
            })?);
        }
        staged.into_iter().try_for_each(Staged::commit)?;

        lines.iter().chain(&summary::run(&report)).for_each(|line| context.tell(line));
        report.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
        Ok(())
    }

    /// The input and the weights.
    fn read(&self, context: &Context) -> anyhow::Result<(Table, Option<Aligned>)> {
        let (keep, graph) =
            (self.look.column().into_iter().cloned().collect(), self.fit.precomputed.is_some());
        let table = ReadOptions { keep, graph, ..self.selection.options() }
            .read(&self.input, &context.store)?;
        if !graph && table.note().is_some_and(|note| note.starts_with("obsp/")) {
            anyhow::bail!(Usage::new(
                "an obsp entry is a graph; say what it holds with --precomputed affinity or distance"
            ));
        }
        let read =
            |path| Aligned::read(path, ReadOptions::default(), table.labels(), &context.store);
        let weights = self.weights.as_deref().map(read).transpose()?;
        Ok((table, weights))
    }
}

fn dry_run(context: &Context, options: &DiffusionMap, table: &Table) -> anyhow::Result<()> {
    let estimate = options.estimate(&context.store, table)?;
    if estimate.memory < estimate.smallest_budget {
        say("warning: the memory is less than the smallest budget, so this job would be refused");
    }
    print(&summary::estimate(table, &estimate, &context.store).join("\n"))
}
