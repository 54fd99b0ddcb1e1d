//! [`Objective`]: `‖Ψ(x) − b‖ + γ·minⱼ‖x − xⱼ‖`, its default `γ`, and its best training points.
//!
//! It holds an index of the distinct training coordinates.

use heatwalk_kdtree::{Index, largest};
use heatwalk_store::{Array, Store};
use rayon::prelude::*;

use super::distance;
use super::mapping::{Image, Mapping};
use crate::Error;
use crate::distinct::Distinct;
use crate::extension::arrange;

/// The default `γ` is this share of the typical slope of `Ψ`. An answer leaves a training point
/// only in the directions where `Ψ` is steeper than `γ`: along the data, and not across it.
const SHARE: f64 = 0.25;

/// That slope is measured from this many points, to this many neighbours of each.
const SAMPLE: usize = 256;
const NEIGHBOURS: usize = 8;

/// A map that keeps all distances gives every point back under `γ < 1`, and otherwise the nearest
/// training point. Only that removes any noise.
const RIGID_GAMMA: f64 = 2.0;

/// Coordinates beyond this many times those of the data are drawn in, lest squares overflow.
const FARTHEST: f64 = 1e18;

pub(super) struct Objective<'a> {
    pub mapping: &'a Mapping<'a>,
    /// Coordinates are multiplied by this power of two, which brings the largest near 1.
    pub scale: f64,
    /// `γ`, for those coordinates and the units of the model's index.
    pub gamma: f64,
    images: Index,
    node_of_image: Array<u32>,
}

impl<'a> Objective<'a> {
    pub fn new(mapping: &'a Mapping<'a>, gamma: Option<f64>) -> Result<Self, Error> {
        let (store, k, mut table) = (mapping.store, mapping.k, mapping.of_nodes()?);
        let scale = 2f64.powi((-largest(&table).log2()).min(1000.0) as i32);
        rescale(&mut table, scale);
        let gamma = match gamma {
            Some(gamma) => (gamma * (mapping.unit / mapping.space.scale) * scale).min(f64::MAX),
            None if mapping.is_rigid() => RIGID_GAMMA * scale,
            None => SHARE * typical_slope(mapping, &table)?,
        };

        // All the nodes of a component may have equal coordinates.
        let Distinct { index: images, first_row: node_of_image, .. } =
            Distinct::of(store, table, k)?;
        Ok(Self { mapping, scale, gamma, images, node_of_image })
    }

    /// `γ` in the user's units.
    pub fn gamma_as_given(&self) -> f64 {
        self.gamma / self.scale * (self.mapping.space.scale / self.mapping.unit)
    }

    /// Brings the mapping's `coordinates` to the units of a target.
    pub fn rescale(&self, coordinates: &mut [f64]) {
        rescale(coordinates, self.scale);
    }

    /// `Ψ(x) − b`.
    pub fn residual(&self, image: &Image, target: &[f64]) -> impl Iterator<Item = f64> {
        image.coordinates.iter().zip(target).map(|(x, b)| x * self.scale - b)
    }

    pub fn value(&self, image: &Image, target: &[f64]) -> f64 {
        let miss = self.residual(image, target).map(|r| r * r).sum::<f64>().sqrt();
        miss + self.gamma * image.row.distance.sqrt()
    }

    /// For each of `targets`, the `count` training points of the least value, best first.
    pub fn best(&self, targets: &[f64], count: usize) -> Result<Array<u32>, Error> {
        nearest(self.mapping.store, &self.images, targets, count)
    }

    /// Reads the `point` and the `coordinates` of one that [`Self::best`] gave.
    pub fn read(&self, best: u32, point: &mut [f64], coordinates: &mut [f64]) {
        let Mapping { index, source, .. } = self.mapping;
        index
            .read(source.layout.points[self.node_of_image[best as usize] as usize] as usize, point);
        self.images.read(best as usize, coordinates);
    }
}

fn rescale(coordinates: &mut [f64], scale: f64) {
    // Adding zero turns −0 into 0, so that equal rows have equal bits.
    let rescale = |x: &mut f64| *x = (*x * scale).clamp(-FARTHEST, FARTHEST) + 0.0;
    coordinates.par_iter_mut().with_min_len(1 << 14).for_each(rescale);
}

/// The `count` points of `index` nearest to each of `points`, in order. If there are fewer, the
/// last is repeated.
pub(super) fn nearest(
    store: &Store,
    index: &Index,
    points: &[f64],
    count: usize,
) -> Result<Array<u32>, Error> {
    let (queries, places) = arrange(store, index, store.copy(points)?)?;
    let lists = index.nearest(store, &queries, count.min(index.n_points()))?;
    let (lists, mut table) = (lists.view(), store.zeros(places.len() * count)?);
    table.par_chunks_mut(count).zip(&*places).for_each(|(out, &place)| {
        let mut found: Vec<_> =
            lists.entries(place as usize).map(|(j, r)| (r.to_bits(), j as u32)).collect();
        found.sort_unstable();
        out.iter_mut().enumerate().for_each(|(i, out)| *out = found[i.min(found.len() - 1)].1);
    });
    Ok(table)
}

/// The median, over a sample of the nodes, of `Σ‖Ψ_i − Ψ_j‖ / Σ‖x_i − x_j‖` over their neighbours.
fn typical_slope(mapping: &Mapping, coordinates: &[f64]) -> Result<f64, Error> {
    let Mapping { store, index, source, k, dim, .. } = *mapping;
    let lists = nearest(store, index, &index.thinned(store, SAMPLE)?, NEIGHBOURS + 1)?;
    let of = |point: u32| &coordinates[source.layout.places[point as usize] as usize * k..][..k];
    let slope = |list: &[u32]| {
        let (mut own, mut other, mut rise, mut run) = (vec![0.0; dim], vec![0.0; dim], 0.0, 0.0);
        index.read(list[0] as usize, &mut own);
        for &j in list {
            index.read(j as usize, &mut other);
            rise += distance(of(list[0]), of(j));
            run += distance(&own, &other);
        }
        if run > 0.0 { rise / run } else { 0.0 }
    };
    let mut slopes: Vec<f64> = lists.par_chunks(NEIGHBOURS + 1).map(slope).collect();
    slopes.sort_unstable_by(f64::total_cmp);
    Ok(slopes[slopes.len() / 2])
}
