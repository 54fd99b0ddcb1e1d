//! The Nyström extension: `λψ(x) = Σ_j p(x, j) ψ(j)`, with `p(x, j) ∝ W(x, j) s_j` summing to 1.
//!
//! One or two searches a point. What a point gets does not depend on the others in its batch.

use std::ops::Range;

use heatwalk_kdtree::{Index, Row};
use heatwalk_store::{Array, ROW_ALIGNMENT, Rows, Sparse, Store};
use rayon::prelude::*;

use crate::precomputed::Reader;
use crate::source::{Geometry, Outside, Source, batches};
use crate::{Error, Precomputed};

/// Points that are to be linked to the nodes.
pub(crate) enum Queries<'a> {
    /// In the order of their own index.
    Points(&'a Index),
    /// Rows of a user's affinities or distances to the training rows.
    Given(&'a dyn Rows, Range<usize>),
    /// The places past the last node of a precomputed graph.
    Outside(&'a Sparse<f64>),
}

/// One step of the walk from a query.
#[derive(Default)]
pub(crate) struct Step {
    /// Each node that it can reach, and the probability. None if it is linked to nothing.
    pub nodes: Vec<(u32, f64)>,
    /// The nearest node and the squared distance to it, if there are distances.
    pub nearest: Option<(usize, f64)>,
    pub is_far: bool,
}

/// Calls its second argument with the [`Step`] from each of some queries.
type Stepper<'a> = Box<dyn FnMut(Range<usize>, &mut dyn FnMut(&Step)) + Send + 'a>;

/// Makes one for each thread.
type Steppers<'a> = Box<dyn Fn() -> Stepper<'a> + Sync + 'a>;

impl Step {
    /// Sets `out` to `Σ p(x, j) ψ(j)`, from the rows `psi` of the nodes.
    #[inline(always)]
    pub fn average(&self, psi: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for &(node, p) in &self.nodes {
            let psi = &psi[node as usize * out.len()..][..out.len()];
            out.iter_mut().zip(psi).for_each(|(sum, psi)| *sum += p * psi);
        }
    }

    fn set(&mut self, source: &Source, weights: impl Iterator<Item = (u32, f64)>) -> &Self {
        let (places, factors) = (&*source.layout.places, &*source.factors);
        self.nodes.clear();
        self.nodes.extend(weights.map(|(point, weight)| {
            let node = places[point as usize];
            (node, weight * factors[node as usize])
        }));
        let unit = self.nodes.iter().map(|node| node.1).sum::<f64>().recip();
        if !unit.is_finite() {
            // Weights that underflow link to nothing.
            self.nodes.clear();
        }
        self.nodes.iter_mut().for_each(|node| node.1 *= unit);
        (self.nearest, self.is_far) = (None, self.nodes.is_empty());
        self
    }

    pub fn set_from(&mut self, source: &Source, row: &Row) -> &Self {
        self.set(source, row.points.iter().copied().zip(row.weights.iter().map(|&w| f64::from(w))));
        self.nearest = Some((source.layout.places[row.nearest] as usize, row.distance));
        self.is_far = row.is_far;
        self
    }
}

impl Source {
    /// What steps from the `queries`, and how many of them to give it at a time.
    fn steppers<'a>(
        &'a self,
        store: &'a Store,
        queries: &'a Queries<'a>,
    ) -> Result<(Steppers<'a>, usize), Error> {
        if let (Geometry::Points { index, kernel, .. }, Queries::Points(queries)) =
            (&self.geometry, queries)
        {
            let (extender, run) = kernel.extension(store, index, queries)?;
            let stepper = move || -> Stepper<'a> {
                let (mut extender, mut step) = (extender(), Step::default());
                Box::new(move |rows, visit| {
                    extender.rows(rows, |row| visit(step.set_from(self, row)))
                })
            };
            return Ok((Box::new(stepper), run));
        }
        let Geometry::Matrix { kernel, scale, point_of_column } = &self.geometry else {
            unreachable!("a model of points is extended to points");
        };
        let kind = if kernel.is_some() { Precomputed::Distance } else { Precomputed::Affinity };
        let stepper = move || -> Stepper<'a> {
            let (mut reader, mut row, mut step) =
                (Reader::default(), Row::default(), Step::default());
            let mut entries = Vec::new();
            Box::new(move |rows, visit| {
                for query in rows {
                    entries.clear();
                    match (queries, query.checked_sub(self.layout.strays().len())) {
                        (Queries::Given(matrix, rows), _) => {
                            let given = reader.row(*matrix, kind, rows.start + query).iter();
                            let power = if kernel.is_some() { 2 } else { 1 };
                            let scaled = |value: f64| (value * scale).min(1e150).powi(power);
                            entries.extend(
                                given.map(|e| (point_of_column[e.0 as usize], scaled(e.1))),
                            );
                            entries.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
                            entries.dedup_by_key(|entry| entry.0);
                        }
                        (Queries::Outside(matrix), Some(row)) => {
                            entries.extend(
                                matrix.view().entries(row).map(|(j, value)| (j as u32, value)),
                            );
                        }
                        _ => {}
                    }
                    let place = |point: u32| self.layout.places.get(point as usize);
                    entries.retain(|e| {
                        place(e.0).is_some_and(|&node| (node as usize) < self.layout.nodes)
                    });
                    match kernel {
                        Some(kernel) if kernel.extend_from(entries.iter().copied(), &mut row) => {
                            visit(step.set_from(self, &row));
                        }
                        _ => visit(step.set(self, entries.iter().copied())),
                    }
                }
            })
        };
        Ok((Box::new(stepper), ROW_ALIGNMENT))
    }

    /// The `width` numbers that `fill` gives for the step from each of `count` queries, in order.
    pub fn tabulate(
        &self,
        store: &Store,
        (queries, count): (&Queries, usize),
        width: usize,
        fill: impl Fn(&Step, &mut [f64]) + Sync,
    ) -> Result<Array<f64>, Error> {
        let ((stepper, run), mut table) =
            (self.steppers(store, queries)?, store.zeros(count * width)?);
        let runs = table.par_chunks_mut(run * width).enumerate();
        runs.for_each_init(&*stepper, |stepper, (r, out)| {
            let rows = r * run..r * run + out.len() / width;
            let mut out = out.chunks_exact_mut(width);
            stepper(rows, &mut |step| out.next().into_iter().for_each(|out| fill(step, out)));
        });
        Ok(table)
    }

    /// As [`Self::tabulate`], for row-major `points` in the index's units and in their own order.
    pub fn tabulate_points(
        &self,
        store: &Store,
        (index, points): (&Index, Array<f64>),
        width: usize,
        fill: impl Fn(&Step, &mut [f64]) + Sync,
    ) -> Result<Array<f64>, Error> {
        let (queries, places) = arrange(store, index, points)?;
        let table =
            self.tabulate(store, (&Queries::Points(&queries), places.len()), width, fill)?;
        Ok(store.gather(&table, width, &places)?)
    }

    /// `λψ` at the places past the last node, from the `k` values `psi` at each node.
    pub fn place_outside(&self, store: &Store, psi: &[f64], k: usize) -> Result<Array<f64>, Error> {
        let (count, average) =
            (self.n_outside(), |step: &Step, out: &mut [f64]| step.average(psi, out));
        match (&self.geometry, &self.outside) {
            (Geometry::Points { index, .. }, Outside::Points(points)) => {
                let (mut placed, dim) = (store.with_capacity(count * k)?, index.dim());
                for batch in batches(count, dim) {
                    let points = store.copy(&points[batch.start * dim..batch.end * dim])?;
                    placed.extend_from_slice(&self.tabulate_points(
                        store,
                        (index, points),
                        k,
                        average,
                    )?)?;
                }
                Ok(placed)
            }
            (_, Outside::Entries(entries)) => {
                self.tabulate(store, (&Queries::Outside(entries), count), k, average)
            }
            _ => unreachable!("a graph has no points"),
        }
    }

    /// `p(x, ·)` over the nodes, for each place past the last node.
    pub fn entrances(&self, store: &Store) -> Result<Sparse, Error> {
        let count = self.n_outside();
        let of = |queries: &Queries| {
            let (stepper, run) = self.steppers(store, queries)?;
            Ok::<_, Error>(Sparse::build_in_runs(
                store,
                (count, run),
                0,
                &*stepper,
                |stepper, rows, out| {
                    stepper(rows, &mut |step| {
                        step.nodes.iter().for_each(|&(node, p)| out.push(node, p as f32));
                        out.end_row();
                    });
                },
            )?)
        };
        match (&self.geometry, &self.outside) {
            (_, Outside::Entries(entries)) => of(&Queries::Outside(entries)),
            (Geometry::Points { index, .. }, Outside::Points(points)) if count > 0 => {
                let (queries, places) = arrange(store, index, store.copy(points)?)?;
                Ok(of(&Queries::Points(&queries))?.select(store, &places)?)
            }
            _ => Ok(Sparse::build(store, 0, 0, || (), |(), _, _| ())?),
        }
    }
}

/// Some row-major `points` as queries of `index`, and the place of each among them.
pub(crate) fn arrange(
    store: &Store,
    index: &Index,
    points: Array<f64>,
) -> Result<(Index, Array<u32>), Error> {
    let mut ids = store.tabulate(points.len() / index.dim(), |i| i as u32)?;
    Ok((index.arrange(store, points, &mut ids)?, store.invert(&ids, ids.len())?))
}
