//! From users' rows to the Euclidean points that are searched, and back.
//!
//! Periodic columns are laid on circles, columns are standardized, rows are projected on their
//! principal axes, and the metric puts them on the unit sphere. Fitting streams over the rows, and
//! only the PCA of sparse ones copies them. A point depends on its row alone, to the bit, whether
//! that is sparse or dense.

mod axes;
mod covariance;
mod features;
mod moments;
mod numbers;
mod pass;
mod pca;
mod recipe;
mod sphere;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::Range;

use heatwalk_store::{Lease, Rows, Store};

use self::features::Features;
use self::moments::{Moments, ends, standard_scales};
use self::pass::{add, pass};
pub(crate) use self::pca::Pca;
pub use self::recipe::{Metric, Recipe};
use crate::Error;
use crate::limits::check_shape;
use crate::table::{all_finite, read_finite};

/// A [`Recipe`] with all that it learnt from the training rows.
#[derive(Clone, Debug)]
pub(crate) struct Preparation {
    recipe: Recipe,
    /// The middle of the range of each periodic column.
    middles: Vec<f64>,
    linear: Linear,
    /// The average of the mean and of the length that the metric takes from a point.
    typical: [f64; 2],
}

/// The steps before the metric.
#[derive(Clone, Debug)]
enum Linear {
    Features(Features),
    Pca(Pca),
}

impl Preparation {
    /// Reads nothing if the recipe is empty.
    pub fn fit(store: &Store, rows: &dyn Rows, recipe: &Recipe, seed: u64) -> Result<Self, Error> {
        let (mut features, _room) = begin(store, rows, recipe)?;
        let mut middles = Vec::new();
        if !recipe.periodic.is_empty() {
            let ends = ends(store, rows, &Features::new(features.n_columns, &[]))?;
            middles.extend(recipe.periodic.iter().map(|&(j, _)| ends[j][0].midpoint(ends[j][1])));
        }
        let mut moments = Vec::new();
        if recipe.standardize || recipe.pca.is_some() {
            moments = Moments::of(store, rows, &features)?;
        }
        if recipe.standardize {
            let means = moments.iter().map(Moments::mean).collect();
            features = features.with(means, standard_scales(&moments, &features));
        }
        let linear = match recipe.pca {
            Some(k) => Linear::Pca(Pca::of_features(store, rows, &features, &moments, k, seed)?),
            None => Linear::Features(features),
        };
        let mut preparation = Self { recipe: recipe.clone(), middles, linear, typical: [0.0, 1.0] };
        if recipe.metric != Metric::Euclidean {
            preparation.typical = preparation.average(store, rows)?;
        }
        Ok(preparation)
    }

    /// The number of columns of a row.
    pub fn n_columns(&self) -> usize {
        self.features().n_columns
    }

    /// The dimension of a point.
    pub fn dim(&self) -> usize {
        self.recipe.dim(self.n_columns())
    }

    /// The share of the variance that the PCA kept, if there is one.
    pub fn variance_kept(&self) -> Option<f64> {
        match &self.linear {
            Linear::Pca(pca) => Some(pca.variance_kept()),
            Linear::Features(_) => None,
        }
    }

    /// Fills `out` with the points, all finite, of consecutive rows from row `first` on. The rows
    /// must have [`Self::n_columns`] columns.
    pub fn apply(&self, rows: &dyn Rows, first: usize, out: &mut [f64]) -> Result<(), Error> {
        assert_eq!(rows.shape().1, self.n_columns(), "the caller matches the columns");
        if self.recipe.is_empty() {
            return read_finite(rows, first, out);
        }
        self.prepare(rows, first, out, |_| ())
    }

    /// Writes a row that has, or comes nearest to having, this `point`. What the metric took
    /// from it is made up by the average of the training rows.
    pub fn undo(&self, point: &[f64], out: &mut [f64]) {
        if self.recipe.is_empty() {
            return out.copy_from_slice(point);
        }
        let [mean, length] = self.typical;
        let mut features: Vec<f64> = point.iter().map(|x| mean + length * x).collect();
        if let Linear::Pca(pca) = &self.linear {
            features = pca.lift(&features);
        }
        self.features().undo(&features, &self.middles, out);
    }

    fn features(&self) -> &Features {
        match &self.linear {
            Linear::Features(features) | Linear::Pca(Pca { features, .. }) => features,
        }
    }

    /// Takes every step, and passes what the metric takes from each point to `taken`.
    fn prepare(
        &self,
        rows: &dyn Rows,
        first: usize,
        out: &mut [f64],
        mut taken: impl FnMut([f64; 2]),
    ) -> Result<(), Error> {
        if let Linear::Pca(pca) = &self.linear {
            pca.project(rows, first, out)?;
        }
        for (row, point) in (first..).zip(out.chunks_exact_mut(self.dim())) {
            if let Linear::Features(features) = &self.linear {
                features.read(rows, row, point)?;
            }
            if !all_finite(point) {
                return Err(Error::Overflow { row });
            }
            if self.recipe.metric != Metric::Euclidean {
                taken(sphere::normalise(self.recipe.metric, row, point)?);
            }
            // Adding zero turns −0 into 0, so that equal points have equal bits.
            point.iter_mut().for_each(|x| *x += 0.0);
        }
        Ok(())
    }

    /// The average over `rows` of what the metric takes from a point.
    fn average(&self, store: &Store, rows: &dyn Rows) -> Result<[f64; 2], Error> {
        let (n, dim) = (rows.shape().0 as f64, self.dim());
        let step = (1usize << 12).div_ceil(dim);
        let part = |run: Range<usize>| {
            let (mut sums, mut points) = ([0.0; 2], vec![0.0; step * dim]);
            for first in run.clone().step_by(step) {
                let points = &mut points[..step.min(run.end - first) * dim];
                self.prepare(rows, first, points, |taken| add(&mut sums, &taken.map(|x| x / n)))?;
            }
            Ok(sums)
        };
        let bytes = 8 * step * dim + 24 * self.features().width();
        let sums = pass(store, rows, bytes, part, |total, part| add(total, &part))?;
        Ok(sums.map(|sum| sum.clamp(f64::MIN, f64::MAX)))
    }
}

/// Checks a fit, and gives its unscaled features and the room for what is kept of each.
fn begin(store: &Store, rows: &dyn Rows, recipe: &Recipe) -> Result<(Features, Lease), Error> {
    let (n, n_columns) = check_shape(rows)?;
    recipe.check(n, n_columns)?;
    let scaled = if recipe.standardize { 16 } else { 2 };
    let numbers = recipe.pca.map_or(scaled, |k| k as u64 + 48);
    let room = store.reserve((n_columns as u64).saturating_mul(8 * numbers))?;
    Ok((Features::new(n_columns, &recipe.periodic), room))
}
