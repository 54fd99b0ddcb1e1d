//! The groups that a graph falls into, and [`Core`]: the part of it that is solved.

use heatwalk_kdtree::Kernel;
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Packed, Store};

use crate::Error;
use crate::members::Members;

/// A group other than the largest is small under this share of the weight.
const SMALL: f64 = 0.01;

/// The size up to which a group is a stray, except under the local kernel.
const STRAY: usize = 15;

/// The least weight of any edge.
pub(crate) const ANY_EDGE: f32 = f32::from_bits(1);

/// The most points that a stray can have.
pub(crate) fn stray_size(kernel: Option<&Kernel>) -> usize {
    match kernel {
        Some(Kernel::Local(kernel)) => kernel.neighbors(),
        _ => STRAY,
    }
}

/// The share of the weight and the number of points in each group.
pub(crate) struct Census {
    pub shares: Array<f64>,
    pub sizes: Array<f64>,
    largest: usize,
}

impl Census {
    pub fn of(store: &Store, members: &Members, groups: &Components) -> Result<Self, Error> {
        let mut shares = groups.sums(store, |i| members.weights[i])?;
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let largest =
            (0..groups.count).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
        Ok(Self { shares, sizes: groups.sums(store, |_| 1.0)?, largest })
    }

    pub fn is_small(&self, group: usize) -> bool {
        group != self.largest && self.shares[group] < SMALL
    }

    pub fn share(&self, counts: impl Fn(usize) -> bool) -> f64 {
        (0..self.shares.len()).filter(|&group| counts(group)).map(|group| self.shares[group]).sum()
    }
}

/// The refusal of a graph that has several `groups`.
pub(crate) fn split(members: &Members, groups: &Components) -> Error {
    let other = groups.labels.iter().position(|&group| group == 1).unwrap_or(0);
    let rows = [members.first_row[0], members.first_row[other]];
    Error::Disconnected { components: groups.count, rows }
}

/// The graph that is solved.
pub(crate) struct Core {
    /// The kernel between its nodes, without the diagonal.
    pub matrix: Packed,
    /// Its components, where they are known already.
    pub components: Option<Components>,
    pub layout: Layout,
}

/// How the nodes that are solved come from the points of positive weight.
pub(crate) struct Layout {
    /// The point at each node, and then the strays.
    pub points: Array<u32>,
    /// The inverse of `points`.
    pub places: Array<u32>,
    /// The pairs of points that are tied together, both ways round and in order.
    pub ties: Array<[u32; 2]>,
    pub nodes: usize,
}

impl Core {
    /// All of `matrix`.
    pub fn whole(
        store: &Store,
        matrix: Packed,
        components: Option<Components>,
    ) -> Result<Self, Error> {
        Ok(Self { layout: Layout::without(store, matrix.n_rows(), |_| false)?, matrix, components })
    }
}

impl Layout {
    /// That of `n` points without the strays, and with no ties yet.
    pub fn without(
        store: &Store,
        n: usize,
        is_stray: impl Fn(usize) -> bool + Sync,
    ) -> Result<Self, Error> {
        let mut points = store.indices(n, |i| !is_stray(i))?;
        let nodes = points.len();
        points.extend_from_slice(&store.indices(n, is_stray)?)?;
        Ok(Self { places: store.invert(&points, n)?, points, ties: store.zeros(0)?, nodes })
    }

    pub fn strays(&self) -> &[u32] {
        &self.points[self.nodes..]
    }

    /// The kernel between the nodes, with weight 1/e on the ties, from that between all points.
    pub fn apply(&self, store: &Store, matrix: Packed) -> Result<Packed, Error> {
        if self.strays().is_empty() && self.ties.is_empty() {
            return Ok(matrix);
        }
        let (view, places, ties, nodes) = (matrix.view(), &*self.places, &*self.ties, self.nodes);
        let expected = matrix.packs().n_entries() * 9 / 8 + ties.len();
        Ok(Packed::build(store, nodes, expected, Default::default, |scratch, rows, out| {
            for &point in &self.points[rows] {
                let ties = &ties[ties.partition_point(|tie| tie[0] < point)..];
                let (renumbered, weights): &mut (Vec<u32>, Vec<f32>) = scratch;
                renumbered.clear();
                renumbered.extend(view.lane(point as usize).map(|(j, _)| places[j]));
                weights.clear();
                weights.extend(view.lane(point as usize).map(|(_, weight)| weight));
                for tie in ties.iter().take_while(|tie| tie[0] == point) {
                    let node = places[tie[1] as usize];
                    renumbered.iter_mut().filter(|j| **j == node).for_each(|j| *j = u32::MAX);
                    out.push(node, (-1.0f32).exp());
                }
                out.add_some(renumbered, weights, |j, weight| {
                    ((j as usize) < nodes) & (weight > 0.0)
                });
                out.end_row();
            }
        })?)
    }
}
