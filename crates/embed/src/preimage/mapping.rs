//! [`Mapping`]: `Ψ` and its derivative at any points, in the units of the model's index.
//!
//! A point costs one row of the kernel, and its derivative that row's entries times `k × dim`.

use faer::Mat;
use heatwalk_kdtree::{Index, Kernel, Row};
use heatwalk_store::{Array, Lease, Rows, Store};
use rayon::prelude::*;

use super::{Map, PreImage};
use crate::analysis::squared_distance;
use crate::cloud::Space;
use crate::extension::{Step, arrange};
use crate::prepare::Pca;
use crate::source::{Geometry, Source};
use crate::{Error, Lazy, Model};

pub(super) struct Mapping<'a> {
    pub store: &'a Store,
    pub source: &'a Source,
    pub index: &'a Index,
    pub space: &'a Space,
    pub k: usize,
    pub dim: usize,
    /// The user's coordinates are multiplied by this.
    pub unit: f64,
    kernel: &'a Kernel,
    kind: Kind<'a>,
    _scratch: Lease,
}

type Coordinates<'a> = Box<dyn Fn(&Step, &mut [f64]) + Sync + 'a>;

enum Kind<'a> {
    Diffusion(Coordinates<'a>),
    Pca(Pca),
}

/// What is known of one point.
pub(super) struct Image<'a> {
    pub point: &'a [f64],
    pub coordinates: &'a [f64],
    /// The kernel from the point, which names the nearest training point.
    pub row: &'a Row,
    step: &'a Step,
}

impl<'a> Mapping<'a> {
    pub fn new(model: &'a Model, options: &PreImage) -> Result<Self, Error> {
        options.check()?;
        let (store, source) = (&model.store, model.source()?);
        let Geometry::Points { index, space, kernel } = &source.geometry else {
            return Err(Error::NeedsPoints { what: "inverse and denoise" });
        };
        let (k, dim) = (model.report.gaps.len(), index.dim());
        let (kind, k, unit) = match options.map {
            Map::Diffusion => {
                (Kind::Diffusion(Box::new(model.coordinates_of(model.time)?)), k, 1.0)
            }
            Map::Pca => {
                let pca = Pca::fit(store, &nodes(source, index), k.min(dim), 0)?;
                (Kind::Pca(pca), k.min(dim), space.scale)
            }
        };
        // Each thread holds a derivative and its factors.
        let _scratch = store.reserve((32 * (k + 1) * dim * rayon::current_num_threads()) as u64)?;
        Ok(Self { store, source, index, space, k, dim, unit, kernel, kind, _scratch })
    }

    /// Whether `Ψ` keeps all distances.
    pub fn is_rigid(&self) -> bool {
        matches!(self.kind, Kind::Pca(_)) && self.k == self.dim
    }

    /// The coordinates of every node.
    pub fn of_nodes(&self) -> Result<Array<f64>, Error> {
        const RUN: usize = 256;
        let (k, points) = (self.k, nodes(self.source, self.index));
        let mut table = self.store.with_capacity(Index::room_for(points.shape().0) * k)?;
        let runs = table.grow(points.shape().0 * k)?.par_chunks_mut(RUN * k).enumerate();
        runs.try_for_each(|(run, out)| match &self.kind {
            Kind::Pca(pca) => pca.project(&points, run * RUN, out),
            Kind::Diffusion(coordinates) => {
                for (node, out) in (run * RUN..).zip(out.chunks_exact_mut(k)) {
                    coordinates(&Step { nearest: Some((node, 0.0)), ..Step::default() }, out);
                }
                Ok(())
            }
        })?;
        Ok(table)
    }

    /// The `width` numbers that `fill` gives for the number and the image of each of `points`.
    pub fn tabulate(
        &self,
        points: &[f64],
        width: usize,
        fill: impl Fn(usize, &Image, &mut [f64]) + Sync,
    ) -> Result<Array<f64>, Error> {
        let (store, dim) = (self.store, self.dim);
        let (queries, places) = arrange(store, self.index, store.copy(points)?)?;
        let (ids, rows) = (store.invert(&places, places.len())?, Lazy::of(points, dim));
        let (extender, run) = self.kernel.extension(store, self.index, &queries)?;
        let mut table = store.zeros(ids.len() * width)?;
        let runs = table.par_chunks_mut(run * width).zip(ids.par_chunks(run)).enumerate();
        let scratch = || (extender(), Step::default(), vec![0.0; self.k]);
        runs.try_for_each_init(scratch, |(extender, step, coordinates), (r, (out, ids))| {
            let (mut each, mut result) = (ids.iter().zip(out.chunks_exact_mut(width)), Ok(()));
            extender.rows(r * run..r * run + ids.len(), |row| {
                let Some((&id, out)) = each.next() else { return };
                let (id, step) = (id as usize, step.set_from(self.source, row));
                match &self.kind {
                    Kind::Diffusion(of) => of(step, coordinates),
                    Kind::Pca(pca) if result.is_ok() => {
                        result = pca.project(&rows, id, coordinates)
                    }
                    Kind::Pca(_) => return,
                }
                fill(id, &Image { point: &points[id * dim..][..dim], coordinates, row, step }, out);
            });
            result
        })?;
        Ok(store.gather(&table, width, &places)?)
    }

    /// The gradient of each coordinate as a column, and the distance beyond which they say nothing.
    pub fn gradients(&self, image: &Image) -> (Mat<f64>, f64) {
        let mut gradients = Mat::zeros(self.dim, self.k);
        let coordinates = match &self.kind {
            Kind::Diffusion(coordinates) => coordinates,
            Kind::Pca(pca) => {
                for axis in 0..self.k {
                    let column = gradients.col_as_slice_mut(axis).iter_mut();
                    column.zip(pca.axis(axis)).for_each(|(out, x)| *out = x);
                }
                return (gradients, f64::INFINITY);
            }
        };
        let (points, mut other) = (&image.row.points, vec![0.0; self.dim]);
        let to = |&j: &u32| {
            self.index.read(j as usize, &mut other);
            squared_distance(image.point, &other)
        };
        let distances: Vec<f64> = points.iter().map(to).collect();
        let (slopes, pivot) = self.kernel.slopes(points, &distances);

        // ∇Ψ = Σ p_j (Ψ_j − Ψ) ∇ln W_j, and the gradient of a squared distance is 2(x − x_j).
        let mut add = |j: usize, weights: &[f64], factor: f64| {
            self.index.read(points[j] as usize, &mut other);
            other.iter_mut().zip(image.point).for_each(|(y, x)| *y = 2.0 * factor * (x - *y));
            for (axis, weight) in weights.iter().enumerate() {
                let column = gradients.col_as_slice_mut(axis).iter_mut();
                column.zip(&other).for_each(|(sum, y)| *sum += weight * y);
            }
        };
        let [mut mean, mut own, mut widening] = [(); 3].map(|()| vec![0.0; self.k]);
        let mut part = Step { nodes: image.step.nodes.clone(), ..Step::default() };
        coordinates(&part, &mut mean);
        for (j, (&(node, p), [by_distance, by_width])) in
            image.step.nodes.iter().zip(slopes).enumerate()
        {
            part.nodes.clear();
            part.nodes.push((node, 1.0));
            coordinates(&part, &mut own);
            own.iter_mut().zip(&mean).for_each(|(x, mean)| *x = p * (*x - mean));
            widening.iter_mut().zip(&own).for_each(|(sum, x)| *sum += by_width * x);
            add(j, &own, by_distance);
        }
        add(pivot, &widening, 1.0);
        (gradients, distances.iter().fold(0.0, |most: f64, &r| most.max(r)).sqrt())
    }
}

/// The point of each node.
fn nodes<'a>(source: &'a Source, index: &'a Index) -> Lazy<'a> {
    Lazy::new((source.layout.nodes, index.dim()), |node, out| {
        index.read(source.layout.points[node] as usize, out);
    })
}
