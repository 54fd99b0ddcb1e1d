//! [`Model`]: a fitted diffusion map, and the tables that come from it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use heatwalk_linalg::Laplacian;
use heatwalk_store::{Array, Labels, Store};
use ndarray::{Array1, ArrayView1};

use crate::chain::Chain;
use crate::file::Origin;
use crate::options::Settings;
use crate::source::Source;
use crate::{Lazy, Report, Time};

/// A gap this small cannot be told from that of a separate component.
pub(crate) const NO_GAP: f64 = 1e-14;

/// A fitted diffusion map: `Pψ = λψ` and `φᵀP = λφᵀ`, with `φ = πψ` and `Σπψ² = 1`.
///
/// Every table has one row for each input row, in order, and no column for the trivial pair.
pub struct Model {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    /// Each node's degree, which is its `π` up to a factor.
    pub(crate) mass: Array<f64>,
    /// Each node's component.
    pub(crate) labels: Array<u32>,
    /// For each row, `ψ` or, if it was placed by extension, `λψ`.
    pub(crate) values: Array<f64>,
    /// Each row's node, or a number past the last node if it was placed by extension.
    pub(crate) place_of_row: Array<u32>,
    /// Each row's share of its node's weight.
    pub(crate) shares: Array<f64>,
    /// The first row of each node.
    pub(crate) first_row: Array<u32>,
    pub(crate) time: Time,
    pub(crate) report: Report,
    /// The operator that was solved. A model from a file has to rebuild it.
    pub(crate) laplacian: Option<Arc<Laplacian>>,
    pub(crate) file: Option<Origin>,
    /// These parts are read or computed when they are first used.
    pub(crate) row_labels: OnceLock<Vec<Labels>>,
    pub(crate) source: OnceLock<Source>,
    pub(crate) chain: OnceLock<Chain>,
    /// `ψ` at each node.
    pub(crate) by_node: OnceLock<Array<f64>>,
}

/// What `cell` holds, made now if need be. Unlike a lock, this cannot block a thread of the pool
/// that `make` is waiting for.
pub(crate) fn once<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl Model {
    /// The names of the training data's columns, if it had any.
    pub fn column_names(&self) -> Option<&[String]> {
        self.settings.column_names.as_deref()
    }

    /// The time that the map was fitted with.
    pub fn time(&self) -> Time {
        self.time
    }

    /// The options that define the operator and the coordinates.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The diffusion coordinates `λᵗψ`, at the time that the map was fitted with.
    pub fn coordinates(&self) -> Lazy<'_> {
        self.weighted(self.time, |_| 1.0)
    }

    /// The right eigenvectors `ψ`. In each, the solved entry of largest magnitude is positive.
    pub fn eigenvectors(&self) -> Lazy<'_> {
        self.weighted(Time::Steps(0.0), |_| 1.0)
    }

    /// The left eigenvectors `φ = πψ`.
    pub fn left_eigenvectors(&self) -> Lazy<'_> {
        self.weighted(Time::Steps(0.0), self.probability())
    }

    /// The stationary distribution `π`. Equal rows share theirs by weight, and rows that were
    /// placed by extension have none.
    pub fn stationary(&self) -> Array1<f64> {
        Array1::from_shape_fn(self.place_of_row.len(), self.probability())
    }

    /// The eigenvalues `λ`, largest first.
    pub fn eigenvalues(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.report.eigenvalues)
    }

    /// The gaps `1 − λ`, with the digits that subtracting would lose.
    pub fn gaps(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.report.gaps)
    }

    /// What the fit found and did.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(crate) fn probability(&self) -> impl Fn(usize) -> f64 + Send + Sync {
        let total = self.mass.iter().sum::<f64>();
        move |row| {
            let mass = self.mass.get(self.place_of_row[row] as usize);
            mass.map_or(0.0, |mass| self.shares[row] * mass / total)
        }
    }

    pub(crate) fn weighted<'a>(
        &'a self,
        time: Time,
        of_row: impl Fn(usize) -> f64 + Send + Sync + 'a,
    ) -> Lazy<'a> {
        let (k, nodes) = (self.report.gaps.len(), self.mass.len());
        let [of_psi, of_average] =
            [0.0, 1.0].map(|steps| column_weights(&self.report.gaps, time, steps));
        let (places, values) = (&*self.place_of_row, &*self.values);
        Lazy::new((places.len(), k), move |row, out| {
            let (values, factor) = (&values[row * k..], of_row(row));
            let weights = if (places[row] as usize) < nodes { &of_psi } else { &of_average };
            out.iter_mut()
                .zip(values.iter().zip(weights))
                .for_each(|(out, (x, weight))| *out = factor * weight * x);
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("time", &self.time)
            .field("report", &self.report)
            .finish_non_exhaustive()
    }
}

/// Each column's weight at `time`, for values that have been diffused for 0 or 1 `steps` already.
pub(crate) fn column_weights(gaps: &[f64], time: Time, steps: f64) -> Vec<f64> {
    let slowest = gaps.iter().find(|&&gap| gap > NO_GAP).map_or(1.0, |gap| (1.0 - gap) / gap);
    let weight = |&gap: &f64| match time {
        Time::Multiscale if gap <= NO_GAP => slowest,
        Time::Multiscale => (1.0 - gap).powf(1.0 - steps) / gap,
        Time::Steps(t) if gap < 1.0 => ((t - steps) * (-gap).ln_1p()).exp(),
        // An eigenvector of λ = 0 has no extension.
        Time::Steps(t) if gap == 1.0 => f64::from(t == steps),
        Time::Steps(t) if t.fract() == 0.0 => (1.0 - gap).powf(t - steps),
        Time::Steps(t) => (gap - 1.0).powf(t - steps) * (-1f64).powf(steps),
    };
    gaps.iter().map(weight).collect()
}
