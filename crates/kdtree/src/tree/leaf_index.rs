//! Finds the leaves around a position, with a kiddo tree over their centres.
//!
//! A nearest-neighbour search takes its radius from the points in these leaves. They only have to
//! be near, not nearest, so beyond four dimensions the centres keep their four widest axes.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use super::extent;
use crate::Lanes;

type Lookup = Box<dyn Fn(&[Lanes], NonZero<usize>) -> Vec<usize> + Send + Sync>;

pub(crate) struct LeafIndex(Lookup);

impl LeafIndex {
    /// Indexes `leaves`, each of `dim` axes.
    pub fn new(leaves: &[Lanes], dim: usize) -> Self {
        let step = (leaves.len() / dim).div_ceil(256) * dim;
        // The spread of the middle half of the centres, which outliers cannot sway.
        let spread = |axis: usize| {
            let mut centres: Vec<_> = leaves[axis..].iter().step_by(step).map(centre).collect();
            centres.sort_by(f64::total_cmp);
            centres[centres.len() * 3 / 4] - centres[centres.len() / 4]
        };
        let mut axes: Vec<_> = (0..dim).map(|axis| (spread(axis), axis)).collect();
        axes.sort_by(|a, b| b.0.total_cmp(&a.0));
        // kiddo splits on every axis in turn, so a constant one would only swell its leaves.
        Self(match axes.iter().filter(|axis| axis.0 > 0.0).count() {
            0 | 1 => lookup::<1>(leaves, &axes),
            2 => lookup::<2>(leaves, &axes),
            3 => lookup::<3>(leaves, &axes),
            _ => lookup::<4>(leaves, &axes),
        })
    }

    /// Up to `count` leaves around the centre of `queries`.
    pub fn around(&self, queries: &[Lanes], count: usize) -> Vec<usize> {
        NonZero::new(count).map_or(Vec::new(), |count| self.0(queries, count))
    }
}

fn centre(axis: &Lanes) -> f64 {
    let [low, high] = extent(axis);
    // All of a leaf's points may be hidden.
    if low <= high { 0.5 * (low + high) } else { 0.0 }
}

fn lookup<const K: usize>(leaves: &[Lanes], widest: &[(f64, usize)]) -> Lookup {
    let axes: [usize; K] = std::array::from_fn(|k| widest[k].1);
    let project = move |leaf: &[Lanes]| axes.map(|axis| centre(&leaf[axis]));
    let centres: Vec<_> = leaves.chunks(widest.len()).map(project).collect();
    match ImmutableKdTree::<f64, K>::new_from_slice(&centres) {
        Ok(tree) => Box::new(move |queries, count| {
            let found =
                tree.query(&project(queries)).nearest_n::<SquaredEuclidean<f64>>(count).execute();
            found.iter().map(|leaf| leaf.item as usize).collect()
        }),
        // Without a first radius the search starts from an infinite one, and is still exact.
        Err(_) => Box::new(|_, _| Vec::new()),
    }
}
