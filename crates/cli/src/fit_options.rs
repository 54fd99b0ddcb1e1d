//! The options of a fit, as the command line spells them.

use std::path::PathBuf;

use clap::Args;
use heatwalk::{DiffusionMap, Disconnected, Epsilon, Precomputed, Solver, Time};

use crate::arguments::one_of;

#[derive(Args)]
pub struct FitOptions {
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

    /// The input is a square matrix or an edge list, of affinities or of distances
    #[arg(long, value_parser = one_of(&Precomputed::ALL, Precomputed::name), help_heading = "Kernel")]
    pub precomputed: Option<Precomputed>,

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

    /// Seeds the sample, the search and the solver [default: 0]
    #[arg(long, help_heading = "Solver")]
    seed: Option<u64>,

    /// Solve for this many rows, drawn at random, and place the rest by extension
    #[arg(long, value_name = "N", help_heading = "Large jobs")]
    sample: Option<usize>,

    /// Keep the kernel and the solver's progress here, to resume a killed run or to reuse the
    /// kernel with other options
    #[arg(long, value_name = "DIR", help_heading = "Large jobs")]
    checkpoint: Option<PathBuf>,
}

impl FitOptions {
    /// Whether `--alpha` was given for a kernel under which it has no limiting meaning.
    pub fn has_idle_alpha(&self) -> bool {
        self.alpha.is_some()
            && self.epsilon.is_none()
            && self.precomputed != Some(Precomputed::Affinity)
    }

    /// The library's defaults, with whatever was given in their place.
    pub fn options(&self) -> DiffusionMap {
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
            precomputed,
            sample,
            checkpoint
        );
        options
    }
}
