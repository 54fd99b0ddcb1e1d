//! [`Tree`]: the points in leaves of 32, under a balanced tree of bounding boxes.
//!
//! The shape of the tree follows from the number of leaves, so nodes store only their boxes.

mod lanes;
mod leaf_index;
mod nearest;
mod order;
mod outside;
mod pairs;
mod walk;
mod within;

use std::io;

use bytemuck::Pod;
use heatwalk_store::{Array, Error, Loader, Saver, Store};
use rayon::prelude::*;

pub(crate) use lanes::{Mask, bits, tally};
use leaf_index::LeafIndex;
pub(crate) use nearest::Nearest;
pub(crate) use order::arrange;
use order::first_half;
pub(crate) use outside::groups_of_nodes;
pub(crate) use pairs::Profile;
pub(crate) use walk::walk;
pub(crate) use within::{Count, Reaching, Within};

use crate::{LEAF, Lanes};

/// Points in tree order, ready to be searched. A point's index is its place in that order.
pub(crate) struct Tree {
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
    /// Builds the tree over the finite, row-major `points`, one for each of `ids` and at least
    /// one, and permutes `ids` into tree order.
    pub fn new(store: &Store, mut points: Array<f64>, ids: &mut [u32]) -> Result<Self, Error> {
        let (len, dim) = (ids.len(), points.len() / ids.len());
        arrange(&mut points, ids, &mut store.zeros(len)?);
        points.grow((len.next_multiple_of(LEAF) - len) * dim)?.fill(f64::NAN);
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

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Sets `out` to the coordinates of point `i`.
    pub fn read(&self, i: usize, out: &mut [f64]) {
        out.iter_mut().zip(self.leaf(i / LEAF)).for_each(|(x, axis)| *x = axis[i % LEAF]);
    }

    /// Overwrites point `i` with NaN, or with the coordinates that it had at first.
    pub fn set(&mut self, i: usize, point: &[f64]) {
        let stored = self.leaves[i / LEAF * LEAF * self.dim + i % LEAF..].iter_mut().step_by(LEAF);
        stored.zip(point).for_each(|(stored, &x)| *stored = x);
    }

    pub fn copy(&self, store: &Store) -> Result<Self, Error> {
        let index = LeafIndex::new(bytemuck::cast_slice(&self.leaves), self.dim);
        Ok(Self {
            leaves: store.copy(&self.leaves)?,
            boxes: store.copy(&self.boxes)?,
            index,
            ..*self
        })
    }

    pub fn save(&self, out: &mut Saver) -> io::Result<()> {
        out.put(&[self.len as u64])?;
        out.put(&self.leaves)?;
        out.put(&self.boxes)
    }

    pub fn load(store: &Store, dim: usize, from: &mut Loader) -> Result<Self, Error> {
        let (len, leaves) = (from.get::<u64>(store)?[0] as usize, from.get(store)?);
        let index = LeafIndex::new(bytemuck::cast_slice(&leaves), dim);
        Ok(Self { len, dim, leaves, boxes: from.get(store)?, index })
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
