//! The one tree walk behind every search: a leaf of queries goes down together, and each query
//! drops out where a box lies beyond its own limit.

use pulp::{Simd, WithSimd};

use super::lanes::{Mask, bits, to_box, to_points, within};
use super::{Node, Tree};
use crate::{LEAF, Lanes};

/// What a search wants from the walk.
pub(crate) trait Visitor {
    /// Whether limits shrink as points are found, so that nearer nodes should come first.
    const SHRINKS: bool;

    /// The squared distance within which each query wants the points of `node`.
    fn limits(&self, node: usize) -> Lanes;

    /// Takes the `chosen` points of the leaf that starts at point `first`, which are at
    /// `distances` from one `query`.
    fn visit<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        first: usize,
        distances: &Lanes,
        chosen: Mask,
    );
}

/// Walks `tree` for one `leaf` of `queries`. If that is `tree`, no point finds itself. Leaves
/// come in order unless limits shrink.
pub(crate) fn walk<V: Visitor>(tree: &Tree, queries: &Tree, leaf: usize, visitor: &mut V) {
    pulp::Arch::new().dispatch(Walk { tree, queries, leaf, visitor });
}

struct Walk<'a, V> {
    tree: &'a Tree,
    queries: &'a Tree,
    leaf: usize,
    visitor: &'a mut V,
}

impl<V: Visitor> WithSimd for Walk<'_, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { tree, queries, leaf, visitor } = self;
        let own = std::ptr::eq(tree, queries).then_some(leaf);
        let present = Mask::MAX >> (LEAF - queries.leaf_len(leaf));
        let queries = queries.leaf(leaf);
        // One pending sibling for each level of a tree of under 2³² points.
        let mut stack: [(Node, Mask); 32] = [(tree.root(), present); 32];
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (node, active) = stack[depth];
            let limits = visitor.limits(node.id);
            let active = active & within(simd, &to_box(simd, queries, tree.bounds(node)), &limits);
            if active == 0 {
                continue;
            }
            if let Some([mut a, mut b]) = node.children() {
                let gap =
                    |child| gap(queries, active.trailing_zeros() as usize, tree.bounds(child));
                if V::SHRINKS && gap(b) < gap(a) {
                    (a, b) = (b, a);
                }
                (stack[depth], stack[depth + 1]) = ((b, active), (a, active));
                depth += 2;
                continue;
            }
            let (points, is_own) = (tree.leaf(node.first_leaf), own == Some(node.first_leaf));
            for query in bits(active) {
                let distances = to_points(simd, queries, query, points);
                let chosen = within(simd, &distances, &[limits[query]; LEAF])
                    & !(Mask::from(is_own) << query);
                if chosen != 0 {
                    visitor.visit(simd, query, node.first_leaf * LEAF, &distances, chosen);
                }
            }
        }
    }
}

/// The squared distance from one `query` to a box.
#[inline(always)]
fn gap(queries: &[Lanes], query: usize, bounds: &[[f64; 2]]) -> f64 {
    let along = |(axis, &[low, high]): (&Lanes, &[f64; 2])| {
        (low - axis[query]).max(axis[query] - high).max(0.0).powi(2)
    };
    queries.iter().zip(bounds).map(along).sum()
}
