//! The one tree walk behind every search: a leaf of queries goes down together, and each query
//! drops out where a box lies beyond its own limit.
//!
//! Box and point distances use the same operations in the same order. Rounding is monotonic, so
//! a box is never computed to be farther than a point in it, and pruning is exact.

use crate::tree::{Node, Tree};
use crate::{LEAF, Lanes};

/// One bit for each lane.
pub(crate) type Mask = u32;

/// What a search wants from the walk.
pub(crate) trait Visitor {
    /// Whether limits shrink as points are found, so that nearer nodes should come first.
    const SHRINKS: bool;

    /// The queries that may want a point of `node`, whose box is at `distances` from them.
    fn wants(&self, node: usize, distances: &Lanes) -> Mask;

    /// Offers the points from index `first` on, at `distances` from one `query`.
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes);
}

/// Walks `tree` for the first `count` of `queries`. Leaves come in order unless limits shrink.
pub(crate) fn walk<V: Visitor>(tree: &Tree, queries: &[Lanes], count: usize, visitor: &mut V) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            // One pending sibling for each level of a tree of under 2³² points.
            let mut stack: [(Node, Mask); 32] = [(tree.root(), Mask::MAX >> (LEAF - count)); 32];
            let mut depth = 1;
            while depth > 0 {
                depth -= 1;
                let (node, active) = stack[depth];
                let active = active & visitor.wants(node.id, &to_box(queries, tree.bounds(node)));
                if active == 0 {
                    continue;
                }
                if let Some([mut a, mut b]) = node.children() {
                    let lead = active.trailing_zeros() as usize;
                    let gap = |child| one_to_box(queries, lead, tree.bounds(child));
                    if V::SHRINKS && gap(b) < gap(a) {
                        (a, b) = (b, a);
                    }
                    (stack[depth], stack[depth + 1]) = ((b, active), (a, active));
                    depth += 2;
                } else {
                    let leaf = tree.leaf(node.first_leaf);
                    for query in bits(active) {
                        visitor.visit(
                            query,
                            node.first_leaf * LEAF,
                            &to_leaf(queries, query, leaf),
                        );
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn gap(x: f64, [low, high]: [f64; 2]) -> f64 {
    let above = if x < low { low } else { x };
    x - if above > high { high } else { above }
}

#[inline(always)]
fn to_box(queries: &[Lanes], bounds: &[[f64; 2]]) -> Lanes {
    let mut sums = [0.0; LEAF];
    for (axis, &span) in queries.iter().zip(bounds) {
        for lane in 0..LEAF {
            let gap = gap(axis[lane], span);
            sums[lane] = gap.mul_add(gap, sums[lane]);
        }
    }
    sums
}

#[inline(always)]
fn one_to_box(queries: &[Lanes], query: usize, bounds: &[[f64; 2]]) -> f64 {
    queries.iter().zip(bounds).map(|(axis, &span)| gap(axis[query], span).powi(2)).sum()
}

/// The squared distances from point `lane` of `from` to every point of `leaf`.
#[inline(always)]
pub(crate) fn to_leaf(from: &[Lanes], lane: usize, leaf: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LEAF];
    for (from, axis) in from.iter().zip(leaf) {
        let x = from[lane % LEAF];
        for lane in 0..LEAF {
            let difference = x - axis[lane];
            sums[lane] = difference.mul_add(difference, sums[lane]);
        }
    }
    sums
}

/// The lanes for which `test` holds.
#[inline(always)]
pub(crate) fn mask(test: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0u64;
    for lane in 0..LEAF {
        mask |= u64::from(test(lane)) << lane;
    }
    mask as Mask
}

/// The set lanes of `mask`, in increasing order.
#[inline(always)]
pub(crate) fn bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        (mask != 0).then(|| {
            mask &= mask - 1;
            lane % LEAF
        })
    })
}

/// The points found for one query.
#[derive(Default)]
pub(crate) struct Hits {
    len: usize,
    ids: Vec<u32>,
    distances: Vec<f64>,
}

impl Hits {
    #[inline(always)]
    pub fn ids(&self) -> &[u32] {
        &self.ids[..self.len]
    }

    #[inline(always)]
    pub fn distances(&self) -> &[f64] {
        &self.distances[..self.len]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.ids().iter().copied().zip(self.distances().iter().copied())
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds the `chosen` lanes of the leaf that starts at point `first`.
    #[inline(always)]
    pub fn add(&mut self, first: usize, distances: &Lanes, chosen: Mask) {
        if self.ids.len() < self.len + LEAF {
            self.ids.resize(2 * self.len + 4 * LEAF, 0);
            self.distances.resize(self.ids.len(), 0.0);
        }
        let ids = &mut self.ids[self.len..][..LEAF];
        let kept = &mut self.distances[self.len..][..LEAF];
        for (k, lane) in bits(chosen).enumerate() {
            (ids[k % LEAF], kept[k % LEAF]) = ((first + lane) as u32, distances[lane]);
        }
        self.len += chosen.count_ones() as usize;
    }

    /// Keeps the hits for which `keep(id, distance)` holds.
    #[inline(always)]
    pub fn retain(&mut self, keep: impl Fn(u32, f64) -> bool) {
        let (ids, distances) = (&mut self.ids[..self.len], &mut self.distances[..self.len]);
        let mut kept = 0;
        for k in 0..ids.len() {
            let (id, distance) = (ids[k], distances[k]);
            (ids[kept], distances[kept]) = (id, distance);
            kept += usize::from(keep(id, distance));
        }
        self.len = kept;
    }
}

/// The lane of the leaf at point `first` that holds `query` itself, if the queries are the
/// tree's own points from `own` on.
#[inline(always)]
pub(crate) fn itself(own: Option<usize>, first: usize, query: usize) -> Mask {
    Mask::from(own == Some(first)) << query
}
