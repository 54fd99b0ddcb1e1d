//! The m nearest points, with those that tie with the m-th.
//!
//! Keeping a heap a query costs a mispredicted branch a candidate. Instead, a radius that is sure
//! to hold m points comes from the surrounding leaves, a walk collects what lies within it, and
//! one selection trims the few extras.

use std::hint::select_unpredictable;

use pulp::{Simd, WithSimd};

use super::Tree;
use super::lanes::{Mask, count_within, to_points};
use super::walk::{Visitor, walk};
use crate::hits::{Hits, TIE};
use crate::{LEAF, Lanes};

/// Halvings of the interval that holds the first radius.
const BISECTIONS: usize = 6;

/// Finds each query's nearest points. Keeps its buffers between searches.
#[derive(Default)]
pub(crate) struct Nearest {
    /// From each surrounding point to all queries.
    surroundings: Vec<Lanes>,
    ranks: Vec<u64>,
}

impl Nearest {
    /// Searches `tree` for one leaf of `queries`. If that is `tree`, no point finds itself.
    pub fn search(
        &mut self,
        tree: &Tree,
        (queries, leaf): (&Tree, usize),
        m: usize,
        hits: &mut [Hits],
    ) {
        let limits = pulp::Arch::new().dispatch(FirstLimits {
            tree,
            queries: queries.leaf(leaf),
            needed: m + usize::from(std::ptr::eq(tree, queries)),
            surroundings: &mut self.surroundings,
        });
        walk(tree, queries, leaf, &mut Shrinking { m, limits, hits, ranks: &mut self.ranks });
        hits.iter_mut().for_each(|hits| _ = hits.keep_nearest(m, &mut self.ranks));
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

/// Collects what is within the limits, and lowers those whenever a query has plenty.
struct Shrinking<'a> {
    m: usize,
    limits: Lanes,
    hits: &'a mut [Hits],
    ranks: &'a mut Vec<u64>,
}

impl Visitor for Shrinking<'_> {
    const SHRINKS: bool = true;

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
        let hits = &mut self.hits[query];
        hits.add(first, distances, chosen);
        if hits.ids().len() > 2 * self.m + LEAF / 2 {
            self.limits[query] = hits.keep_nearest(self.m, self.ranks);
        }
    }
}
