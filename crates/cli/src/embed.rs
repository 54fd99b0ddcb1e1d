//! `heatwalk embed`: a file of points to a file of coordinates.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use heatwalk::{Bytes, DiffusionMap, Disconnected, Epsilon, Rows, Solver, Stages, Store, Time};
use heatwalk_formats::{Destination, Staged};
use heatwalk_plot::{Figure, ImageFormat};

use crate::arguments::one_of;
use crate::output::{TableOptions, all_distinct, numbered};
use crate::terminal::say;
use crate::{Usage, summary};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Embed {
    /// The points, one a row: .npy, or delimited text such as .csv
    input: PathBuf,

    #[command(flatten)]
    output: TableOptions,

    /// Also write the eigenvalues, residuals, timings and treated rows as JSON
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,

    /// Also draw the first coordinates and the spectrum
    #[arg(long, value_name = "FILE.png|svg")]
    plot: Option<PathBuf>,

    /// The number of coordinates [default: 10, or all that a tiny input has]
    #[arg(short = 'k', long, value_name = "K")]
    components: Option<usize>,

    /// Weigh coordinates by λ^T, or by λ/(1−λ) if multiscale [default: 1]
    #[arg(long, value_name = "T|multiscale")]
    time: Option<Time>,

    /// Use the fixed kernel exp(−r²/E), the only one for which --alpha has its limiting meaning
    /// [default: the local kernel, whose width follows the spacing of the points]
    #[arg(long, value_name = "E|auto", help_heading = "Kernel")]
    epsilon: Option<Epsilon>,

    /// Drop the fixed kernel's weights below this; 0 keeps all [default: 1e-4]
    #[arg(long, requires = "epsilon", help_heading = "Kernel")]
    cutoff: Option<f64>,

    /// The local kernel's neighbours [default: 15, more above 4,096 points, fewer below 75]
    #[arg(long, value_name = "M", help_heading = "Kernel")]
    neighbors: Option<usize>,

    /// Density normalisation. With --epsilon, 0 gives the graph Laplacian, 0.5 Fokker–Planck and
    /// 1 Laplace–Beltrami [default: 1]
    #[arg(long, help_heading = "Kernel")]
    alpha: Option<f64>,

    /// One weight a row; rows of weight 0 are placed by extension
    #[arg(long, value_name = "FILE", help_heading = "Kernel")]
    weights: Option<PathBuf>,

    /// Join small separate groups to the rest, keep the graph as it is, or refuse a split one
    /// [default: join]
    #[arg(long, value_parser = one_of(&Disconnected::ALL, Disconnected::name), help_heading = "Kernel")]
    disconnected: Option<Disconnected>,

    /// The eigensolver [default: auto]
    #[arg(long, value_parser = one_of(&Solver::ALL, Solver::name), help_heading = "Solver")]
    solver: Option<Solver>,

    /// The largest residual, relative to 1−λ [default: 1e-4]
    #[arg(long, help_heading = "Solver")]
    tolerance: Option<f64>,

    /// Give up after this many iterations [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Solver")]
    max_iterations: Option<usize>,

    /// Seeds the solver's starting vectors [default: 0]
    #[arg(long, help_heading = "Solver")]
    seed: Option<u64>,

    /// Keep the whole process within this size, such as 8G, by spilling to disk
    /// [default: spill when the memory that is available runs out]
    #[arg(long, value_name = "SIZE", help_heading = "Large jobs")]
    memory: Option<Bytes>,

    /// Where to spill [default: the first of the temporary folder, /var/tmp and the home folder
    /// that is on disk]
    #[arg(long, value_name = "DIR", help_heading = "Large jobs")]
    scratch: Option<PathBuf>,

    /// Keep the kernel and the solver's progress here, to resume a killed run or to reuse the
    /// kernel with other options
    #[arg(long, value_name = "DIR", help_heading = "Large jobs")]
    checkpoint: Option<PathBuf>,

    /// Only print the expected entries, memory, disk and solver
    #[arg(long, help_heading = "Large jobs")]
    dry_run: bool,
}

impl Embed {
    pub fn store(&self) -> anyhow::Result<Store> {
        Ok(Store::with_options(self.memory, self.scratch.as_deref())?)
    }

    pub fn run(&self, store: &Store, quiet: bool) -> anyhow::Result<()> {
        let options = self.options();
        options.check().map_err(Usage::new)?;
        let image_format =
            self.plot.as_deref().map(ImageFormat::of).transpose().map_err(Usage::new)?;
        let inputs: Vec<&Path> =
            [Some(&*self.input), self.weights.as_deref()].into_iter().flatten().collect();
        let output = self.output.create(&inputs)?;
        let create = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Destination::create(path, &inputs)).transpose()
        };
        let (plot, report_file) = (create(&self.plot)?, create(&self.report)?);
        all_distinct(&[
            ("--output", output.file.as_ref()),
            ("--plot", plot.as_ref()),
            ("--report", report_file.as_ref()),
        ])?;
        if self.alpha.is_some() && self.epsilon.is_none() {
            say(
                "warning: --alpha has its limiting meaning (0 graph Laplacian, 0.5 Fokker–Planck, 1 Laplace–Beltrami) only with --epsilon",
            );
        }

        let mut stages = Stages::default();
        let read = |path: &Path| heatwalk_formats::read(path, store);
        let (table, weights) = stages
            .time("read", || (read(&self.input), self.weights.as_deref().map(read).transpose()));
        let (table, weights) = (table?, weights?);
        if self.dry_run {
            let estimate = options.estimate(store, &table)?;
            if estimate.memory < estimate.smallest_budget {
                say(
                    "warning: the memory is less than the smallest budget, so this job would be refused",
                );
            }
            let lines = summary::estimate(&table, &estimate, store);
            return Ok(writeln!(io::stdout(), "{}", lines.join("\n"))?);
        }
        let model = options.fit_rows(
            store,
            &table,
            weights.as_ref().map(|weights| weights as &dyn Rows),
        )?;
        let mut report = model.report().clone();
        stages.0.append(&mut report.seconds.0);

        // Every output is complete before the first one appears.
        let coordinates = model.coordinates();
        let names = numbered("dc", report.gaps.len());
        let mut staged: Vec<Staged> = Vec::new();
        staged.extend(stages.time("write", || output.write(&coordinates, &names, table.labels()))?);
        if let Some((plot, format)) = plot.zip(image_format) {
            let title = self.input.file_name().unwrap_or_default().to_string_lossy();
            let figure = Figure {
                title: &title,
                coordinates: &coordinates,
                axes: &[],
                colour: None,
                eigenvalues: &report.eigenvalues,
                gaps: &report.gaps,
            };
            let image = stages.time("plot", || figure.render(format))?;
            staged.push(plot.write(|out| out.write_all(&image))?);
        }
        report.seconds = stages;
        if let Some(file) = report_file {
            staged.push(file.write(|out| -> io::Result<()> {
                serde_json::to_writer_pretty(&mut *out, &report)?;
                writeln!(out)
            })?);
        }
        staged.into_iter().try_for_each(Staged::commit)?;

        if !quiet {
            summary::lines(&table, &report).iter().for_each(|line| say(line));
        }
        report.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
        Ok(())
    }

    /// The library's defaults, with whatever was given in their place.
    fn options(&self) -> DiffusionMap {
        let mut options = DiffusionMap::new();
        macro_rules! pass_on {
            ($($name:ident),*) => {$(
                if let Some(value) = self.$name.clone() {
                    options = options.$name(value);
                }
            )*};
        }
        pass_on!(
            components,
            time,
            epsilon,
            cutoff,
            neighbors,
            alpha,
            disconnected,
            solver,
            tolerance,
            max_iterations,
            seed,
            checkpoint
        );
        options
    }
}
