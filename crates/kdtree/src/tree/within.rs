//! Searches with a known radius, which belongs either to the query or to the point found.

use pulp::Simd;

use super::lanes::{Mask, bits};
use super::walk::Visitor;
use crate::hits::Hits;
use crate::{LEAF, Lanes};

/// Finds the points within each query's own limit.
pub(crate) struct Within<'a> {
    pub limits: Lanes,
    pub hits: &'a mut [Hits],
}

impl Visitor for Within<'_> {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn limits(&self, _: usize) -> Lanes {
        self.limits
    }

    #[inline(always)]
    fn visit<S: Simd>(
        &mut self,
        _: S,
        query: usize,
        first: usize,
        distances: &Lanes,
        chosen: Mask,
    ) {
        self.hits[query].add(first, distances, chosen);
    }
}

/// Counts the points within one limit, and stores none of them.
pub(crate) struct Count {
    pub limit: f64,
    pub found: [u32; LEAF],
}

impl Visitor for Count {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn limits(&self, _: usize) -> Lanes {
        [self.limit; LEAF]
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, query: usize, _: usize, _: &Lanes, chosen: Mask) {
        self.found[query] += chosen.count_ones();
    }
}

/// Finds the points whose own reach covers the query.
pub(crate) struct Reaching<'a> {
    pub of_point: &'a [f64],
    /// The longest reach below each node.
    pub of_node: &'a [f64],
    pub hits: &'a mut [Hits],
}

impl Visitor for Reaching<'_> {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn limits(&self, node: usize) -> Lanes {
        [self.of_node[node]; LEAF]
    }

    #[inline(always)]
    fn visit<S: Simd>(
        &mut self,
        _: S,
        query: usize,
        first: usize,
        distances: &Lanes,
        chosen: Mask,
    ) {
        let covers =
            |lane: usize| Mask::from(distances[lane] <= self.of_point[first + lane]) << lane;
        self.hits[query].add(first, distances, bits(chosen).map(covers).sum());
    }
}
