//! New rows to coordinates, a batch at a time, with their columns matched by name.

use heatwalk_store::{Array, Rows};
use rayon::prelude::*;

use crate::extension::{Queries, Step};
use crate::matched::Matched;
use crate::model::{column_weights, once};
use crate::report::{count, listed_rows};
use crate::source::{Geometry, batches};
use crate::{Error, Lazy, Model, Time, precomputed};

/// The coordinates of new points.
#[derive(Debug)]
pub struct Extended {
    coordinates: Array<f64>,
    k: usize,
    far: Array<u32>,
}

impl Extended {
    /// One row for each of the points.
    pub fn coordinates(&self) -> Lazy<'_> {
        Lazy::of(&self.coordinates, self.k)
    }

    /// The rows that lie far from all training points. Their coordinates are finite, but say only
    /// which of the data is least far from them.
    pub fn far(&self) -> &[u32] {
        &self.far
    }

    /// A sentence about the rows that lie far, if there are any.
    pub fn warning(&self) -> Option<String> {
        let (count, rows) =
            (count(self.far.len(), "point"), listed_rows(self.far.iter().copied(), self.far.len()));
        (!self.far.is_empty()).then(|| {
            format!("the coordinates of {count} far from all training data mean little ({rows})")
        })
    }
}

impl Model {
    /// The coordinates of `points`, by the Nyström extension, at the time of the fit.
    ///
    /// A training point gets its own coordinates. If the training data and `points` both name
    /// their columns, those are matched by name. For a precomputed model, each row holds a new
    /// point's affinities or distances to the training rows.
    pub fn transform(&self, points: &dyn Rows) -> Result<Extended, Error> {
        self.transform_at(points, self.time)
    }

    /// As [`Self::transform`], at another `time`.
    pub fn transform_at(&self, points: &dyn Rows, time: Time) -> Result<Extended, Error> {
        time.check()?;
        let (points, store, source) = (&self.matched(points)?, &self.store, self.source()?);
        let (n, k, fill) = (points.shape().0, self.report.gaps.len(), self.coordinates_of(time)?);
        let fill = |step: &Step, out: &mut [f64]| {
            fill(step, &mut out[..k]);
            out[k] = f64::from(step.is_far);
        };
        let mut extended =
            Extended { coordinates: store.with_capacity(n * k)?, k, far: store.zeros(0)? };
        if let Some(kind) = self.settings.precomputed {
            precomputed::check(points, kind)?;
        }
        let dim =
            if let Geometry::Points { index, .. } = &source.geometry { index.dim() } else { 0 };
        for batch in batches(n, dim.max(k)) {
            let table = if let Geometry::Points { index, space, .. } = &source.geometry {
                let mut points = space.prepare(store, points, batch.clone())?;
                space.rescale(&mut points);
                source.tabulate_points(store, (index, points), k + 1, fill)?
            } else {
                source.tabulate(
                    store,
                    (&Queries::Given(points, batch.clone()), batch.len()),
                    k + 1,
                    fill,
                )?
            };
            let out = extended.coordinates.grow(batch.len() * k)?.par_chunks_mut(k);
            let rows = out.zip(table.par_chunks(k + 1)).zip(batch.clone()).with_min_len(1024);
            let far = rows.filter_map(|((out, values), row)| {
                out.copy_from_slice(&values[..k]);
                (values[k] > 0.0).then_some(row as u32)
            });
            extended.far.extend_from_slice(&far.collect::<Vec<_>>())?;
            heatwalk_store::progress(batch.end as f64 / n as f64);
        }
        Ok(extended)
    }

    /// What turns the step from a point into its coordinates at `time`.
    pub(crate) fn coordinates_of(
        &self,
        time: Time,
    ) -> Result<impl Fn(&Step, &mut [f64]) + Sync, Error> {
        let gather = || self.store.gather(&self.values, self.report.gaps.len(), &self.first_row);
        let psi: &[f64] = once(&self.by_node, gather)?;
        let [of_psi, of_average] =
            [0.0, 1.0].map(|steps| column_weights(&self.report.gaps, time, steps));
        Ok(move |step: &Step, out: &mut [f64]| {
            let weights = match step.nearest {
                Some((node, 0.0)) => {
                    out.copy_from_slice(&psi[node * out.len()..][..out.len()]);
                    &of_psi
                }
                _ => {
                    step.average(psi, out);
                    &of_average
                }
            };
            out.iter_mut().zip(weights).for_each(|(x, weight)| *x *= weight);
        })
    }

    /// `rows`, with the training data's columns.
    pub(crate) fn matched<'a>(&self, rows: &'a dyn Rows) -> Result<Matched<'a>, Error> {
        match (Matched::new(rows, self.column_names())?, self.report.n_features) {
            (matched, expected) if matched.shape().1 == expected => Ok(matched),
            (_, expected) => Err(Error::ColumnCount { given: rows.shape().1, expected }),
        }
    }
}
