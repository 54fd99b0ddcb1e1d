//! [`PreImage`]: the options of a pre-image.

use crate::Error;
use crate::choices::invalid;

/// The map `Ψ` that is inverted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Map {
    /// The model's coordinates, at its time, with their Nyström extension.
    #[default]
    Diffusion,
    /// The principal components of the distinct training points: as many as the model has
    /// coordinates or, if fewer, as the points have dimensions.
    Pca,
}

/// How the objective is minimised. Neither gives anything worse than the best training point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Optimiser {
    /// Gauss–Newton steps from the best few training points. It needs no seed.
    #[default]
    Descent,
    /// Simulated annealing, as published. It takes about a hundred times as many steps.
    Annealing,
}

/// The options of a pre-image, `argminₓ ‖Ψ(x) − b‖ + γ·minⱼ‖x − xⱼ‖`.
#[derive(Clone, Copy, Debug, Default)]
pub struct PreImage {
    pub(super) gamma: Option<f64>,
    pub(super) map: Map,
    pub(super) optimiser: Optimiser,
    pub(super) seed: u64,
}

impl PreImage {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The price `γ` of a unit of distance from the training points, after any preprocessing.
    /// Raising it draws answers towards them, and above the slope of `Ψ` every answer is one. The
    /// default is a quarter of the median slope between neighbours.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma: Some(gamma), ..self }
    }

    /// The map to invert.
    pub fn map(self, map: Map) -> Self {
        Self { map, ..self }
    }

    /// The optimiser.
    pub fn optimiser(self, optimiser: Optimiser) -> Self {
        Self { optimiser, ..self }
    }

    /// The seed of the annealing.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Refuses options that no model could take.
    pub fn check(&self) -> Result<(), Error> {
        match self.gamma {
            Some(gamma) if !(0.0..=f64::MAX).contains(&gamma) => {
                Err(invalid("gamma", &gamma.to_string(), "a finite number from 0 up"))
            }
            _ => Ok(()),
        }
    }
}

impl Map {
    /// Every map.
    pub const ALL: [Self; 2] = [Self::Diffusion, Self::Pca];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Diffusion => "diffusion",
            Self::Pca => "pca",
        }
    }
}

impl Optimiser {
    /// Every optimiser.
    pub const ALL: [Self; 2] = [Self::Descent, Self::Annealing];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Descent => "descent",
            Self::Annealing => "annealing",
        }
    }
}
