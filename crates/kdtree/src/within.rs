//! Searches with a known radius, which belongs either to the query or to the point found.

use crate::tree::Tree;
use crate::walk::{Hits, Mask, Visitor, itself, mask, walk};
use crate::{LEAF, Lanes};

/// Finds the points within each query's own limit. Keeps its buffers between searches.
#[derive(Default)]
pub(crate) struct Within {
    limits: Lanes,
    own: Option<usize>,
    hits: [Hits; LEAF],
}

impl Within {
    /// Searches `tree` for one leaf of `queries`. If that is `tree`, no point finds itself.
    pub fn search(&mut self, tree: &Tree, queries: &Tree, leaf: usize, limits: Lanes) -> &[Hits] {
        self.limits = limits;
        self.own = std::ptr::eq(tree, queries).then_some(leaf * LEAF);
        self.hits.iter_mut().for_each(Hits::clear);
        walk(tree, queries.leaf(leaf), queries.leaf_len(leaf), self);
        &self.hits[..queries.leaf_len(leaf)]
    }
}

impl Visitor for Within {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn wants(&self, _: usize, distances: &Lanes) -> Mask {
        mask(|query| distances[query] <= self.limits[query])
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes) {
        let limit = self.limits[query];
        let chosen = mask(|lane| distances[lane] <= limit) & !itself(self.own, first, query);
        self.hits[query].add(first, distances, chosen);
    }
}

/// Counts the pairs within one limit, and stores none of them.
pub(crate) struct Count {
    pub limit: f64,
    pub pairs: u64,
}

impl Visitor for Count {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn wants(&self, _: usize, distances: &Lanes) -> Mask {
        mask(|query| distances[query] <= self.limit)
    }

    #[inline(always)]
    fn visit(&mut self, _: usize, _: usize, distances: &Lanes) {
        self.pairs += u64::from(self.wants(0, distances).count_ones());
    }
}

/// Finds the points whose own reach covers the query.
pub(crate) struct Reaching<'a> {
    pub of_point: &'a [f64],
    /// The longest reach below each node.
    pub of_node: &'a [f64],
    pub hits: [Hits; LEAF],
}

impl Visitor for Reaching<'_> {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn wants(&self, node: usize, distances: &Lanes) -> Mask {
        let reach = self.of_node[node];
        mask(|query| distances[query] <= reach)
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes) {
        let covers = |lane| self.of_point.get(first + lane).is_some_and(|&r| distances[lane] <= r);
        self.hits[query].add(first, distances, mask(covers));
    }
}
