//! Pre-images: `G(b) = argminₓ ‖Ψ(x) − b‖ + γ·minⱼ‖x − xⱼ‖`, over the points `xⱼ` that were solved.
//!
//! Each call indexes the training coordinates once. The rows of a batch then move in lock step, so
//! that a round is one batched extension, the same as `transform`'s. No row affects another.

mod annealing;
mod descent;
mod linear;
mod mapping;
mod objective;
mod options;

use std::ops::Range;

use heatwalk_store::{Array, Rows};

use self::mapping::Mapping;
use self::objective::Objective;
pub use self::options::{Map, Optimiser, PreImage};
use crate::matched::Matched;
use crate::prepare::Preparation;
use crate::table::read_finite;
use crate::{Error, Lazy, Model};

/// The numbers in the rows of one batch. An optimiser holds about twenty times as many.
const BATCH: usize = 1 << 19;

/// Points that were found from their coordinates.
#[derive(Debug)]
pub struct Points {
    prepared: Array<f64>,
    preparation: Preparation,
    gamma: f64,
}

impl Points {
    /// One row for each that was given, in the columns and units of the training data.
    pub fn rows(&self) -> Lazy<'_> {
        let dim = self.preparation.dim();
        Lazy::new((self.prepared.len() / dim, self.preparation.n_columns()), move |row, out| {
            self.preparation.undo(&self.prepared[row * dim..][..dim], out);
        })
    }

    /// The `γ` that was used.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }
}

impl Model {
    /// For each row `b` of `coordinates`, at the time of the fit, the point `x` that minimises
    /// `‖Ψ(x) − b‖ + γ·minⱼ‖x − xⱼ‖`. A training point's coordinates give it back.
    ///
    /// The search is local. Under the local kernel `Ψ` jumps where a point's neighbours change, and
    /// a few rows in a thousand end about one spacing of the data from the minimum.
    ///
    /// ```
    /// use heatwalk::{DiffusionMap, PreImage, Shape};
    ///
    /// let training = Shape::Sphere.sample(2000, 0).to_array();
    /// let model = DiffusionMap::new().epsilon(0.015).fit(training.view())?;
    /// let points = Shape::Sphere.sample(10, 1);
    /// let found = model.inverse(&model.transform(&points)?.coordinates(), &PreImage::new())?;
    /// assert!((found.rows().to_array() - points.to_array()).abs().iter().all(|&x| x < 0.01));
    /// # Ok::<(), heatwalk::Error>(())
    /// ```
    pub fn inverse(&self, coordinates: &dyn Rows, options: &PreImage) -> Result<Points, Error> {
        let mapping = Mapping::new(self, options)?;
        // Where they have the names that Heatwalk writes, columns go by those.
        let names: Vec<_> = (1..=mapping.k).map(|column| format!("dc{column}")).collect();
        let is_named = coordinates.column_names().is_some_and(|given| given.contains(&names[0]));
        let coordinates = &Matched::new(coordinates, is_named.then_some(&names))?;
        let ((n, given), k) = (coordinates.shape(), mapping.k);
        if given != k {
            return Err(Error::CoordinateCount { given, expected: k });
        }
        self.solve(&mapping, options, n, |batch| {
            let mut targets = self.store.zeros::<f64>(batch.len() * k)?;
            read_finite(coordinates, batch.start, &mut targets)?;
            targets.iter_mut().for_each(|b| *b *= mapping.unit);
            Ok(targets)
        })
    }

    /// The pre-image of the coordinates of each of `points`: [`Self::transform`], and then
    /// [`Self::inverse`].
    pub fn denoise(&self, points: &dyn Rows, options: &PreImage) -> Result<Points, Error> {
        let (mapping, points) = (Mapping::new(self, options)?, self.matched(points)?);
        self.solve(&mapping, options, points.shape().0, |batch| {
            let mut points = mapping.space.prepare(&self.store, &points, batch)?;
            mapping.space.rescale(&mut points);
            mapping.tabulate(&points, mapping.k, |_, image, out| {
                out.copy_from_slice(image.coordinates);
            })
        })
    }

    /// The pre-images of `n` rows, whose coordinates `targets` gives a batch at a time.
    fn solve(
        &self,
        mapping: &Mapping,
        options: &PreImage,
        n: usize,
        targets: impl Fn(Range<usize>) -> Result<Array<f64>, Error>,
    ) -> Result<Points, Error> {
        let _span = tracing::debug_span!("pre-image").entered();
        let objective = Objective::new(mapping, options.gamma)?;
        let step = (BATCH / mapping.dim.max(mapping.k).max(16)).max(16);
        let mut prepared = self.store.with_capacity(n * mapping.dim)?;
        for batch in (0..n).step_by(step).map(|first| first..n.min(first + step)) {
            let mut targets = targets(batch.clone())?;
            objective.rescale(&mut targets);
            let mut points = match options.optimiser {
                Optimiser::Descent => descent::minimise(&objective, &targets)?,
                Optimiser::Annealing => annealing::minimise(&objective, &targets, options.seed)?,
            };
            points.iter_mut().for_each(|x| *x /= mapping.space.scale);
            prepared.extend_from_slice(&points)?;
            heatwalk_store::progress(batch.end as f64 / n as f64);
        }
        let gamma = options.gamma.unwrap_or_else(|| objective.gamma_as_given());
        Ok(Points { prepared, preparation: mapping.space.preparation.clone(), gamma })
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    crate::analysis::squared_distance(a, b).sqrt()
}

/// Moves `point` a `share` of the way to `goal`.
fn approach(point: &mut [f64], goal: &[f64], share: f64) {
    point.iter_mut().zip(goal).for_each(|(x, goal)| *x += share * (goal - *x));
}
