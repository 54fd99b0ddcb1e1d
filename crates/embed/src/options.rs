//! [`DiffusionMap`]: the options of a fit, and their check.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::choices::{EPSILON, invalid};
use crate::prepare::Recipe;
use crate::spacing::default_neighbors;
use crate::{Disconnected, Epsilon, Error, Metric, Precomputed, Solver, Time};

/// What a model remembers of the options and the columns that it was fitted with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The density normalisation.
    pub alpha: f64,
    /// The fixed kernel's cutoff.
    pub cutoff: f64,
    /// What the input was, if not points.
    pub precomputed: Option<Precomputed>,
    /// How rows became points.
    pub recipe: Recipe,
    /// The names of the input's columns.
    pub column_names: Option<Vec<String>>,
}

/// The options of a diffusion map. The defaults suit most data.
#[derive(Clone, Debug)]
pub struct DiffusionMap {
    pub(crate) components: Option<usize>,
    pub(crate) epsilon: Option<Epsilon>,
    pub(crate) cutoff: f64,
    pub(crate) neighbors: Option<usize>,
    pub(crate) alpha: f64,
    pub(crate) time: Time,
    pub(crate) disconnected: Disconnected,
    pub(crate) solver: Solver,
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: usize,
    pub(crate) seed: u64,
    pub(crate) checkpoint: Option<PathBuf>,
    pub(crate) recipe: Recipe,
    pub(crate) precomputed: Option<Precomputed>,
    pub(crate) exact_neighbors: bool,
    pub(crate) sample: Option<usize>,
}

impl Default for DiffusionMap {
    fn default() -> Self {
        Self {
            components: None,
            epsilon: None,
            cutoff: 1e-4,
            neighbors: None,
            alpha: 1.0,
            time: Time::Steps(1.0),
            disconnected: Disconnected::Join,
            solver: Solver::Auto,
            tolerance: 1e-4,
            max_iterations: 1000,
            seed: 0,
            checkpoint: None,
            recipe: Recipe::default(),
            precomputed: None,
            exact_neighbors: false,
            sample: None,
        }
    }
}

impl DiffusionMap {
    /// The default options: 10 coordinates from the local kernel, with `α = 1` and `t = 1`.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of coordinates. The default is 10, or all that a tiny input has.
    pub fn components(self, components: usize) -> Self {
        Self { components: Some(components), ..self }
    }

    /// Uses the fixed kernel `exp(−r²/ε)` in place of the local one. Raising `ε` smooths over
    /// more noise and detail, and costs more entries.
    pub fn epsilon(self, epsilon: impl Into<Epsilon>) -> Self {
        Self { epsilon: Some(epsilon.into()), ..self }
    }

    /// The weight below which the fixed kernel drops an entry: 1e-4 by default, 0 to keep all.
    /// Raising it saves time and memory, and departs further from the Gaussian.
    pub fn cutoff(self, cutoff: f64) -> Self {
        Self { cutoff, ..self }
    }

    /// The neighbours `m` of the local kernel. Raising it smooths over more noise and detail.
    /// The default is `max(15, ⌈log₂n⌉ + 3)`, but at most `max(5, ⌊n/5⌋)`.
    pub fn neighbors(self, neighbors: usize) -> Self {
        Self { neighbors: Some(neighbors), ..self }
    }

    /// The density normalisation `α`, 1 by default. Raising it from 0 to 1 removes the effect of
    /// the sampling density. Only under the fixed kernel do 0, ½ and 1 give the graph Laplacian,
    /// the Fokker–Planck operator and the Laplace–Beltrami operator.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// The diffusion time, 1 by default. Raising it shrinks the later coordinates.
    pub fn time(self, time: impl Into<Time>) -> Self {
        Self { time: time.into(), ..self }
    }

    /// What to do when the graph falls apart.
    pub fn disconnected(self, disconnected: Disconnected) -> Self {
        Self { disconnected, ..self }
    }

    /// The eigensolver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Each residual will be at most `max(tolerance·(1 − λ), 1e-13)`; 1e-4 by default. Raising it
    /// saves iterations, and mixes eigenvectors whose eigenvalues are close.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The iterations after which the solver gives up with an error; 1000 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Seeds all that is random, from the sample to the solver's starting vectors; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps the kernel and the solver's progress in `folder`, and uses what is there of the same
    /// data and options. A fit that was killed then resumes, and one with other components, `α`
    /// or weights reuses the kernel. The result is the same to the bit.
    pub fn checkpoint(self, folder: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(folder.into()), ..self }
    }

    /// How rows are compared. Cosine and correlation use the distance between unit vectors,
    /// `r² = 2(1 − cos)`.
    pub fn metric(self, metric: Metric) -> Self {
        Self { recipe: Recipe { metric, ..self.recipe }, ..self }
    }

    /// Whether each column is first brought to mean 0 and variance 1.
    pub fn standardize(self, standardize: bool) -> Self {
        Self { recipe: Recipe { standardize, ..self.recipe }, ..self }
    }

    /// Projects the rows on this many principal axes first. Sparse input stays sparse for it.
    /// Raising it keeps more detail and more noise, and slows the search.
    pub fn pca(self, components: usize) -> Self {
        Self { recipe: Recipe { pca: Some(components), ..self.recipe }, ..self }
    }

    /// Says that a `column` is an angle with this `period`. Call it once for each such column.
    pub fn periodic(mut self, column: usize, period: f64) -> Self {
        self.recipe.periodic.push((column, period));
        self
    }

    /// Takes the input as a square matrix of affinities or distances.
    pub fn precomputed(self, kind: Precomputed) -> Self {
        Self { precomputed: Some(kind), ..self }
    }

    /// Whether to find every neighbour even where that is slow. Otherwise a search in many
    /// dimensions may miss up to 3% of them, and [`Report::recall`](crate::Report::recall) says so.
    pub fn exact_neighbors(self, exact_neighbors: bool) -> Self {
        Self { exact_neighbors, ..self }
    }

    /// Solves for this many rows, drawn at random, and places the rest by extension.
    pub fn sample(self, rows: usize) -> Self {
        Self { sample: Some(rows), ..self }
    }

    pub(crate) fn settings(&self, column_names: Option<Vec<String>>) -> Settings {
        let Self { alpha, cutoff, precomputed, .. } = *self;
        Settings { alpha, cutoff, precomputed, recipe: self.recipe.clone(), column_names }
    }

    /// The number of coordinates for `distinct` points, cut down to what they have.
    pub fn n_components(&self, distinct: usize) -> usize {
        self.components.unwrap_or(10).min(distinct.saturating_sub(1))
    }

    /// The number of coordinates for `distinct` points, unless too many were asked for.
    pub(crate) fn columns(&self, distinct: usize) -> Result<usize, Error> {
        match self.components {
            _ if distinct < 2 => Err(Error::TooFewWeighted),
            Some(wanted) if wanted >= distinct => {
                Err(Error::TooManyComponents { wanted, distinct })
            }
            _ => Ok(self.n_components(distinct)),
        }
    }

    /// The local kernel's `m` for `distinct` points.
    pub(crate) fn neighbor_count(&self, distinct: usize) -> Result<usize, Error> {
        match self.neighbors.unwrap_or(default_neighbors(distinct)) {
            wanted if wanted >= distinct => Err(Error::TooManyNeighbors { wanted, distinct }),
            m => Ok(m),
        }
    }

    /// Finds the faults that need no data to see. Fitting does this first.
    pub fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, name, value: f64, expected| {
            holds.then_some(()).ok_or_else(|| invalid(name, &value.to_string(), expected))
        };
        let counts = [
            ("components", self.components),
            ("neighbors", self.neighbors),
            ("max-iterations", Some(self.max_iterations)),
        ];
        for (name, count) in counts {
            require(count != Some(0), name, 0.0, "at least 1")?;
        }
        if let Some(Epsilon::Value(epsilon)) = self.epsilon {
            require(epsilon > 0.0 && epsilon.is_finite(), "epsilon", epsilon, EPSILON)?;
        }
        self.time.check()?;
        require(
            self.sample.is_none_or(|rows| rows > 1),
            "sample",
            self.sample.unwrap_or(0) as f64,
            "at least 2",
        )?;
        require(
            (0.0..1.0).contains(&self.cutoff),
            "cutoff",
            self.cutoff,
            "at least 0 and under 1",
        )?;
        require((0.0..=2.0).contains(&self.alpha), "alpha", self.alpha, "from 0 to 2")?;
        require(
            (0.0..=0.1).contains(&self.tolerance),
            "tolerance",
            self.tolerance,
            "from 0 to 0.1",
        )?;
        if self.epsilon.is_some() && self.neighbors.is_some() {
            return Err(Error::TwoKernels);
        }
        self.recipe.check_alone()?;
        let has_kernel = self.epsilon.is_some() || self.neighbors.is_some();
        match self.precomputed {
            Some(_) if self.recipe != Recipe::default() => {
                Err(Error::NeedsPoints { what: "metric, standardize, pca and periodic" })
            }
            Some(Precomputed::Affinity) if has_kernel => Err(Error::AffinityKernel),
            _ => Ok(self.solver.check()?),
        }
    }
}
