//! From the user's rows to distinct, weighted points in the order of their index.
//!
//! One `f64` copy of the data, which becomes the index, and a sort of the rows' hashes.

use heatwalk_kdtree::Index;
use heatwalk_store::{Array, Rows, Store};
use rayon::prelude::*;

use crate::distinct::{first_occurrences, keep_rows};
use crate::members::{Members, Merged};
use crate::prepare::Preparation;
use crate::{DiffusionMap, Error};

/// The points. Those past the index's last are the weightless ones.
pub(crate) struct Cloud {
    pub index: Index,
    pub space: Space,
    pub members: Members,
    /// The coordinates of the points whose rows all have weight 0.
    pub weightless: Array<f64>,
}

/// How rows become the points of an index.
pub(crate) struct Space {
    pub preparation: Preparation,
    /// Prepared rows are multiplied by this power of two. That is exact, and keeps squared
    /// distances from overflowing or vanishing in any units.
    pub scale: f64,
}

impl Cloud {
    /// Equal rows become one point. Under the fixed kernel their `weights` add up.
    pub fn new(
        store: &Store,
        rows: &dyn Rows,
        weights: Array<f64>,
        options: &DiffusionMap,
    ) -> Result<Self, Error> {
        let preparation = Preparation::fit(store, rows, &options.recipe, options.seed)?;
        let (mut space, dim) =
            (Space { scale: 1.0, preparation }, options.recipe.dim(rows.shape().1));
        let mut points = space.prepare(store, rows, 0..rows.shape().0)?;
        rows.release();
        space.scale = scale_for(&points);
        space.rescale(&mut points);
        let firsts = first_occurrences(store, &points, dim)?;
        let mut merged = Merged::new(store, firsts, weights, options.epsilon.is_some())?;

        let weightless = store.gather(&points, dim, &merged.weightless)?;
        keep_rows(&mut points, dim, &merged.weighted);
        let index = tracing::debug_span!("order")
            .in_scope(|| Index::new(store, points, &mut merged.weighted, options.seed))?;
        Ok(Self { index, space, members: merged.number(store)?, weightless })
    }
}

impl Space {
    /// Some of `rows`, checked and prepared but not yet scaled.
    pub fn prepare(
        &self,
        store: &Store,
        rows: &dyn Rows,
        range: std::ops::Range<usize>,
    ) -> Result<Array<f64>, Error> {
        let dim = self.preparation.dim();
        let run = (1usize << 14).div_ceil(dim).max(16);
        let mut points = store.with_capacity(Index::room_for(range.len()).saturating_mul(dim))?;
        let runs = points.grow(range.len() * dim)?.par_chunks_mut(run * dim).enumerate();
        let fault = runs.find_map_first(|(r, out)| {
            self.preparation.apply(rows, range.start + r * run, out).err()
        });
        fault.map_or(Ok(points), Err)
    }

    /// Brings prepared `points` to the index's units. What is so far out that its squared distance
    /// would overflow is drawn in to 10²⁴ times the size of the data.
    pub fn rescale(&self, points: &mut [f64]) {
        let (scale, most) = (self.scale, 2f64.powi(480));
        // Adding zero turns −0 into 0, so that equal rows have equal bits.
        let rescale = |x: &mut f64| *x = (*x * scale).clamp(-most, most) + 0.0;
        points.par_chunks_mut(1 << 14).for_each(|run| run.iter_mut().for_each(rescale));
    }
}

/// The power of two that brings the largest of the finite `values` near 2⁴⁰⁰.
fn scale_for(values: &[f64]) -> f64 {
    2f64.powi((400.0 - heatwalk_kdtree::largest(values).log2()).min(1000.0) as i32)
}
