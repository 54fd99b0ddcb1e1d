//! The m nearest points, with those that tie with the m-th.
//!
//! Keeping a heap a query costs a mispredicted branch a candidate. Instead, a radius that is sure
//! to hold m points comes from the surrounding leaves, a walk collects what lies within it, and
//! one selection trims the few extras.

use crate::tree::Tree;
use crate::walk::{Hits, Mask, Visitor, itself, mask, to_leaf, walk};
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
    own: Option<usize>,
    hits: [Hits; LEAF],
    /// From each surrounding point to all queries.
    surroundings: Vec<Lanes>,
    ranks: Vec<u64>,
}

impl Nearest {
    pub fn new(m: usize) -> Self {
        let (limits, hits) = Default::default();
        Self { m, limits, own: None, hits, surroundings: Vec::new(), ranks: Vec::new() }
    }

    /// Searches `tree` for one leaf of `queries`. If that is `tree`, no point finds itself.
    pub fn search(&mut self, tree: &Tree, queries: &Tree, leaf: usize) -> &[Hits] {
        let count = queries.leaf_len(leaf);
        self.own = std::ptr::eq(tree, queries).then_some(leaf * LEAF);
        self.hits.iter_mut().for_each(Hits::clear);
        self.first_limits(tree, queries.leaf(leaf));
        walk(tree, queries.leaf(leaf), count, self);
        (0..count).for_each(|query| self.trim(query));
        &self.hits[..count]
    }

    /// Sets limits that hold at least m points each, and not many more.
    fn first_limits(&mut self, tree: &Tree, queries: &[Lanes]) {
        let needed = self.m + usize::from(self.own.is_some());
        let leaves = tree.index.around(queries, 3 + (2 * needed).div_ceil(LEAF));
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                self.surroundings.clear();
                let mut high = [0.0; LEAF];
                for &leaf in &leaves {
                    let leaf = tree.leaf(leaf);
                    for lane in (0..LEAF).filter(|&lane| !leaf[0][lane].is_nan()) {
                        let distances = to_leaf(leaf, lane, queries);
                        if self.surroundings.len() < needed {
                            for q in 0..LEAF {
                                high[q] =
                                    if distances[q] > high[q] { distances[q] } else { high[q] };
                            }
                        }
                        self.surroundings.push(distances);
                    }
                }
                if self.surroundings.len() < needed {
                    return self.limits.fill(f64::INFINITY);
                }
                let mut low = [0.0; LEAF];
                for _ in 0..BISECTIONS {
                    let middle: Lanes = std::array::from_fn(|q| 0.5 * (low[q] + high[q]));
                    let mut counts = [0u64; LEAF];
                    for distances in &self.surroundings {
                        for q in 0..LEAF {
                            counts[q] += u64::from(distances[q] <= middle[q]);
                        }
                    }
                    for q in 0..LEAF {
                        let enough = counts[q] >= needed as u64;
                        high[q] = if enough { middle[q] } else { high[q] };
                        low[q] = if enough { low[q] } else { middle[q] };
                    }
                }
                self.limits = high.map(|limit| limit * TIE);
            },
        );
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
    fn wants(&self, _: usize, distances: &Lanes) -> Mask {
        mask(|query| distances[query] <= self.limits[query])
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes) {
        let limit = self.limits[query];
        let chosen = mask(|lane| distances[lane] <= limit) & !itself(self.own, first, query);
        if chosen != 0 {
            self.hits[query].add(first, distances, chosen);
            if self.hits[query].ids().len() > 2 * self.m + LEAF / 2 {
                self.trim(query);
            }
        }
    }
}

impl Tree {
    /// For each of `queries`, the squared distance to its `rank`-th nearest point here.
    pub fn distances_to_rank(&self, queries: &Tree, rank: usize) -> Vec<f64> {
        use rayon::prelude::*;
        let of_leaf = |leaf| {
            let mut nearest = Nearest::new(rank);
            let found = nearest.search(self, queries, leaf).iter();
            found.map(|hits| ranked(hits.distances(), rank, &mut Vec::new())).collect::<Vec<_>>()
        };
        (0..queries.n_leaves()).into_par_iter().flat_map_iter(of_leaf).collect()
    }
}
