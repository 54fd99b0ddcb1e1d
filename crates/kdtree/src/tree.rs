//! [`Tree`]: the points in leaves of 32, under a balanced tree of bounding boxes.
//!
//! The shape of the tree follows from the number of leaves, so nodes store only their boxes.

use bytemuck::Pod;
use heatwalk_store::{Array, Error, Store};
use rayon::prelude::*;

use crate::leaf_index::LeafIndex;
use crate::order::{arrange, first_half};
use crate::{LEAF, Lanes};

/// Points in tree order, ready to be searched. A point's index is its place in that order.
pub struct Tree {
    len: usize,
    dim: usize,
    /// For each leaf, one `Lanes` an axis. Absent points are NaN, which is within no distance.
    leaves: Array<f64>,
    /// For each node, in preorder, its `[low, high]` on each axis.
    boxes: Array<[f64; 2]>,
    pub(crate) index: LeafIndex,
}

/// A node and the leaves below it.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub id: usize,
    pub first_leaf: usize,
    pub leaves: usize,
}

impl Node {
    fn root(leaves: usize) -> Self {
        Self { id: 0, first_leaf: 0, leaves }
    }

    #[inline(always)]
    pub fn children(self) -> Option<[Self; 2]> {
        let half = first_half(self.leaves);
        (half > 0).then_some([
            Self { id: self.id + 1, leaves: half, ..self },
            Self {
                id: self.id + 2 * half,
                first_leaf: self.first_leaf + half,
                leaves: self.leaves - half,
            },
        ])
    }

    /// Fills `width` summaries a node, from the leaves up; `out` starts at this node's.
    fn fold<T: Copy + Send>(
        self,
        out: &mut [T],
        width: usize,
        of_leaf: &(impl Fn(usize, usize) -> T + Sync),
        merge: &(impl Fn(T, T) -> T + Sync),
    ) {
        let (own, below) = out.split_at_mut(width);
        let Some([a, b]) = self.children() else {
            return own.iter_mut().enumerate().for_each(|(k, s)| *s = of_leaf(self.first_leaf, k));
        };
        let (first, second) = below.split_at_mut((b.id - a.id) * width);
        rayon::join(
            || a.fold(first, width, of_leaf, merge),
            || b.fold(second, width, of_leaf, merge),
        );
        (0..width).for_each(|k| own[k] = merge(first[k], second[k]));
    }
}

impl Tree {
    /// The points that a tree's array needs room for, if it is to hold `n` without being copied.
    pub fn room_for(n: usize) -> usize {
        n.next_multiple_of(LEAF)
    }

    /// Builds the tree over the finite, row-major `points`, one for each of `ids` and at least
    /// one, and permutes `ids` into tree order.
    pub fn new(store: &Store, mut points: Array<f64>, ids: &mut [u32]) -> Result<Self, Error> {
        let (len, dim) = (ids.len(), points.len() / ids.len());
        arrange(&mut points, ids, &mut store.zeros(len)?);
        points.grow((Self::room_for(len) - len) * dim)?.fill(f64::NAN);
        points.par_chunks_mut(LEAF * dim).for_each_init(Vec::new, |rows, leaf| {
            leaf.clone_into(rows);
            leaf.iter_mut().enumerate().for_each(|(k, x)| *x = rows[k % LEAF * dim + k / LEAF]);
        });

        let root = Node::root(len.div_ceil(LEAF));
        let lanes: &[Lanes] = bytemuck::cast_slice(&points);
        let span = |leaf: usize, axis: usize| extent(&lanes[leaf * dim + axis]);
        let mut boxes = store.zeros((2 * root.leaves - 1) * dim)?;
        root.fold(&mut boxes, dim, &span, &|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let index = LeafIndex::new(lanes, dim);
        Ok(Self { len, dim, leaves: points, boxes, index })
    }

    /// The number of points, hidden ones included.
    pub fn n_points(&self) -> usize {
        self.len
    }

    /// All coordinates, in the tree's own layout: what identifies it.
    pub fn contents(&self) -> &[f64] {
        &self.leaves
    }

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The coordinates of point `i`.
    pub fn point(&self, i: usize) -> impl Iterator<Item = f64> {
        self.leaf(i / LEAF).iter().map(move |axis| axis[i % LEAF])
    }

    /// Keeps point `i` out of all later searches, and forgets its coordinates.
    pub fn hide(&mut self, i: usize) {
        self.leaves[i / LEAF * LEAF * self.dim + i % LEAF..]
            .iter_mut()
            .step_by(LEAF)
            .take(self.dim)
            .for_each(|x| *x = f64::NAN);
    }

    /// A tree of `count` of these points, spread evenly through the order, or of all if fewer.
    /// The next point stands in for a hidden one.
    pub fn sample(&self, store: &Store, count: usize) -> Result<Self, Error> {
        let count = count.min(self.len);
        let visible = |from: usize| {
            (from..self.len)
                .chain(0..from)
                .find(|&i| self.point(i).all(f64::is_finite))
                .unwrap_or(from)
        };
        let mut ids: Vec<_> =
            (0..count).map(|s| visible((2 * s + 1) * self.len / (2 * count)) as u32).collect();
        let points = store.collect(ids.iter().flat_map(|&i| self.point(i as usize)))?;
        Self::new(store, points, &mut ids)
    }

    /// One summary a node: `merge` over `of_point` of the points below it.
    pub(crate) fn summarise<T: Pod + Send>(
        &self,
        store: &Store,
        of_point: impl Fn(usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<Array<T>, Error> {
        let of_leaf = |leaf: usize, _| {
            let first = leaf * LEAF;
            (first + 1..first + self.leaf_len(leaf)).map(&of_point).fold(of_point(first), &merge)
        };
        let mut summaries = store.zeros(2 * self.n_leaves() - 1)?;
        self.root().fold(&mut summaries, 1, &of_leaf, &merge);
        Ok(summaries)
    }

    pub(crate) fn n_leaves(&self) -> usize {
        self.len.div_ceil(LEAF)
    }

    pub(crate) fn root(&self) -> Node {
        Node::root(self.n_leaves())
    }

    #[inline(always)]
    pub(crate) fn leaf(&self, leaf: usize) -> &[Lanes] {
        bytemuck::cast_slice(&self.leaves[leaf * LEAF * self.dim..][..LEAF * self.dim])
    }

    pub(crate) fn leaf_len(&self, leaf: usize) -> usize {
        LEAF.min(self.len - leaf * LEAF)
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, node: Node) -> &[[f64; 2]] {
        &self.boxes[node.id * self.dim..][..self.dim]
    }
}

/// The lowest and highest of the points that are present.
pub(crate) fn extent(axis: &Lanes) -> [f64; 2] {
    axis.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &x| {
        [if x < low { x } else { low }, if x > high { x } else { high }]
    })
}
