//! The m nearest points, with those that tie with the m-th.
//!
//! Keeping a heap a query costs a mispredicted branch a candidate. Instead, a radius that is sure
//! to hold m points comes from the surrounding leaves, a walk collects what lies within it, and
//! one selection trims the few extras.

use std::hint::select_unpredictable;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::hits::Hits;
use crate::lanes::{Mask, count_within, to_points};
use crate::tree::Tree;
use crate::walk::{Visitor, walk};
use crate::{LEAF, Lanes};

/// Squared distances within this factor tie: a relative 1e-9 in the distance.
pub(crate) const TIE: f64 = 1.0 + 2e-9;

/// Ties may swell a list to this many times m.
const MOST_TIES: usize = 4;

/// Halvings of the interval that holds the first radius.
const BISECTIONS: usize = 6;

/// Finds each query's nearest points. Keeps its buffers between searches.
pub(crate) struct Nearest {
    m: usize,
    limits: Lanes,
    hits: [Hits; LEAF],
    /// From each surrounding point to all queries.
    surroundings: Vec<Lanes>,
    ranks: Vec<u64>,
}

impl Nearest {
    pub fn new(m: usize) -> Self {
        let (limits, hits) = Default::default();
        Self { m, limits, hits, surroundings: Vec::new(), ranks: Vec::new() }
    }

    /// Searches `tree` for one leaf of `queries`. If that is `tree`, no point finds itself.
    pub fn search(&mut self, tree: &Tree, queries: &Tree, leaf: usize) -> &[Hits] {
        let count = queries.leaf_len(leaf);
        self.hits.iter_mut().for_each(Hits::clear);
        let needed = self.m + usize::from(std::ptr::eq(tree, queries));
        let surroundings = &mut self.surroundings;
        self.limits = pulp::Arch::new().dispatch(FirstLimits {
            tree,
            queries: queries.leaf(leaf),
            needed,
            surroundings,
        });
        walk(tree, queries, leaf, self);
        (0..count).for_each(|query| self.trim(query));
        &self.hits[..count]
    }

    /// Cuts a query's hits down to the m nearest and their ties, and its limit with them.
    fn trim(&mut self, query: usize) {
        let hits = &mut self.hits[query];
        if hits.ids().len() <= self.m {
            return;
        }
        let limit = ranked(hits.distances(), self.m, &mut self.ranks) * TIE;
        hits.retain(|_, distance| distance <= limit);
        self.limits[query] = limit;
        let most = MOST_TIES * self.m;
        if hits.ids().len() > most {
            let mut all: Vec<_> = hits.iter().map(|(id, r)| (r.to_bits(), id)).collect();
            let last = *all.select_nth_unstable(most - 1).1;
            hits.retain(|id, distance| (distance.to_bits(), id) <= last);
        }
    }
}

/// Finds limits that hold at least `needed` points each, and not many more.
struct FirstLimits<'a> {
    tree: &'a Tree,
    queries: &'a [Lanes],
    needed: usize,
    surroundings: &'a mut Vec<Lanes>,
}

impl WithSimd for FirstLimits<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Lanes {
        let Self { tree, queries, needed, surroundings } = self;
        surroundings.clear();
        for leaf in tree.index.around(queries, 3 + (2 * needed).div_ceil(LEAF)) {
            let leaf = tree.leaf(leaf);
            for lane in (0..LEAF).filter(|&lane| !leaf[0][lane].is_nan()) {
                surroundings.push(to_points(simd, leaf, lane, queries));
            }
        }
        let Some(enough) = surroundings.get(..needed) else { return [f64::INFINITY; LEAF] };
        let (mut low, mut high) = ([0.0; LEAF], [0.0; LEAF]);
        for distances in enough {
            high = std::array::from_fn(
                |q| if distances[q] > high[q] { distances[q] } else { high[q] },
            );
        }
        for _ in 0..BISECTIONS {
            let middle: Lanes = std::array::from_fn(|q| 0.5 * (low[q] + high[q]));
            let counts = count_within(simd, surroundings, &middle);
            for q in 0..LEAF {
                (low[q], high[q]) = select_unpredictable(
                    counts[q] >= needed as u64,
                    (low[q], middle[q]),
                    (middle[q], high[q]),
                );
            }
        }
        high.map(|limit| limit * TIE)
    }
}

/// The `rank`-th smallest of `distances`, counting from 1, or the largest if there are fewer.
pub(crate) fn ranked(distances: &[f64], rank: usize, scratch: &mut Vec<u64>) -> f64 {
    // Non-negative floats sort as their bits do, and integers compare faster.
    scratch.clear();
    scratch.extend_from_slice(bytemuck::cast_slice(distances));
    f64::from_bits(*scratch.select_nth_unstable(rank.min(distances.len()) - 1).1)
}

impl Visitor for Nearest {
    const SHRINKS: bool = true;

    #[inline(always)]
    fn limits(&self, _: usize) -> Lanes {
        self.limits
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes, chosen: Mask) {
        self.hits[query].add(first, distances, chosen);
        if self.hits[query].ids().len() > 2 * self.m + LEAF / 2 {
            self.trim(query);
        }
    }
}

impl Tree {
    /// For each of `queries`, the squared distance to its `rank`-th nearest point here.
    pub fn distances_to_rank(&self, queries: &Tree, rank: usize) -> Vec<f64> {
        let of_leaf = |leaf| {
            let mut nearest = Nearest::new(rank);
            let found = nearest.search(self, queries, leaf).iter();
            found.map(|hits| ranked(hits.distances(), rank, &mut Vec::new())).collect::<Vec<_>>()
        };
        (0..queries.n_leaves()).into_par_iter().flat_map_iter(of_leaf).collect()
    }
}
