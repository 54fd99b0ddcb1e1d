//! The values that options take, and their names as text.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The bandwidth `ε` of the fixed kernel `exp(−r²/ε)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Epsilon {
    /// Chosen from the spacing of a sample of the points.
    Auto,
    /// In the data's units, squared.
    Value(f64),
}

/// How eigenvalues weigh the coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Time {
    /// `λᵗ`, for any `t ≥ 0`. A fractional `t` uses `|λ|`.
    Steps(f64),
    /// `λ/(1 − λ)`, the sum over all times.
    Multiscale,
}

/// What to do when the graph falls apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Disconnected {
    /// Place strays by extension, and tie each small island to its nearest outside point.
    #[default]
    Join,
    /// Solve the operator exactly as defined.
    Keep,
    /// Refuse a graph of several components.
    Error,
}

/// What a square matrix holds, when it is given in place of points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precomputed {
    /// The kernel itself, diagonal included. Zero means no link.
    Affinity,
    /// Distances, not squared. Infinity, or no entry in a sparse matrix, means no link.
    Distance,
}

pub(crate) const EPSILON: &str = "a positive number or auto";
const TIME: &str = "a number from 0 up or multiscale";

pub(crate) fn invalid(name: &'static str, value: &str, expected: &'static str) -> Error {
    Error::InvalidOption { name, value: value.to_owned(), expected }
}

impl From<f64> for Epsilon {
    fn from(value: f64) -> Self {
        Self::Value(value)
    }
}

impl From<f64> for Time {
    fn from(steps: f64) -> Self {
        Self::Steps(steps)
    }
}

impl FromStr for Epsilon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "auto" => Ok(Self::Auto),
            _ => text.parse().map(Self::Value).map_err(|_| invalid("epsilon", text, EPSILON)),
        }
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "multiscale" => Ok(Self::Multiscale),
            _ => text.parse().map(Self::Steps).map_err(|_| invalid("time", text, TIME)),
        }
    }
}

impl Disconnected {
    /// Every policy.
    pub const ALL: [Self; 3] = [Self::Join, Self::Keep, Self::Error];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Join => "join",
            Self::Keep => "keep",
            Self::Error => "error",
        }
    }
}

impl Precomputed {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::Affinity, Self::Distance];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Affinity => "affinity",
            Self::Distance => "distance",
        }
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Steps(steps) => steps.fmt(f),
            Self::Multiscale => f.write_str("multiscale"),
        }
    }
}

impl Time {
    pub(crate) fn check(self) -> Result<(), Error> {
        match self {
            Self::Steps(t) if !(t >= 0.0 && t.is_finite()) => {
                Err(invalid("time", &t.to_string(), TIME))
            }
            _ => Ok(()),
        }
    }
}
